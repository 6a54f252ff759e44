/* A context's pools: one for each kind of memory. */
#ifndef RN_MEMORY_POOL_H
#define RN_MEMORY_POOL_H

#include <rein/pool.h>

#include "base/biased_lock.h"
#include "memory/backing.h"
#include "memory/buffer.h"
#include "memory/heap.h"

#define RN_MEMORY_KIND_COUNT 3

typedef struct rn_pool {
  _Alignas(RN_CACHE_LINE) rn_biased_lock lock; /* guards all but `backing` */
  rein_pool_stats stats;
  rn_link spare_buffers; /* records to reuse */
  /* Pooled buffers share one reference to the context. It outlasts the last of them while the
   * context has a stream, which keeps it alive anyway, so that a loop does not take and drop it. */
  size_t pooled_buffers;
  bool holds_context;
  rn_link pending; /* released blocks that no stream may have until their work finishes */
  uint64_t pending_lanes, pending_bytes;
  rn_link unpooled_buffers;
  rn_heap heap;

  rn_mutex backing_lock; /* taken before `lock` */
  rn_backing backing;
} rn_pool;

/* A released buffer's name, for a kernel that goes on using it. */
typedef struct rn_epitaph {
  rn_cu_address address;
  rn_name name;
} rn_epitaph;

typedef struct rn_pools {
  rn_attachment attachment;
  atomic_bool caching;
  rn_pool of_kind[RN_MEMORY_KIND_COUNT];

  rn_mutex epitaph_lock;
  size_t epitaph_count;
  rn_epitaph epitaphs[64];
} rn_pools;

rein_status rn_pools_get(rn_context *context, rn_pools **pools);
rein_status rn_memory_kind_check(rein_memory_kind kind);

/* Notes the name of an unpooled buffer that is being released. */
void rn_pools_remember(rn_pools *pools, const rn_buffer *buffer);

/* Gives back all that no live buffer needs, waiting for queued work. The context is entered. */
rein_status rn_pools_trim(rn_pools *pools);

/* The next four need `pool->lock` held. */

/* True if the caller must now give up the pool's reference to the context. */
static inline bool rn_pool_lets_go(rn_pool *pool) {
  if (!pool->holds_context || pool->pooled_buffers > 0 ||
      atomic_load(&pool->backing.context->stream_count) > 0)
    return false;
  pool->holds_context = false;
  return true;
}

static inline void rn_pool_count_live(rn_pool *pool, size_t size) {
  pool->stats.live_buffers++;
  pool->stats.live_bytes += size;
  pool->stats.peak_live_bytes = RN_MAX(pool->stats.peak_live_bytes, pool->stats.live_bytes);
}

static inline void rn_pool_count_released(rn_pool *pool, size_t size) {
  pool->stats.live_buffers--;
  pool->stats.live_bytes -= size;
}

/* Takes back a block, which `usage` may still be running on. */
void rn_pool_give(rn_pool *pool, rn_block *block, rn_usage usage);

/* Counts bytes about to be taken from the driver, unless they would pass the limit. */
rein_status rn_pool_charge(rn_pool *pool, size_t size);

/* Follows every charge, with whether the bytes are held; and again, without, when they are freed.
 */
void rn_pool_settle_charge(rn_pool *pool, size_t size, bool kept);

/* The rest need the context entered. */

/* What to do when the heap has no fit: finds finished work, or else grows. Sets `*missed` if that
 * took a call to the driver. */
rein_status rn_pool_obtain(rn_pool *pool, uint64_t size, unsigned lane, rn_block **block,
                           bool *missed);

/* Blocks until the work on every released block has finished. */
rein_status rn_pool_drain(rn_pool *pool);

/* Gives back the chunks that are wholly free. */
rein_status rn_pool_shrink(rn_pool *pool);

#endif
