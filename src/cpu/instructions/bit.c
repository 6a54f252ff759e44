/* Logic, shifts and bit fields. */
#include "cpu/instructions/arithmetic.h"

RN_FAST2(and_32, u32, u32, u32, (a & b))
RN_FAST2(and_64, u64, u64, u64, (a & b))
RN_FAST2(or_32, u32, u32, u32, a | b)
RN_FAST2(or_64, u64, u64, u64, a | b)
RN_FAST2(xor_32, u32, u32, u32, a ^ b)
RN_FAST2(xor_64, u64, u64, u64, a ^ b)
RN_RARE1(is_zero_32, u32, u32, !a)
RN_RARE1(is_zero_64, u64, u64, !a)

static bool decode_logic(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  bool wide = rn_is_wide(type);
  const rn_operation *operation = rn_is(d, "and")  ? (wide ? &and_64 : &and_32)
                                  : rn_is(d, "or") ? (wide ? &or_64 : &or_32)
                                                   : (wide ? &xor_64 : &xor_32);
  rn_value b =
      rn_is(d, "not") ? rn_literal(d, type, type == RN_PRED ? 1 : UINT64_MAX) : rn_in(d, 2, type);
  rn_out(d, 0, type, RN_APPLY(d, operation, 0, rn_in(d, 1, type), b));
  return type == RN_PRED || rn_is_untyped_word(type);
}

static bool decode_cnot(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  rn_out(d, 0, type,
         RN_APPLY(d, rn_is_wide(type) ? &is_zero_64 : &is_zero_32, 0, rn_in_extended(d, 1, type)));
  return rn_is_untyped_word(type);
}

RN_INLINE u32 choose_bits(u32 selector, u32 ones, u32 zeros) {
  return (selector & ones) | (~selector & zeros);
}

RN_INLINE u32 look_up_2(u32 b, u32 c, u32 table) {
  return choose_bits(b, choose_bits(c, -(table >> 3 & 1), -(table >> 2 & 1)),
                     choose_bits(c, -(table >> 1 & 1), -(table & 1)));
}
RN_FAST3(look_up_3, u32, u32, u32, u32,
         choose_bits(a, look_up_2(b, c, mode >> 4), look_up_2(b, c, mode)))

enum { WITH_OR, WITH_AND };
RN_RARE2(test_and_combine, pred, u32, pred, mode == WITH_AND ? a && b : a || b)

static bool decode_lop3(rn_decoder *d) {
  int combination = RN_TAKE_CHOICE(d, {"or", WITH_OR}, {"and", WITH_AND});
  const rn_ptx_operand *table = rn_operand(d, 4);
  if (table->kind != RN_OPERAND_CONSTANT) rn_invalid(d, table, "`lop3` needs a constant here");
  rn_value result = RN_APPLY(d, &look_up_3, table->value & 0xff, rn_in(d, 1, RN_B32),
                             rn_in(d, 2, RN_B32), rn_in(d, 3, RN_B32));
  const rn_ptx_operand *flag = rn_out_first(d, 0, RN_B32, result);
  if (flag)
    rn_write(d, flag, RN_PRED,
             RN_APPLY(d, &test_and_combine, (uint32_t)combination, result, rn_in(d, 5, RN_PRED)));
  return rn_take(d, "b32") && (combination != RN_ABSENT) == (flag != NULL);
}

