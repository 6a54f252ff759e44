/* The words of the PTX ISA, to tell a misspelling from something that a device lacks. */
#ifndef RN_PTX_VOCABULARY_H
#define RN_PTX_VOCABULARY_H

#include <stdbool.h>

#include "ptx/lexer.h"

/* Lists that together hold every opcode, each word between spaces. */
extern const char rn_plain_opcodes[], rn_other_opcodes[];

bool rn_is_opcode(rn_token opcode);

/* False only for a modifier that `opcode` certainly does not take. */
bool rn_may_modify(rn_token opcode, rn_token modifier);

bool rn_is_special_register(rn_token name);

#endif
