#include "ptx/lexer.h"

#include "base/text.h"

#define EXCERPT_REACH 60 /* bytes of the line shown on either side of the caret */

static void quote_line(const rn_ptx_source *source, const char *at, char *excerpt, int *column) {
  const char *start = at, *end = at;
  while (start > source->text && start[-1] != '\n' && at - start < EXCERPT_REACH)
    start--;
  while (start < at && (*start == ' ' || *start == '\t'))
    start++;
  while (end < source->text + source->size && *end != '\n' && *end != '\r' &&
         end - at < EXCERPT_REACH)
    end++;
  for (const char *p = start; p < end; p++)
    *excerpt++ = (char)(*p == '\t' ? ' ' : *p >= ' ' && *p <= '~' ? *p : '?');
  *excerpt = '\0';
  *column = (int)(at - start);
}

void rn_ptx_error(const rn_ptx_source *source, const char *at, rein_status status,
                  const char *format, ...) {
  char cause[512], excerpt[2 * EXCERPT_REACH + 1];
  va_list arguments;
  va_start(arguments, format);
  rn_vformat(cause, sizeof cause, format, arguments);
  va_end(arguments);

  size_t line = 1;
  for (const char *p = source->text; p < at; p++)
    line += *p == '\n';
  int column;
  quote_line(source, at, excerpt, &column);
  rn_error_set(status, "%s%sline %zu: %s\n  %s\n  %*s", source->name ? source->name : "",
               source->name ? ", " : "", line, cause, excerpt, column + 1, "^");
}

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

/* The text being read. Past its end it reads as NULs. */
typedef struct cursor {
  const char *at, *end;
  uint32_t line;
} cursor;

static char peek(const cursor *c, size_t ahead) {
  return (char)((size_t)(c->end - c->at) > ahead ? c->at[ahead] : '\0');
}

static void skip_word(cursor *c) {
  while (is_word(peek(c, 0)))
    c->at++;
}

static bool at_line_marker(const cursor *c) {
  if (c->end - c->at > 5 && memcmp(c->at, "#line", 5) == 0) return true;
  return peek(c, 0) == '#' && peek(c, 1) == ' ' && is_digit(peek(c, 2));
}

static bool skip_block_comment(cursor *c) {
  const char *close = memmem(c->at + 2, (size_t)(c->end - c->at - 2), "*/", 2);
  if (!close) return false;
  for (; c->at < close + 2; c->at++)
    c->line += *c->at == '\n';
  return true;
}

/* False at a comment that never ends. */
static bool skip_blanks(cursor *c) {
  for (;;) {
    char first = peek(c, 0);
    if (first == ' ' || (first >= '\t' && first <= '\r')) {
      c->line += first == '\n';
      c->at++;
    } else if ((first == '/' && peek(c, 1) == '/') || (first == '#' && at_line_marker(c))) {
      const char *newline = memchr(c->at, '\n', (size_t)(c->end - c->at));
      c->at = newline ? newline : c->end;
    } else if (first == '/' && peek(c, 1) == '*') {
      if (!skip_block_comment(c)) return false;
    } else {
      return true;
    }
  }
}

/* At a dot: whether a number's fraction and exponent follow, as in `.5` but not in `.2d`. */
static bool at_fraction(const cursor *c) {
  size_t at = 1;
  while (is_digit(peek(c, at)))
    at++;
  if ((peek(c, at) | 0x20) != 'e') return !is_word(peek(c, at));
  at += peek(c, at + 1) == '-' || peek(c, at + 1) == '+' ? 2 : 1;
  if (!is_digit(peek(c, at))) return false;
  while (is_digit(peek(c, at)))
    at++;
  return !is_word(peek(c, at));
}

static rn_token_kind read_number(cursor *c) {
  char second = (char)(peek(c, 1) | 0x20);
  bool hexadecimal = peek(c, 0) == '0' && (second == 'x' || second == 'f' || second == 'd');
  skip_word(c);
  if (hexadecimal) return RN_TOKEN_NUMBER;
  if (peek(c, 0) == '.' && (is_digit(peek(c, 1)) || at_fraction(c))) {
    c->at++;
    skip_word(c);
  }
  if ((c->at[-1] | 0x20) == 'e' && (peek(c, 0) == '-' || peek(c, 0) == '+')) {
    c->at++;
    skip_word(c);
  }
  return RN_TOKEN_NUMBER;
}

