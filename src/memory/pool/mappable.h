/* Buffers whose memory can be mapped at other addresses too, and shared by file descriptor. */
#ifndef RN_MEMORY_POOL_MAPPABLE_H
#define RN_MEMORY_POOL_MAPPABLE_H

#include "memory/pool/pool.h"

typedef struct rn_mappable {
  rn_buffer buffer;
  size_t whole_size; /* of its pages */
  rn_cu_physical memory;
  bool has_memory, is_mapped, is_exportable;
} rn_mappable;

/* Both set `*buffer`, for the caller to release, even if they then fail. `pool` is the device's,
 * whose allocations wait for the buffer once it is released. */
rein_status rn_mappable_create(rn_pool *pool, size_t size, bool is_exportable, rn_buffer **buffer);
rein_status rn_mappable_import(rn_pool *pool, int fd, size_t size, rn_buffer **buffer);

/* Fails unless `buffer` is a mappable one. */
rein_status rn_mappable_find(const rn_buffer *buffer, const rn_mappable **mappable);

#endif
