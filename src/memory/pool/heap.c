#include "memory/pool/heap.h"

#include "base/alloc.h"

/* Sizes fall into rows by their power of two, and each row into 16 equal columns. */
#define COLUMN_BITS 4
#define COLUMNS (1U << COLUMN_BITS)
#define ROWS 40
#define MOST_BLOCKS_TRIED 8

typedef struct rn_bins {
  uint64_t bytes;
  uint64_t
      done_when_scanned; /* of their timeline; none of the blocks can be free until it moves on */
  uint64_t used_rows;
  uint32_t used_columns[ROWS];
  rn_link lists[ROWS * COLUMNS];
} rn_bins;

static unsigned bin_of(uint64_t size) {
  uint64_t units = size / RN_HEAP_ALIGNMENT;
  unsigned shift = 63 - COLUMN_BITS - (unsigned)__builtin_clzll(units | COLUMNS);
  return shift * COLUMNS + (unsigned)(units >> shift);
}

static bool ensure_bins(rn_heap *heap, unsigned owner) {
  if (RN_LIKELY(heap->bins[owner])) return true;
  rn_bins *bins = heap->bins[owner] = rn_alloc(sizeof *bins);
  for (size_t i = 0; bins && i < RN_COUNT(bins->lists); i++)
    rn_list_init(&bins->lists[i]);
  return bins != NULL;
}

static inline void put_in_bin(rn_heap *heap, rn_heap_block *block, unsigned owner) {
  rn_bins *bins = heap->bins[owner];
  unsigned bin = bin_of(block->size);
  block->owner = owner;
  bins->bytes += block->size;
  rn_list_append(bins->lists[bin].next, &block->link); /* in front: it is the warmest */
  bins->used_rows |= UINT64_C(1) << bin / COLUMNS;
  bins->used_columns[bin / COLUMNS] |= 1U << bin % COLUMNS;
}

static inline void take_from_bin(rn_heap *heap, rn_heap_block *block) {
  rn_bins *bins = heap->bins[block->owner];
  unsigned bin = bin_of(block->size);
  block->owner = RN_HEAP_TAKEN;
  bins->bytes -= block->size;
  rn_list_remove(&block->link);
  if (rn_list_empty(&bins->lists[bin]) &&
      !(bins->used_columns[bin / COLUMNS] &= ~(1U << bin % COLUMNS)))
    bins->used_rows &= ~(UINT64_C(1) << bin / COLUMNS);
}

/* The first block in `bin` or a later one. */
static inline rn_heap_block *first_from(const rn_bins *bins, unsigned bin) {
  unsigned row = bin / COLUMNS;
  uint32_t columns = bins->used_columns[row] & ~0U << bin % COLUMNS;
  if (!columns) {
    uint64_t rows = bins->used_rows & ~UINT64_C(1) << row;
    if (!rows) return NULL;
    row = (unsigned)__builtin_ctzll(rows);
    columns = bins->used_columns[row];
  }
  return RN_CONTAINER(bins->lists[row * COLUMNS + (unsigned)__builtin_ctz(columns)].next,
                      rn_heap_block, link);
}

/* Visits an owner's free blocks; the list must not change meanwhile. */
static rn_heap_block *next_free(const rn_bins *bins, const rn_heap_block *block) {
  if (!block) return bins ? first_from(bins, 0) : NULL;
  unsigned bin = bin_of(block->size);
  rn_heap_block *next =
      rn_list_item(&bins->lists[bin], block->link.next, offsetof(rn_heap_block, link));
  return next ? next : first_from(bins, bin + 1);
}

/* The lower of the two tightest fits. That leans towards emptying the top of the heap, and holds
 * about 3% less than always taking the tightest. */
static inline rn_heap_block *find_fit(const rn_bins *bins, uint64_t size) {
  if (!bins || !bins->used_rows) return NULL;
  unsigned bin = bin_of(size);
  rn_heap_block *first = first_from(bins, bin);
  for (unsigned tried = 1; first && first->size < size; tried++)
    first = tried < MOST_BLOCKS_TRIED ? next_free(bins, first) : first_from(bins, bin + 1);
  rn_heap_block *second = first ? next_free(bins, first) : NULL;
  return second && second->size >= size && second->address < first->address ? second : first;
}

