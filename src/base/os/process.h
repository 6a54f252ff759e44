/* What base/process.c and base/hazard.c need of each system. */
#ifndef RN_BASE_OS_PROCESS_H
#define RN_BASE_OS_PROCESS_H

#include <stdbool.h>

/* NULL if the process runs with rights that whoever set its environment lacks. */
const char *rn_os_getenv(const char *name);

/* Cores that the process may use; 0 or less if unknown. */
long rn_os_cores(void);

/* Has `in_child` called after each fork(), and keeps the library's code loaded from now on. */
void rn_os_attach(void (*in_child)(void));

/* A memory barrier on every core that runs one of the process's threads, if the first succeeds. */
bool rn_os_barrier_start(void);
void rn_os_barrier(void);

#endif