static rn_token_kind read_dotted(cursor *c) {
  c->at++;
  skip_word(c);
  while (peek(c, 0) == ':' && peek(c, 1) == ':') {
    c->at += 2;
    skip_word(c);
  }
  return RN_TOKEN_DOTTED;
}

static rn_token_kind read_string(cursor *c) {
  for (c->at++; c->at < c->end && *c->at != '\n'; c->at++) {
    if (*c->at == '"') {
      c->at++;
      return RN_TOKEN_STRING;
    }
    if (*c->at == '\\' && (peek(c, 1) == '"' || peek(c, 1) == '\\')) c->at++;
  }
  return RN_TOKEN_INVALID;
}

static rn_token_kind read_punctuation(cursor *c) {
  char first = peek(c, 0), second = peek(c, 1);
  if (first <= ' ' || first > '~' || strchr("#'\\`.", first)) return RN_TOKEN_INVALID;
  bool doubled = first == second && strchr("<>&|=", first);
  c->at += doubled || (second == '=' && strchr("<>!", first)) ? 2 : 1;
  return RN_TOKEN_PUNCTUATION;
}

static rn_token_kind read_token(cursor *c) {
  if (c->at == c->end) return RN_TOKEN_END;
  char first = *c->at;
  if (is_digit(first) || (first == '.' && is_digit(peek(c, 1)) && at_fraction(c)))
    return read_number(c);
  if (first == '"') return read_string(c);
  if (first == '.' && is_word(peek(c, 1))) return read_dotted(c);
  if (!is_word(first) && !(first == '%' && is_word(peek(c, 1)))) return read_punctuation(c);
  c->at++;
  skip_word(c);
  return RN_TOKEN_NAME;
}

void rn_lexer_start(rn_lexer *lexer, const rn_ptx_source *source, const char *at, uint32_t line) {
  cursor c = {at, source->text + source->size, line};
  bool closed = skip_blanks(&c);
  const char *start = c.at;
  rn_token_kind kind = closed ? read_token(&c) : RN_TOKEN_INVALID;
  size_t size = kind == RN_TOKEN_INVALID ? 0 : (size_t)(c.at - start);
  *lexer = (rn_lexer){source, {kind, c.line, start, size}, at};
}

rn_token rn_lexer_take(rn_lexer *lexer) {
  rn_token token = lexer->token;
  rn_lexer_start(lexer, lexer->source, token.text + token.size, token.line);
  return token;
}

static const char *invalid_cause(char first) {
  if (first == '/') return "this comment never ends";
  if (first == '"') return "this string never ends";
  if (first == '#') return "PTX has no preprocessor; run one over the text first";
  return "this character has no meaning in PTX";
}

void rn_lexer_report(const rn_lexer *lexer, const char *wanted) {
  const rn_token *token = &lexer->token;
  if (token->kind == RN_TOKEN_INVALID)
    rn_ptx_error(lexer->source, token->text, REIN_ERROR_INVALID_PTX, "%s",
                 invalid_cause(*token->text));
  else if (token->kind == RN_TOKEN_END)
    rn_ptx_error(lexer->source, lexer->consumed, REIN_ERROR_INVALID_PTX,
                 "expected %s, but the text ends; it may be truncated", wanted);
  else
    rn_ptx_error(lexer->source, token->text, REIN_ERROR_INVALID_PTX, "expected %s, found `%.*s`",
                 wanted, RN_TOKEN_TEXT(*token));
}

rein_status rn_lexer_expect(rn_lexer *lexer, const char *text) {
  if (rn_lexer_accept(lexer, text)) return REIN_OK;
  char quoted[32];
  rn_format(quoted, sizeof quoted, "`%s`", text);
  return rn_lexer_fail(lexer, quoted);
}

rein_status rn_lexer_skip_group(rn_lexer *lexer, const char *open, const char *close) {
  REIN_TRY(rn_lexer_expect(lexer, open));
  for (size_t depth = 1; depth;) {
    if (lexer->token.size == 0) return rn_lexer_expect(lexer, close);
    rn_token token = rn_lexer_take(lexer);
    if (token.kind != RN_TOKEN_PUNCTUATION) continue;
    if (*token.text == *open) depth++;
    if (*token.text == *close) depth--;
  }
  return REIN_OK;
}
