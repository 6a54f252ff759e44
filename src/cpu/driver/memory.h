/* Allocating and freeing, for the calls that take a stream as well as those that do not. */
#ifndef RN_CPU_DRIVER_MEMORY_H
#define RN_CPU_DRIVER_MEMORY_H

#include "cpu/driver/allocation.h"
#include "cpu/driver/queue.h"
#include "cpu/memory/address_space.h"

/* `owner` is the context that the memory ends with, or NULL. The caller checks that it fits. */
rein_status rn_sw_allocate(const void *owner, rn_cpu_memory_kind kind, size_t size,
                           rn_cu_address *address);

/* The same, for memory that needs a record from the start. */
rein_status rn_sw_allocate_recorded(const void *owner, rn_cpu_memory_kind kind, size_t size,
                                    rn_cu_address *address, rn_sw_allocation **record);

/* For memory that no queued work uses. */
void rn_sw_free_now(uint64_t base);

/* Frees the device allocation at `address` once the stream's queued work is done. */
rein_status rn_sw_free_behind(rn_sw_stream *stream, uint64_t address);

#endif
