/* Reads of uninitialised memory. A read counts only if none of its bytes was written, because
 * compilers copy a structure's padding along with its members. */
#ifndef RN_CPU_SANITIZE_UNINITIALIZED_H
#define RN_CPU_SANITIZE_UNINITIALIZED_H

#include <stdbool.h>
#include <stdint.h>

extern const struct rn_observer rn_uninitialized_check;

/* The driver calls this for new device memory. If reads are checked, it counts as unwritten until a
 * kernel writes it or rn_cpu_mark_written() is called. */
void rn_cpu_mark_unwritten(uint64_t base, uint64_t size);

/* The driver calls this for the device memory that it writes or frees. */
void rn_cpu_mark_written(uint64_t base, uint64_t size);

#endif
