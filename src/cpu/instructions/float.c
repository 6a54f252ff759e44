/* Floating-point arithmetic that is correctly rounded. */
#include "cpu/instructions/floating.h"

/* ---- Sums and products ---- */

RN_FAST2(add_f32, f32, f32, f32, rn_canonical(a + b))
RN_FAST2(sub_f32, f32, f32, f32, rn_canonical(a - b))
RN_FAST2(mul_f32, f32, f32, f32, rn_canonical((a * b)))
RN_FAST3(fma_f32, f32, f32, f32, f32, rn_canonical(fmaf(a, b, c)))
RN_FAST2(add_f64, f64, f64, f64, rn_f64_result(a + b, b, a, 0))
RN_FAST2(sub_f64, f64, f64, f64, rn_f64_result(a - b, b, a, 0))
RN_FAST2(mul_f64, f64, f64, f64, rn_f64_result((a * b), b, a, 0))
RN_FAST3(fma_f64, f64, f64, f64, f64, rn_f64_result(fma(a, b, c), b, c, a))

RN_INLINE f32 fused_flushed(f32 a, f32 b, f32 c) {
  return rn_flushed_if_tiny(fmaf(a, b, c), fmaf(a + a, b, c + c), RN_FTZ);
}
RN_FAST3(fma_flushed, f32, f32, f32, f32,
         fused_flushed(rn_flushed(a, RN_FTZ), rn_flushed(b, RN_FTZ), rn_flushed(c, RN_FTZ)))

/* The product is exact as an f64, and so is the error of the sum, which tells on which side of the
 * nearest f32 the true result lies. Rounding down is rounding the negation up. */
RN_INLINE f32 fused_directed(f32 a, f32 b, f32 c, u32 mode) {
  const u32 rounding = mode & RN_ROUNDING, flip = rounding == RN_DOWNWARD ? RN_F32_SIGN : 0;
  const u32 upward = rounding == RN_DOWNWARD || rounding == RN_UPWARD, odd = rounding == RN_TO_ODD;
  f64 product = (f64)rn_as_f32(rn_f32_bits(a) ^ flip) * b,
      addend = rn_as_f32(rn_f32_bits(c) ^ flip);
  f64 sum = product + addend, share = sum - product;
  f64 error = (product - (sum - share)) + (addend - share);
  f32 nearest = (f32)sum;
  f64 rest = (sum - nearest) + error;
  f32 side = (f32)(rest * 0x1p200); /* scaled so as not to vanish */
  u32 bits = rn_f32_bits(nearest), inexact = (side < 0) | (side > 0);
  u32 toward_zero = bits - (inexact & (rn_f32_bits(side) ^ bits) >> 31);
  return rn_as_f32(((toward_zero + (inexact & upward & ~bits >> 31)) | (inexact & odd)) ^ flip);
}
RN_FAST3(fma_directed_f32, f32, f32, f32, f32, rn_canonical(fused_directed(a, b, c, mode)))

static f32 fused_directed_flushed(f32 a, f32 b, f32 c, u32 mode) {
  return rn_flushed_if_tiny(fused_directed(a, b, c, mode), fused_directed(a + a, b, c + c, mode),
                            mode);
}
RN_RARE3(fma_directed_flushed, f32, f32, f32, f32,
         fused_directed_flushed(rn_flushed(a, mode), rn_flushed(b, mode), rn_flushed(c, mode),
                                mode))

RN_RARE3(fma_directed_f64, f64, f64, f64, f64, rn_fma_f64(a, b, c, mode))

enum { ADD, SUB, MUL, FMA };

static unsigned action_of(const rn_decoder *d) {
  return rn_is(d, "add") ? ADD : rn_is(d, "sub") ? SUB : rn_is(d, "mul") ? MUL : FMA;
}

static rn_value constant(rn_decoder *d, rn_type type, f32 x) {
  return type == RN_F64 ? rn_literal(d, RN_F64, rn_f64_bits(x))
                        : rn_literal(d, RN_F32, rn_f32_bits(x));
}

/* Any but the commonest forms is computed as an fma. */
static rn_value arithmetic(rn_decoder *d, const rn_float_form *form, const rn_value *in) {
  static const rn_operation *const plain[2][4] = {{&add_f32, &sub_f32, &mul_f32, &fma_f32},
                                                  {&add_f64, &sub_f64, &mul_f64, &fma_f64}};
  const unsigned action = action_of(d);
  const rn_type type = form->type;
  uint32_t mode = !rn_is_half(type) ? form->mode : action == FMA ? RN_TO_ODD : RN_TO_NEAREST;
  if (!mode) return rn_apply(d, plain[type == RN_F64][action], 0, in);
  const rn_operation *fused = type == RN_F64   ? &fma_directed_f64
                              : mode == RN_FTZ ? &fma_flushed
                              : mode & RN_FTZ  ? &fma_directed_flushed
                                               : &fma_directed_f32;
  if (action == FMA) return rn_apply(d, fused, mode, in);
  if (action == MUL)
    return RN_APPLY(d, fused, mode, in[0], in[1],
                    constant(d, type, (mode & RN_ROUNDING) == RN_DOWNWARD ? 0.0F : -0.0F));
  return RN_APPLY(d, fused, mode, constant(d, type, action == ADD ? 1 : -1), in[1], in[0]);
}

