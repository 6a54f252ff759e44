#include "cpu/memory/address_space.h"

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/pages.h"
#include "base/thread.h"

#define GAP 256 /* on each side of an allocation, so that an overrun reaches no neighbour */
#define NEARBY (64 * RN_KIB) /* how far from a region a fault is still put down to it */
#define READER_LOCKS 16

/* Programs rely on a GPU starting its larger allocations on a page. */
#define PAGE (4 * RN_KIB)
#define PAGE_ALIGNED_FROM (16 * RN_KIB)

/* Blocks this large give their pages back when freed and keep only their addresses. */
#define LARGE (256 * RN_KIB)
#define QUARANTINE_REGIONS 1024
#define QUARANTINE_SPAN (4 * RN_GIB)

typedef struct entry {
  rn_cpu_region region;
  struct entry *child[2];     /* a treap ordered by base */
  rn_link link;               /* in `live`, then in `quarantine` */
  void *block;                /* NULL if the memory is not ours */
  uint64_t freed_in;          /* the generation in which it was freed */
  uint64_t free_announced_in; /* or 0 */
} entry;

/* A reader takes one lock and a writer all, so readers on different cores share no cache line. */
static struct {
  _Alignas(RN_CACHE_LINE) rn_mutex mutex;
} readers[READER_LOCKS] = {
#define FOUR(item) item, item, item, item
    FOUR({RN_MUTEX_INIT}), FOUR({RN_MUTEX_INIT}), FOUR({RN_MUTEX_INIT}), FOUR({RN_MUTEX_INIT})};
static entry *root;

/* Guards everything else, and is taken first. Its holder may also read the tree. */
static rn_mutex writer_lock = RN_MUTEX_INIT;
static rn_link live = {&live, &live}, quarantine = {&quarantine, &quarantine};
static rn_link holds = {&holds, &holds};
static uint64_t quarantined_regions, quarantined_span;
static _Atomic uint64_t used, generation;

static rn_mutex *reader_lock(void) {
  static atomic_uint threads;
  static _Thread_local rn_mutex *mine;
  if (!mine) mine = &readers[atomic_fetch_add(&threads, 1) % READER_LOCKS].mutex;
  return mine;
}

static void exclude_readers(void) {
  for (size_t i = 0; i < READER_LOCKS; i++)
    rn_lock(&readers[i].mutex);
}

static void admit_readers(void) {
  for (size_t i = 0; i < READER_LOCKS; i++)
    rn_unlock(&readers[i].mutex);
}

