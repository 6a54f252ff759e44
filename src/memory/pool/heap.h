/* Carving address ranges into blocks that split and merge, in constant time (two-level segregated
 * fit). It never touches the memory, and takes no lock.
 *
 * A free block is either common, or reserved for the one timeline whose queued work may still be
 * using it. That timeline can have it at once, since its later work runs after its earlier work. */
#ifndef RN_MEMORY_POOL_HEAP_H
#define RN_MEMORY_POOL_HEAP_H

#include "runtime/tracking/waitlist.h"

#define RN_HEAP_ALIGNMENT 256
#define RN_HEAP_LARGEST (UINT64_C(1) << 44)

/* Owners, after the timelines of streams. */
#define RN_HEAP_COMMON RN_CONTEXT_TIMELINE
#define RN_HEAP_TAKEN RN_TIMELINE_COUNT

typedef struct rn_heap_block {
  union {
    rn_waiter waiter;
    struct {
      rn_link link;   /* in a bin while free; the taker's to use otherwise */
      rn_usage usage; /* that may still be running on it */
    };
  };
  rn_link order; /* neighbours in a segment are next to each other here */
  uint64_t address, size;
  uint64_t segment; /* blocks merge only within one; segment 0 can grow */
  unsigned owner;
} rn_heap_block;

typedef struct rn_heap {
  /* The blocks given last, of one size and owner. They are merged only when some other call needs
   * that, since they are often wanted next. */
  rn_heap_block *recent[32];
  unsigned recent_count, recent_owner;
  rn_link blocks, spare_records;
  uint64_t reserving_timelines; /* that may have free blocks */
  struct rn_bins *bins[RN_TIMELINE_COUNT];
} rn_heap;

void rn_heap_init(rn_heap *heap);
void rn_heap_destroy(rn_heap *heap);

/* Adds a range as common. False if the host is out of memory. */
bool rn_heap_add(rn_heap *heap, uint64_t address, uint64_t size, uint64_t segment);

/* The best fit that is common or reserved for `timeline`, or NULL. `size` is aligned and not 0. */
rn_heap_block *rn_heap_take(rn_heap *heap, uint64_t size, unsigned timeline);

/* The same, but only a block of just that size will do. */
rn_heap_block *rn_heap_take_exactly(rn_heap *heap, uint64_t size, unsigned timeline);

/* Slower, but misses no fit: it also joins neighbours that are common or reserved for `timeline`.
 */
rn_heap_block *rn_heap_gather(rn_heap *heap, uint64_t size, unsigned timeline);

/* Frees a taken block for `owner`. For a timeline, it is false if the host is out of memory. */
bool rn_heap_give(rn_heap *heap, rn_heap_block *block, unsigned owner);

/* Makes common every reserved block whose work has finished. */
void rn_heap_unreserve(rn_heap *heap, const rn_tracker *tracker);

/* The bytes of the reserved blocks. */
uint64_t rn_heap_reserved_bytes(rn_heap *heap);

/* The bytes that `timeline` could have from the blocks of segment 0 that end at `address`. */
uint64_t rn_heap_free_before(rn_heap *heap, uint64_t address, unsigned timeline);

/* For giving memory back: takes every common block, into `taken`. */
void rn_heap_take_common(rn_heap *heap, rn_link *taken);

/* Cuts a taken block to `size` and returns the rest, also taken; NULL if the host is out of memory.
 */
rn_heap_block *rn_heap_split(rn_heap *heap, rn_heap_block *block, uint64_t size);

/* Removes a taken block's range from the heap. */
void rn_heap_forget(rn_heap *heap, rn_heap_block *block);

#endif
