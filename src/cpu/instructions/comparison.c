/* Comparing and selecting. */
#include "cpu/engine/decoder.h"

/* `mode` is 1 to invert the answer. */
RN_FAST2(equal_32, pred, u32, u32, (a == b) ^ mode)
RN_FAST2(equal_64, pred, u64, u64, (a == b) ^ mode)
RN_FAST2(less_u32, pred, u32, u32, (a < b) ^ mode)
RN_FAST2(less_s32, pred, s32, s32, (a < b) ^ mode)
RN_FAST2(less_u64, pred, u64, u64, (a < b) ^ mode)
RN_FAST2(less_s64, pred, s64, s64, (a < b) ^ mode)

static bool decode_setp(rn_decoder *d) {
  int test = rn_take_choice(d, "eq ne lt ge gt le");
  rn_type type = rn_take_type(d);
  bool wide = rn_is_wide(type), has_sign = rn_types[type].kind == RN_TYPE_SIGNED;
  if (test < 0 || rn_types[type].bytes < 4 || rn_types[type].kind == RN_TYPE_FLOAT) return false;
  const rn_operation *operation = test < 2   ? (wide ? &equal_64 : &equal_32)
                                  : has_sign ? (wide ? &less_s64 : &less_s32)
                                             : (wide ? &less_u64 : &less_u32);
  rn_value a = rn_in(d, 1, type), b = rn_in(d, 2, type);
  rn_out(d, 0, RN_PRED,
         RN_APPLY(d, operation, (uint32_t)test & 1, test < 4 ? a : b, test < 4 ? b : a));
  return true;
}

static bool decode_selp(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  rn_out(d, 0, type, rn_select(d, rn_in(d, 3, RN_PRED), rn_in(d, 1, type), rn_in(d, 2, type)));
  return rn_types[type].bytes >= 2 && rn_types[type].bytes <= 8;
}

static const rn_instruction instructions[] = {
    {"setp", decode_setp, "integers of 32 and 64 bits"},
    {"selp", decode_selp, ""},
};
RN_FAMILY(rn_comparison_family, "Comparison and selection", instructions);
