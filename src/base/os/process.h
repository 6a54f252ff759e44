/* What base/process.c needs of each system. */
#ifndef RN_BASE_OS_PROCESS_H
#define RN_BASE_OS_PROCESS_H

#include <stdint.h>

/* NULL if the process runs with rights that whoever set its environment lacks. */
const char *rn_os_getenv(const char *name);

/* Cores that the process may use; 0 or less if unknown. */
long rn_os_cores(void);

/* Of the machine's `bytes` of memory, those that the process may use. */
uint64_t rn_os_memory_limit(uint64_t bytes);

/* Has `in_child` called after each fork(), and keeps the library's code loaded from now on. */
void rn_os_attach(void (*in_child)(void));

#endif
