/* Memory that is still allocated when its context or the process ends, and where it came from. */
#ifndef RN_CPU_SANITIZE_LEAKS_H
#define RN_CPU_SANITIZE_LEAKS_H

#include <stdbool.h>
#include <stdint.h>

/* Hears of malloc in kernels. */
extern const struct rn_observer rn_leak_check;

/* The driver calls these when the program allocates and frees. `owner` is as in rn_cpu_region. */
void rn_cpu_note_allocated(const void *owner, uint64_t base, uint64_t size);
void rn_cpu_note_freed(uint64_t base);

/* The owner's memory is about to end with it. After a fault it could not be freed, so is `excused`.
 */
void rn_cpu_end_allocations(const void *owner, bool excused);

/* Reports all that is left, when the process ends. */
void rn_report_leaks(void);

/* Says where the allocation at `base` was made, if that is known. */
struct rn_witness;
void rn_recall_allocation(uint64_t base, struct rn_witness *witness);

#endif
