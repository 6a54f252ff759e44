/* What the parser's files share. */
#ifndef RN_PTX_PARSER_H
#define RN_PTX_PARSER_H

#include "ptx/module.h"

typedef struct rn_parser {
  rn_lexer lexer;
  rn_ptx_module *module;
  rn_ptx_depth depth;
} rn_parser;

#define RN_PARSE_FAIL(parser, at, ...)                                                             \
  RN_PTX_FAIL((parser)->lexer.source, at, REIN_ERROR_INVALID_PTX, __VA_ARGS__)

/* The state space that the next token names, or RN_SPACE_GENERIC. */
rn_space rn_parser_space(const rn_parser *parser);

/* Notes that `name` is a use of a module-level symbol. */
rein_status rn_parser_mention(rn_parser *parser, rn_token name, rn_ptx_symbol *symbol);
rein_status rn_parser_add_mention(rn_parser *parser, rn_ptx_mention mention);

/* Takes the next token as the name of a new symbol. */
rein_status rn_parse_symbol(rn_parser *parser, rn_symbol_kind kind, rn_ptx_symbol **symbol);

/* A variable's declaration comes in three parts: space, attributes and type; then, for each of its
 * names, the name and dimensions; and the initialiser, if any. */
rein_status rn_parse_variable_type(rn_parser *parser, rn_ptx_variable *type);
rein_status rn_parse_variable_name(rn_parser *parser, const rn_ptx_variable *type,
                                   rn_ptx_symbol **symbol);
rein_status rn_parse_initializer(rn_parser *parser, rn_ptx_symbol *symbol);

/* Moves past the next `;`. */
rein_status rn_skip_statement(rn_parser *parser);

rein_status rn_parse_file(rn_parser *parser);
rein_status rn_parse_body(rn_parser *parser, rn_ptx_function *function);

#endif
