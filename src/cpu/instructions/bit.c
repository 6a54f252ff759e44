/* Logic and shifts. */
#include "cpu/engine/decoder.h"

RN_FAST2(and_32, u32, u32, u32, a &b)
RN_FAST2(and_64, u64, u64, u64, a &b)
RN_FAST2(or_32, u32, u32, u32, a | b)
RN_FAST2(or_64, u64, u64, u64, a | b)
RN_FAST2(xor_32, u32, u32, u32, a ^ b)
RN_FAST2(xor_64, u64, u64, u64, a ^ b)
RN_FAST2(shl_32, u32, u32, u32, b < 32 ? a << (b & 31) : 0)
RN_FAST2(shl_64, u64, u64, u32, b < 64 ? a << ((u64)b & 63) : 0)
RN_FAST2(shr_u32, u32, u32, u32, b < 32 ? a >> (b & 31) : 0)
RN_FAST2(shr_u64, u64, u64, u32, b < 64 ? a >> ((u64)b & 63) : 0)
RN_FAST2(shr_s32, s32, s32, u32, a >> RN_MIN(b, 31))
RN_FAST2(shr_s64, s64, s64, u32, a >> RN_MIN(b, 63))

static bool decode_logic(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  bool wide = rn_is_wide(type);
  const rn_operation *operation = rn_is(d, "and")  ? (wide ? &and_64 : &and_32)
                                  : rn_is(d, "or") ? (wide ? &or_64 : &or_32)
                                                   : (wide ? &xor_64 : &xor_32);
  rn_value b =
      rn_is(d, "not") ? rn_literal(d, type, type == RN_PRED ? 1 : UINT64_MAX) : rn_in(d, 2, type);
  rn_out(d, 0, type, RN_APPLY(d, operation, 0, rn_in(d, 1, type), b));
  return type == RN_PRED || rn_types[type].kind == RN_TYPE_BITS;
}

static bool decode_shift(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  bool wide = rn_is_wide(type), has_sign = rn_types[type].kind == RN_TYPE_SIGNED;
  const rn_operation *operation = rn_is(d, "shl") ? (wide ? &shl_64 : &shl_32)
                                  : has_sign      ? (wide ? &shr_s64 : &shr_s32)
                                                  : (wide ? &shr_u64 : &shr_u32);
  rn_out(d, 0, type, RN_APPLY(d, operation, 0, rn_in(d, 1, type), rn_in(d, 2, RN_U32)));
  return rn_types[type].bytes >= 4;
}

static const rn_instruction instructions[] = {
    {"and", decode_logic, ""},
    {"or", decode_logic, ""},
    {"xor", decode_logic, ""},
    {"not", decode_logic, ""},
    {"shl", decode_shift, "32 and 64 bits"},
    {"shr", decode_shift, "32 and 64 bits"},
};
RN_FAMILY(rn_bit_family, "Logic and bits", instructions);