/* The treap's priority: a hash of the base, which keeps the tree balanced. */
static uint64_t rank(const entry *item) {
  uint64_t mixed = item->region.base * 0x9E3779B97F4A7C15U;
  return (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9U;
}

static void tree_insert(entry *item) {
  uint64_t base = item->region.base;
  entry **place = &root;
  while (*place && rank(*place) > rank(item))
    place = &(*place)->child[base > (*place)->region.base];
  entry *rest = *place, **ends[2] = {&item->child[0], &item->child[1]};
  while (rest) {
    bool above = rest->region.base > base;
    *ends[above] = rest;
    ends[above] = &rest->child[!above];
    rest = rest->child[!above];
  }
  *ends[0] = *ends[1] = NULL;
  *place = item;
}

static void tree_remove(entry *item) {
  entry **place = &root;
  while (*place && *place != item)
    place = &(*place)->child[item->region.base > (*place)->region.base];
  entry *sides[2] = {item->child[0], item->child[1]};
  while (sides[0] && sides[1]) {
    bool side = rank(sides[1]) > rank(sides[0]);
    *place = sides[side];
    place = &sides[side]->child[!side];
    sides[side] = *place;
  }
  *place = sides[0] ? sides[0] : sides[1];
}

/* The last entry that starts at or before `address`, and optionally the one after. */
static entry *at_or_before(uint64_t address, entry **after) {
  entry *sides[2] = {NULL, NULL};
  for (entry *item = root; item;) {
    bool above = item->region.base > address;
    sides[above] = item;
    item = item->child[!above];
  }
  if (after) *after = sides[1];
  return sides[0];
}

static entry *live_at(uint64_t base) {
  entry *item = at_or_before(base, NULL);
  return item && item->region.base == base && !item->region.freed ? item : NULL;
}

static entry *overlapping(const rn_cpu_region *region) {
  entry *item = at_or_before(region->base + region->size - 1, NULL);
  return item && item->region.base + item->region.size > region->base ? item : NULL;
}

static uint64_t counted_bytes(const entry *item) {
  return item->block && item->region.kind != RN_CPU_MEMORY_PINNED ? item->region.size : 0;
}

static void evict(entry *item) {
  rn_list_remove(&item->link);
  quarantined_regions--;
  quarantined_span -= item->region.size;
  if (item->block) {
    exclude_readers();
    tree_remove(item);
    admit_readers();
    rn_free(item->block);
  } else {
    rn_pages_unreserve((void *)item->region.base, item->region.size);
  }
  rn_free(item);
}

/* Frees the oldest entries for good, up to the first that a running command could be using. */
static void trim_quarantine(uint64_t regions_to_keep) {
  const rn_cpu_hold *oldest = RN_LIST_FIRST(rn_cpu_hold, &holds, link);
  RN_LIST_EACH (entry, item, &quarantine, link) {
    if (quarantined_regions <= regions_to_keep && quarantined_span <= QUARANTINE_SPAN) break;
    if (oldest && oldest->generation < item->freed_in) break;
    evict(item);
  }
}

static void enter_quarantine(entry *item) {
  item->freed_in = ++generation;
  rn_list_append(&quarantine, &item->link);
  quarantined_regions++;
  quarantined_span += item->region.size;
  trim_quarantine(QUARANTINE_REGIONS);
}

static void forget(entry *item) {
  tree_remove(item);
  rn_list_remove(&item->link);
  rn_free(item);
  generation++;
}

static void end_region(entry *item) {
  bool ours = item->block;
  exclude_readers();
  item->region.freed = true;
  if (!ours) forget(item);
  admit_readers();
  if (!ours) return;
  used -= counted_bytes(item);
  if (item->region.size >= LARGE) rn_pages_discard((void *)item->region.base, item->region.size);
  rn_list_remove(&item->link);
  enter_quarantine(item);
}

/* Moves the entries of `fresh` into the tree, in place of the adopted regions in `range`. */
static void publish(const rn_cpu_region *range, rn_link *fresh) {
  exclude_readers();
  for (entry *other; (other = overlapping(range)) && !other->block;)
    forget(other);
  RN_LIST_EACH (entry, item, fresh, link) {
    tree_insert(item);
    rn_list_remove(&item->link);
    rn_list_append(&live, &item->link);
    used += counted_bytes(item);
  }
  admit_readers();
}

static void publish_one(entry *item) {
  rn_link fresh;
  rn_list_init(&fresh);
  rn_list_append(&fresh, &item->link);
  publish(&item->region, &fresh);
}

static void *allocate_block(uint64_t size) {
  void *block = rn_alloc(size);
  if (block || size < LARGE) return block;
  rn_lock(&writer_lock);
  trim_quarantine(0);
  rn_unlock(&writer_lock);
  return rn_alloc(size);
}

uint64_t rn_cpu_memory_allocate(const void *owner, rn_cpu_memory_kind kind, uint64_t size,
                                uint64_t alignment) {
  if (size > UINT64_C(1) << 46 || alignment > RN_GIB) return 0;
  alignment = RN_MAX(alignment, size >= PAGE_ALIGNED_FROM ? PAGE : 256);
  entry *item = rn_alloc(sizeof *item);
  if (item) item->block = allocate_block(GAP + alignment + size + GAP);
  if (!item || !item->block) {
    rn_free(item);
    return 0;
  }
  uint64_t base = rn_align_up((uintptr_t)item->block + GAP, alignment);
  item->region = (rn_cpu_region){.base = base, .size = size, .kind = kind, .owner = owner};
  RN_LOCKED(&writer_lock);
  publish_one(item);
  return base;
}

rein_status rn_cpu_memory_adopt(const rn_cpu_region *region) {
  RN_LOCKED(&writer_lock);
  if (overlapping(region)) return REIN_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
  entry *item = rn_alloc(sizeof *item);
  if (!item) return REIN_ERROR_OUT_OF_MEMORY;
  item->region = *region;
  publish_one(item);
  return REIN_OK;
}

/* Giving back the end of a region must work when the host has no memory to spare. */
static bool shrink_in_place(const rn_cpu_region *range, const rn_cpu_region *region) {
  RN_LOCKED(&writer_lock);
  entry *item = live_at(region->base);
  if (!item || item->region.base != range->base || item != overlapping(range)) return false;
  if (item->region.size < region->size || item->region.read_only != region->read_only) return false;
  exclude_readers();
  item->region.size = region->size;
  admit_readers();
  return true;
}

bool rn_cpu_memory_replace(const rn_cpu_region *range, const rn_cpu_region *regions, size_t count) {
  if (count == 1 && shrink_in_place(range, regions)) return true;
  rn_link fresh;
  rn_list_init(&fresh);
  for (size_t i = 0; i < count; i++) {
    entry *item = rn_alloc(sizeof *item);
    if (!item) {
      RN_LIST_EACH (entry, made, &fresh, link) {
        rn_free(made);
      }
      return false;
    }
    item->region = regions[i];
    rn_list_append(&fresh, &item->link);
  }
  RN_LOCKED(&writer_lock);
  publish(range, &fresh);
  return true;
}

void rn_cpu_memory_place(uint64_t base, int device) {
  RN_LOCKED(&writer_lock);
  entry *item = live_at(base);
  if (!item || item->region.device == device) return;
  exclude_readers();
  item->region.device = device;
  admit_readers();
}

bool rn_cpu_memory_free(uint64_t base) {
  RN_LOCKED(&writer_lock);
  entry *item = live_at(base);
  if (!item) return false;
  end_region(item);
  return true;
}

void rn_cpu_memory_free_owned(const void *owner, void (*ending)(uint64_t base, uint64_t size)) {
  RN_LOCKED(&writer_lock);
  RN_LIST_EACH (entry, item, &live, link) {
    if (item->region.owner != owner) continue;
    if (ending) ending(item->region.base, item->region.size);
    end_region(item);
  }
}

void rn_cpu_memory_announce_free(uint64_t base) {
  RN_LOCKED(&writer_lock);
  entry *item = live_at(base);
  if (!item) return;
  exclude_readers();
  item->free_announced_in = ++generation;
  admit_readers();
}

void rn_cpu_memory_unmap(uint64_t base, uint64_t size) {
  RN_LOCKED(&writer_lock);
  if (rn_list_empty(&holds)) {
    rn_pages_unreserve((void *)base, size);
    return;
  }
  entry *item = rn_alloc(sizeof *item);
  if (!item) return; /* Losing addresses is better than taking them from under a kernel. */
  item->region = (rn_cpu_region){.base = base, .size = size};
  enter_quarantine(item);
}

uint64_t rn_cpu_memory_used(void) {
  return used;
}

uint64_t rn_cpu_memory_generation(void) {
  return generation;
}

void rn_cpu_hold_begin(rn_cpu_hold *hold) {
  RN_LOCKED(&writer_lock);
  hold->generation = generation;
  rn_list_append(&holds, &hold->link);
}

void rn_cpu_hold_end(rn_cpu_hold *hold) {
  RN_LOCKED(&writer_lock);
  rn_list_remove(&hold->link);
  trim_quarantine(QUARANTINE_REGIONS);
}

static bool freed_as_of(const entry *item, uint64_t queued_in) {
  return item->region.freed || (item->free_announced_in && item->free_announced_in <= queued_in);
}

bool rn_cpu_memory_find_as_of(uint64_t queued_in, uint64_t address, rn_cpu_region *region) {
  RN_LOCKED(reader_lock());
  const entry *item = at_or_before(address, NULL);
  if (!item || freed_as_of(item, queued_in) || address - item->region.base >= item->region.size)
    return false;
  *region = item->region;
  return true;
}

bool rn_cpu_memory_nearest_as_of(uint64_t queued_in, uint64_t address, rn_cpu_region *region) {
  RN_LOCKED(reader_lock());
  entry *after;
  const entry *before = at_or_before(address, &after);
  uint64_t end = before ? before->region.base + before->region.size : 0;
  uint64_t past = !before ? UINT64_MAX : address < end ? 0 : address - end;
  uint64_t short_of = after ? after->region.base - address : UINT64_MAX;
  const entry *closest = past <= short_of ? before : after;
  if (!closest || RN_MIN(past, short_of) > NEARBY) return false;
  *region = closest->region;
  region->freed = freed_as_of(closest, queued_in);
  return true;
}
