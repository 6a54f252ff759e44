/* One pool: when released blocks become free again, and when it grows and shrinks. */
#include "memory/pool/pool.h"

#include "base/alloc.h"
#include "base/process.h"
#include "runtime/tracking/deferred_free.h"
#include "trace/trace.h"

/* Growing by at least this fraction keeps the number of misses logarithmic. */
#define LEAST_GROWTH_DIVISOR 64
#define MOST_EXTRA_GROWTH (32 * RN_MIB)
/* Below this, mapping page by page is quick enough, and wastes less. */
#define SMALLEST_MAPPED_WHOLE (16 * RN_MIB)
/* Whole chunks of other sizes are kept while the pool holds at most this much beyond its peak. */
#define MAPPED_SLACK(peak) ((peak) / 8)
#define PLAIN_SLACK(peak) ((peak) + 64 * RN_MIB)
#define MOST_EARNED_SLACK RN_GIB
/* On an idle device, a context-wide fence passes in less time than growing takes. */
#define FENCE_PATIENCE_NS 30000

static rn_tracker *tracker_of(const rn_pool *pool) {
  return rn_tracker_of(pool->backing.context);
}

static rn_heap *heap_for(rn_pool *pool, uint64_t segment, uint64_t size) {
  return segment && size > RN_CHUNK_ALIGNMENT ? &pool->whole : &pool->shared;
}

void rn_pool_give(rn_pool *pool, rn_heap_block *block, rn_usage usage) {
  rn_heap *heap = heap_for(pool, block->segment, block->size);
  uint64_t timelines = usage.timelines ? rn_usage_pending(tracker_of(pool), usage) : 0;
  block->usage = (rn_usage){timelines, usage.epoch};
  /* The host's own accesses to pinned memory are in no stream's order. */
  bool in_stream_order = timelines && !(timelines & (timelines - 1)) &&
                         timelines != RN_CONTEXT_TIMELINE_BIT &&
                         pool->backing.kind == REIN_MEMORY_DEVICE;
  if (in_stream_order && rn_heap_give(heap, block, (unsigned)__builtin_ctzll(timelines))) return;
  if (timelines && rn_waitlist_add(&pool->pending, tracker_of(pool), &block->waiter))
    pool->pending_bytes += block->size;
  else
    rn_heap_give(heap, block, RN_HEAP_COMMON);
}

rein_status rn_pool_charge(rn_pool *pool, size_t size) {
  RN_BIASED_LOCKED(&pool->lock);
  rein_pool_stats *stats = &pool->stats;
  if (stats->limit && stats->held_bytes + size > stats->limit)
    return RN_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the pool is at its limit");
  stats->held_bytes += size;
  return REIN_OK;
}

static void trace_size(const rn_pool *pool) {
  if (rn_tracing())
    rn_trace_pool_size(pool->backing.context->device->name, rn_memory_kind_name(pool->backing.kind),
                       pool, pool->stats.held_bytes);
}

void rn_pool_note_peak(rn_pool *pool) {
  RN_BIASED_LOCKED(&pool->lock);
  trace_size(pool);
  pool->stats.peak_held_bytes = RN_MAX(pool->stats.peak_held_bytes, pool->stats.held_bytes);
}

void rn_pool_refund(rn_pool *pool, size_t size) {
  RN_BIASED_LOCKED(&pool->lock);
  pool->stats.held_bytes -= size;
  trace_size(pool);
}

void rn_pool_count_deferred(rn_pool *pool, int64_t change) {
  RN_BIASED_LOCKED(&pool->lock);
  pool->deferred_bytes += (uint64_t)change;
}

/* The lock is held. */
static void reclaim(rn_pool *pool) {
  for (rn_waiter *waiter; (waiter = rn_waitlist_take(&pool->pending, tracker_of(pool)));) {
    rn_heap_block *block = RN_CONTAINER(waiter, rn_heap_block, waiter);
    pool->pending_bytes -= block->size;
    rn_pool_give(pool, block, (rn_usage){0});
  }
  rn_heap_unreserve(&pool->shared, tracker_of(pool));
  rn_heap_unreserve(&pool->whole, tracker_of(pool));
}

