/* The preprocessor's lines that matter to rein. Conditions are never evaluated. */
#ifndef RN_COMPILE_SOURCE_DIRECTIVES_H
#define RN_COMPILE_SOURCE_DIRECTIVES_H

#include "base/text.h"
#include "compile/source/tokens.h"

typedef enum rn_directive_kind {
  RN_DIRECTIVE_INCLUDE,
  RN_DIRECTIVE_HAS_INCLUDE,
  RN_DIRECTIVE_PRAGMA_ONCE,
} rn_directive_kind;

typedef struct rn_directive {
  rn_directive_kind kind;
  rn_span text;   /* from the keyword to the end of the header's name, or of `once` */
  rn_span header; /* without its quotes or brackets; empty if a macro gives it, and for #import */
  bool is_quoted;
  bool is_next; /* #include_next or __has_include_next */
} rn_directive;

/* False at the end of the text. */
bool rn_directive_next(rn_c_lexer *lexer, rn_directive *directive);

/* The size of the lines that `text` begins with up to its last #include before any code, which is
 * what can be precompiled. Those that are directives are appended to `lines`. */
size_t rn_header_prefix(const char *text, rn_text *lines);

#endif
