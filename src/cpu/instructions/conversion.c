/* Conversions between types. */
#include "cpu/engine/decoder.h"

RN_FAST1(f32_from_u32, f32, u32, a)
RN_FAST1(f32_from_s32, f32, s32, a)

static bool is_word(rn_type type) {
  return type == RN_U32 || type == RN_S32 || type == RN_U64 || type == RN_S64;
}

static bool decode_cvt(rn_decoder *d) {
  rn_type to = rn_take_type(d), from = rn_take_type(d);
  if (!is_word(from)) return false;
  rn_value value = rn_in(d, 1, from);
  if (to == RN_F32 && !rn_is_wide(from) && rn_take(d, "rn"))
    value = RN_APPLY(d, from == RN_U32 ? &f32_from_u32 : &f32_from_s32, 0, value);
  else if (is_word(to))
    value = rn_resize(d, value, from, rn_is_wide(to));
  else
    return false;
  rn_out(d, 0, to, value);
  return true;
}

static const rn_instruction instructions[] = {
    {"cvt", decode_cvt, "from integers of 32 and 64 bits"}};
RN_FAMILY(rn_conversion_family, "Conversion", instructions);
