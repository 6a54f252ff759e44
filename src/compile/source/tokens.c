#include "compile/source/tokens.h"

#define LONGEST_RAW_DELIMITER 16

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_word_character(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' || c == '$' ||
         c & 0x80;
}

bool rn_c_is_word(rn_c_token token) {
  return token.text.size && is_word_character(token.text.data[token.text.size - 1]) &&
         is_word_character(*token.text.data) && !is_digit(*token.text.data);
}

static const char *past(const char *text, const char *end) {
  const char *found = strstr(text, end);
  return found ? found + strlen(end) : text + strlen(text);
}

static const char *end_of_line_comment(const char *at) {
  while (*(at += strcspn(at, "\n")) && at[-1] == '\\')
    at++;
  return at;
}

/* Stops at a token, a line's end or the text's. */
static const char *skip_blanks(const char *at) {
  for (;;) {
    if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v' || *at == '\r')
      at++;
    else if (at[0] == '\\' && at[1] == '\n')
      at += 2;
    else if (at[0] == '/' && at[1] == '*')
      at = past(at + 2, "*/");
    else if (at[0] == '/' && at[1] == '/')
      at = end_of_line_comment(at);
    else
      return at;
  }
}

/* One that is never closed, like the apostrophe in an #error, ends with its line. */
static const char *end_of_literal(const char *at) {
  char quote = *at++;
  while (*at && *at != quote && *at != '\n')
    at += at[0] == '\\' && at[1] ? 2 : 1;
  return at + (*at == quote);
}

/* `word` ends at `at`. Returns `at` unless a raw string starts there. */
static const char *end_of_raw_string(rn_span word, const char *at) {
  static const char *const prefixes[] = {"R", "LR", "uR", "UR", "u8R"};
  char closing[LONGEST_RAW_DELIMITER + 3];
  size_t size = strcspn(at + 1, "() \\\n");
  for (size_t i = 0; size <= LONGEST_RAW_DELIMITER && i < RN_COUNT(prefixes); i++) {
    if (at[1 + size] != '(' || !rn_c_is((rn_c_token){word, false}, prefixes[i])) continue;
    closing[0] = ')';
    memcpy(closing + 1, at + 1, size);
    memcpy(closing + 1 + size, "\"", 2);
    return past(at + size + 2, closing);
  }
  return at;
}

static const char *end_of_token(const char *start) {
  const char *at = start;
  if (*at == '"' || *at == '\'') return end_of_literal(at);
  if (at[0] == '%' && at[1] == ':') return at + 2;
  if (!is_word_character(*at)) return at + (*at != '\0');
  /* The apostrophe of 1'000 opens no literal. */
  while (is_word_character(*at) ||
         (is_digit(*start) && (*at == '.' || (*at == '\'' && is_word_character(at[1])))))
    at++;
  return *at == '"' ? end_of_raw_string((rn_span){start, (size_t)(at - start)}, at) : at;
}

rn_c_token rn_c_next_in_line(rn_c_lexer *lexer) {
  const char *start = lexer->at = skip_blanks(lexer->at);
  if (*start == '\n') return (rn_c_token){{start, 0}, false};
  lexer->at = end_of_token(start);
  rn_c_token token = {{start, (size_t)(lexer->at - start)}, !lexer->is_mid_line};
  lexer->is_mid_line = true;
  return token;
}

rn_c_token rn_c_next(rn_c_lexer *lexer) {
  while (*(lexer->at = skip_blanks(lexer->at)) == '\n')
    *lexer = (rn_c_lexer){lexer->at + 1, false};
  return rn_c_next_in_line(lexer);
}

/* CUB's headers are megabytes of lines to skip, so this lexes only where a line could be extended:
 * at a comment, a backslash, or a quote with the word before it. */
const char *rn_c_skip_line(rn_c_lexer *lexer) {
  for (const char *next; *(next = lexer->at + strcspn(lexer->at, "\n/\\\"'")) && *next != '\n';) {
    bool is_quote = *next == '"' || *next == '\'';
    const char *word = next;
    while (is_quote && word > lexer->at && is_word_character(word[-1]))
      word--;
    for (lexer->at = word; lexer->at <= next && rn_c_next_in_line(lexer).text.size;) {
    }
  }
  lexer->at += strcspn(lexer->at, "\n");
  return lexer->at + (*lexer->at == '\n');
}

bool rn_c_may_lex_otherwise(const char *text) {
  static const char *const trigraphs[] = {"?\?=", "?\?/"}, *const pairs[] = {"/*", "*/", "//",
                                                                             "%:"};
  for (size_t i = 0; i < RN_COUNT(trigraphs); i++)
    if (strstr(text, trigraphs[i])) return true;
  for (const char *at = text; (at = strstr(at, "\\\n")); at += 2) {
    if (at == text) continue;
    const char *after = at;
    while (after[0] == '\\' && after[1] == '\n')
      after += 2;
    if (is_word_character(at[-1]) && is_word_character(*after)) return true;
    for (size_t i = 0; i < RN_COUNT(pairs); i++)
      if (at[-1] == pairs[i][0] && *after == pairs[i][1]) return true;
    at = after - 2;
  }
  return false;
}

bool rn_c_uses_time_macro(const char *text) {
  return strstr(text, "__TIME__") || strstr(text, "__DATE__") || strstr(text, "__TIMESTAMP__");
}

size_t rn_c_line_at(const char *text, size_t offset) {
  size_t line = 1;
  for (size_t at = 0; at < offset; at++)
    line += text[at] == '\n';
  return line;
}
