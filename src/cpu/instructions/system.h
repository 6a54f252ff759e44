/* The functions that the driver itself provides to kernels. */
#ifndef RN_CPU_INSTRUCTIONS_SYSTEM_H
#define RN_CPU_INSTRUCTIONS_SYSTEM_H

#include "cpu/ir/code.h"

/* Ends with a NULL name. */
extern const rn_system_call rn_system_calls[];

/* malloc(size) and free(address) */
rn_step_fn rn_system_malloc, rn_system_free;

#endif
