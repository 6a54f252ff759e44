/* Comparing and selecting. */
#include "cpu/instructions/floating.h"

/* `mode` is 1 to invert the answer. */
RN_FAST2(equal_32, pred, u32, u32, (a == b) ^ mode)
RN_FAST2(equal_64, pred, u64, u64, (a == b) ^ mode)
RN_FAST2(less_u32, pred, u32, u32, (a < b) ^ mode)
RN_FAST2(less_s32, pred, s32, s32, (a < b) ^ mode)
RN_FAST2(less_u64, pred, u64, u64, (a < b) ^ mode)
RN_FAST2(less_s64, pred, s64, s64, (a < b) ^ mode)

/* For floats, `mode` has the relations that make the answer true, and INVERT for the opposite. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, INVERT = RN_FIRST_OWN_FLAG };
#define HOLDS(a, b)                                                                                \
  (((u32)((a) < (b)) & mode) | ((u32)((a) == (b)) & mode / EQUAL) |                                \
   ((u32)((a) > (b)) & mode / GREATER)) ^                                                          \
      (mode / INVERT)
RN_FAST2(compare_f32, pred, f32, f32, HOLDS(a, b))
RN_FAST2(compare_flushed, pred, f32, f32, HOLDS(rn_flushed(a, RN_FTZ), rn_flushed(b, RN_FTZ)))
RN_FAST2(compare_f64, pred, f64, f64, HOLDS(a, b))

/* `mode` is a truth table. */
RN_FAST2(combine, pred, pred, pred, (a ? (b ? mode >> 3 : mode >> 2) : (b ? mode >> 1 : mode)) & 1)

/* Operands 1 and 2 compared; for pairs, each half. Gives how many answers there are, or 0. */
static unsigned compare_integers(rn_decoder *d, rn_type type, rn_value *answer) {
  bool wide = rn_is_wide(type), has_sign = rn_is_signed(type);
  int test = rn_take_choice(d, rn_is_untyped_word(type) ? "eq ne"
                               : has_sign               ? "eq ne lt ge gt le"
                                                        : "eq ne lt ge gt le lo hs hi ls");
  if (test < 0 || !(rn_is_word(type) || rn_is_untyped_word(type))) return 0;
  if (test >= 6) test -= 4;
  const rn_operation *operation = test < 2   ? (wide ? &equal_64 : &equal_32)
                                  : has_sign ? (wide ? &less_s64 : &less_s32)
                                             : (wide ? &less_u64 : &less_u32);
  rn_value a = rn_in_extended(d, 1, type), b = rn_in_extended(d, 2, type);
  *answer = RN_APPLY(d, operation, (uint32_t)test & 1, test < 4 ? a : b, test < 4 ? b : a);
  return 1;
}

static unsigned compare(rn_decoder *d, rn_type type, rn_value answers[2]) {
  if (!rn_is_float(type)) return compare_integers(d, type, answers);
  /* The first seven are in the order of their bits, and the rest are their opposites. */
  int test = rn_take_choice(d, "lt eq le gt ne ge num geu neu gtu leu equ ltu nan");
  if (test < 0) return 0;
  rn_float_form form = {.type = type, .mode = type != RN_F64 && rn_take(d, "ftz") ? RN_FTZ : 0};
  const rn_operation *operation = type == RN_F64 ? &compare_f64
                                  : form.mode    ? &compare_flushed
                                                 : &compare_f32;
  unsigned count = rn_is_half_pair(type) ? 2 : 1;
  for (unsigned half = 0; half < count; half++)
    answers[half] = RN_APPLY(d, operation, (uint32_t)(test % 7 + 1 + test / 7 * INVERT),
                             rn_widen(d, rn_in(d, 1, type), &form, half),
                             rn_widen(d, rn_in(d, 2, type), &form, half));
  return count;
}

/* Applies .and, .or or .xor, if there is one, to each answer and the last operand. */
static void combine_answers(rn_decoder *d, rn_value *answers, unsigned count) {
  static const uint32_t tables[] = {0x8, 0xe, 0x6};
  int how = rn_take_choice(d, "and or xor");
  for (unsigned i = 0; i < count && how >= 0; i++)
    answers[i] = RN_APPLY(d, &combine, tables[how], answers[i], rn_in(d, 3, RN_PRED));
}

