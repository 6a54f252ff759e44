/* One pool: when released blocks become free again, and when it grows and shrinks. */
#include "memory/pool.h"

#include "base/alloc.h"
#include "base/process.h"

#define EVERYTHING RN_LANE_BIT(RN_LANE_EVERYTHING)

/* Mapped memory goes back to the driver a chunk at a time. */
#define LARGEST_MAPPED_CHUNK (128 * RN_MIB)
/* Growing by at least this fraction keeps the number of misses logarithmic. */
#define LEAST_GROWTH_DIVISOR 64
/* A host that runs further ahead of the device than this, and than its peak, waits for it. */
#define MOST_PENDING_BYTES RN_GIB
/* On an idle device, a context-wide fence passes in less time than growing takes. */
#define FENCE_PATIENCE_NS 30000

static rn_tracker *tracker_of(const rn_pool *pool) {
  return &pool->backing.context->tracker;
}

void rn_pool_give(rn_pool *pool, rn_block *block, rn_usage usage) {
  uint64_t lanes = usage.lanes ? rn_usage_pending(tracker_of(pool), usage) : 0;
  block->usage = (rn_usage){lanes, usage.epoch};
  /* The host's own accesses to pinned memory are in no stream's order. */
  bool in_stream_order =
      !(lanes & (lanes - 1)) && lanes != EVERYTHING && pool->backing.kind == REIN_MEMORY_DEVICE;
  if ((!lanes || in_stream_order) &&
      rn_heap_give(&pool->heap, block, lanes ? (unsigned)__builtin_ctzll(lanes) : RN_HEAP_COMMON))
    return;
  rn_list_append(&pool->pending, &block->link);
  pool->pending_lanes |= lanes;
  pool->pending_bytes += block->size;
}

rein_status rn_pool_charge(rn_pool *pool, size_t size) {
  RN_BIASED_LOCKED(&pool->lock);
  rein_pool_stats *stats = &pool->stats;
  if (stats->limit && stats->held_bytes + size > stats->limit)
    return RN_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the pool is at its limit");
  stats->held_bytes += size;
  return REIN_OK;
}

void rn_pool_settle_charge(rn_pool *pool, size_t size, bool kept) {
  RN_BIASED_LOCKED(&pool->lock);
  rein_pool_stats *stats = &pool->stats;
  if (!kept)
    stats->held_bytes -= size;
  else
    stats->peak_held_bytes = RN_MAX(stats->peak_held_bytes, stats->held_bytes);
}

/* Frees the blocks whose work is known to have finished. The lock is held. */
static void reclaim(rn_pool *pool) {
  rn_link pending;
  rn_list_init(&pending);
  rn_list_splice(&pending, &pool->pending);
  pool->pending_lanes = pool->pending_bytes = 0;
  RN_LIST_EACH (rn_block, block, &pending, link) {
    rn_list_remove(&block->link);
    rn_pool_give(pool, block, block->usage);
  }
  rn_heap_unreserve(&pool->heap, tracker_of(pool));
}

static rn_block *reclaim_and_take(rn_pool *pool, uint64_t size, unsigned lane) {
  RN_BIASED_LOCKED(&pool->lock);
  reclaim(pool);
  rn_block *block = rn_heap_take(&pool->heap, size, lane);
  return block ? block : rn_heap_gather(&pool->heap, size, lane);
}

/* What the slow paths decide on, read under the lock. */
typedef struct snapshot {
  rein_pool_stats stats;
  uint64_t busy_lanes, pending_bytes;
} snapshot;

static snapshot look_at(rn_pool *pool) {
  RN_BIASED_LOCKED(&pool->lock);
  return (snapshot){pool->stats, pool->pending_lanes | pool->heap.reserving_lanes,
                    pool->pending_bytes};
}

rein_status rn_pool_drain(rn_pool *pool) {
  REIN_TRY(rn_usage_wait(pool->backing.context, (rn_usage){look_at(pool).busy_lanes, UINT64_MAX}));
  RN_BIASED_LOCKED(&pool->lock);
  reclaim(pool);
  return REIN_OK;
}

static rein_status poll(rn_pool *pool) {
  rn_context *context = pool->backing.context;
  snapshot now = look_at(pool);
  if (now.pending_bytes > RN_MAX(MOST_PENDING_BYTES, now.stats.peak_live_bytes))
    return rn_pool_drain(pool);
  REIN_TRY(rn_lanes_poll(context, now.busy_lanes));
  rn_usage fenced = {now.busy_lanes & EVERYTHING, UINT64_MAX};
  for (uint64_t deadline = rn_now_ns() + FENCE_PATIENCE_NS;
       rn_usage_pending(&context->tracker, fenced) && rn_now_ns() < deadline;)
    REIN_TRY(rn_lanes_poll(context, EVERYTHING));
  return REIN_OK;
}

static void give_common(rn_pool *pool, rn_block *block) {
  RN_BIASED_LOCKED(&pool->lock);
  rn_heap_give(&pool->heap, block, RN_HEAP_COMMON);
}

