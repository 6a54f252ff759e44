/* MinGW's fma() and fmaf() round twice. These take their place where the processor's own is not
 * used. */
#include "cpu/instructions/floating.h"

static u64 fused(rn_type type, u64 a, u64 b, u64 c) {
  rn_encoding e = rn_encoding_of(type);
  rn_real product = rn_real_product(rn_real_from(e, a), rn_real_from(e, b));
  return rn_real_round(e, rn_real_sum(product, rn_real_from(e, c), RN_TO_NEAREST), RN_TO_NEAREST);
}

double fma(double a, double b, double c) {
  return rn_as_f64(fused(RN_F64, rn_f64_bits(a), rn_f64_bits(b), rn_f64_bits(c)));
}

float fmaf(float a, float b, float c) {
  return rn_as_f32((u32)fused(RN_F32, rn_f32_bits(a), rn_f32_bits(b), rn_f32_bits(c)));
}
