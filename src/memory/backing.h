/* The memory that a pool has from the driver, in chunks. The caller serialises the calls, with the
 * context entered.
 *
 * Device chunks are mapped side by side in one reserved address range, so that free space merges
 * across them. Pinned chunks, and device chunks where that is not possible, are plain allocations.
 */
#ifndef RN_MEMORY_BACKING_H
#define RN_MEMORY_BACKING_H

#include <rein/buffer.h>

#include "runtime/context.h"

#define RN_CHUNK_ALIGNMENT (2 * RN_MIB)

typedef struct rn_chunk {
  rn_cu_address address;
  size_t size;
  bool mapped;
} rn_chunk;

typedef struct rn_backing {
  rn_context *context;
  rein_memory_kind kind;
  bool tried_to_reserve;
  rn_cu_address range;
  size_t range_size; /* 0 if there is no range */
  rn_chunk *chunks;  /* in address order */
  size_t count, capacity;
} rn_backing;

/* One plain allocation, and its end. For pinned memory the address is also the host's pointer. */
rein_status rn_memory_allocate(rn_context *context, rein_memory_kind kind, size_t size,
                               rn_cu_address *address);
rein_status rn_memory_free(rn_context *context, rein_memory_kind kind, rn_cu_address address);

/* The lowest place in the range where `size` bytes can be mapped, or 0. */
rn_cu_address rn_backing_find_room(rn_backing *backing, size_t size);

/* Adds a chunk: mapped at `chunk->address` if `chunk->mapped`, or else wherever the driver likes.
 */
rein_status rn_backing_add(rn_backing *backing, rn_chunk *chunk);

/* The first chunk that lies wholly inside a range. */
bool rn_backing_find_within(const rn_backing *backing, rn_cu_address address, size_t size,
                            rn_chunk *chunk);

rein_status rn_backing_remove(rn_backing *backing, rn_chunk chunk);

/* Removes everything. After a reset, only mapped memory is still there to be freed. */
rein_status rn_backing_clear(rn_backing *backing);

#endif
