/* Floating-point arithmetic. */
#include "cpu/engine/decoder.h"

RN_FAST2(add_f32, f32, f32, f32, a + b)
RN_FAST2(sub_f32, f32, f32, f32, a - b)
RN_FAST2(mul_f32, f32, f32, f32, a *b)
RN_FAST3(fma_f32, f32, f32, f32, f32, __builtin_fmaf(a, b, c))

static bool decode_arithmetic(rn_decoder *d) {
  const rn_operation *operation = rn_is(d, "add")   ? &add_f32
                                  : rn_is(d, "sub") ? &sub_f32
                                  : rn_is(d, "mul") ? &mul_f32
                                                    : &fma_f32;
  rn_take(d, "rn");
  if (!rn_take(d, "f32")) return false;
  rn_value c = operation == &fma_f32 ? rn_in(d, 3, RN_F32) : 0;
  rn_out(d, 0, RN_F32, RN_APPLY(d, operation, 0, rn_in(d, 1, RN_F32), rn_in(d, 2, RN_F32), c));
  return true;
}

static const rn_instruction instructions[] = {
    {"add", decode_arithmetic, ".rn.f32"},
    {"sub", decode_arithmetic, ".rn.f32"},
    {"mul", decode_arithmetic, ".rn.f32"},
    {"fma", decode_arithmetic, ".rn.f32"},
};
RN_FAMILY(rn_float_family, "Floating point", instructions);
