/* Parsing the operands of an instruction. */
#ifndef RN_PTX_OPERANDS_H
#define RN_PTX_OPERANDS_H

#include "ptx/scope.h"

/* Operands separated by commas, up to and including the `;`, as the `items` of `list`. */
rein_status rn_parse_operands(rn_scopes *scopes, rn_token opcode, rn_ptx_operand *list);

#endif
