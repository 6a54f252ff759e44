/* The state of the parser, and the steps that all its parts use. It descends recursively: module.c
 * calls signature.c, variables.c and body.c, which calls operands.c. */
#ifndef RN_PTX_PARSER_H
#define RN_PTX_PARSER_H

#include "ptx/syntax.h"

typedef struct rn_parser {
  rn_lexer lexer;
  rn_ptx_module *module;
  rn_ptx_depth depth;
  uint32_t numbered_names; /* how many `name<count>` has declared so far */
} rn_parser;

#define RN_PARSE_FAIL(parser, at, ...)                                                             \
  RN_PTX_FAIL((parser)->lexer.source, at, REIN_ERROR_INVALID_PTX, __VA_ARGS__)

/* The state space that the next token names, or RN_SPACE_GENERIC. */
rn_space rn_parser_space(const rn_parser *parser);

/* The token as a string in the module's arena, or NULL when memory runs out. */
char *rn_parser_copy(rn_parser *parser, rn_token token);

/* Enters a module-level declaration. `*symbol` becomes the one record of its name, which holds the
 * definition once there is one. While parsing, the module's list is newest first. */
rein_status rn_parser_declare(rn_parser *parser, rn_ptx_symbol **symbol);

/* Notes that `name` is a use of a module-level symbol. */
rein_status rn_parser_mention(rn_parser *parser, rn_token name, rn_ptx_symbol *symbol);
rein_status rn_parser_add_mention(rn_parser *parser, rn_ptx_mention mention);

/* Takes the next token as the name of a new symbol. */
rein_status rn_parse_symbol(rn_parser *parser, rn_symbol_kind kind, rn_ptx_symbol **symbol);

/* The rest of `name<count>`, after the `<`. */
rein_status rn_parse_name_count(rn_parser *parser, uint32_t *count);

/* One of the names that `prefix<count>` declares, or NULL when memory runs out. */
const char *rn_numbered_name(rn_parser *parser, rn_token prefix, uint32_t number);

/* Moves past the next `;`. */
rein_status rn_skip_statement(rn_parser *parser);

/* Skips the `[2]` of `.const[2].b32`, by which PTX before 2.2 chose a bank of constants. */
void rn_skip_bank(rn_parser *parser);

/* The rest of a .file directive. */
rein_status rn_parse_file(rn_parser *parser);

#endif
