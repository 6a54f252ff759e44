/* The functions that the driver itself provides to kernels. */
#ifndef RN_CPU_INSTRUCTIONS_SYSTEM_H
#define RN_CPU_INSTRUCTIONS_SYSTEM_H

#include "cpu/execute/registers.h"

typedef struct rn_system_call {
  const char *name;
  uint32_t parameters;
  rn_step_fn *run;
} rn_system_call;

/* Ends with a NULL name. */
extern const rn_system_call rn_system_calls[];

/* vprintf(format, arguments) */
rn_step_fn rn_system_print;

/* Appends the string at a generic address. False after a fault. */
bool rn_read_string(rn_step *step, uint64_t address, size_t limit, rn_text *text);

#endif
