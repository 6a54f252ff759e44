#include "ptx/constant.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_float(rn_constant value) {
  return rn_types[value.type].kind == RN_TYPE_FLOAT;
}

static double real_of(rn_constant value) {
  if (value.type == RN_S64) return (double)(int64_t)value.bits;
  if (value.type == RN_U64) return (double)value.bits;
  uint32_t low = (uint32_t)value.bits;
  float single;
  double real;
  memcpy(&single, &low, sizeof single);
  memcpy(&real, &value.bits, sizeof real);
  return value.type == RN_F32 ? single : real;
}

static rn_constant from_real(double real) {
  rn_constant value = {RN_F64, 0};
  memcpy(&value.bits, &real, sizeof real);
  return value;
}

bool rn_constant_as(rn_constant value, rn_type type, uint64_t *bits) {
  const rn_type_info *wanted = &rn_types[type];
  *bits = value.bits;
  if (!is_float(value) && type != RN_F32 && type != RN_F64) return true;
  if ((wanted->kind != RN_TYPE_FLOAT && wanted->kind != RN_TYPE_BITS) || wanted->bytes < 4)
    return false;
  if (is_float(value) && wanted->bytes == rn_types[value.type].bytes) return true;
  float single = (float)real_of(value);
  uint32_t low;
  memcpy(&low, &single, sizeof low);
  *bits = wanted->bytes == 4 ? low : from_real(real_of(value)).bits;
  return true;
}

static bool read_digits(const char *text, const char *end, unsigned base, uint64_t *value) {
  *value = 0;
  for (const char *p = text; p < end; p++) {
    unsigned digit = *p <= '9' ? (unsigned)(*p - '0') : (unsigned)((*p | 0x20) - 'a') + 10;
    if (digit >= base || *value > (UINT64_MAX - digit) / base) return false;
    *value = *value * base + digit;
  }
  return text < end;
}

/* The program's locale may spell the decimal point differently, so 1.25e3 is read as 125e1. */
static bool read_decimal(const rn_token *token, rn_constant *value) {
  enum { LONGEST = 400, FAR_EXPONENT = 100000 };
  static const char digits[] = "0123456789";
  char text[LONGEST + 16] = {0};
  if (token->size >= LONGEST) return false;
  memcpy(text, token->text, token->size);
  size_t whole = strspn(text, digits), has_point = text[whole] == '.';
  size_t fraction = strspn(text + whole + has_point, digits);
  char *rest = text + whole + has_point + fraction, *end = rest;
  long exponent = (*rest | 0x20) == 'e' ? strtol(rest + 1, &end, 10) : 0;
  if (*end || end == rest + 1 || whole + fraction == 0) return false;
  exponent = RN_MAX(RN_MIN(exponent, FAR_EXPONENT), -FAR_EXPONENT) - (long)fraction;
  memmove(text + whole, text + whole + has_point, fraction);
  snprintf(text + whole + fraction, sizeof text - whole - fraction, "e%ld", exponent);
  *value = from_real(strtod(text, NULL));
  return true;
}

static bool read_literal(const rn_token *token, rn_constant *value) {
  const char *text = token->text, *end = text + token->size;
  int prefix = token->size > 1 && text[0] == '0' ? text[1] | 0x20 : 0;
  if (prefix == 'f' || prefix == 'd') {
    value->type = prefix == 'f' ? RN_F32 : RN_F64;
    return token->size == 2 + 2 * rn_types[value->type].bytes &&
           read_digits(text + 2, end, 16, &value->bits);
  }
  for (const char *p = text; p < end && prefix != 'x'; p++)
    if (*p == '.' || (*p | 0x20) == 'e') return read_decimal(token, value);

  bool marked = end[-1] == 'U';
  unsigned base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : prefix ? 8 : 10;
  if (!read_digits(base == 16 || base == 2 ? text + 2 : text, end - marked, base, &value->bits))
    return false;
  value->type = marked || value->bits > INT64_MAX ? RN_U64 : RN_S64;
  return true;
}

static rein_status parse_literal(rn_lexer *lexer, const char *what, rn_constant *value) {
  if (lexer->token.kind != RN_TOKEN_NUMBER || !read_literal(&lexer->token, value))
    return rn_lexer_fail(lexer, what);
  rn_lexer_take(lexer);
  return REIN_OK;
}

rein_status rn_parse_count(rn_lexer *lexer, const char *what, uint64_t limit, uint64_t *count) {
  rn_lexer before = *lexer;
  rn_constant value;
  REIN_TRY(parse_literal(lexer, what, &value));
  if (is_float(value)) return rn_lexer_fail(&before, what);
  if (value.bits > limit)
    return RN_PTX_FAIL(lexer->source, before.token.text, REIN_ERROR_LIMIT_EXCEEDED,
                       "%s is %" PRIu64 ", and the limit is %" PRIu64, what, value.bits, limit);
  *count = value.bits;
  return REIN_OK;
}

/* An operator as one number. */
#define PAIR(first, second) ((first) | (second) << 8)

static int operator_of(const rn_token *token) {
  if (token->kind != RN_TOKEN_PUNCTUATION) return 0;
  return PAIR(token->text[0], token->size > 1 ? token->text[1] : 0);
}

static int precedence_of(int op) {
  switch (op) {
  case '*':
  case '/':
  case '%': return 10;
  case '+':
  case '-': return 9;
  case PAIR('<', '<'):
  case PAIR('>', '>'): return 8;
  case '<':
  case '>':
  case PAIR('<', '='):
  case PAIR('>', '='): return 7;
  case PAIR('=', '='):
  case PAIR('!', '='): return 6;
  case '&': return 5;
  case '^': return 4;
  case '|': return 3;
  case PAIR('&', '&'): return 2;
  case PAIR('|', '|'): return 1;
  default: return 0;
  }
}

