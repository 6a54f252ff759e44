/* What the parser's files share. */
#ifndef RN_PTX_PARSER_H
#define RN_PTX_PARSER_H

#include "ptx/module.h"

typedef struct rn_parser {
  rn_lexer lexer;
  rn_ptx_module *module;
  rn_ptx_depth depth;
  uint32_t numbered_names; /* so far */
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
rein_status rn_parse_initializer(rn_parser *parser, const rn_ptx_function *around,
                                 rn_ptx_symbol *symbol);

/* Like rn_parse_variable_name(), but `name<count>` gives a list of that many. */
rein_status rn_parse_variable_names(rn_parser *parser, const rn_ptx_variable *type,
                                    rn_ptx_symbol **list);

/* The rest of `name<count>`, after the `<`; and one of its names, or NULL if memory runs out. */
rein_status rn_parse_name_count(rn_parser *parser, uint32_t *count);
const char *rn_numbered_name(rn_parser *parser, rn_token prefix, uint32_t number);

/* Moves past the next `;`. */
rein_status rn_skip_statement(rn_parser *parser);

/* A function's declaration inside another's body. */
rein_status rn_parse_prototype(rn_parser *parser, rn_linkage linkage);

rein_status rn_parse_file(rn_parser *parser);
rein_status rn_parse_body(rn_parser *parser, rn_ptx_function *function);

#endif
