/* A context's pools: one for each kind of memory. */
#ifndef RN_MEMORY_POOL_POOLS_H
#define RN_MEMORY_POOL_POOLS_H

#include "memory/pool/pool.h"

/* A released buffer's name, for a kernel that goes on using it. */
typedef struct rn_released_buffer {
  rn_cu_address address;
  rn_name name;
} rn_released_buffer;

typedef struct rn_pools {
  rn_attachment attachment;
  atomic_bool caching;
  rn_pool of_kind[RN_MEMORY_KIND_COUNT];

  rn_mutex released_lock;
  size_t released_count;
  rn_released_buffer released[64];
} rn_pools;

rein_status rn_pools_get(rn_context *context, rn_pools **pools);
rein_status rn_memory_kind_check(rein_memory_kind kind);

/* Notes the name of an unpooled buffer that is being released. */
void rn_pools_remember_name(rn_pools *pools, const rn_buffer *buffer);

static inline rn_pools *rn_pools_of(rn_pool *pool) {
  return RN_CONTAINER(pool - pool->backing.kind, rn_pools, of_kind);
}

#endif
