/* Splitting CUDA C into tokens, as far as rein needs to find its #include lines and its kernels. */
#ifndef RN_COMPILE_SOURCE_TOKENS_H
#define RN_COMPILE_SOURCE_TOKENS_H

#include "image/span.h"

/* A word, a number, a literal, or one other character. It is empty at the end of the text. */
typedef struct rn_c_token {
  rn_span text;
  bool starts_line; /* a comment or a backslash does not begin a new line */
} rn_c_token;

/* `at` is in text that ends at a NUL. Copy a lexer to look ahead. */
typedef struct rn_c_lexer {
  const char *at;
  bool is_mid_line;
} rn_c_lexer;

rn_c_token rn_c_next(rn_c_lexer *lexer);

/* The same, but at the end of the line it gives an empty token and stays there. */
rn_c_token rn_c_next_in_line(rn_c_lexer *lexer);

/* Moves to the end of the line, and returns where the next one starts. */
const char *rn_c_skip_line(rn_c_lexer *lexer);

static inline bool rn_c_is(rn_c_token token, const char *text) {
  return token.text.size == strlen(text) && memcmp(token.text.data, text, token.text.size) == 0;
}

bool rn_c_is_word(rn_c_token token);

/* Whether it is the "#" of a directive. */
static inline bool rn_c_opens_directive(rn_c_token token) {
  return token.starts_line && (rn_c_is(token, "#") || rn_c_is(token, "%:"));
}

/* Whether a compiler may split `text` otherwise: it has trigraphs, or a token broken over lines. */
bool rn_c_may_lex_otherwise(const char *text);

/* Whether `text` has a macro that gives the date or the time. */
bool rn_c_uses_time_macro(const char *text);

/* The line, from 1, that `offset` lies on. */
size_t rn_c_line_at(const char *text, size_t offset);

#endif