static inline rn_heap_block *new_record(rn_heap *heap) {
  rn_heap_block *block = RN_LIST_FIRST(rn_heap_block, &heap->spare_records, order);
  if (block) rn_list_remove(&block->order);
  return block ? block : rn_alloc(sizeof *block);
}

void rn_heap_forget(rn_heap *heap, rn_heap_block *block) {
  rn_list_remove(&block->order);
  rn_list_append(heap->spare_records.next, &block->order);
}

static inline rn_heap_block *in_order(const rn_heap *heap, rn_link *link) {
  return rn_list_item(&heap->blocks, link, offsetof(rn_heap_block, order));
}

static inline bool touch(const rn_heap_block *left, const rn_heap_block *right) {
  return left && right && left->address + left->size == right->address &&
         left->segment == right->segment;
}

static inline rn_heap_block *left_of(const rn_heap *heap, const rn_heap_block *block) {
  rn_heap_block *left = in_order(heap, block->order.previous);
  return touch(left, block) ? left : NULL;
}

static inline rn_heap_block *right_of(const rn_heap *heap, const rn_heap_block *block) {
  rn_heap_block *right = in_order(heap, block->order.next);
  return touch(block, right) ? right : NULL;
}

/* Extends a taken block over a free neighbour. */
static inline void absorb(rn_heap *heap, rn_heap_block *block, rn_heap_block *neighbour) {
  take_from_bin(heap, neighbour);
  block->address = RN_MIN(block->address, neighbour->address);
  block->size += neighbour->size;
  block->usage.timelines |= neighbour->usage.timelines;
  block->usage.epoch = RN_MAX(block->usage.epoch, neighbour->usage.epoch);
  rn_heap_forget(heap, neighbour);
}

/* A reserved block also swallows common scraps, which would otherwise cut a busy stream's free
 * space into pieces. Larger common blocks stay there for other streams. */
static bool merges_with(const rn_heap_block *block, unsigned owner,
                        const rn_heap_block *neighbour) {
  return neighbour && (neighbour->owner == owner ||
                       (neighbour->owner == RN_HEAP_COMMON && neighbour->size < block->size));
}

static void merge_into_bin(rn_heap *heap, rn_heap_block *block, unsigned owner) {
  for (rn_heap_block *left; merges_with(block, owner, left = left_of(heap, block));)
    absorb(heap, block, left);
  for (rn_heap_block *right; merges_with(block, owner, right = right_of(heap, block));)
    absorb(heap, block, right);
  put_in_bin(heap, block, owner);
}

static inline void merge_recent(rn_heap *heap) {
  while (heap->recent_count)
    merge_into_bin(heap, heap->recent[--heap->recent_count], heap->recent_owner);
}

bool rn_heap_give(rn_heap *heap, rn_heap_block *block, unsigned owner) {
  if (!ensure_bins(heap, owner)) return false;
  if (owner == RN_HEAP_COMMON) {
    block->usage = (rn_usage){0};
  } else {
    block->usage.timelines = RN_TIMELINE_BIT(owner);
    heap->reserving_timelines |= RN_TIMELINE_BIT(owner);
  }
  if (heap->recent_count && (heap->recent_count == RN_COUNT(heap->recent) ||
                             heap->recent_owner != owner || heap->recent[0]->size != block->size))
    merge_recent(heap);
  heap->recent[heap->recent_count++] = block;
  heap->recent_owner = owner;
  return true;
}

rn_heap_block *rn_heap_split(rn_heap *heap, rn_heap_block *block, uint64_t size) {
  rn_heap_block *rest = new_record(heap);
  if (!rest) return NULL;
  rest->address = block->address + size;
  rest->size = block->size - size;
  rest->segment = block->segment;
  rest->usage = block->usage;
  rest->owner = RN_HEAP_TAKEN;
  rn_list_append(block->order.next, &rest->order);
  block->size = size;
  return rest;
}

