/* What the floating-point instructions share. Halves are computed as f32 and then narrowed.
 * The RN_INLINE functions have no branches, so that loops over them vectorise. */
#ifndef RN_CPU_INSTRUCTIONS_FLOATING_H
#define RN_CPU_INSTRUCTIONS_FLOATING_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "cpu/instructions/real.h"

#define RN_REINTERPRET(name, To, From)                                                             \
  RN_INLINE To name(From from) {                                                                   \
    To to;                                                                                         \
    memcpy(&to, &from, sizeof to);                                                                 \
    return to;                                                                                     \
  }
RN_REINTERPRET(rn_f32_bits, u32, f32)
RN_REINTERPRET(rn_f64_bits, u64, f64)
RN_REINTERPRET(rn_as_f32, f32, u32)
RN_REINTERPRET(rn_as_f64, f64, u64)

#define RN_F32_SIGN 0x80000000U
#define RN_F32_NAN 0x7fffffffU
#define RN_F64_NAN 0xfff8000000000000U
#define RN_F64_QUIET 0x0008000000000000U
#define RN_HALF_NAN 0x7fffU

/* A GPU's f32 arithmetic has one NaN. */
RN_INLINE f32 rn_canonical(f32 x) {
  return isnan(x) ? rn_as_f32(RN_F32_NAN) : x;
}

RN_INLINE f32 rn_flushed(f32 x, u32 mode) {
  u32 bits = rn_f32_bits(x), kept = mode & RN_FTZ ? RN_F32_SIGN : UINT32_MAX;
  return rn_as_f32(bits & 0x7f800000 ? bits : bits & kept);
}

RN_INLINE f32 rn_f32_result(f32 x, u32 mode) {
  return rn_canonical(rn_flushed(x, mode));
}

/* A result is flushed if it is below the least normal number when rounded to all 24 digits, which
 * the same operation at twice the size shows. */
RN_INLINE f32 rn_flushed_if_tiny(f32 x, f32 doubled, u32 mode) {
  u32 bits = rn_f32_bits(x), kept = mode & RN_FTZ ? RN_F32_SIGN : UINT32_MAX;
  return rn_f32_result(rn_as_f32(fabsf(doubled) < 2 * FLT_MIN ? bits & kept : bits), mode);
}

/* A GPU's f64 arithmetic passes on the payload of a NaN operand: the first of those given here. */
RN_INLINE f64 rn_f64_result(f64 x, f64 first, f64 second, f64 third) {
  f64 nan = isnan(third) ? third : rn_as_f64(RN_F64_NAN);
  nan = isnan(second) ? second : nan;
  nan = isnan(first) ? first : nan;
  return isnan(x) ? rn_as_f64(rn_f64_bits(nan) | RN_F64_QUIET) : x;
}

static inline rn_real rn_real_from_f64(f64 x) {
  return rn_real_from(rn_encoding_of(RN_F64), rn_f64_bits(x));
}

static inline f64 rn_real_to_f64(rn_real x, u32 mode) {
  return rn_as_f64(rn_real_round(rn_encoding_of(RN_F64), x, mode));
}

/* a * b + c, with the rounding in `mode`. */
f64 rn_fma_f64(f64 a, f64 b, f64 c, uint32_t mode);

/* ---- Decoding ---- */

static inline bool rn_is_half(rn_type type) {
  return type == RN_F16 || type == RN_F16X2 || type == RN_BF16 || type == RN_BF16X2;
}

static inline bool rn_is_bfloat(rn_type type) {
  return type == RN_BF16 || type == RN_BF16X2;
}

static inline bool rn_is_half_pair(rn_type type) {
  return type == RN_F16X2 || type == RN_BF16X2;
}

/* A type with arithmetic. */
static inline bool rn_is_float(rn_type type) {
  return type == RN_F32 || type == RN_F64 || rn_is_half(type);
}

typedef struct rn_float_form {
  rn_type type;
  uint32_t mode;
  bool saturates, relu;
  bool keeps_nans; /* an f16 NaN is widened with its sign and payload */
} rn_float_form;

/* Takes the type, and .ftz if that type may have it. */
rn_float_form rn_take_float_form(rn_decoder *d);

/* Takes .rn, .rz, .rm or .rp into the mode, and says whether there was one. */
bool rn_take_rounding(rn_decoder *d, rn_float_form *form);

/* One half of a register as an f32; `value` itself for any other type. */
rn_value rn_widen(rn_decoder *d, rn_value value, const rn_float_form *form, unsigned half);

/* Applies .sat or .relu to an f32 or f64, and rounds it to nearest if the type is a half. */
rn_value rn_finish_float(rn_decoder *d, rn_value value, const rn_float_form *form);

/* The whole of an instruction with `count` sources. `meaning` gets and gives f32 or f64. */
typedef rn_value rn_float_meaning(rn_decoder *d, const rn_float_form *form, const rn_value *in);
bool rn_decode_floats(rn_decoder *d, const rn_float_form *form, unsigned count,
                      rn_float_meaning *meaning);

#endif
