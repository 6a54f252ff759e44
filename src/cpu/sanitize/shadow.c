#include "cpu/sanitize/shadow.h"

#include "base/alloc.h"
#include "base/thread.h"
#include "cpu/sanitize/clock.h"

#define ALLOWANCE (16 * RN_MIB)
#define SPINS 64 /* before a thread that waits for a page gives up its core */

/* The pages are found through two levels of tables, which are never freed. */
#define LEAF_PAGES 256U
#define BRANCHES (1U << 14)
#define LEAF_BYTES ((uint64_t)LEAF_PAGES * RN_SHADOW_PAGE)
#define TABLE_BYTES (BRANCHES * LEAF_BYTES)

typedef _Atomic(void *) pointer;
static pointer tables[RN_SHADOWED_BYTES / TABLE_BYTES];
static atomic_size_t spent;

bool rn_planes_add(rn_planes *planes) {
  const size_t size = planes->words * sizeof(rn_stamp);
  const bool extra = planes->count >= RN_USUAL_PLANES;
  if (planes->count == RN_MAX_PLANES || (extra && spent + size > ALLOWANCE)) return false;
  if (!(planes->plane[planes->count] = rn_alloc(size))) return false;
  if (extra) spent += size;
  planes->count++;
  return true;
}

void rn_planes_free(rn_planes *planes) {
  while (planes->count) {
    rn_free(planes->plane[--planes->count]);
    if (planes->count >= RN_USUAL_PLANES) spent -= planes->words * sizeof(rn_stamp);
  }
}

bool rn_planes_create(rn_planes *planes, uint32_t words) {
  planes->words = words;
  while (planes->count < 2 && rn_planes_add(planes)) {
  }
  if (planes->count < 2) rn_planes_free(planes);
  return planes->count;
}

static void *follow(pointer *place, size_t size) {
  void *found = atomic_load_explicit(place, memory_order_acquire);
  if (RN_LIKELY(found)) return found;
  void *made = rn_alloc(size);
  if (!made || atomic_compare_exchange_strong(place, &found, made)) return made;
  rn_free(made);
  return found;
}

static rn_page *lock(rn_page *page) {
  for (unsigned spins = 0; atomic_exchange_explicit(&page->locked, true, memory_order_acquire);)
    while (atomic_load_explicit(&page->locked, memory_order_relaxed)) {
      if (++spins % SPINS)
        rn_spin_pause();
      else
        rn_thread_yield();
    }
  return page;
}

rn_page *rn_find_page(uint64_t address) {
  pointer *table = tables[address / TABLE_BYTES % RN_COUNT(tables)];
  rn_page *leaf = table ? table[address / LEAF_BYTES % BRANCHES] : NULL;
  return leaf ? &leaf[address / RN_SHADOW_PAGE % LEAF_PAGES] : NULL;
}

rn_page *rn_lock_page(uint64_t address) {
  pointer *table =
      follow(&tables[address / TABLE_BYTES % RN_COUNT(tables)], BRANCHES * sizeof(pointer));
  rn_page *leaf =
      table ? follow(&table[address / LEAF_BYTES % BRANCHES], LEAF_PAGES * sizeof *leaf) : NULL;
  return leaf ? lock(&leaf[address / RN_SHADOW_PAGE % LEAF_PAGES]) : NULL;
}

bool rn_spread_page(rn_page *page) {
  if (RN_LIKELY(page->planes.count)) return true;
  if (!rn_planes_create(&page->planes, RN_SHADOW_PAGE / RN_WORD)) return false;
  for (unsigned i = 0; i < 2; i++) {
    const rn_stamp whole = page->whole[i];
    for (uint32_t word = 0; whole && word < RN_SHADOW_PAGE / RN_WORD; word++)
      page->planes.plane[i][word] = whole;
  }
  return true;
}

void rn_free_releases(rn_pointer_map *releases) {
  if (!releases->count) return;
  RN_POINTER_MAP_EACH(entry, releases) {
    rn_clock_clear((rn_clock **)&entry->value);
  }
  rn_pointer_map_free(releases);
}

static void forget(rn_page *page, uint64_t offset, uint64_t size) {
  if (size == RN_SHADOW_PAGE) {
    rn_planes_free(&page->planes);
    rn_free_releases(&page->releases);
    page->released_at = 0;
  }
  page->crowded_by = page->whole[0] = page->whole[1] = 0;
  bool empty = true;
  for (uint32_t i = 0; i < page->planes.count; i++) {
    rn_stamp *plane = page->planes.plane[i];
    for (uint64_t word = offset / RN_WORD; word * RN_WORD < offset + size; word++)
      plane[word] = 0;
    for (uint32_t word = 0; empty && word < page->planes.words; word++)
      empty = !plane[word];
  }
  if (empty) rn_planes_free(&page->planes);
}

void rn_clear_shadow(uint64_t base, uint64_t size) {
  for (uint64_t at = base, next; at < base + size; at = next) {
    pointer *table = tables[at / TABLE_BYTES % RN_COUNT(tables)];
    rn_page *leaf = table ? table[at / LEAF_BYTES % BRANCHES] : NULL;
    next = rn_align_up(at + 1, leaf ? RN_SHADOW_PAGE : table ? LEAF_BYTES : TABLE_BYTES);
    if (!leaf) continue;
    rn_page *page = lock(&leaf[at / RN_SHADOW_PAGE % LEAF_PAGES]);
    forget(page, at % RN_SHADOW_PAGE, RN_MIN(next, base + size) - at);
    rn_unlock_page(page);
  }
}
