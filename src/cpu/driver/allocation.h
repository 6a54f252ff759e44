/* Allocations, and what the driver knows of one beyond its region. Most need no record, so one is
 * made when there is first something to keep. */
#ifndef RN_CPU_DRIVER_ALLOCATION_H
#define RN_CPU_DRIVER_ALLOCATION_H

#include "cpu/driver/object.h"
#include "cpu/memory/address_space.h"

struct rn_sw_stream;

typedef struct rn_sw_allocation {
  unsigned long long id; /* never reused */
  unsigned host_flags;
  bool synchronizes; /* which is only reported */

  /* An allocation may have one owner, such as a pool. `give_back` tells it of a free. If that sets
   * `*kept`, the owner will free the memory itself, after the work that is in `stream` now. */
  rn_sw_object *owner;
  rein_status (*give_back)(rn_sw_object *owner, uint64_t size, struct rn_sw_stream *stream,
                           bool *kept);

  struct rn_sw_page_hints *pages; /* of managed memory; optional */
} rn_sw_allocation;

/* The record of the allocation that starts at `base`, or NULL. */
rn_sw_allocation *rn_sw_allocation_find(uint64_t base);

/* The same, but it makes a missing one. NULL when memory runs out. */
rn_sw_allocation *rn_sw_allocation_record(uint64_t base);

/* The owner of the allocation at `base`, if it has one of that class. */
void *rn_sw_allocation_owner(uint64_t base, const rn_sw_class *type);

/* `owner` is the context that the memory ends with, or NULL. The caller checks that it fits. */
rein_status rn_sw_allocate(const void *owner, rn_cpu_memory_kind kind, size_t size,
                           rn_cu_address *address);

/* The same, for memory that needs a record from the start. */
rein_status rn_sw_allocate_recorded(const void *owner, rn_cpu_memory_kind kind, size_t size,
                                    rn_cu_address *address, rn_sw_allocation **record);

/* For memory that no queued work uses. */
void rn_sw_free_now(uint64_t base);

/* Forgets all about memory that is going away. */
void rn_sw_allocation_end(uint64_t base, uint64_t size);

#endif