rn_pool_backlog rn_pool_reclaim(rn_pool *pool) {
  RN_BIASED_LOCKED(&pool->lock);
  reclaim(pool);
  return (rn_pool_backlog){pool->stats,
                           pool->pending.timelines | pool->shared.reserving_timelines |
                               pool->whole.reserving_timelines,
                           pool->pending_bytes + rn_heap_reserved_bytes(&pool->shared) +
                               rn_heap_reserved_bytes(&pool->whole),
                           pool->deferred_bytes};
}

static rn_heap_block *reclaim_and_take(rn_pool *pool, uint64_t size, unsigned timeline,
                                       bool holds_backing) {
  RN_BIASED_LOCKED(&pool->lock);
  if (pool->is_reserved && !holds_backing) return NULL;
  reclaim(pool);
  rn_heap_block *block = rn_pool_take(pool, size, timeline);
  return block ? block
               : rn_heap_gather(&pool->shared, rn_align_up(size, RN_HEAP_ALIGNMENT), timeline);
}

rein_status rn_pool_search(rn_pool *pool, uint64_t size, unsigned timeline, rn_heap_block **block,
                           bool *missed) {
  rn_context *context = pool->backing.context;
  if ((*block = reclaim_and_take(pool, size, timeline, false))) return REIN_OK;
  *missed = true;
  uint64_t timelines = rn_pool_reclaim(pool).timelines;
  REIN_TRY(rn_timelines_poll(context, timelines));
  rn_usage fenced = {timelines & RN_CONTEXT_TIMELINE_BIT, UINT64_MAX};
  for (uint64_t deadline = rn_now_ns() + FENCE_PATIENCE_NS;
       rn_usage_pending(rn_tracker_of(context), fenced) && rn_now_ns() < deadline;)
    REIN_TRY(rn_timelines_poll(context, RN_CONTEXT_TIMELINE_BIT));
  *block = reclaim_and_take(pool, size, timeline, false);
  return REIN_OK;
}

/* Takes `chunk` out of the taken `*block`: frees what lies before it, and leaves `*block` as what
 * lies after it, or NULL. If the host is out of memory it is false, and the chunk stays. */
static bool cut_out(rn_pool *pool, rn_heap *heap, rn_heap_block **block, rn_chunk chunk) {
  RN_BIASED_LOCKED(&pool->lock);
  if (chunk.address > (*block)->address) {
    rn_heap_block *rest = rn_heap_split(heap, *block, chunk.address - (*block)->address);
    if (!rest) return false;
    rn_heap_give(heap, *block, RN_HEAP_COMMON);
    *block = rest;
  }
  rn_heap_block *after = NULL;
  if ((*block)->size > chunk.size && !(after = rn_heap_split(heap, *block, chunk.size)))
    return false;
  rn_heap_forget(heap, *block);
  *block = after;
  pool->stats.held_bytes -= chunk.size;
  trace_size(pool);
  return true;
}

static void take_unused(rn_pool *pool, rn_heap *heap, rn_link *blocks) {
  RN_BIASED_LOCKED(&pool->lock);
  reclaim(pool);
  rn_heap_take_common(heap, blocks);
}

static void give_common(rn_pool *pool, rn_heap_block *block) {
  RN_BIASED_LOCKED(&pool->lock);
  rn_pool_give(pool, block, (rn_usage){0});
}

