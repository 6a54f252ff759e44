/* Calls, returns, and the stack. */
#ifndef RN_CPU_INSTRUCTIONS_CALL_H
#define RN_CPU_INSTRUCTIONS_CALL_H

#include "cpu/translate/instruction_set.h"

/* Emits the ops that find a function's frame and load its .reg parameters. */
void rn_emit_prologue(rn_decoder *d);

/* Emits the ops that store a function's .reg results and return, or that end a kernel's thread. */
void rn_emit_return(rn_decoder *d);

#endif