static bool decode_arithmetic(rn_decoder *d) {
  rn_float_form form = rn_take_float_form(d);
  bool half = rn_is_half(form.type), fused = action_of(d) == FMA;
  bool rounds = half ? rn_take(d, "rn") : rn_take_rounding(d, &form);
  form.saturates = form.type != RN_F64 && !rn_is_bfloat(form.type) && rn_take(d, "sat");
  form.relu = half && fused && !form.saturates && rn_take(d, "relu");
  rounds |= rn_is(d, "mad") && rn_predates(d, 32);
  return (rounds || !fused) && rn_decode_floats(d, &form, fused ? 3 : 2, arithmetic);
}

/* ---- Quotients and roots ---- */

static rn_real real_from_f32(f32 x, u32 mode) {
  return rn_real_from(rn_encoding_of(RN_F32), rn_f32_bits(rn_flushed(x, mode)));
}

RN_INLINE f32 quotient_flushed(f32 a, f32 b) {
  return rn_flushed_if_tiny(a / b, (a + a) / b, RN_FTZ);
}
RN_FAST2(div_f32, f32, f32, f32, rn_canonical(a / b))
RN_FAST2(div_flushed, f32, f32, f32, quotient_flushed(rn_flushed(a, RN_FTZ), rn_flushed(b, RN_FTZ)))
RN_FAST1(sqrt_f32, f32, f32, rn_canonical(sqrtf(rn_flushed(a, mode))))
RN_FAST2(div_f64, f64, f64, f64, rn_f64_result(a / b, a, b, 0))
RN_FAST1(sqrt_f64, f64, f64, rn_f64_result(sqrt(a), a, 0, 0))
RN_RARE2(div_directed_f32, u32, f32, f32,
         rn_real_round(rn_encoding_of(RN_F32),
                       rn_real_quotient(real_from_f32(a, mode), real_from_f32(b, mode)), mode))
RN_RARE1(sqrt_directed_f32, u32, f32,
         rn_real_round(rn_encoding_of(RN_F32), rn_real_root(real_from_f32(a, mode)), mode))
RN_RARE2(div_directed_f64, f64, f64, f64,
         rn_f64_result(rn_real_to_f64(rn_real_quotient(rn_real_from_f64(a), rn_real_from_f64(b)),
                                      mode),
                       a, b, 0))
RN_RARE1(sqrt_directed_f64, f64, f64,
         rn_f64_result(rn_real_to_f64(rn_real_root(rn_real_from_f64(a)), mode), a, 0, 0))

static rn_value quotient_or_root(rn_decoder *d, const rn_float_form *form, const rn_value *in) {
  static const rn_operation *const operations[2][2][2] = {
      {{&div_f32, &div_directed_f32}, {&div_f64, &div_directed_f64}},
      {{&sqrt_f32, &sqrt_directed_f32}, {&sqrt_f64, &sqrt_directed_f64}}};
  const rn_operation *operation =
      operations[rn_is(d, "sqrt")][form->type == RN_F64][(form->mode & RN_ROUNDING) != 0];
  if (operation == &div_f32 && form->mode & RN_FTZ) operation = &div_flushed;
  if (rn_is(d, "rcp")) return RN_APPLY(d, operation, form->mode, constant(d, form->type, 1), in[0]);
  return rn_apply(d, operation, form->mode, in);
}

/* The nearest result is within the bounds of div.full, rcp.approx and sqrt.approx too. */
static bool decode_quotient_or_root(rn_decoder *d) {
  rn_float_form form = rn_take_float_form(d);
  bool divides = rn_is(d, "div");
  if (form.type == RN_F64 && rn_is(d, "rcp")) rn_take(d, "ftz");
  bool rounds = rn_take_rounding(d, &form) ||
                (form.type == RN_F32 && rn_take(d, divides ? "full" : "approx")) ||
                rn_predates(d, 14);
  return rounds && !rn_is_half(form.type) &&
         rn_decode_floats(d, &form, divides ? 2 : 1, quotient_or_root);
}

/* ---- Signs and extremes ---- */