/* Counts `*wanted` down by what it gives back. */
static rein_status shrink_heap(rn_pool *pool, rn_heap *heap, uint64_t *wanted) {
  rn_link unused;
  rn_list_init(&unused);
  take_unused(pool, heap, &unused);
  rein_status status = REIN_OK;
  RN_LIST_EACH (rn_heap_block, first, &unused, link) {
    rn_list_remove(&first->link);
    rn_heap_block *block = first;
    for (rn_chunk chunk;
         block && *wanted &&
         rn_backing_find_within(&pool->backing, block->address, block->size, &chunk);) {
      if (chunk.kind == RN_CHUNK_PAGED && chunk.size > *wanted)
        chunk.size = rn_align_up(*wanted, RN_CHUNK_ALIGNMENT);
      if (!cut_out(pool, heap, &block, chunk)) break;
      *wanted -= RN_MIN(*wanted, chunk.size);
      status = RN_AND_THEN(status, rn_backing_remove(&pool->backing, chunk));
    }
    if (block) give_common(pool, block);
  }
  return status;
}

rein_status rn_pool_shrink(rn_pool *pool, uint64_t enough) {
  REIN_TRY(shrink_heap(pool, &pool->whole, &enough));
  return enough ? shrink_heap(pool, &pool->shared, &enough) : REIN_OK;
}

static bool add_to_heap(rn_pool *pool, rn_chunk chunk) {
  uint64_t segment = chunk.kind == RN_CHUNK_PAGED ? 0 : chunk.address;
  RN_BIASED_LOCKED(&pool->lock);
  return rn_heap_add(heap_for(pool, segment, chunk.size), chunk.address, chunk.size, segment);
}

static rein_status add_chunk(rn_pool *pool, rn_chunk chunk) {
  REIN_TRY(rn_pool_charge(pool, chunk.size));
  rein_status status = rn_backing_add(&pool->backing, &chunk);
  if (status == REIN_OK && !add_to_heap(pool, chunk)) {
    rn_backing_remove(&pool->backing, chunk);
    status = rn_fail_memory();
  }
  if (status == REIN_OK)
    rn_pool_note_peak(pool);
  else
    rn_pool_refund(pool, chunk.size);
  return status;
}

static uint64_t free_before(rn_pool *pool, rn_cu_address address, unsigned timeline) {
  RN_BIASED_LOCKED(&pool->lock);
  return rn_heap_free_before(&pool->shared, address, timeline);
}

/* Finding out page by page that memory is short would take seconds. */
static bool could_fit(const rn_context *context, uint64_t size) {
  size_t free_bytes, total_bytes;
  return size <= MOST_EXTRA_GROWTH ||
         context->driver->cuMemGetInfo(&free_bytes, &total_bytes) != REIN_OK || size <= free_bytes;
}

/* Its address is 0 if there is no room in the range. */
static rn_chunk plan_pages(rn_pool *pool, rein_pool_stats stats, uint64_t size, unsigned timeline) {
  uint64_t extra =
      stats.limit ? 0 : RN_MIN(stats.held_bytes / LEAST_GROWTH_DIVISOR, MOST_EXTRA_GROWTH);
  rn_chunk pages = {.size = rn_align_up(RN_MAX(size, extra), RN_CHUNK_ALIGNMENT),
                    .kind = RN_CHUNK_PAGED};
  pages.address = rn_backing_find_room(&pool->backing, pages.kind, pages.size);
  uint64_t present = free_before(pool, pages.address, timeline);
  uint64_t lacking = size > present ? size - present : 1;
  pages.size = rn_align_up(RN_MAX(lacking, extra), RN_CHUNK_ALIGNMENT);
  if (!could_fit(pool->backing.context, pages.size)) pages.address = 0;
  return pages;
}

/* Plain chunks are slow to replace and have no pages to fall back on, so a size that is asked for
 * again earns room for itself. */
static uint64_t plain_slack(rn_pool *pool, uint64_t peak, uint64_t size) {
  uint64_t size_bit = UINT64_C(1) << size / RN_CHUNK_ALIGNMENT % 64;
  if (pool->sizes_missed & size_bit)
    pool->earned_slack = RN_MIN(pool->earned_slack + size, MOST_EARNED_SLACK);
  pool->sizes_missed |= size_bit;
  return PLAIN_SLACK(peak) + pool->earned_slack;
}

