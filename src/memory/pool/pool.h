/* A context's pool for one kind of memory.
 *
 * A trim must be able to give back every 2 MiB page that no live buffer touches, and the driver
 * takes an allocation back only whole. So buffers share nothing larger than a page: the `shared`
 * heap is made of single pages. A larger allocation holds one buffer at a time, of its own number
 * of pages, and is kept in the `whole` heap. */
#ifndef RN_MEMORY_POOL_POOL_H
#define RN_MEMORY_POOL_POOL_H

#include <rein/pool.h>

#include "base/biased_lock.h"
#include "memory/buffer.h"
#include "memory/pool/backing.h"
#include "memory/pool/heap.h"

#define RN_MEMORY_KIND_COUNT 3

typedef struct rn_pool {
  _Alignas(RN_CACHE_LINE) rn_biased_lock lock; /* guards all up to `backing_lock` */
  rein_pool_stats stats;
  rn_link spare_buffers; /* records to reuse */
  /* Pooled buffers share one reference to the context. It outlasts the last of them while the
   * context has a stream, which keeps it alive anyway, so that a loop does not take and drop it. */
  size_t pooled_buffers;
  bool holds_context;
  bool is_reserved; /* for the last try of the allocation that holds `backing_lock` */
  rn_heap shared, whole;
  rn_waitlist pending; /* released blocks that no stream may have until their work finishes */
  uint64_t pending_bytes;
  uint64_t deferred_bytes; /* of released allocations that are still to be freed */
  rn_link unpooled_buffers;

  rn_mutex backing_lock; /* held to take memory from the driver, and taken before `lock` */
  rn_backing backing;
  uint64_t sizes_missed, earned_slack; /* for plain chunks; the first has a bit for each size */
} rn_pool;

/* The next five functions need `pool->lock` held. */

/* True if the caller must now give up the pool's reference to the context. */
static inline bool rn_pool_must_release_context(rn_pool *pool) {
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

/* A block for `size` bytes that `timeline` can have at once, or NULL. */
static inline rn_heap_block *rn_pool_take(rn_pool *pool, uint64_t size, unsigned timeline) {
  rn_heap_block *block =
      size > RN_CHUNK_ALIGNMENT
          ? rn_heap_take_exactly(&pool->whole, rn_align_up(size, RN_CHUNK_ALIGNMENT), timeline)
          : NULL;
  return block ? block
               : rn_heap_take(&pool->shared, rn_align_up(size, RN_HEAP_ALIGNMENT), timeline);
}

/* Takes back a block, which `usage` may still be running on. */
void rn_pool_give(rn_pool *pool, rn_heap_block *block, rn_usage usage);

/* Counts bytes as held before they are taken from the driver, so that two threads cannot pass the
 * limit together. Fails if they would pass it. */
rein_status rn_pool_charge(rn_pool *pool, size_t size);

/* Raises the peak once charged bytes have been obtained, since a failure must not count. */
void rn_pool_note_peak(rn_pool *pool);

/* Takes back a charge: the driver refused the bytes, or has been given them back. */
void rn_pool_refund(rn_pool *pool, size_t size);

/* Adds to `deferred_bytes`, or with a negative `change` takes from them. */
void rn_pool_count_deferred(rn_pool *pool, int64_t change);

/* Counts a buffer with an allocation of its own as live in `pool`, where a fault's message can find
 * it. Unlisting it counts the `held` bytes as deferred, until they are noted as freed. */
void rn_buffer_enlist(rn_buffer *buffer, rn_pool *pool);
void rn_buffer_unlist(rn_buffer *buffer, size_t held);
void rn_buffer_note_freed(rn_buffer *buffer, size_t held);

/* What is released and not yet free, as of one moment. */
typedef struct rn_pool_backlog {
  rein_pool_stats stats;
  uint64_t timelines, block_bytes, deferred_bytes;
} rn_pool_backlog;

/* First frees the blocks whose work is known to have finished. */
rn_pool_backlog rn_pool_reclaim(rn_pool *pool);

/* The rest need the context entered. */

/* What to do when rn_pool_take() has no fit: looks for finished work, without blocking. `*block`
 * may stay NULL. Sets `*missed` if that took a call to the driver. */
rein_status rn_pool_search(rn_pool *pool, uint64_t size, unsigned timeline, rn_heap_block **block,
                           bool *missed);

/* These two need `backing_lock` held. The first grows the pool if it must. The second gives back
 * free memory, and may stop once `enough` bytes have gone. */
rein_status rn_pool_obtain(rn_pool *pool, uint64_t size, unsigned timeline, rn_heap_block **block);
rein_status rn_pool_shrink(rn_pool *pool, uint64_t enough);

#endif
