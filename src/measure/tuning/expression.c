#include "measure/tuning/expression.h"

#define MOST_DEPTH 100

/* It evaluates as it reads. */
typedef struct reader {
  const char *at;
  const rn_names *names;
  bool is_live; /* false in an operand that C would not evaluate, where arithmetic cannot fail */
  int depth;
} reader;

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_word_character(char c) {
  return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static size_t word_size(const char *text) {
  size_t size = 0;
  while (is_word_character(text[size]))
    size++;
  return size;
}

size_t rn_identifier_size(const char *text) {
  return is_digit(*text) ? 0 : word_size(text);
}

static bool is_word(rn_span text, const char *word) {
  return text.size == strlen(word) && rn_span_starts(text, word);
}

/* A leading 0 is refused, since the compiler would read octal. */
bool rn_read_integer(rn_span text, int64_t *value) {
  static const char digits[] = "0123456789abcdef";
  *value = is_word(text, "true");
  if (*value || is_word(text, "false")) return true;
  bool is_negative = rn_span_starts(text, "-");
  text = rn_span_from(text, is_negative);
  bool is_hex = text.size > 2 && (rn_span_starts(text, "0x") || rn_span_starts(text, "0X"));
  if (!text.size || (!is_hex && text.size > 1 && *text.data == '0')) return false;
  size_t base = is_hex ? 16 : 10;
  for (size_t i = is_hex ? 2 : 0; i < text.size; i++) {
    char c = text.data[i];
    const char *digit = memchr(digits, c >= 'A' ? c | 0x20 : c, base);
    if (!digit || __builtin_mul_overflow(*value, (int64_t)base, value) ||
        __builtin_add_overflow(*value, digit - digits, value))
      return false;
  }
  *value = is_negative ? -*value : *value;
  return true;
}

static void skip_spaces(reader *self) {
  self->at += strspn(self->at, " \t\r\n");
}

static bool take(reader *self, const char *token) {
  skip_spaces(self);
  bool is_there = strncmp(self->at, token, strlen(token)) == 0;
  if (is_there) self->at += strlen(token);
  return is_there;
}

static rein_status fail_expecting(const reader *self, const char *what) {
  return *self->at ? RN_FAIL(REIN_ERROR_INVALID_VALUE, "expected %s at \"%.20s\"", what, self->at)
                   : RN_FAIL(REIN_ERROR_INVALID_VALUE, "expected %s at its end", what);
}

static rein_status expect(reader *self, const char *token) {
  return take(self, token) ? REIN_OK : fail_expecting(self, token);
}

// clang-format off
/* X(name, token, precedence, whether it is undefined, result), of `a` and `b`. A token comes before
 * those that it starts with. */
#define OPERATORS(X)                                                                               \
  X(LOGICAL_OR, "||", 1, false, a || b)                                                            \
  X(LOGICAL_AND, "&&", 2, false, a && b)                                                           \
  X(OR, "|", 3, false, a | b)                                                                      \
  X(XOR, "^", 4, false, a ^ b)                                                                     \
  X(AND, "&", 5, false, a & b)                                                                     \
  X(EQUAL, "==", 6, false, a == b)                                                                 \
  X(UNEQUAL, "!=", 6, false, a != b)                                                               \
  X(LEFT, "<<", 8, b < 0 || b > 62 || __builtin_mul_overflow(a, INT64_C(1) << b, &exact), exact)   \
  X(RIGHT, ">>", 8, b < 0 || b > 63, a >> b)                                                       \
  X(AT_MOST, "<=", 7, false, a <= b)                                                               \
  X(AT_LEAST, ">=", 7, false, a >= b)                                                              \
  X(LESS, "<", 7, false, a < b)                                                                    \
  X(GREATER, ">", 7, false, a > b)                                                                 \
  X(ADD, "+", 9, __builtin_add_overflow(a, b, &exact), exact)                                      \
  X(SUBTRACT, "-", 9, __builtin_sub_overflow(a, b, &exact), exact)                                 \
  X(MULTIPLY, "*", 10, __builtin_mul_overflow(a, b, &exact), exact)                                \
  X(DIVIDE, "/", 10, !can_divide(a, b), a / b)                                                     \
  X(REMAINDER, "%", 10, !can_divide(a, b), a % b)                                                  \
  /* These are functions. */                                                                       \
  X(MIN, "min", 0, false, RN_MIN(a, b))                                                            \
  X(MAX, "max", 0, false, RN_MAX(a, b))                                                            \
  X(CDIV, "cdiv", 0, !can_divide(a, b), a / b + (a % b != 0 && (a < 0) == (b < 0)))

#define CONSTANT(name, ...) OPERATOR_##name,
typedef enum operator_id { OPERATORS(CONSTANT) OPERATOR_COUNT } operator_id;
#define ROW(name, token, precedence, ...) {token, precedence},
static const struct { const char *token; int precedence; } operators[] = {OPERATORS(ROW)};
// clang-format on

static bool can_divide(int64_t a, int64_t b) {
  return b != 0 && !(a == INT64_MIN && b == -1);
}

static rein_status apply(const reader *self, operator_id id, int64_t a, int64_t b,
                         int64_t *result) {
  int64_t exact = 0;
  bool is_undefined = true;
  switch (id) {
#define CASE(name, token, precedence, undefined, value)                                            \
  case OPERATOR_##name: *result = (is_undefined = (undefined)) ? 0 : (value); break;
    OPERATORS(CASE)
  default: break;
  }
  if (!is_undefined || !self->is_live) return REIN_OK;
  return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS, "%s is undefined for %" PRId64 " and %" PRId64,
                 operators[id].token, a, b);
}