RN_FAST1(abs_f32, f32, f32, rn_f32_result(fabsf(a), mode))
RN_FAST1(neg_f32, f32, f32, rn_f32_result(-a, mode))
RN_FAST1(abs_f64, f64, f64, rn_f64_result(fabs(a), a, 0, 0))
RN_FAST1(neg_f64, f64, f64, rn_f64_result(-a, a, 0, 0))
RN_FAST2(copysign_f32, f32, f32, f32, copysignf(b, a))
RN_FAST2(copysign_f64, f64, f64, f64, copysign(b, a))

static rn_value sign(rn_decoder *d, const rn_float_form *form, const rn_value *in) {
  bool wide = form->type == RN_F64;
  return rn_apply(d, rn_is(d, "abs") ? (wide ? &abs_f64 : &abs_f32) : (wide ? &neg_f64 : &neg_f32),
                  form->mode, in);
}

static bool decode_sign(rn_decoder *d) {
  rn_float_form form = rn_take_float_form(d);
  return rn_decode_floats(d, &form, 1, sign);
}

static bool decode_copysign(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  return (type == RN_F32 || type == RN_F64) &&
         rn_decode_plain(d, type == RN_F64 ? &copysign_f64 : &copysign_f32, 0, type, type, 2);
}

enum { GREATEST = RN_FIRST_OWN_FLAG, KEEPS_NAN = GREATEST << 1, XOR_SIGN = GREATEST << 2 };

/* A number wins over a NaN, and -0 is less than +0. */
#define EXTREME(T, U)                                                                              \
  RN_INLINE T pick_##T(T a, T b, u32 mode) {                                                       \
    const U flip = mode & GREATEST ? ~((U)-1 >> 1) : 0;                                            \
    U x = rn_##T##_bits(a) ^ flip, y = rn_##T##_bits(b) ^ flip;                                    \
    U least = rn_as_##T(x) < rn_as_##T(y) ? x : y;                                                 \
    least = a == b ? x | y : least;                                                                \
    return isnan(b) ? a : rn_as_##T(least ^ flip);                                                 \
  }
EXTREME(f32, u32)
EXTREME(f64, u64)

RN_FAST2(extreme_f32, f32, f32, f32, rn_f32_result(pick_f32(a, b, mode), mode))
RN_FAST2(extreme_f64, f64, f64, f64, rn_f64_result(pick_f64(a, b, mode), b, a, 0))

static f32 qualified_extreme(f32 a, f32 b, u32 mode) {
  if (mode & KEEPS_NAN && isunordered(a, b)) return NAN;
  if (!(mode & XOR_SIGN)) return pick_f32(a, b, mode);
  return copysignf(pick_f32(fabsf(a), fabsf(b), mode), rn_as_f32(rn_f32_bits(a) ^ rn_f32_bits(b)));
}
RN_RARE2(extreme_qualified, f32, f32, f32, rn_f32_result(qualified_extreme(a, b, mode), mode))

static rn_value extreme(rn_decoder *d, const rn_float_form *form, const rn_value *in) {
  const rn_operation *operation = form->type == RN_F64                  ? &extreme_f64
                                  : form->mode & (KEEPS_NAN | XOR_SIGN) ? &extreme_qualified
                                                                        : &extreme_f32;
  return rn_apply(d, operation, form->mode, in);
}

static bool decode_extreme(rn_decoder *d) {
  rn_float_form form = rn_take_float_form(d);
  if (rn_is(d, "max")) form.mode |= GREATEST;
  if (form.type != RN_F64 && rn_take(d, "NaN")) form.mode |= KEEPS_NAN;
  if (form.type != RN_F64 && rn_take(d, "xorsign")) form.mode |= XOR_SIGN;
  form.keeps_nans = form.mode & XOR_SIGN;
  return (!(form.mode & XOR_SIGN) || rn_take(d, "abs")) && rn_decode_floats(d, &form, 2, extreme);
}

static const rn_instruction instructions[] = {
    {"add", decode_arithmetic, ""},
    {"sub", decode_arithmetic, ""},
    {"mul", decode_arithmetic, ""},
    {"fma", decode_arithmetic, "not .oob"},
    {"mad", decode_arithmetic, ""},
    {"div", decode_quotient_or_root, ""},
    {"rcp", decode_quotient_or_root, ""},
    {"sqrt", decode_quotient_or_root, ""},
    {"abs", decode_sign, ""},
    {"neg", decode_sign, ""},
    {"copysign", decode_copysign, ""},
    {"min", decode_extreme, "two sources"},
    {"max", decode_extreme, "two sources"},
};
RN_FAMILY(rn_float_family, "Floating point: f16, bf16, their pairs, f32 and f64", instructions);
