/* The memory that a pool has from the driver, in chunks. The caller serialises the calls, with the
 * context entered.
 *
 * Device chunks are mapped into one reserved address range, so that free space merges across them.
 * Pinned chunks, and device chunks where mapping fails, are plain allocations. */
#ifndef RN_MEMORY_POOL_BACKING_H
#define RN_MEMORY_POOL_BACKING_H

#include <rein/buffer.h>

#include "runtime/tracking/resource.h"

#define RN_CHUNK_ALIGNMENT (2 * RN_MIB)

typedef enum rn_chunk_kind {
  RN_CHUNK_PLAIN,
  RN_CHUNK_MAPPED, /* in one piece, which is quick but can only be given back whole */
  RN_CHUNK_PAGED,  /* each 2 MiB mapped by itself, at about 30 ms for a GiB */
} rn_chunk_kind;

typedef struct rn_chunk {
  rn_cu_address address;
  size_t size;
  rn_chunk_kind kind;
} rn_chunk;

typedef struct rn_backing {
  rn_context *context;
  rein_memory_kind kind;
  bool tried_to_reserve, cannot_map, refuses_rdma;
  rn_cu_address range;
  size_t range_size; /* 0 if there is no range */
  rn_chunk *chunks;  /* in address order */
  size_t count, capacity;
} rn_backing;

/* One plain allocation, and its end. For pinned memory the address is also the host's pointer. */
rein_status rn_memory_allocate(rn_context *context, rein_memory_kind kind, size_t size,
                               rn_cu_address *address);
rein_status rn_memory_free(rn_context *context, rein_memory_kind kind, rn_cu_address address);

/* Where `size` bytes can be mapped, or 0. Pages start from the bottom of the range and other chunks
 * from its top, so that the pages stay side by side. */
rn_cu_address rn_backing_find_room(rn_backing *backing, rn_chunk_kind kind, size_t size);

/* Adds a chunk at `chunk->address`, or a plain one wherever the driver likes. On failure nothing
 * has changed, but for `cannot_map`. */
rein_status rn_backing_add(rn_backing *backing, rn_chunk *chunk);

/* The first chunk or run of pages that lies wholly inside a range. It is false too if the host has
 * no memory to note its removal. */
bool rn_backing_find_within(rn_backing *backing, rn_cu_address address, size_t size,
                            rn_chunk *chunk);

/* `chunk` has just been added or found. */
rein_status rn_backing_remove(rn_backing *backing, rn_chunk chunk);

/* Removes everything. After a reset, only mapped memory is still there to be freed. */
rein_status rn_backing_clear(rn_backing *backing);

#endif