/* Takes `chunk` out of the taken `*block`: frees what lies before it, and leaves `*block` as what
 * lies after it, or NULL. If the host is out of memory it is false, and the chunk stays. */
static bool cut_out(rn_pool *pool, rn_block **block, rn_chunk chunk) {
  RN_BIASED_LOCKED(&pool->lock);
  rn_heap *heap = &pool->heap;
  if (chunk.address > (*block)->address) {
    rn_block *rest = rn_heap_split(heap, *block, chunk.address - (*block)->address);
    if (!rest) return false;
    rn_heap_give(heap, *block, RN_HEAP_COMMON);
    *block = rest;
  }
  rn_block *after = NULL;
  if ((*block)->size > chunk.size && !(after = rn_heap_split(heap, *block, chunk.size)))
    return false;
  rn_heap_forget(heap, *block);
  *block = after;
  pool->stats.held_bytes -= chunk.size;
  return true;
}

static void take_unused(rn_pool *pool, rn_link *blocks) {
  RN_BIASED_LOCKED(&pool->lock);
  rn_heap_take_common(&pool->heap, blocks);
}

/* The backing's lock is held. */
static rein_status shrink(rn_pool *pool) {
  rn_link unused;
  rn_list_init(&unused);
  take_unused(pool, &unused);
  rein_status status = REIN_OK;
  RN_LIST_EACH (rn_block, first, &unused, link) {
    rn_list_remove(&first->link);
    rn_block *block = first;
    for (rn_chunk chunk;
         block && rn_backing_find_within(&pool->backing, block->address, block->size, &chunk) &&
         cut_out(pool, &block, chunk);)
      status = RN_AND_THEN(status, rn_backing_remove(&pool->backing, chunk));
    if (block) give_common(pool, block);
  }
  return status;
}

rein_status rn_pool_shrink(rn_pool *pool) {
  RN_LOCKED(&pool->backing_lock);
  return shrink(pool);
}

static bool add_to_heap(rn_pool *pool, rn_chunk chunk) {
  RN_BIASED_LOCKED(&pool->lock);
  return rn_heap_add(&pool->heap, chunk.address, chunk.size, chunk.mapped ? 0 : chunk.address);
}

static rein_status add_chunk(rn_pool *pool, rn_chunk chunk) {
  REIN_TRY(rn_pool_charge(pool, chunk.size));
  rein_status status = rn_backing_add(&pool->backing, &chunk);
  if (status == REIN_OK && !add_to_heap(pool, chunk)) {
    rn_backing_remove(&pool->backing, chunk);
    status = rn_fail_memory();
  }
  rn_pool_settle_charge(pool, chunk.size, status == REIN_OK);
  return status;
}

static uint64_t free_before(rn_pool *pool, rn_cu_address address, unsigned lane) {
  RN_BIASED_LOCKED(&pool->lock);
  return rn_heap_free_before(&pool->heap, address, lane);
}

/* The backing's lock is held. */
static rein_status grow(rn_pool *pool, uint64_t size, unsigned lane) {
  rein_pool_stats stats = look_at(pool).stats;
  uint64_t least =
      stats.limit
          ? 1
          : RN_MAX(1, RN_MIN(stats.held_bytes / LEAST_GROWTH_DIVISOR, LARGEST_MAPPED_CHUNK));
  uint64_t whole = rn_align_up(RN_MAX(size, least), RN_CHUNK_ALIGNMENT);
  rn_cu_address start = rn_backing_find_room(&pool->backing, whole);
  if (!start) {
    /* Plain chunks never merge, so ever larger requests would pile up chunks that none fits. */
    if (stats.held_bytes >
        2 * RN_MAX(stats.peak_live_bytes, stats.live_bytes + size) + 16 * RN_CHUNK_ALIGNMENT)
      REIN_TRY(shrink(pool));
    return add_chunk(pool, (rn_chunk){.size = whole});
  }

  uint64_t present = free_before(pool, start, lane), lacking = size - RN_MIN(size, present);
  rn_cu_address end = start + rn_align_up(RN_MAX(lacking, least), RN_CHUNK_ALIGNMENT);
  for (; start < end; start += LARGEST_MAPPED_CHUNK)
    REIN_TRY(add_chunk(pool, (rn_chunk){start, RN_MIN(end - start, LARGEST_MAPPED_CHUNK), true}));
  return REIN_OK;
}

rein_status rn_pool_obtain(rn_pool *pool, uint64_t size, unsigned lane, rn_block **block,
                           bool *missed) {
  if ((*block = reclaim_and_take(pool, size, lane))) return REIN_OK;
  *missed = true;
  REIN_TRY(poll(pool));
  RN_LOCKED(&pool->backing_lock);
  /* Another thread may take what this one has just added. */
  while (!(*block = reclaim_and_take(pool, size, lane)))
    REIN_TRY(grow(pool, size, lane));
  return REIN_OK;
}
