/* Floating point in integers, for the formats and roundings that the host lacks. */
#ifndef RN_CPU_INSTRUCTIONS_REAL_H
#define RN_CPU_INSTRUCTIONS_REAL_H

#include "cpu/instructions/arithmetic.h"

/* The `mode` of a floating-point operation: one rounding, and any of the flags. */
enum {
  RN_TO_NEAREST,
  RN_TO_ZERO,
  RN_DOWNWARD,
  RN_UPWARD,
  RN_TIES_AWAY,
  RN_TO_ODD, /* so that a second rounding, to fewer digits, is still correct */
  RN_ROUNDING = 7,
  RN_FTZ = 1 << 3,
  RN_SATFINITE = 1 << 4,
  RN_FIRST_OWN_FLAG = 1 << 5, /* this bit and those above it are free for each operation */
};

typedef struct rn_encoding {
  int exponent_bits, fraction_bits;
  int padding;      /* unused bits below the fraction */
  bool no_infinity; /* the top exponent holds numbers, and one NaN */
} rn_encoding;

/* The encoding of a floating-point type, or of each half of a pair. */
rn_encoding rn_encoding_of(rn_type type);

/* A finite number is digits * 2^exponent. After an inexact operation, the lowest digit is set. */
typedef struct rn_real {
  rn_u128 digits;
  int exponent;
  bool negative, infinite, nan;
} rn_real;

static inline bool rn_real_is_zero(rn_real x) {
  return !x.digits && !x.infinite && !x.nan;
}

/* The digits are the encoding's own: a subnormal number's are not shifted up. */
rn_real rn_real_from(rn_encoding encoding, uint64_t bits);

/* A NaN has every bit set but the sign. */
uint64_t rn_real_round(rn_encoding encoding, rn_real x, uint32_t mode);

/* The rounding in `mode` decides only the sign of a zero. */
rn_real rn_real_sum(rn_real a, rn_real b, uint32_t mode);
rn_real rn_real_product(rn_real a, rn_real b);
rn_real rn_real_quotient(rn_real a, rn_real b);
rn_real rn_real_root(rn_real a);

#endif