static bool compare(int op, bool less, bool equal, bool greater, rn_constant *result) {
  *result = (rn_constant){RN_S64, 0};
  switch (op) {
  case '<': result->bits = less; return true;
  case '>': result->bits = greater; return true;
  case PAIR('<', '='): result->bits = less || equal; return true;
  case PAIR('>', '='): result->bits = greater || equal; return true;
  case PAIR('=', '='): result->bits = equal; return true;
  case PAIR('!', '='): result->bits = !equal; return true;
  default: return false;
  }
}

static bool apply_real(int op, double a, double b, rn_constant *result) {
  switch (op) {
  case '+': *result = from_real(a + b); return true;
  case '-': *result = from_real(a - b); return true;
  case '*': *result = from_real(a * b); return true;
  case '/': *result = from_real(a / b); return true;
  default: return compare(op, a<b, a == b, a> b, result);
  }
}

static bool apply_integer(int op, rn_constant left, rn_constant right, rn_constant *result) {
  uint64_t a = left.bits, b = right.bits, *bits = &result->bits;
  bool is_signed = left.type == RN_S64 && right.type == RN_S64;
  result->type = is_signed ? RN_S64 : RN_U64;
  if ((op == '/' || op == '%') && b == 0) return false;
  switch (op) {
  case '+': *bits = a + b; return true;
  case '-': *bits = a - b; return true;
  case '*': *bits = a * b; return true;
  case '%': *bits = a % b; return true;
  case '/':
    *bits = !is_signed ? a / b : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
    return true;
  case '&': *bits = a & b; return true;
  case '^': *bits = a ^ b; return true;
  case '|': *bits = a | b; return true;
  case PAIR('&', '&'): *result = (rn_constant){RN_S64, a && b}; return true;
  case PAIR('|', '|'): *result = (rn_constant){RN_S64, a || b}; return true;
  case PAIR('<', '<'): *result = (rn_constant){left.type, a << (b & 63)}; return true;
  case PAIR('>', '>'):
    result->type = left.type;
    *bits = left.type == RN_S64 ? (uint64_t)((int64_t)a >> (b & 63)) : a >> (b & 63);
    return true;
  default: {
    bool less = is_signed ? (int64_t)a < (int64_t)b : a < b;
    return compare(op, less, a == b, !less && a != b, result);
  }
  }
}

static rein_status parse_expression(rn_lexer *lexer, int depth, rn_constant *value);

static rein_status parse_unary(rn_lexer *lexer, int depth, rn_constant *value) {
  if (depth > RN_PTX_MAX_NESTING)
    return RN_PTX_FAIL(lexer->source, lexer->token.text, REIN_ERROR_LIMIT_EXCEEDED,
                       "the expression nests more than %d deep", RN_PTX_MAX_NESTING);
  if (rn_lexer_accept(lexer, "WARP_SZ")) {
    *value = (rn_constant){RN_S64, 32};
    return REIN_OK;
  }
  if (rn_lexer_accept(lexer, "(")) {
    rn_type cast = rn_lexer_accept(lexer, ".s64")   ? RN_S64
                   : rn_lexer_accept(lexer, ".u64") ? RN_U64
                                                    : RN_NO_TYPE;
    if (!cast) REIN_TRY(parse_expression(lexer, depth + 1, value));
    REIN_TRY(rn_lexer_expect(lexer, ")"));
    if (cast) REIN_TRY(parse_unary(lexer, depth + 1, value));
    if (cast) value->type = cast;
    return REIN_OK;
  }
  int op = operator_of(&lexer->token);
  if (op != '-' && op != '+' && op != '!' && op != '~')
    return parse_literal(lexer, "a number of up to 64 bits", value);
  rn_lexer_take(lexer);
  REIN_TRY(parse_unary(lexer, depth + 1, value));
  if (op == '!') *value = (rn_constant){RN_S64, !value->bits};
  if (op == '~') *value = (rn_constant){RN_U64, ~value->bits};
  if (op == '-' && is_float(*value))
    value->bits ^= (uint64_t)1 << (value->type == RN_F32 ? 31 : 63);
  else if (op == '-')
    value->bits = -value->bits;
  return REIN_OK;
}

static rein_status parse_binary(rn_lexer *lexer, int depth, int above, rn_constant *value) {
  REIN_TRY(parse_unary(lexer, depth, value));
  for (int op; precedence_of(op = operator_of(&lexer->token)) > above;) {
    rn_token token = rn_lexer_take(lexer);
    rn_constant right;
    REIN_TRY(parse_binary(lexer, depth + 1, precedence_of(op), &right));
    if (is_float(*value) || is_float(right)
            ? !apply_real(op, real_of(*value), real_of(right), value)
            : !apply_integer(op, *value, right, value))
      return RN_PTX_FAIL(lexer->source, token.text, REIN_ERROR_INVALID_PTX,
                         "`%.*s` has no value for these operands", RN_TOKEN_TEXT(token));
  }
  return REIN_OK;
}

static rein_status parse_expression(rn_lexer *lexer, int depth, rn_constant *value) {
  REIN_TRY(parse_binary(lexer, depth, 0, value));
  if (!rn_lexer_accept(lexer, "?")) return REIN_OK;
  rn_constant if_true, if_false;
  REIN_TRY(parse_expression(lexer, depth + 1, &if_true));
  REIN_TRY(rn_lexer_expect(lexer, ":"));
  REIN_TRY(parse_expression(lexer, depth + 1, &if_false));
  *value = value->bits ? if_true : if_false;
  return REIN_OK;
}

rein_status rn_parse_constant(rn_lexer *lexer, rn_constant *value) {
  return parse_expression(lexer, 0, value);
}
