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
enum { ORDERED = RN_LESS | RN_EQUAL | RN_GREATER, INVERT = RN_FIRST_OWN_FLAG };
#define HOLDS(a, b)                                                                                \
  (((u32)((a) < (b)) & mode) | ((u32)((a) == (b)) & mode / RN_EQUAL) |                             \
   ((u32)((a) > (b)) & mode / RN_GREATER)) ^                                                       \
      (mode / INVERT)
RN_FAST2(compare_f32, pred, f32, f32, HOLDS(a, b))
RN_FAST2(compare_flushed, pred, f32, f32, HOLDS(rn_flushed(a, RN_FTZ), rn_flushed(b, RN_FTZ)))
RN_FAST2(compare_f64, pred, f64, f64, HOLDS(a, b))

/* `mode` is a truth table. */
RN_FAST2(combine, pred, pred, pred, (a ? (b ? mode >> 3 : mode >> 2) : (b ? mode >> 1 : mode)) & 1)

static int take_unsigned_comparison(rn_decoder *d) {
  return RN_TAKE_CHOICE(d, {"lo", RN_LESS}, {"ls", RN_LESS | RN_EQUAL}, {"hi", RN_GREATER},
                        {"hs", RN_GREATER | RN_EQUAL});
}

/* Those that are true of a NaN are the opposites of those that are not. */
static int take_nan_comparison(rn_decoder *d) {
  return RN_TAKE_CHOICE(d, {"equ", INVERT | RN_LESS | RN_GREATER}, {"neu", INVERT | RN_EQUAL},
                        {"ltu", INVERT | RN_GREATER | RN_EQUAL}, {"leu", INVERT | RN_GREATER},
                        {"gtu", INVERT | RN_LESS | RN_EQUAL}, {"geu", INVERT | RN_LESS},
                        {"num", ORDERED}, {"nan", INVERT | ORDERED});
}

/* A test of two relations is computed as the opposite of the third, and "greater" as "less" with
 * the operands swapped. */
static bool compare_integers(rn_decoder *d, rn_type type, rn_value *answer) {
  bool wide = rn_is_wide(type), has_sign = rn_is_signed(type);
  int test = rn_take_comparison(d);
  if (test == RN_ABSENT && !has_sign) test = take_unsigned_comparison(d);
  if (test == RN_ABSENT) return false;
  bool inverts = test != RN_LESS && test != RN_EQUAL && test != RN_GREATER;
  int relation = inverts ? ORDERED & ~test : test;
  if (!rn_is_word(type) && !(rn_is_untyped_word(type) && relation == RN_EQUAL)) return false;
  const rn_operation *operation = relation == RN_EQUAL ? (wide ? &equal_64 : &equal_32)
                                  : has_sign           ? (wide ? &less_s64 : &less_s32)
                                                       : (wide ? &less_u64 : &less_u32);
  rn_value a = rn_in_extended(d, 1, type), b = rn_in_extended(d, 2, type);
  *answer = RN_APPLY(d, operation, inverts, relation == RN_GREATER ? b : a,
                     relation == RN_GREATER ? a : b);
  return true;
}

/* Compares operands 1 and 2, or each half of them. Gives how many answers there are, or 0. */
static unsigned compare(rn_decoder *d, rn_type type, rn_value answers[2]) {
  if (!rn_is_float(type)) return compare_integers(d, type, answers);
  int test = rn_take_comparison(d);
  if (test == RN_ABSENT) test = take_nan_comparison(d);
  if (test == RN_ABSENT) return 0;
  rn_float_form form = {.type = type, .mode = type != RN_F64 && rn_take(d, "ftz") ? RN_FTZ : 0};
  const rn_operation *operation = type == RN_F64 ? &compare_f64
                                  : form.mode    ? &compare_flushed
                                                 : &compare_f32;
  unsigned count = rn_is_half_pair(type) ? 2 : 1;
  for (unsigned half = 0; half < count; half++)
    answers[half] =
        RN_APPLY(d, operation, (uint32_t)test, rn_widen(d, rn_in(d, 1, type), &form, half),
                 rn_widen(d, rn_in(d, 2, type), &form, half));
  return count;
}

/* Applies .and, .or or .xor, if there is one, to each answer and the last operand. */
static void combine_answers(rn_decoder *d, rn_value *answers, unsigned count) {
  int truth_table = RN_TAKE_CHOICE(d, {"and", 0x8}, {"or", 0xe}, {"xor", 0x6});
  for (unsigned i = 0; i < count && truth_table != RN_ABSENT; i++)
    answers[i] = RN_APPLY(d, &combine, (uint32_t)truth_table, answers[i], rn_in(d, 3, RN_PRED));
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
         select_by(d, type, RN_APPLY(d, operation, RN_GREATER | RN_EQUAL, rn_in(d, 3, by)));
}

/* To testp, zero is a normal number. */
enum { NORMAL = 1, SUBNORMAL = 2, INFINITE = 4, NOT_A_NUMBER = 8 };
#define CLASS_OF(x)                                                                                \
  (isnan(x) ? NOT_A_NUMBER : isinf(x) ? INFINITE : isnormal(x) || (x) == 0 ? NORMAL : SUBNORMAL)
RN_RARE1(test_f32, pred, f32, (CLASS_OF(a) & mode) != 0)
RN_RARE1(test_f64, pred, f64, (CLASS_OF(a) & mode) != 0)

static bool decode_testp(rn_decoder *d) {
  int classes =
      RN_TAKE_CHOICE(d, {"normal", NORMAL}, {"subnormal", SUBNORMAL}, {"infinite", INFINITE},
                     {"notanumber", NOT_A_NUMBER}, {"finite", NORMAL | SUBNORMAL},
                     {"number", NORMAL | SUBNORMAL | INFINITE});
  rn_type type = rn_take_type(d);
  return classes != RN_ABSENT && (type == RN_F32 || type == RN_F64) &&
         rn_decode_plain(d, type == RN_F64 ? &test_f64 : &test_f32, (uint32_t)classes, RN_PRED,
                         type, 1);
}

static const rn_instruction instructions[] = {
    {"setp", decode_setp, ""}, {"set", decode_set, ""},     {"selp", decode_selp, ""},
    {"slct", decode_slct, ""}, {"testp", decode_testp, ""},
};
RN_FAMILY(rn_comparison_family, "Comparison and selection", instructions);