/* The "by" forms shift by `mode`, a constant below the width, which every host can vectorise. */
#define SHIFTS(bits, U, S)                                                                         \
  RN_FAST2(shl_##U, U, U, u32, b < (bits) ? a << ((U)b & ((bits)-1)) : 0)                          \
  RN_FAST2(shr_##U, U, U, u32, b < (bits) ? a >> ((U)b & ((bits)-1)) : 0)                          \
  RN_FAST2(shr_##S, S, S, u32, a >> RN_MIN(b, (bits)-1))                                           \
  RN_FAST1(shl_by_##U, U, U, a << mode)                                                            \
  RN_FAST1(shr_by_##U, U, U, a >> mode)                                                            \
  RN_FAST1(shr_by_##S, S, S, a >> mode)
SHIFTS(32, u32, s32)
SHIFTS(64, u64, s64)

static bool decode_shift(rn_decoder *d) {
  static const rn_operation *const operations[2][2][3] = {
      {{&shl_u32, &shr_u32, &shr_s32}, {&shl_u64, &shr_u64, &shr_s64}},
      {{&shl_by_u32, &shr_by_u32, &shr_by_s32}, {&shl_by_u64, &shr_by_u64, &shr_by_s64}}};
  rn_type type = rn_take_type(d);
  bool left = rn_is(d, "shl");
  const rn_ptx_operand *count = rn_operand(d, 2);
  bool fixed = count->kind == RN_OPERAND_CONSTANT && count->value < rn_bits_of(type);
  rn_value a = left ? rn_in(d, 1, type) : rn_in_extended(d, 1, type), b = rn_in(d, 2, RN_U32);
  if (!rn_is_untyped_word(type) && (left || !rn_is_word(type))) return false;
  rn_out(d, 0, type,
         RN_APPLY(d, operations[fixed][rn_is_wide(type)][left ? 0 : 1 + rn_is_signed(type)],
                  (uint32_t)count->value, a, fixed ? 0 : b));
  return true;
}

/* The flags of a `mode`. */
enum { SIGNED = 1, SHIFT_AMOUNT = 2, CLAMPS = 0, WRAPS = 4 };

static int take_limit(rn_decoder *d) {
  return RN_TAKE_CHOICE(d, {"clamp", CLAMPS}, {"wrap", WRAPS});
}

/* A count of bits under .clamp, or if `wraps` under .wrap. */
RN_INLINE u32 limited(u32 count, u32 wraps) {
  return wraps ? count & 31 : RN_MIN(count, 32);
}

RN_INLINE u32 funnel_right(u32 low, u32 high, u32 count) {
  return count == 32 ? high : low >> (count & 31) | high << 1 << (~count & 31);
}
RN_FAST3(shf_left, u32, u32, u32, u32, funnel_right(a, b, 32 - limited(c, mode)))
RN_FAST3(shf_right, u32, u32, u32, u32, funnel_right(a, b, limited(c, mode)))

static bool decode_shf(rn_decoder *d) {
  bool right = rn_take(d, "r");
  int limit = take_limit(d);
  return (right || rn_take(d, "l")) && limit != RN_ABSENT && rn_take(d, "b32") &&
         rn_decode_plain(d, right ? &shf_right : &shf_left, (uint32_t)limit, RN_B32, RN_B32, 3);
}

static u64 low_bits(u32 count) {
  return count < 64 ? ((u64)1 << count) - 1 : UINT64_MAX;
}

/* The place of the highest bit that is set, or -1. */
static s32 highest_bit(u64 value) {
  return value ? 63 - __builtin_clzll(value) : -1;
}

static u64 reversed(u64 value) {
  value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
  value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
  return __builtin_bswap64((value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f));
}

static u32 find_bit(u64 value, s32 width, u32 mode) {
  bool negative = mode & SIGNED && value >> (width - 1);
  s32 place = highest_bit(negative ? ~value & low_bits((u32)width) : value);
  return (u32)(place >= 0 && mode & SHIFT_AMOUNT ? width - 1 - place : place);
}

static u64 extract_field(u64 value, u32 start, u32 length, u32 width, bool has_sign) {
  if (!length) return 0;
  u32 present = start < width ? RN_MIN(length, width - start) : 0;
  bool negative = has_sign && value >> (present ? start + present - 1 : width - 1) & 1;
  return (present ? value >> start & low_bits(present) : 0) | (negative ? ~low_bits(present) : 0);
}

static u64 insert_field(u64 field, u64 into, u32 start, u32 length) {
  if (start >= 64) return into;
  u64 mask = low_bits(length) << start;
  return (into & ~mask) | (field << start & mask);
}

#define FIELDS(bits, U, place_mask)                                                                \
  RN_RARE1(popc_##bits, u32, U, __builtin_popcountll(a))                                           \
  RN_RARE1(clz_##bits, u32, U, (bits)-1 - highest_bit(a))                                          \
  RN_RARE1(brev_##bits, U, U, reversed(a) >> (64 - (bits)))                                        \
  RN_RARE1(bfind_##bits, u32, U, find_bit(a, bits, mode))                                          \
  RN_RARE3(bfe_##bits, U, U, u32, u32,                                                             \
           extract_field(a, (b & (place_mask)), (c & (place_mask)), bits, mode))                   \
  RN_RARE4(bfi_##bits, U, U, U, u32, u32,                                                          \
           insert_field(a, b, (c & (place_mask)), (d & (place_mask))))
FIELDS(32, u32, 0xff)
FIELDS(64, u64, UINT32_MAX) /* The ISA says 0xff here too, but a GPU reads the whole word. */

static bool decode_count(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  bool wide = type == RN_B64;
  const rn_operation *operation = rn_is(d, "popc")  ? (wide ? &popc_64 : &popc_32)
                                  : rn_is(d, "clz") ? (wide ? &clz_64 : &clz_32)
                                                    : (wide ? &brev_64 : &brev_32);
  return (wide || type == RN_B32) &&
         rn_decode_plain(d, operation, 0, rn_is(d, "brev") ? type : RN_U32, type, 1);
}

static bool decode_bfind(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  uint32_t mode = (rn_is_signed(type) ? SIGNED : 0U) | (rn_take(d, "shiftamt") ? SHIFT_AMOUNT : 0U);
  return rn_is_integer(type) && rn_bits_of(type) >= 32 &&
         rn_decode_plain(d, rn_is_wide(type) ? &bfind_64 : &bfind_32, mode, RN_U32, type, 1);
}

static bool decode_bfe(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  rn_out(d, 0, type,
         RN_APPLY(d, rn_is_wide(type) ? &bfe_64 : &bfe_32, rn_is_signed(type), rn_in(d, 1, type),
                  rn_in(d, 2, RN_U32), rn_in(d, 3, RN_U32)));
  return rn_is_integer(type) && rn_bits_of(type) >= 32;
}

static bool decode_bfi(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  rn_out(d, 0, type,
         RN_APPLY(d, rn_is_wide(type) ? &bfi_64 : &bfi_32, 0, rn_in(d, 1, type), rn_in(d, 2, type),
                  rn_in(d, 3, RN_U32), rn_in(d, 4, RN_U32)));
  return type == RN_B32 || type == RN_B64;
}

static u32 find_nth_set(u32 mask, u32 base, s32 offset) {
  if (!offset) return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
  s32 step = offset < 0 ? -1 : 1;
  for (u32 place = base; place < 32; place += (u32)step)
    if (mask >> place & 1 && !(offset -= step)) return place;
  return UINT32_MAX;
}
RN_RARE3(fns, u32, u32, u32, s32, find_nth_set(a, b, c))
RN_RARE2(bmsk, u32, u32, u32, low_bits(limited(b, mode &WRAPS)) << limited(a, mode &WRAPS))
RN_RARE2(szext, u32, u32, u32, extract_field(a, 0, limited(b, mode &WRAPS), 32, mode &SIGNED))

static bool decode_fns(rn_decoder *d) {
  return rn_take(d, "b32") && rn_decode_plain(d, &fns, 0, RN_B32, RN_B32, 3);
}

static bool decode_mask(rn_decoder *d) {
  bool extends = rn_is(d, "szext");
  int limit = take_limit(d);
  rn_type type = rn_take_type(d);
  uint32_t mode = (uint32_t)limit | (type == RN_S32 ? SIGNED : 0U);
  return limit != RN_ABSENT && (extends ? type == RN_U32 || type == RN_S32 : type == RN_B32) &&
         rn_decode_plain(d, extends ? &szext : &bmsk, mode, RN_B32, RN_B32, 2);
}

RN_INLINE u32 pick_byte(u32 a, u32 b, u32 selector) {
  u32 byte = (selector & 4 ? b : a) >> (selector & 3) * 8 & 0xff;
  return selector & 8 ? -(byte >> 7) & 0xff : byte;
}
RN_FAST3(prmt, u32, u32, u32, u32,
         pick_byte(a, b, c) | pick_byte(a, b, c >> 4) << 8 | pick_byte(a, b, c >> 8) << 16 |
             pick_byte(a, b, c >> 12) << 24)

enum { F4E, B4E, RC8, ECL, ECR, RC16 };

/* The selectors that each of prmt's modes stands for. */
static const u16 named_selectors[][4] = {
    [F4E] = {0x3210, 0x4321, 0x5432, 0x6543}, [B4E] = {0x5670, 0x6701, 0x7012, 0x0123},
    [RC8] = {0x0000, 0x1111, 0x2222, 0x3333}, [ECL] = {0x3210, 0x3211, 0x3222, 0x3333},
    [ECR] = {0x0000, 0x1110, 0x2210, 0x3210}, [RC16] = {0x1010, 0x3232, 0x1010, 0x3232}};
RN_RARE1(named_selector, u32, u32, named_selectors[mode][a & 3])

static bool decode_prmt(rn_decoder *d) {
  int name = RN_TAKE_CHOICE(d, {"f4e", F4E}, {"b4e", B4E}, {"rc8", RC8}, {"ecl", ECL}, {"ecr", ECR},
                            {"rc16", RC16});
  rn_value selector = rn_in(d, 3, RN_B32);
  if (name != RN_ABSENT) selector = RN_APPLY(d, &named_selector, (uint32_t)name, selector);
  rn_out(d, 0, RN_B32, RN_APPLY(d, &prmt, 0, rn_in(d, 1, RN_B32), rn_in(d, 2, RN_B32), selector));
  return rn_take(d, "b32");
}

static const rn_instruction instructions[] = {
    {"and", decode_logic, ""},   {"or", decode_logic, ""},  {"xor", decode_logic, ""},
    {"not", decode_logic, ""},   {"cnot", decode_cnot, ""}, {"lop3", decode_lop3, ""},
    {"shl", decode_shift, ""},   {"shr", decode_shift, ""}, {"shf", decode_shf, ""},
    {"popc", decode_count, ""},  {"clz", decode_count, ""}, {"brev", decode_count, ""},
    {"bfind", decode_bfind, ""}, {"bfe", decode_bfe, ""},   {"bfi", decode_bfi, ""},
    {"fns", decode_fns, ""},     {"bmsk", decode_mask, ""}, {"szext", decode_mask, ""},
    {"prmt", decode_prmt, ""},
};
RN_FAMILY(rn_bit_family, "Logic and bits", instructions);