__attribute__((noinline)) static rn_heap_block *take_best_fit(rn_heap *heap, uint64_t size,
                                                              unsigned timeline) {
  merge_recent(heap);
  rn_heap_block *block = find_fit(heap->bins[timeline], size);
  if (timeline != RN_HEAP_COMMON && !(block && block->size == size)) {
    rn_heap_block *common = find_fit(heap->bins[RN_HEAP_COMMON], size);
    if (common && (!block || common->size < block->size)) block = common;
  }
  if (!block) return NULL;
  unsigned owner = block->owner;
  take_from_bin(heap, block);
  /* With no record for the rest, the taker just gets more than it asked for. */
  rn_heap_block *rest = block->size > size ? rn_heap_split(heap, block, size) : NULL;
  if (rest) put_in_bin(heap, rest, owner);
  return block;
}

static inline rn_heap_block *take_recent(rn_heap *heap, uint64_t size, unsigned timeline) {
  bool fits = heap->recent_count && heap->recent[0]->size == size &&
              (heap->recent_owner == timeline || heap->recent_owner == RN_HEAP_COMMON);
  return fits ? heap->recent[--heap->recent_count] : NULL;
}

rn_heap_block *rn_heap_take(rn_heap *heap, uint64_t size, unsigned timeline) {
  rn_heap_block *block = take_recent(heap, size, timeline);
  return block ? block : take_best_fit(heap, size, timeline);
}

static rn_heap_block *take_equal(rn_heap *heap, uint64_t size, unsigned owner) {
  if (!heap->bins[owner]) return NULL;
  RN_LIST_EACH (rn_heap_block, block, &heap->bins[owner]->lists[bin_of(size)], link) {
    if (block->size != size) continue;
    take_from_bin(heap, block);
    return block;
  }
  return NULL;
}

rn_heap_block *rn_heap_take_exactly(rn_heap *heap, uint64_t size, unsigned timeline) {
  rn_heap_block *block = take_recent(heap, size, timeline);
  if (block) return block;
  merge_recent(heap);
  block = take_equal(heap, size, timeline);
  return block ? block : take_equal(heap, size, RN_HEAP_COMMON);
}

static bool is_usable(const rn_heap_block *block, unsigned timeline) {
  return block && (block->owner == timeline || block->owner == RN_HEAP_COMMON);
}

/* The start of the usable run that `reserved` is the first reserved block of, or NULL. Blocks of
 * one owner have merged, so a run alternates between the two owners. */
static rn_heap_block *run_start(const rn_heap *heap, rn_heap_block *reserved, unsigned timeline) {
  rn_heap_block *left = left_of(heap, reserved);
  if (!is_usable(left, timeline)) return reserved;
  return is_usable(left_of(heap, left), timeline) ? NULL : left;
}

static uint64_t run_size(const rn_heap *heap, const rn_heap_block *block, unsigned timeline,
                         uint64_t enough) {
  uint64_t size = 0;
  for (; size < enough && is_usable(block, timeline); block = right_of(heap, block))
    size += block->size;
  return size;
}

/* Brings to the front a common fit that lies too deep in its bin for find_fit(). */
static bool raise_fit(rn_heap *heap, uint64_t size) {
  if (!heap->bins[RN_HEAP_COMMON]) return false;
  RN_LIST_EACH (rn_heap_block, block, &heap->bins[RN_HEAP_COMMON]->lists[bin_of(size)], link) {
    if (block->size < size) continue;
    take_from_bin(heap, block);
    put_in_bin(heap, block, RN_HEAP_COMMON);
    return true;
  }
  return false;
}

rn_heap_block *rn_heap_gather(rn_heap *heap, uint64_t size, unsigned timeline) {
  merge_recent(heap);
  if (raise_fit(heap, size)) return take_best_fit(heap, size, timeline);
  if (timeline == RN_HEAP_COMMON) return NULL;
  for (rn_heap_block *reserved = NULL; (reserved = next_free(heap->bins[timeline], reserved));) {
    rn_heap_block *block = run_start(heap, reserved, timeline);
    if (run_size(heap, block, timeline, size) < size) continue;
    take_from_bin(heap, block);
    unsigned last_owner = timeline;
    for (rn_heap_block *next; block->size < size && (next = right_of(heap, block));
         absorb(heap, block, next))
      last_owner = next->owner;
    rn_heap_block *rest = block->size > size ? rn_heap_split(heap, block, size) : NULL;
    if (rest) rn_heap_give(heap, rest, last_owner);
    return block;
  }
  return NULL;
}

