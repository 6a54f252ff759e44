/* The stamps that the race detector keeps for each word of memory. Those of global memory outlast a
 * launch, so that they serve for races between streams too. */
#ifndef RN_CPU_SANITIZE_SHADOW_H
#define RN_CPU_SANITIZE_SHADOW_H

#include "base/pointer_map.h"
#include "cpu/sanitize/stamp.h"

#define RN_WORD 4
#define RN_SHADOW_PAGE 4096U /* bytes of global memory */
#define RN_SHADOWED_BYTES ((uint64_t)1 << 48)
#define RN_CROWD_GRAIN 2 /* bytes */
#define RN_USUAL_PLANES 3
#define RN_MAX_PLANES 10

/* A plane has a stamp for each word. The first two are always there; the first is for weak writes.
 * Others are added when a word needs them. */
typedef struct rn_planes {
  uint32_t words, count;
  rn_stamp *plane[RN_MAX_PLANES];
} rn_planes;

/* Returns false, with no planes, if memory runs out. */
bool rn_planes_create(rn_planes *planes, uint32_t words);
void rn_planes_free(rn_planes *planes);

/* The planes beyond the usual ones come out of a fixed allowance, which may be spent. */
bool rn_planes_add(rn_planes *planes);

typedef struct rn_page {
  atomic_bool locked;
  rn_planes planes;        /* none until a kernel comes, or a copy that takes part of the page */
  rn_stamp whole[2];       /* until then, what the first two would hold for every word */
  rn_pointer_map releases; /* for a word's address, the clock that an acquire of it gains */
  rn_stamp released_at;    /* the latest time of those */

  /* A bit for each grain that the work so named has crowded; see crowds.h. */
  _Atomic uint64_t crowded_by, crowded[RN_SHADOW_PAGE / RN_CROWD_GRAIN / 64];
} rn_page;

/* NULL if nothing near it has been touched. */
rn_page *rn_find_page(uint64_t address);

/* These return NULL or false if memory runs out. */
rn_page *rn_lock_page(uint64_t address);
bool rn_spread_page(rn_page *page);

static inline void rn_unlock_page(rn_page *page) {
  if (page) atomic_store_explicit(&page->locked, false, memory_order_release);
}

void rn_clear_shadow(uint64_t base, uint64_t size);

/* Empties a map whose values are clocks. */
void rn_free_releases(rn_pointer_map *releases);

#endif
