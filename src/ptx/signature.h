/* Parsing the signatures of kernels and device functions. */
#ifndef RN_PTX_SIGNATURE_H
#define RN_PTX_SIGNATURE_H

#include "ptx/parser.h"

/* From `.entry` or `.func` up to the body or the semicolon. The symbol is not declared yet. */
rein_status rn_parse_signature(rn_parser *parser, rn_ptx_symbol **symbol);

/* A function's declaration inside another's body. */
rein_status rn_parse_prototype(rn_parser *parser, rn_linkage linkage);

#endif