static bool decode_setp(rn_decoder *d) {
  rn_value answers[2] = {0};
  unsigned count = compare(d, rn_take_type(d), answers);
  if (!count) return false;
  if (count == 1 && rn_operand(d, 0)->kind == RN_OPERAND_PAIR)
    answers[count++] = RN_APPLY(d, &equal_32, 0, answers[0]);
  combine_answers(d, answers, count);
  const rn_ptx_operand *second = rn_out_first(d, 0, RN_PRED, answers[0]);
  if (second) rn_write(d, second, RN_PRED, answers[1]);
  return true;
}

static bool decode_set(rn_decoder *d) {
  rn_type to = rn_take_type(d), from = rn_take_type(d);
  rn_value answers[2] = {0};
  unsigned count = compare(d, from, answers);
  if (!count || rn_is_wide(to) || !(rn_is_word(to) || rn_is_float(to))) return false;
  if (count == 2 ? rn_bits_of(to) != 32 || to == RN_F32 : rn_is_half_pair(to)) return false;
  const rn_real one = {.digits = 1};
  uint64_t truth = rn_is_float(to) ? rn_real_round(rn_encoding_of(to), one, 0) : UINT32_MAX;
  combine_answers(d, answers, count);
  for (unsigned i = 0; i < count; i++)
    answers[i] = rn_select(d, answers[i], rn_literal(d, RN_B32, truth), 0);
  rn_out(d, 0, to, count == 2 ? rn_pair(d, answers[0], answers[1]) : answers[0]);
  return true;
}

static bool select_by(rn_decoder *d, rn_type type, rn_value condition) {
  rn_out(d, 0, type, rn_select(d, condition, rn_in(d, 1, type), rn_in(d, 2, type)));
  return rn_is_word(type) || rn_is_untyped_word(type) || type == RN_F32 || type == RN_F64;
}

static bool decode_selp(rn_decoder *d) {
  return select_by(d, rn_take_type(d), rn_in(d, 3, RN_PRED));
}

static bool decode_slct(rn_decoder *d) {
  rn_type type = rn_take_type(d), by = rn_take_type(d);
  if (by == RN_S32) return select_by(d, type, RN_APPLY(d, &less_s32, 1, rn_in(d, 3, by)));
  const rn_operation *operation = rn_take(d, "ftz") ? &compare_flushed : &compare_f32;
  return by == RN_F32 &&
         select_by(d, type, RN_APPLY(d, operation, GREATER | EQUAL, rn_in(d, 3, by)));
}

/* To testp, zero is a normal number. */
enum { NORMAL = 1, SUBNORMAL = 2, INFINITE = 4, NOT_A_NUMBER = 8 };
#define CLASS_OF(x)                                                                                \
  (isnan(x) ? NOT_A_NUMBER : isinf(x) ? INFINITE : isnormal(x) || (x) == 0 ? NORMAL : SUBNORMAL)
RN_RARE1(test_f32, pred, f32, (CLASS_OF(a) & mode) != 0)
RN_RARE1(test_f64, pred, f64, (CLASS_OF(a) & mode) != 0)

static bool decode_testp(rn_decoder *d) {
  static const uint32_t classes[] = {
      NORMAL, SUBNORMAL, INFINITE, NOT_A_NUMBER, NORMAL | SUBNORMAL, NORMAL | SUBNORMAL | INFINITE};
  int test = rn_take_choice(d, "normal subnormal infinite notanumber finite number");
  rn_type type = rn_take_type(d);
  return test >= 0 && (type == RN_F32 || type == RN_F64) &&
         rn_decode_plain(d, type == RN_F64 ? &test_f64 : &test_f32, classes[test], RN_PRED, type,
                         1);
}

static const rn_instruction instructions[] = {
    {"setp", decode_setp, ""}, {"set", decode_set, ""},     {"selp", decode_selp, ""},
    {"slct", decode_slct, ""}, {"testp", decode_testp, ""},
};
RN_FAMILY(rn_comparison_family, "Comparison and selection", instructions);
