/* Reads of uninitialised memory. A read counts only if none of its bytes was written, because
 * compilers copy a structure's padding along with its members. */
#ifndef RN_CPU_SANITIZE_UNINITIALIZED_H
#define RN_CPU_SANITIZE_UNINITIALIZED_H

#include <stdbool.h>
#include <stdint.h>

extern const struct rn_observer rn_uninitialized_check;

/* Forgets what was known of a new allocation's addresses. If it is `watched`, its bytes then count
 * as unwritten. */
void rn_note_allocation(uint64_t base, uint64_t size, bool watched);

/* The driver calls this for the device memory that it writes or frees. */
void rn_cpu_mark_written(uint64_t base, uint64_t size);

#endif
