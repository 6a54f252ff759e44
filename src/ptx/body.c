#include "ptx/parser.h"

rein_status rn_parse_body(rn_parser *parser, rn_ptx_function *function) {
  (void)function;
  return rn_lexer_skip_group(&parser->lexer, "{", "}");
}
