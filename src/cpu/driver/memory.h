/* What allocation, virtual memory and copies need from each other. */
#ifndef RN_CPU_DRIVER_MEMORY_H
#define RN_CPU_DRIVER_MEMORY_H

#include "cpu/address_space.h"
#include "cpu/driver/context.h"

/* Fails unless `size` more bytes fit on a device with `total` of them. */
rein_status rn_sw_check_room(uint64_t size, uint64_t total);

/* `owner` is the context that the memory ends with, or NULL. The caller checks that it fits. */
rein_status rn_sw_allocate(const void *owner, rn_cpu_memory_kind kind, size_t size,
                           rn_cu_address *address);

/* Frees the device allocation at `address` once the stream's queued work is done. */
rein_status rn_sw_free_behind(rn_sw_stream *stream, uint64_t address);

/* Frees the allocation at `base`, at once. */
void rn_sw_free_now(uint64_t base);

/* Bytes from cuMemCreate that are still held. */
uint64_t rn_sw_physical_bytes(void);

/* Whether `address` is in a range from cuMemAddressReserve. If so, sets `range`'s base and size,
 * and its device where memory is mapped. */
bool rn_sw_find_reservation(uint64_t address, rn_cpu_region *range);

rein_status rn_sw_submit_copy(rn_sw_stream *stream, const rn_cu_copy_3d *copy);

/* An entry point in all but name: it takes the lock itself. */
rein_status rn_sw_fill(const rn_cu_fill_node *fill, rn_cu_stream stream);

#endif
