/* Integer arithmetic. */
#include "cpu/engine/decoder.h"

RN_FAST2(add_32, u32, u32, u32, a + b)
RN_FAST2(add_64, u64, u64, u64, a + b)
RN_FAST2(sub_32, u32, u32, u32, a - b)
RN_FAST2(sub_64, u64, u64, u64, a - b)
RN_FAST2(mul_32, u32, u32, u32, a *b)
RN_FAST2(mul_64, u64, u64, u64, a *b)
RN_FAST2(mul_high_u32, u32, u32, u32, (u64)a *b >> 32)
RN_FAST2(mul_high_s32, s32, s32, s32, (s64)a *b >> 32)
RN_FAST2(mul_wide_u16, u32, u16, u16, (u32)a *b)
RN_FAST2(mul_wide_u32, u64, u32, u32, (u64)a *b)
RN_FAST2(mul_wide_s32, s64, s32, s32, (s64)a *b)
RN_FAST2(min_s32, s32, s32, s32, RN_MIN(a, b))
RN_FAST2(max_s32, s32, s32, s32, RN_MAX(a, b))
RN_FAST1(abs_s32, u32, u32, (s32)a < 0 ? -a : a)
RN_RARE2(div_u32, u32, u32, u32, b ? a / b : UINT32_MAX)
RN_RARE2(div_s32, u32, s32, s32, b ? (s64)a / b : -1)
RN_RARE2(rem_u32, u32, u32, u32, b ? a % b : UINT32_MAX)
RN_RARE2(rem_s32, u32, s32, s32, b ? (s64)a % b : -1)
RN_RARE3(sad_s32, u32, s32, s32, u32, c + (a < b ? (u32)b - (u32)a : (u32)a - (u32)b))

static bool is_integer(rn_type type) {
  return rn_types[type].kind == RN_TYPE_SIGNED || rn_types[type].kind == RN_TYPE_UNSIGNED;
}

static bool binary(rn_decoder *d, rn_type type, const rn_operation *operation) {
  if (!operation || !is_integer(type)) return false;
  rn_out(d, 0, type, RN_APPLY(d, operation, 0, rn_in(d, 1, type), rn_in(d, 2, type)));
  return true;
}

static bool decode_add(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  return binary(d, type, rn_is_wide(type) ? &add_64 : &add_32);
}

static bool decode_sub(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  return binary(d, type, rn_is_wide(type) ? &sub_64 : &sub_32);
}

static bool decode_mul(rn_decoder *d) {
  int half = rn_take_choice(d, "lo hi wide");
  rn_type type = rn_take_type(d), result = half != 2 ? type : type == RN_U16 ? RN_U32 : RN_U64;
  const rn_operation *operation = NULL;
  if (half == 0) operation = rn_is_wide(type) ? &mul_64 : &mul_32;
  if (half > 0 && type == RN_U32) operation = half == 1 ? &mul_high_u32 : &mul_wide_u32;
  if (half > 0 && type == RN_S32) operation = half == 1 ? &mul_high_s32 : &mul_wide_s32;
  if (half == 2 && type == RN_U16) operation = &mul_wide_u16;
  if (!operation || !is_integer(type)) return false;
  rn_value value = RN_APPLY(d, operation, 0, rn_in(d, 1, type), rn_in(d, 2, type));
  if (rn_is(d, "mad"))
    value = RN_APPLY(d, rn_is_wide(result) ? &add_64 : &add_32, 0, value, rn_in(d, 3, result));
  rn_out(d, 0, result, value);
  return true;
}

static bool decode_div(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  return binary(d, type, type == RN_U32 ? &div_u32 : type == RN_S32 ? &div_s32 : NULL);
}

static bool decode_rem(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  return binary(d, type, type == RN_U32 ? &rem_u32 : type == RN_S32 ? &rem_s32 : NULL);
}

static bool decode_extreme(rn_decoder *d) {
  return rn_take(d, "s32") && binary(d, RN_S32, rn_is(d, "min") ? &min_s32 : &max_s32);
}

static bool decode_abs(rn_decoder *d) {
  rn_out(d, 0, RN_S32, RN_APPLY(d, &abs_s32, 0, rn_in(d, 1, RN_S32)));
  return rn_take(d, "s32");
}

static bool decode_sad(rn_decoder *d) {
  rn_out(d, 0, RN_S32,
         RN_APPLY(d, &sad_s32, 0, rn_in(d, 1, RN_S32), rn_in(d, 2, RN_S32), rn_in(d, 3, RN_S32)));
  return rn_take(d, "s32");
}

static const rn_instruction instructions[] = {
    {"add", decode_add, ""},         {"sub", decode_sub, ""},
    {"mul", decode_mul, ""},         {"mad", decode_mul, ""},
    {"div", decode_div, "32 bits"},  {"rem", decode_rem, "32 bits"},
    {"min", decode_extreme, ".s32"}, {"max", decode_extreme, ".s32"},
    {"abs", decode_abs, ".s32"},     {"sad", decode_sad, ".s32"},
};
RN_FAMILY(rn_integer_family, "Integer arithmetic", instructions);
