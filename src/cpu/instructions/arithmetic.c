#include "cpu/instructions/arithmetic.h"

/* `mode` is the number of bits to fill. */
RN_FAST1(extend_unsigned, u32, u32, a << mode >> mode)
RN_FAST1(extend_signed, s32, u32, (s32)(a << mode) >> mode)
RN_FAST2(pair, u32, u32, u32, (a & 0xffff) | b << 16)

int rn_take_comparison(rn_decoder *d) {
  static const rn_modifier comparisons[] = {{"eq", RN_EQUAL},   {"ne", RN_LESS | RN_GREATER},
                                            {"lt", RN_LESS},    {"le", RN_LESS | RN_EQUAL},
                                            {"gt", RN_GREATER}, {"ge", RN_GREATER | RN_EQUAL},
                                            {NULL, RN_ABSENT}};
  return rn_take_choice(d, comparisons);
}

rn_value rn_extend(rn_decoder *d, rn_value value, rn_type type) {
  if (!type || rn_bits_of(type) >= 32) return value;
  return RN_APPLY(d, rn_is_signed(type) ? &extend_signed : &extend_unsigned, 32 - rn_bits_of(type),
                  value);
}

rn_value rn_pair(rn_decoder *d, rn_value low, rn_value high) {
  return RN_APPLY(d, &pair, 0, low, high);
}

bool rn_decode_plain(rn_decoder *d, const rn_operation *operation, uint32_t mode, rn_type to,
                     rn_type from, unsigned count) {
  rn_value in[RN_MAX_SOURCES] = {0};
  for (unsigned i = 0; i < count; i++)
    in[i] = rn_in(d, 1 + i, from);
  rn_out(d, 0, to, rn_apply(d, operation, mode, in));
  return true;
}
