/* What the instructions that compute values share. */
#ifndef RN_CPU_INSTRUCTIONS_ARITHMETIC_H
#define RN_CPU_INSTRUCTIONS_ARITHMETIC_H

#include "cpu/translate/decoder.h"

__extension__ typedef unsigned __int128 rn_u128;
__extension__ typedef __int128 rn_s128;

static inline unsigned rn_bits_of(rn_type type) {
  return 8 * rn_types[type].bytes;
}

static inline bool rn_is_signed(rn_type type) {
  return rn_types[type].kind == RN_TYPE_SIGNED;
}

/* One signed or unsigned number, of any width. */
static inline bool rn_is_integer(rn_type type) {
  return type >= RN_U8 && type <= RN_S64;
}

/* An integer that a register can hold, which a byte is not. */
static inline bool rn_is_word(rn_type type) {
  return rn_is_integer(type) && rn_bits_of(type) >= 16;
}

static inline bool rn_is_untyped_word(rn_type type) {
  return type == RN_B16 || type == RN_B32 || type == RN_B64;
}

/* Takes .u32 or .s32, or gives RN_NO_TYPE. */
static inline rn_type rn_take_int32(rn_decoder *d) {
  return (rn_type)RN_TAKE_CHOICE_OR(d, RN_NO_TYPE, {"u32", RN_U32}, {"s32", RN_S32});
}

/* A comparison is the set of the relations for which it is true. */
enum { RN_LESS = 1, RN_EQUAL = 2, RN_GREATER = 4 };

/* Takes .eq, .ne, .lt, .le, .gt or .ge, or gives RN_ABSENT. */
int rn_take_comparison(rn_decoder *d);

RN_INLINE s64 rn_clamp(s64 value, s64 low, s64 high) {
  return value < low ? low : value > high ? high : value;
}

/* Clamps to the range of an integer of 32 bits or fewer. */
RN_INLINE s64 rn_saturate(s64 value, unsigned bits, bool has_sign) {
  s64 limit = (s64)1 << (bits - has_sign);
  return rn_clamp(value, has_sign ? -limit : 0, limit - 1);
}

/* Part `index` of a word that is divided into integers of `bits` bits. */
RN_INLINE s64 rn_part(u64 word, unsigned index, unsigned bits, bool has_sign) {
  u64 top = word << (64 - bits - index * bits);
  return has_sign ? (s64)top >> (64 - bits) : (s64)(top >> (64 - bits));
}

/* Fills the bits of a lane that lie above a narrow integer. */
rn_value rn_extend(rn_decoder *d, rn_value value, rn_type type);

static inline rn_value rn_in_extended(rn_decoder *d, uint32_t index, rn_type type) {
  return rn_extend(d, rn_in(d, index, type), type);
}

/* Two values of 16 bits as one. */
rn_value rn_pair(rn_decoder *d, rn_value low, rn_value high);

/* The whole of an instruction that applies one operation to `count` sources of one type. */
bool rn_decode_plain(rn_decoder *d, const rn_operation *operation, uint32_t mode, rn_type to,
                     rn_type from, unsigned count);

#endif