static rein_status read_expression(reader *self, int64_t *value);

static rein_status read_call(reader *self, rn_span name, int64_t *value) {
  operator_id id = OPERATOR_MIN;
  while (id < OPERATOR_COUNT && !is_word(name, operators[id].token))
    id++;
  if (id == OPERATOR_COUNT)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "there is no function %.*s, only min, max and cdiv",
                   (int)name.size, name.data);
  int64_t second;
  REIN_TRY(read_expression(self, value));
  REIN_TRY(expect(self, ","));
  REIN_TRY(read_expression(self, &second));
  REIN_TRY(expect(self, ")"));
  return apply(self, id, *value, second, value);
}

static rein_status read_primary(reader *self, int64_t *value) {
  if (take(self, "(")) {
    REIN_TRY(read_expression(self, value));
    return expect(self, ")");
  }
  rn_span word = {self->at, word_size(self->at)};
  bool is_number = rn_read_integer(word, value);
  if (!is_number && !rn_identifier_size(word.data))
    return fail_expecting(self, "an integer or a name");
  self->at += word.size;
  if (is_number) return REIN_OK;
  return take(self, "(") ? read_call(self, word, value)
                         : self->names->find(self->names->user, word, value);
}

static rein_status enter(reader *self) {
  if (++self->depth <= MOST_DEPTH) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "it nests more than %d deep", MOST_DEPTH);
}

static rein_status read_unary(reader *self, int64_t *value) {
  skip_spaces(self);
  char sign = *self->at;
  if (!sign || !strchr("+-!~", sign)) return read_primary(self, value);
  self->at++;
  REIN_TRY(enter(self));
  REIN_TRY(read_unary(self, value));
  self->depth--;
  if (sign == '!') *value = !*value;
  if (sign == '~') *value = ~*value;
  return sign == '-' ? apply(self, OPERATOR_SUBTRACT, 0, *value, value) : REIN_OK;
}

/* The operator that comes next, or OPERATOR_MIN, which binds nothing. */
static operator_id peek_operator(reader *self) {
  operator_id id = 0;
  skip_spaces(self);
  while (id < OPERATOR_MIN &&
         strncmp(self->at, operators[id].token, strlen(operators[id].token)) != 0)
    id++;
  return id;
}

static rein_status read_binary(reader *self, int least_precedence, int64_t *value) {
  REIN_TRY(read_unary(self, value));
  for (operator_id id; operators[id = peek_operator(self)].precedence >= least_precedence;) {
    bool was_live = self->is_live;
    int64_t right;
    self->at += strlen(operators[id].token);
    self->is_live &= id == OPERATOR_LOGICAL_OR ? !*value : id != OPERATOR_LOGICAL_AND || *value;
    REIN_TRY(read_binary(self, operators[id].precedence + 1, &right));
    self->is_live = was_live;
    REIN_TRY(apply(self, id, *value, right, value));
  }
  return REIN_OK;
}

static rein_status read_expression(reader *self, int64_t *value) {
  REIN_TRY(enter(self));
  REIN_TRY(read_binary(self, 1, value));
  if (take(self, "?")) {
    bool was_live = self->is_live, holds = *value;
    int64_t otherwise;
    self->is_live = was_live && holds;
    REIN_TRY(read_expression(self, value));
    REIN_TRY(expect(self, ":"));
    self->is_live = was_live && !holds;
    REIN_TRY(read_expression(self, &otherwise));
    self->is_live = was_live;
    if (!holds) *value = otherwise;
  }
  self->depth--;
  return REIN_OK;
}

static rein_status read_list(reader *self, size_t most, int64_t *values, size_t *count) {
  *count = 0;
  do {
    REIN_TRY(read_expression(self, values ? &values[*count] : &(int64_t){0}));
  } while (++*count < most && take(self, ","));
  if (*self->at == ',')
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "it has more than %zu value%s", most,
                   most == 1 ? "" : "s");
  return *self->at ? fail_expecting(self, "an operator") : REIN_OK;
}

rein_status rn_expressions_evaluate(const char *text, const rn_names *names, size_t most,
                                    int64_t *values, size_t *count) {
  reader self = {.at = text, .names = names, .is_live = values != NULL};
  rein_status status = read_list(&self, most, values, count);
  if (status != REIN_OK) rn_error_prefix("\"%.100s\": ", text);
  return status;
}
