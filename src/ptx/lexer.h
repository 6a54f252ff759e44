/* PTX text as tokens, and errors that point into it. */
#ifndef RN_PTX_LEXER_H
#define RN_PTX_LEXER_H

#include "base/error.h"

typedef struct rn_ptx_source {
  const char *name; /* for messages; may be NULL */
  const char *text;
  size_t size;
} rn_ptx_source;

/* Records a failure with the source's name, the line of `at`, and a caret under it. */
#define RN_PTX_FAIL(source, at, status, ...)                                                       \
  (rn_ptx_error(source, at, status, __VA_ARGS__), (rein_status)(status))
RN_COLD RN_PRINTF(4) void rn_ptx_error(const rn_ptx_source *source, const char *at,
                                       rein_status status, const char *format, ...);

typedef enum rn_token_kind {
  RN_TOKEN_END,
  RN_TOKEN_NAME,
  RN_TOKEN_DOTTED, /* a directive, type or modifier, with its dot */
  RN_TOKEN_NUMBER,
  RN_TOKEN_STRING, /* with its quotes */
  RN_TOKEN_PUNCTUATION,
  RN_TOKEN_INVALID, /* a stray byte, or a comment or string that never ends */
} rn_token_kind;

typedef struct rn_token {
  rn_token_kind kind;
  uint32_t line;
  const char *text;
  size_t size;
} rn_token;

/* The arguments of "%.*s" for a token, cut short if it is long. */
#define RN_TOKEN_TEXT(token) (int)RN_MIN((token).size, 200), (token).text

typedef struct rn_lexer {
  const rn_ptx_source *source;
  rn_token token;       /* the next one, not yet taken */
  const char *consumed; /* the end of the last one taken */
} rn_lexer;

void rn_lexer_start(rn_lexer *lexer, const rn_ptx_source *source, const char *at, uint32_t line);

/* Returns the next token and moves on. It stays at an end or an invalid token. */
rn_token rn_lexer_take(rn_lexer *lexer);

static inline bool rn_token_is(const rn_token *token, const char *text) {
  return token->size == strlen(text) && memcmp(token->text, text, token->size) == 0;
}

static inline bool rn_lexer_at(const rn_lexer *lexer, const char *text) {
  return rn_token_is(&lexer->token, text);
}

static inline bool rn_lexer_accept(rn_lexer *lexer, const char *text) {
  if (!rn_lexer_at(lexer, text)) return false;
  rn_lexer_take(lexer);
  return true;
}

/* Fails with "expected `wanted`, found" the next token. */
#define rn_lexer_fail(lexer, wanted)                                                               \
  (rn_lexer_report(lexer, wanted), (rein_status)REIN_ERROR_INVALID_PTX)
RN_COLD void rn_lexer_report(const rn_lexer *lexer, const char *wanted);

rein_status rn_lexer_expect(rn_lexer *lexer, const char *text);

/* Moves past the bracket that is next and everything up to its partner. */
rein_status rn_lexer_skip_group(rn_lexer *lexer, const char *open, const char *close);

#endif
