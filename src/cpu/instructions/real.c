#include "cpu/instructions/real.h"

static const rn_real not_a_number = {.nan = true};

rn_encoding rn_encoding_of(rn_type type) {
  switch (type) {
  case RN_E4M3X2: return (rn_encoding){4, 3, 0, true};
  case RN_E5M2X2: return (rn_encoding){5, 2, 0, false};
  case RN_F16:
  case RN_F16X2: return (rn_encoding){5, 10, 0, false};
  case RN_BF16:
  case RN_BF16X2: return (rn_encoding){8, 7, 0, false};
  case RN_TF32: return (rn_encoding){8, 10, 13, false};
  case RN_F64: return (rn_encoding){11, 52, 0, false};
  default: return (rn_encoding){8, 23, 0, false};
  }
}

static u64 sign_bit(rn_encoding e) {
  return (u64)1 << (e.exponent_bits + e.fraction_bits);
}

static u64 largest_finite(rn_encoding e) {
  return sign_bit(e) - 1 - (e.no_infinity ? 1 : (u64)1 << e.fraction_bits);
}

/* The exponent of the lowest digit of a subnormal number. */
static int least_exponent(rn_encoding e) {
  return 2 - (1 << (e.exponent_bits - 1)) - e.fraction_bits;
}

rn_real rn_real_from(rn_encoding e, uint64_t bits) {
  u64 magnitude = bits >> e.padding & (sign_bit(e) - 1);
  rn_real x = {.negative = bits >> e.padding & sign_bit(e)};
  if (magnitude > largest_finite(e)) {
    x.infinite = !e.no_infinity && magnitude == largest_finite(e) + 1;
    x.nan = !x.infinite;
    return x;
  }
  u64 scale = RN_MAX(magnitude >> e.fraction_bits, 1) - 1;
  x.digits = magnitude - (scale << e.fraction_bits);
  x.exponent = least_exponent(e) + (int)scale;
  return x;
}

/* `digits` is not zero. */
static int top_digit(rn_u128 digits) {
  return digits >> 64 ? 127 - __builtin_clzll((u64)(digits >> 64))
                      : 63 - __builtin_clzll((u64)digits);
}

/* The digits of x with `exponent` as their scale; the lowest is set if any were lost. */
static rn_u128 rescaled(rn_real x, int exponent) {
  int shift = exponent - x.exponent;
  if (shift <= 0) return x.digits << -shift;
  if (shift >= 128) return x.digits != 0;
  return x.digits >> shift | (x.digits << (128 - shift) != 0);
}

static rn_real with_top_digit(rn_real x, int place) {
  int exponent = x.exponent + top_digit(x.digits) - place;
  x.digits = rescaled(x, exponent);
  x.exponent = exponent;
  return x;
}

static bool rounds_inward(uint32_t mode, bool negative) {
  uint32_t rounding = mode & RN_ROUNDING;
  return rounding == RN_TO_ZERO || rounding == (negative ? RN_UPWARD : RN_DOWNWARD);
}

/* Drops two digits, of which the second stands for all that follow it. */
static u64 round_quarters(u64 quarters, uint32_t mode, bool negative) {
  switch (mode & RN_ROUNDING) {
  case RN_TO_NEAREST: return (quarters + 1 + (quarters >> 2 & 1)) >> 2;
  case RN_TIES_AWAY: return (quarters + 2) >> 2;
  default: return (quarters + (rounds_inward(mode, negative) ? 0 : 3)) >> 2;
  }
}

static u64 round_magnitude(rn_encoding e, rn_real x, uint32_t mode) {
  const u64 largest = largest_finite(e), beyond = mode & RN_SATFINITE ? largest : largest + 1;
  if (x.infinite) return beyond;
  if (!x.digits) return 0;
  int exponent = RN_MAX(x.exponent + top_digit(x.digits) - e.fraction_bits, least_exponent(e));
  u64 scale = (u64)RN_MIN(exponent - least_exponent(e), 1 << e.exponent_bits);
  u64 magnitude =
      (scale << e.fraction_bits) + round_quarters((u64)rescaled(x, exponent - 2), mode, x.negative);
  if (magnitude > largest) return rounds_inward(mode, x.negative) ? largest : beyond;
  if (!(mode & RN_FTZ) || x.exponent + top_digit(x.digits) >= least_exponent(e) + e.fraction_bits)
    return magnitude;
  /* It escapes the flush only by rounding up with all of a normal number's digits. */
  u64 whole = round_quarters((u64)rescaled(x, exponent - 3), mode, x.negative);
  return whole >> (e.fraction_bits + 1) ? magnitude : 0;
}

uint64_t rn_real_round(rn_encoding e, rn_real x, uint32_t mode) {
  if (x.nan) return (sign_bit(e) - 1) << e.padding;
  return ((x.negative ? sign_bit(e) : 0) | round_magnitude(e, x, mode)) << e.padding;
}

rn_real rn_real_sum(rn_real a, rn_real b, uint32_t mode) {
  const rn_real cancelled = {.negative = (mode & RN_ROUNDING) == RN_DOWNWARD};
  bool opposed = a.negative != b.negative;
  if (a.nan || b.nan || (a.infinite && b.infinite && opposed)) return not_a_number;
  if (a.infinite || b.infinite) return a.infinite ? a : b;
  if (!a.digits || !b.digits) return a.digits ? a : b.digits || !opposed ? b : cancelled;
  a = with_top_digit(a, 125);
  b = with_top_digit(b, 125);
  bool a_leads = a.exponent != b.exponent ? a.exponent > b.exponent : a.digits > b.digits;
  rn_real sum = a_leads ? a : b;
  rn_u128 other = rescaled(a_leads ? b : a, sum.exponent);
  sum.digits = opposed ? sum.digits - other : sum.digits + other;
  return sum.digits ? sum : cancelled;
}

rn_real rn_real_product(rn_real a, rn_real b) {
  bool infinite = a.infinite || b.infinite;
  if (a.nan || b.nan || (infinite && (rn_real_is_zero(a) || rn_real_is_zero(b))))
    return not_a_number;
  return (rn_real){a.digits * b.digits, a.exponent + b.exponent, a.negative != b.negative, infinite,
                   false};
}

rn_real rn_real_quotient(rn_real a, rn_real b) {
  if (a.nan || b.nan || (!a.digits && !b.digits && a.infinite == b.infinite)) return not_a_number;
  rn_real x = {.negative = a.negative != b.negative, .infinite = a.infinite || rn_real_is_zero(b)};
  if (!a.digits || !b.digits) return x;
  a = with_top_digit(a, 126);
  x.digits = a.digits / b.digits | (a.digits % b.digits != 0);
  x.exponent = a.exponent - b.exponent;
  return x;
}

rn_real rn_real_root(rn_real a) {
  if (a.nan || (a.negative && !rn_real_is_zero(a))) return not_a_number;
  if (!a.digits) return a;
  a = with_top_digit(a, 124);
  if (a.exponent % 2) a = with_top_digit(a, 125);
  u64 root = 0;
  for (u64 bit = (u64)1 << 62; bit; bit >>= 1)
    if ((rn_u128)(root | bit) * (root | bit) <= a.digits) root |= bit;
  return (rn_real){.digits = root | ((rn_u128)root * root != a.digits), .exponent = a.exponent / 2};
}
