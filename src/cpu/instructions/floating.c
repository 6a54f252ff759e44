#include "cpu/instructions/half.h"

enum { UPPER = RN_FIRST_OWN_FLAG };

/* What rounds to the least normal f16 with all 11 digits. */
#define LEAST_UNFLUSHED_F16 (RN_F16_LEAST_NORMAL * (1 - 0x1p-12F))

RN_INLINE u32 half_of(u32 word, u32 mode) {
  return word >> (mode & UPPER ? 16 : 0);
}

RN_INLINE u32 flushed_f16(u32 half, u32 mode) {
  return half & 0x7c00 ? half : half & (mode & RN_FTZ ? 0x8000 : 0xffff);
}

RN_FAST1(widen_f16, f32, u32, rn_canonical(rn_f32_from_f16(flushed_f16(half_of(a, mode), mode))))
RN_FAST1(widen_f16_as_is, f32, u32, rn_f32_from_f16(flushed_f16(half_of(a, mode), mode)))
RN_FAST1(widen_bf16, f32, u32, rn_f32_from_bf16(half_of(a, mode)))
RN_FAST1(narrow_f16, u32, f32,
         rn_f16_from_f32(a) & (mode & RN_FTZ && fabsf(a) < LEAST_UNFLUSHED_F16 ? 0x8000 : 0xffff))
RN_FAST1(narrow_bf16, u32, f32, rn_bf16_from_f32(a))

RN_FAST1(saturate_f32, f32, f32, a > 0 ? RN_MIN(a, 1) : 0)
RN_RARE1(saturate_f64, f64, f64, a > 0 ? RN_MIN(a, 1) : 0)
RN_FAST1(relu, f32, f32, a <= 0 ? 0 : a)

f64 rn_fma_f64(f64 a, f64 b, f64 c, uint32_t mode) {
  if (mode == RN_TO_NEAREST) return rn_f64_result(fma(a, b, c), b, c, a);
  rn_real product = rn_real_product(rn_real_from_f64(a), rn_real_from_f64(b));
  return rn_f64_result(rn_real_to_f64(rn_real_sum(product, rn_real_from_f64(c), mode), mode), b, c,
                       a);
}

rn_float_form rn_take_float_form(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  bool flushes = type != RN_F64 && !rn_is_bfloat(type) && rn_take(d, "ftz");
  return (rn_float_form){.type = type, .mode = flushes ? RN_FTZ : 0};
}

bool rn_take_rounding(rn_decoder *d, rn_float_form *form) {
  int rounding = RN_TAKE_CHOICE(d, {"rn", RN_TO_NEAREST}, {"rz", RN_TO_ZERO}, {"rm", RN_DOWNWARD},
                                {"rp", RN_UPWARD});
  if (rounding != RN_ABSENT) form->mode |= (uint32_t)rounding;
  return rounding != RN_ABSENT;
}

rn_value rn_widen(rn_decoder *d, rn_value value, const rn_float_form *form, unsigned half) {
  if (!rn_is_half(form->type)) return value;
  return RN_APPLY(d,
                  rn_is_bfloat(form->type) ? &widen_bf16
                  : form->keeps_nans       ? &widen_f16_as_is
                                           : &widen_f16,
                  (form->mode & RN_FTZ) | (half ? UPPER : 0U), value);
}

rn_value rn_finish_float(rn_decoder *d, rn_value value, const rn_float_form *form) {
  if (form->saturates)
    value = RN_APPLY(d, form->type == RN_F64 ? &saturate_f64 : &saturate_f32, 0, value);
  if (form->relu) value = RN_APPLY(d, &relu, 0, value);
  if (!rn_is_half(form->type)) return value;
  return RN_APPLY(d, rn_is_bfloat(form->type) ? &narrow_bf16 : &narrow_f16, form->mode, value);
}

bool rn_decode_floats(rn_decoder *d, const rn_float_form *form, unsigned count,
                      rn_float_meaning *meaning) {
  if (!rn_is_float(form->type)) return false;
  rn_value result = 0;
  for (unsigned half = 0; half <= rn_is_half_pair(form->type); half++) {
    rn_value in[RN_MAX_SOURCES] = {0};
    for (unsigned i = 0; i < count; i++)
      in[i] = rn_widen(d, rn_in(d, 1 + i, form->type), form, half);
    rn_value value = rn_finish_float(d, meaning(d, form, in), form);
    result = half ? rn_pair(d, result, value) : value;
  }
  rn_out(d, 0, form->type, result);
  return true;
}
