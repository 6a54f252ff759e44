/** @file
 * The pools behind rein_buffer_create(). Each context has one for each kind of memory.
 *
 * A released device or pinned buffer stays in its pool for the next allocation. Managed memory is
 * counted, but never kept.
 */
#ifndef REIN_POOL_H
#define REIN_POOL_H

#include "buffer.h"

/** Set `struct_size` before the call, as REIN_POOL_STATS_INIT does. */
typedef struct rein_pool_stats {
  uint32_t struct_size;
  uint32_t caching;         /**< 1 if released memory is kept. */
  uint64_t live_buffers;    /**< Allocated and not yet released. */
  uint64_t live_bytes;      /**< Their sizes, as asked for. */
  uint64_t peak_live_bytes; /**< The most that `live_bytes` has been. */
  uint64_t held_bytes;      /**< Taken from the driver: live, kept, or waiting for queued work. */
  uint64_t peak_held_bytes; /**< The most that `held_bytes` has been. */
  uint64_t hits;            /**< Allocations served from kept memory. */
  uint64_t misses;          /**< Allocations that needed more from the driver. */
  uint64_t limit;           /**< From rein_pool_set_limit(), or 0. */
} rein_pool_stats;
#define REIN_POOL_STATS_INIT                                                                       \
  { sizeof(rein_pool_stats), 0, 0, 0, 0, 0, 0, 0, 0, 0 }

/** Fills as much of `stats` as its `struct_size` covers. */
REIN_CHECKED rein_status rein_pool_get_stats(rein_context context, rein_memory_kind kind,
                                             rein_pool_stats *stats);

/** Caps `held_bytes`; 0 removes the cap. An allocation past it empties the pool, tries again, and
 * then is REIN_ERROR_OUT_OF_MEMORY. Live buffers are not affected.
 */
REIN_CHECKED rein_status rein_pool_set_limit(rein_context context, rein_memory_kind kind,
                                             size_t bytes);

/** Gives back to the driver each 2 MiB page that no live buffer touches, and the staging memory of
 * large transfers. Blocks until queued work on released buffers has finished.
 */
REIN_CHECKED rein_status rein_pool_trim(rein_context context);

/** Turns keeping on or off for later allocations. Off, each buffer is an allocation of its own,
 * which is what compute-sanitizer needs to see its bounds. The default is on for a GPU and off for
 * the CPU device, which checks bounds itself; REIN_POOL=on or off overrides both.
 */
REIN_CHECKED rein_status rein_pool_set_caching(rein_context context, bool caching);

#endif
