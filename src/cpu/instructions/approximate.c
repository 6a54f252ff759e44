/* Functions that a GPU only approximates. These results lie within the ISA's bounds, but their last
 * digits are not a GPU's, whose tables are not published. */
#include "cpu/instructions/floating.h"

#define LN2 0.693147180559945309F

RN_INLINE f32 power_of_two(s32 exponent) {
  return rn_as_f32((u32)(exponent + 127) << 23);
}

/* Splits off the nearest integer, and sums the Taylor series for the rest. */
RN_INLINE f32 exponential(f32 x) {
  const f32 rounder = 0x1.8p23F;
  f32 bounded = x > 160 ? 160 : x;
  bounded = bounded > -160 ? bounded : -160;
  f32 whole = (bounded + rounder) - rounder, t = (bounded - whole) * LN2;
  f32 tail = 1.0F / 24 + t * (1.0F / 120 + t * (1.0F / 720 + t * (1.0F / 5040)));
  f32 series = 1 + (t + t * t * (0.5F + t * (1.0F / 6 + t * tail)));
  s32 exponent = (s32)whole;
  f32 result = series * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
  return isnan(x) ? x : result;
}

/* Scales into [sqrt(1/2), sqrt(2)), and sums the series of 2 atanh((m - 1) / (m + 1)). */
RN_INLINE f32 logarithm(f32 x) {
  u32 bits = rn_f32_bits(x * (x < FLT_MIN ? 0x1p24F : 1));
  s32 exponent = (s32)(bits - rn_f32_bits(0.70710678F)) >> 23;
  f32 m = rn_as_f32(bits - ((u32)exponent << 23)), t = (m - 1) / (m + 1), square = t * t;
  f32 tail = square * (1.0F / 3 + square * (1.0F / 5 + square * (1.0F / 7 + square * (1.0F / 9))));
  f32 result = (f32)(exponent - (x < FLT_MIN ? 24 : 0)) + (t + t * tail) * (2 / LN2);
  result = x < INFINITY ? result : x;
  result = x == 0 ? -INFINITY : result;
  return x < 0 ? NAN : result;
}

/* A GPU first turns radians into revolutions, as an f32 rounded towards zero. Large angles lose
 * their digits there, so do the same. */
static f64 sine(f32 x, f64 phase) {
  const u64 f32_digits = UINT64_MAX << (DBL_MANT_DIG - FLT_MANT_DIG);
  f64 turns = rn_as_f64(rn_f64_bits((f64)x * (f32)(0.5 / M_PI)) & f32_digits);
  if (fabs(turns) < FLT_MIN && phase == 0) return copysign(0, x);
  f64 part = fmod(fmod(fabs(turns), 1) + phase, 1), within_half = fmod(part, 0.5);
  f64 size = sin(2 * M_PI * RN_MIN(within_half, 0.5 - within_half));
  return (part >= 0.5) != (phase == 0 && x < 0) ? -size : size;
}

/* A divisor whose reciprocal is subnormal acts as an infinite one. */
RN_INLINE f32 fast_quotient(f32 a, f32 b, u32 mode) {
  b *= fabsf(b) > 0x1p126F ? INFINITY : 1;
  return rn_flushed_if_tiny(a / b, (a + a) / b, mode);
}

RN_FAST1(ex2, f32, f32, rn_f32_result(exponential(a), mode))
RN_FAST1(lg2, f32, f32, rn_canonical(logarithm(rn_flushed(a, mode))))
RN_FAST1(rsqrt_f32, f32, f32, rn_canonical(1 / sqrtf(rn_flushed(a, mode))))
RN_FAST2(divide, f32, f32, f32, fast_quotient(rn_flushed(a, mode), rn_flushed(b, mode), mode))
RN_RARE1(sin_f32, f32, f32, isfinite(a) ? (f32)sine(a, 0) : rn_canonical(NAN))
RN_RARE1(cos_f32, f32, f32, isfinite(a) ? (f32)sine(a, 0.25) : rn_canonical(NAN))
RN_RARE1(tanh_f32, f32, f32, rn_canonical((f32)tanh((f64)a)))
RN_RARE1(rsqrt_f64, f64, f64, rn_f64_result(1 / sqrt(a), a, 0, 0))

/* The .ftz forms for f64 read and write only the upper word. */
static f64 upper_word(f64 x) {
  if (isnan(x)) return rn_as_f64((u64)RN_F32_NAN << 32);
  return fabs(x) < DBL_MIN ? copysign(0, x) : rn_as_f64(rn_f64_bits(x) >> 32 << 32);
}

static f64 coarse_input(f64 x) {
  return upper_word(rn_as_f64(rn_f64_bits(x) >> 32 << 32));
}
RN_RARE1(coarse_rcp, f64, f64, upper_word(1 / coarse_input(a)))
RN_RARE1(coarse_rsqrt, f64, f64, upper_word(1 / sqrt(coarse_input(a))))

static rn_value function(rn_decoder *d, const rn_float_form *form, const rn_value *in) {
  const rn_operation *operation = rn_is(d, "ex2")     ? &ex2
                                  : rn_is(d, "lg2")   ? &lg2
                                  : rn_is(d, "rsqrt") ? &rsqrt_f32
                                  : rn_is(d, "div")   ? &divide
                                  : rn_is(d, "sin")   ? &sin_f32
                                  : rn_is(d, "cos")   ? &cos_f32
                                                      : &tanh_f32;
  return rn_apply(d, operation, form->mode, in);
}

static bool take_approx(rn_decoder *d) {
  return rn_take(d, "approx") || rn_predates(d, 14);
}

static bool decode_f32(rn_decoder *d) {
  rn_float_form form = rn_take_float_form(d);
  return form.type == RN_F32 && take_approx(d) &&
         rn_decode_floats(d, &form, rn_is(d, "div") ? 2 : 1, function);
}

static bool decode_with_halves(rn_decoder *d) {
  rn_float_form form = {.type = rn_take_type(d)};
  if (rn_is(d, "ex2") && rn_take(d, "ftz")) form.mode = RN_FTZ;
  return form.type != RN_F64 && take_approx(d) && rn_decode_floats(d, &form, 1, function);
}

static bool decode_reciprocal(rn_decoder *d) {
  if (!rn_take(d, "f64")) return rn_is(d, "rsqrt") && decode_f32(d);
  const rn_operation *operation = rn_is(d, "rsqrt") ? &coarse_rsqrt : &coarse_rcp;
  if (!rn_take(d, "ftz")) operation = rn_is(d, "rsqrt") ? &rsqrt_f64 : NULL;
  return operation && take_approx(d) && rn_decode_plain(d, operation, 0, RN_F64, RN_F64, 1);
}

static const rn_instruction instructions[] = {
    {"ex2", decode_with_halves, ""},  {"lg2", decode_f32, ""},
    {"sin", decode_f32, ""},          {"cos", decode_f32, ""},
    {"tanh", decode_with_halves, ""}, {"div", decode_f32, ".approx"},
    {"rsqrt", decode_reciprocal, ""}, {"rcp", decode_reciprocal, ".approx"},
};
RN_FAMILY(rn_approximate_family, "Approximate functions", instructions);
