/* What the driver asks the engine to run, and what it hears back after a fault. */
#ifndef RN_CPU_EXECUTE_LAUNCH_H
#define RN_CPU_EXECUTE_LAUNCH_H

#include <stdatomic.h>

#include <rein/status.h>

#include "cpu/ir/program.h"

/* A context's limits, numbered as the driver and the runtime number them. */
enum {
  RN_CPU_STACK_LIMIT,
  RN_CPU_PRINTF_LIMIT,
  RN_CPU_HEAP_LIMIT, /* what a program may hold from malloc */
  RN_CPU_SYNC_DEPTH_LIMIT,
  RN_CPU_PENDING_LAUNCH_LIMIT,
  RN_CPU_L2_FETCH_LIMIT,
  RN_CPU_PERSISTING_L2_LIMIT,
  RN_CPU_LIMITS
};

/* What a kernel can learn of its context and its device. */
typedef struct rn_cpu_context {
  int device, cache_preference;
  size_t limits[RN_CPU_LIMITS];
  rein_status (*device_attribute)(int *value, int attribute, int device);
  unsigned (*resident_blocks)(unsigned threads, uint64_t shared_bytes);
} rn_cpu_context;

typedef struct rn_cpu_launch {
  const rn_cpu_kernel *kernel;
  uint32_t grid[3], block[3];
  uint32_t dynamic_shared_bytes;
  bool cooperative;              /* every block must be resident at once */
  const void *params;            /* `kernel->param_bytes` of them */
  const atomic_bool *cancelled;  /* once set, the kernel stops soon */
  const rn_cpu_context *context; /* or NULL where there is no driver */
  uint64_t queued_in;            /* the address space's generation when it was queued */
} rn_cpu_launch;

typedef struct rn_cpu_fault {
  char text[640];   /* what went wrong, with kernel, block, thread and line */
  uint64_t address; /* the address at fault, or 0 */
  uint64_t region;  /* the base of the region that `text` speaks of, or 0 */
} rn_cpu_fault;

#endif
