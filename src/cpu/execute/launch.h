/* What the driver asks the engine to run, and what it hears back after a fault. */
#ifndef RN_CPU_EXECUTE_LAUNCH_H
#define RN_CPU_EXECUTE_LAUNCH_H

#include <stdatomic.h>

#include "cpu/ir/program.h"

typedef struct rn_cpu_launch {
  const rn_cpu_kernel *kernel;
  uint32_t grid[3], block[3];
  uint32_t dynamic_shared_bytes;
  bool cooperative;             /* every block must be resident at once */
  const void *params;           /* `kernel->param_bytes` of them */
  const atomic_bool *cancelled; /* once set, the kernel stops soon */
  uint64_t heap_bytes;          /* what the program may hold from malloc; 0 for the model's */
  uint64_t queued_in;           /* the address space's generation when it was queued */
} rn_cpu_launch;

typedef struct rn_cpu_fault {
  char text[640];   /* what went wrong, with kernel, block, thread and line */
  uint64_t address; /* the address at fault, or 0 */
  uint64_t region;  /* the base of the region that `text` speaks of, or 0 */
} rn_cpu_fault;

#endif
