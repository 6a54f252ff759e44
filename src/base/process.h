/* The process around the library: its share of the machine, and whether it forked. */
#ifndef RN_BASE_PROCESS_H
#define RN_BASE_PROCESS_H

#include <rein/status.h>

#include "base/host.h"

/* Bytes of the machine's memory that the process's cgroup may use. */
uint64_t rn_memory_allowance(void);

/* Cores that the process may use, given its affinity mask and its cgroup's quota. At least 1. */
unsigned rn_cpu_allowance(void);

/* Marks the library as used, so that a later fork() is noticed; fails in such a child. Public
 * functions that take no handle start with this. */
rein_status rn_process_use(void);

extern bool rn_is_forked_child;
static inline bool rn_process_forked(void) {
  return rn_is_forked_child;
}

#endif
