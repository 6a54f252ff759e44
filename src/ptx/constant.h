/* Literals and constant expressions. */
#ifndef RN_PTX_CONSTANT_H
#define RN_PTX_CONSTANT_H

#include "ptx/lexer.h"
#include "ptx/types.h"

/* Of scopes, initialisers and expressions. */
#define RN_PTX_MAX_NESTING 256

typedef struct rn_constant {
  rn_type type; /* RN_S64, RN_U64, RN_F32 or RN_F64 */
  uint64_t bits;
} rn_constant;

rein_status rn_parse_constant(rn_lexer *lexer, rn_constant *value);

/* One integer literal, of at most `limit`. */
rein_status rn_parse_count(rn_lexer *lexer, const char *what, uint64_t limit, uint64_t *count);

/* The constant as a value of `type`, in the low bits. False if it cannot be one. */
bool rn_constant_as(rn_constant value, rn_type type, uint64_t *bits);

#endif
