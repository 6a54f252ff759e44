/* For base/hazard.c: a memory barrier on every core that runs one of the process's threads. */
#ifndef RN_BASE_OS_BARRIER_H
#define RN_BASE_OS_BARRIER_H

#include <stdbool.h>

/* False if the system has none, and then rn_os_barrier() must not be relied on. */
bool rn_os_barrier_start(void);

void rn_os_barrier(void);

#endif
