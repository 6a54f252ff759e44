/* The host's clock and memory, and this process's number: os/host_posix.c or os/host_windows.c. */
#ifndef RN_BASE_HOST_H
#define RN_BASE_HOST_H

#include <stdint.h>

/* A monotonic clock. */
uint64_t rn_now_ns(void);

uint32_t rn_process_id(void);

/* Bytes of memory in the machine. */
uint64_t rn_host_memory(void);

#endif