/* How far a new whole chunk would take the pool past its peak and its slack. Any excess shows that
 * sizes vary, and whole chunks then go to waste. */
static uint64_t excess_with(rn_pool *pool, rein_pool_stats stats, uint64_t size, bool maps) {
  uint64_t peak = RN_MAX(stats.peak_live_bytes, stats.live_bytes + size);
  uint64_t most = peak + (maps ? MAPPED_SLACK(peak) : plain_slack(pool, peak, size));
  return RN_MAX(stats.held_bytes + size, most) - most;
}

/* Freeing a plain chunk waits for the whole device, so it is put off as other such frees are. */
static rein_status shed_plain(rn_pool *pool, uint64_t excess) {
  rn_usage streams = {~RN_CONTEXT_TIMELINE_BIT, UINT64_MAX};
  REIN_TRY(rn_timelines_poll(pool->backing.context, rn_usage_pending(tracker_of(pool), streams)));
  bool stalls = rn_usage_pending(tracker_of(pool), streams);
  return stalls && excess <= RN_MOST_UNFREED_BYTES ? REIN_OK
                                                   : shrink_heap(pool, &pool->whole, &excess);
}

static rein_status grow(rn_pool *pool, uint64_t size, unsigned timeline) {
  rn_chunk whole = {.size = rn_align_up(size, RN_CHUNK_ALIGNMENT), .kind = RN_CHUNK_MAPPED};
  whole.address = rn_backing_find_room(&pool->backing, whole.kind, whole.size);
  rein_pool_stats stats = rn_pool_reclaim(pool).stats;
  bool maps = pool->backing.range_size && !pool->backing.cannot_map;
  uint64_t excess = excess_with(pool, stats, whole.size, maps);
  if (excess)
    REIN_TRY(maps ? shrink_heap(pool, &pool->whole, &(uint64_t){UINT64_MAX})
                  : shed_plain(pool, excess));

  /* Under a limit every byte counts, and only pages serve any size. */
  bool maps_whole = !excess && !stats.limit && size >= SMALLEST_MAPPED_WHOLE;
  rn_chunk chunk = maps_whole ? whole : plan_pages(pool, stats, size, timeline);
  if (chunk.address && add_chunk(pool, chunk) == REIN_OK) return REIN_OK;
  if (rn_context_lost(pool->backing.context)) return rn_context_fail_lost(pool->backing.context);
  return add_chunk(pool, (rn_chunk){.size = whole.size, .kind = RN_CHUNK_PLAIN});
}

rein_status rn_pool_obtain(rn_pool *pool, uint64_t size, unsigned timeline, rn_heap_block **block) {
  /* Another thread may take what this one has just added. */
  while (!(*block = reclaim_and_take(pool, size, timeline, true)))
    REIN_TRY(grow(pool, size, timeline));
  return REIN_OK;
}

void rn_buffer_enlist(rn_buffer *buffer, rn_pool *pool) {
  buffer->pool = pool;
  RN_BIASED_LOCKED(&pool->lock);
  rn_list_append(&pool->unpooled_buffers, &buffer->pool_link);
  rn_pool_count_live(pool, buffer->size);
  pool->stats.misses += buffer->size > 0;
}

void rn_buffer_unlist(rn_buffer *buffer, size_t held) {
  RN_BIASED_LOCKED(&buffer->pool->lock);
  rn_list_remove(&buffer->pool_link);
  rn_pool_count_released(buffer->pool, buffer->size);
  buffer->pool->deferred_bytes += held;
}

void rn_buffer_note_freed(rn_buffer *buffer, size_t held) {
  rn_pool_refund(buffer->pool, held);
  rn_pool_count_deferred(buffer->pool, -(int64_t)held);
}
