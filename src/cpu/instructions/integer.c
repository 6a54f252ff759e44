#include "cpu/instructions/integer.h"

#define DISTANCE(a, b, U) ((a) < (b) ? (U)(b) - (U)(a) : (U)(a) - (U)(b))

/* Operations to which the sign means nothing. */
#define WRAPPING(bits, U)                                                                          \
  RN_FAST2(add_##bits, U, U, U, a + b)                                                             \
  RN_FAST2(sub_##bits, U, U, U, a - b)                                                             \
  RN_FAST2(mul_##bits, U, U, U, (a * b))                                                           \
  RN_FAST3(mad_##bits, U, U, U, U, (a * b) + c)                                                    \
  RN_FAST1(abs_##bits, U, U, (s##bits)a < 0 ? -a : a)
WRAPPING(32, u32)
WRAPPING(64, u64)

/* Dividing by zero sets every bit, and the one quotient that overflows wraps. */
#define ORDERED(T, U, has_sign)                                                                    \
  RN_FAST2(min_##T, T, T, T, RN_MIN(a, b))                                                         \
  RN_FAST2(max_##T, T, T, T, RN_MAX(a, b))                                                         \
  RN_RARE2(div_##T, U, T, T, !b ? (U)-1 : (has_sign) && b == (T)-1 ? -(U)a : (U)(a / b))           \
  RN_RARE2(rem_##T, U, T, T, !b ? (U)-1 : (has_sign) && b == (T)-1 ? 0 : (U)(a % b))               \
  RN_RARE3(sad_##T, U, T, T, U, c + DISTANCE(a, b, U))
ORDERED(u32, u32, false)
ORDERED(s32, u32, true)
ORDERED(u64, u64, false)
ORDERED(s64, u64, true)

#define FOR_TYPE(name, type)                                                                       \
  (rn_is_wide(type) ? (rn_is_signed(type) ? &name##_s64 : &name##_u64)                             \
                    : (rn_is_signed(type) ? &name##_s32 : &name##_u32))
#define FOR_WIDTH(name, type) (rn_is_wide(type) ? &name##_64 : &name##_32)

/* `mode` is the width of the type. */
RN_FAST2(mul_high_u32, u32, u32, u32, ((u64)a * b) >> mode)
RN_FAST2(mul_high_s32, s32, s32, s32, ((s64)a * b) >> mode)
RN_RARE2(mul_high_u64, u64, u64, u64, ((rn_u128)a * b) >> 64)
RN_RARE2(mul_high_s64, s64, s64, s64, ((rn_s128)a * b) >> 64)
RN_FAST2(mul_wide_u32, u64, u32, u32, ((u64)a * b))
RN_FAST2(mul_wide_s32, s64, s32, s32, ((s64)a * b))
RN_FAST1(scale_u32, u64, u32, (u64)a << mode)
RN_FAST1(scale_s32, u64, s32, (u64)(s64)a << mode)
RN_FAST3(mad_wide_u32, u64, u32, u32, u64, ((u64)a * b) + c)
RN_FAST3(mad_wide_s32, u64, s32, s32, u64, (u64)((s64)a *b) + c)

RN_RARE2(add_saturated, s32, s32, s32, rn_saturate((s64)a + b, 32, true))
RN_RARE2(sub_saturated, s32, s32, s32, rn_saturate((s64)a - b, 32, true))

enum { A_SIGNED = 1, B_SIGNED = 2, HIGH = 4, HALVES = 8 };

RN_RARE2(mul_24, u32, u32, u32,
         (rn_part(a, 0, 24, mode &A_SIGNED) * rn_part(b, 0, 24, mode &A_SIGNED)) >>
             (mode & HIGH ? 16 : 0))

static u32 dot_product(u32 a, u32 b, u32 sum, u32 mode) {
  unsigned count = mode & HALVES ? 2 : 4, first = mode & HIGH ? 2 : 0;
  for (unsigned i = 0; i < count; i++)
    sum += (u32)(rn_part(a, i, 32 / count, mode & A_SIGNED) *
                 rn_part(b, first + i, 8, mode & B_SIGNED));
  return sum;
}
RN_RARE3(dot, u32, u32, u32, u32, dot_product(a, b, c, mode))

/* `mode` says whether the half has a sign. */
RN_RARE1(upper_half, u32, u32, rn_part(a, 1, 16, mode))

static bool is_pair(rn_type type) {
  return type == RN_U16X2 || type == RN_S16X2;
}

/* Applies an operation on two sources to a number, or to each of a pair. */
static bool map(rn_decoder *d, rn_type type, const rn_operation *operation, bool relu) {
  rn_type element = !is_pair(type) ? type : rn_is_signed(type) ? RN_S16 : RN_U16;
  rn_value a = rn_in(d, 1, type), b = rn_in(d, 2, type), results[2];
  results[0] = RN_APPLY(d, operation, 0, rn_extend(d, a, element), rn_extend(d, b, element));
  if (relu) results[0] = RN_APPLY(d, &max_s32, 0, results[0]);
  if (is_pair(type)) {
    results[1] = RN_APPLY(d, operation, 0, RN_APPLY(d, &upper_half, rn_is_signed(type), a),
                          RN_APPLY(d, &upper_half, rn_is_signed(type), b));
    if (relu) results[1] = RN_APPLY(d, &max_s32, 0, results[1]);
    results[0] = rn_pair(d, results[0], results[1]);
  }
  rn_out(d, 0, type, results[0]);
  return true;
}

static bool decode_add(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  bool adds = rn_is(d, "add");
  if (is_pair(type)) return adds && map(d, type, &add_32, false);
  if (!rn_is_word(type)) return false;
  const rn_operation *operation = adds ? FOR_WIDTH(add, type) : FOR_WIDTH(sub, type);
  if (type == RN_S32 && rn_take(d, "sat")) operation = adds ? &add_saturated : &sub_saturated;
  return rn_decode_plain(d, operation, 0, type, type, 2);
}

rn_value rn_multiply(rn_decoder *d, rn_type type, rn_product_part part) {
  if (part == RN_LOW)
    return RN_APPLY(d, FOR_WIDTH(mul, type), 0, rn_in(d, 1, type), rn_in(d, 2, type));
  /* An index times the size of an element, for which a host's wide multiplication is slow. */
  const rn_ptx_operand *factor = rn_operand(d, 2);
  if (part == RN_WHOLE && rn_bits_of(type) == 32 && factor->kind == RN_OPERAND_CONSTANT &&
      rn_types[factor->type].kind != RN_TYPE_FLOAT && factor->value <= INT32_MAX &&
      rn_bit_count((uint32_t)factor->value) == 1)
    return RN_APPLY(d, type == RN_S32 ? &scale_s32 : &scale_u32,
                    rn_lowest_bit((uint32_t)factor->value), rn_in(d, 1, type));
  const rn_operation *operation = part == RN_HIGH  ? FOR_TYPE(mul_high, type)
                                  : type == RN_S32 ? &mul_wide_s32
                                  : type == RN_U32 ? &mul_wide_u32
                                                   : &mul_32;
  return RN_APPLY(d, operation, rn_bits_of(type), rn_in_extended(d, 1, type),
                  rn_in_extended(d, 2, type));
}

/* Writes a product, or for a mad its sum with the last operand. */
static bool finish_product(rn_decoder *d, rn_type type, rn_value product, bool may_saturate) {
  if (rn_is(d, "mad") || rn_is(d, "mad24")) {
    bool saturates = may_saturate && rn_take(d, "sat");
    product = RN_APPLY(d, saturates ? &add_saturated : FOR_WIDTH(add, type), 0, product,
                       rn_in(d, 3, type));
  }
  rn_out(d, 0, type, product);
  return true;
}

static bool decode_mul(rn_decoder *d) {
  int part = rn_take(d, "wide") ? RN_WHOLE : rn_take_half(d);
  rn_type type = rn_take_type(d);
  if (part == RN_ABSENT || !rn_is_word(type) || (part == RN_WHOLE && rn_is_wide(type)))
    return false;
  rn_type result = part != RN_WHOLE ? type : rn_bits_of(type) == 16 ? RN_B32 : RN_B64;
  if (rn_is(d, "mad") && part == RN_LOW)
    return rn_decode_plain(d, FOR_WIDTH(mad, type), 0, type, type, 3);
  if (rn_is(d, "mad") && result == RN_B64) {
    rn_out(d, 0, result,
           RN_APPLY(d, type == RN_S32 ? &mad_wide_s32 : &mad_wide_u32, 0, rn_in(d, 1, type),
                    rn_in(d, 2, type), rn_in(d, 3, result)));
    return true;
  }
  return finish_product(d, result, rn_multiply(d, type, (rn_product_part)part), result == RN_S32);
}

static bool decode_mul24(rn_decoder *d) {
  int part = rn_take_half(d);
  rn_type type = rn_take_type(d);
  if (part == RN_ABSENT || (type != RN_U32 && type != RN_S32)) return false;
  uint32_t mode = (part == RN_HIGH ? HIGH : 0U) | (type == RN_S32 ? A_SIGNED : 0U);
  return finish_product(d, type, RN_APPLY(d, &mul_24, mode, rn_in(d, 1, type), rn_in(d, 2, type)),
                        mode == (HIGH | A_SIGNED));
}

static bool decode_div(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  return rn_is_word(type) &&
         map(d, type, rn_is(d, "div") ? FOR_TYPE(div, type) : FOR_TYPE(rem, type), false);
}

static bool decode_extreme(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  bool relu = (type == RN_S32 || type == RN_S16X2) && rn_take(d, "relu");
  return (rn_is_word(type) || is_pair(type)) &&
         map(d, type, rn_is(d, "min") ? FOR_TYPE(min, type) : FOR_TYPE(max, type), relu);
}

static bool decode_sign(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  if (!rn_is_word(type) || !rn_is_signed(type)) return false;
  rn_out(d, 0, type,
         rn_is(d, "abs") ? RN_APPLY(d, FOR_WIDTH(abs, type), 0, rn_in_extended(d, 1, type))
                         : RN_APPLY(d, FOR_WIDTH(sub, type), 0, 0, rn_in(d, 1, type)));
  return true;
}

static bool decode_sad(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  if (!rn_is_word(type)) return false;
  rn_out(d, 0, type,
         RN_APPLY(d, FOR_TYPE(sad, type), 0, rn_in_extended(d, 1, type), rn_in_extended(d, 2, type),
                  rn_in(d, 3, type)));
  return true;
}

static bool decode_dot(rn_decoder *d) {
  rn_type a = rn_take_int32(d), b = rn_take_int32(d);
  int half = rn_is(d, "dp2a") ? rn_take_half(d) : RN_LOW;
  uint32_t mode = (a == RN_S32 ? A_SIGNED : 0U) | (b == RN_S32 ? B_SIGNED : 0U) |
                  (half == RN_HIGH ? HIGH : 0U) | (rn_is(d, "dp2a") ? HALVES : 0U);
  return b != RN_NO_TYPE && half != RN_ABSENT && rn_decode_plain(d, &dot, mode, RN_B32, RN_B32, 3);
}

static const rn_instruction instructions[] = {
    {"add", decode_add, ""},     {"sub", decode_add, ""},     {"mul", decode_mul, ""},
    {"mad", decode_mul, ""},     {"mul24", decode_mul24, ""}, {"mad24", decode_mul24, ""},
    {"div", decode_div, ""},     {"rem", decode_div, ""},     {"min", decode_extreme, ""},
    {"max", decode_extreme, ""}, {"abs", decode_sign, ""},    {"neg", decode_sign, ""},
    {"sad", decode_sad, ""},     {"dp4a", decode_dot, ""},    {"dp2a", decode_dot, ""},
};
RN_FAMILY(rn_integer_family, "Integer arithmetic", instructions);