/* Takes an owner's free blocks: all of them, or with a tracker those whose work has finished. */
static void take_all(rn_heap *heap, unsigned owner, const rn_tracker *tracker, rn_link *taken) {
  merge_recent(heap);
  for (rn_heap_block *block = next_free(heap->bins[owner], NULL), *next; block; block = next) {
    next = next_free(heap->bins[owner], block);
    if (tracker && rn_usage_pending(tracker, block->usage)) continue;
    take_from_bin(heap, block);
    rn_list_append(taken, &block->link);
  }
}

void rn_heap_take_common(rn_heap *heap, rn_link *taken) {
  take_all(heap, RN_HEAP_COMMON, NULL, taken);
}

void rn_heap_unreserve(rn_heap *heap, const rn_tracker *tracker) {
  rn_link finished;
  rn_list_init(&finished);
  merge_recent(heap);
  for (uint64_t timelines = heap->reserving_timelines; timelines;) {
    unsigned timeline = rn_take_timeline(&timelines);
    rn_bins *bins = heap->bins[timeline];
    uint64_t done = rn_timeline_done(tracker, timeline);
    if (done != bins->done_when_scanned) take_all(heap, timeline, tracker, &finished);
    bins->done_when_scanned = done;
    if (!bins->used_rows) heap->reserving_timelines &= ~RN_TIMELINE_BIT(timeline);
  }
  RN_LIST_EACH (rn_heap_block, block, &finished, link) {
    rn_list_remove(&block->link);
    rn_heap_give(heap, block, RN_HEAP_COMMON);
  }
}

uint64_t rn_heap_reserved_bytes(rn_heap *heap) {
  merge_recent(heap);
  uint64_t bytes = 0;
  for (uint64_t timelines = heap->reserving_timelines; timelines;)
    bytes += heap->bins[rn_take_timeline(&timelines)]->bytes;
  return bytes;
}

/* Segment 0 is last in the list, in address order, and mostly grows at its end. */
static rn_heap_block *last_before(const rn_heap *heap, uint64_t address) {
  rn_heap_block *block = in_order(heap, heap->blocks.previous);
  while (block && block->segment == 0 && block->address >= address)
    block = in_order(heap, block->order.previous);
  return block;
}

uint64_t rn_heap_free_before(rn_heap *heap, uint64_t address, unsigned timeline) {
  merge_recent(heap);
  const rn_heap_block *block = last_before(heap, address);
  if (!block || block->segment != 0 || block->address + block->size != address) return 0;
  uint64_t size = 0;
  for (; is_usable(block, timeline); block = left_of(heap, block))
    size += block->size;
  return size;
}

bool rn_heap_add(rn_heap *heap, uint64_t address, uint64_t size, uint64_t segment) {
  rn_heap_block *block = ensure_bins(heap, RN_HEAP_COMMON) ? new_record(heap) : NULL;
  if (!block) return false;
  *block =
      (rn_heap_block){.address = address, .size = size, .segment = segment, .owner = RN_HEAP_TAKEN};
  rn_heap_block *before = segment == 0 ? last_before(heap, address) : NULL;
  rn_list_append(before ? before->order.next : heap->blocks.next, &block->order);
  return rn_heap_give(heap, block, RN_HEAP_COMMON);
}

void rn_heap_init(rn_heap *heap) {
  *heap = (rn_heap){0};
  rn_list_init(&heap->blocks);
  rn_list_init(&heap->spare_records);
}

void rn_heap_destroy(rn_heap *heap) {
  rn_list_splice(&heap->spare_records, &heap->blocks);
  RN_LIST_EACH (rn_heap_block, block, &heap->spare_records, order)
    rn_free(block);
  for (size_t i = 0; i < RN_COUNT(heap->bins); i++)
    rn_free(heap->bins[i]);
}
