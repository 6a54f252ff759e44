/* A kernel's printf, which writes to the host's standard output. */
#ifndef RN_CPU_INSTRUCTIONS_PRINTF_H
#define RN_CPU_INSTRUCTIONS_PRINTF_H

#include "base/text.h"
#include "cpu/ir/code.h"

/* vprintf(format, arguments) */
rn_step_fn rn_system_print;

/* Appends the string at a generic address. Returns false after a fault. */
bool rn_read_string(rn_step *step, uint64_t address, size_t limit, rn_text *text);

#endif
