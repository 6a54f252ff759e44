/* Parsing the statements of a function's body. */
#ifndef RN_PTX_BODY_H
#define RN_PTX_BODY_H

#include "ptx/parser.h"

/* From the opening brace to the closing one. */
rein_status rn_parse_body(rn_parser *parser, rn_ptx_function *function);

#endif
