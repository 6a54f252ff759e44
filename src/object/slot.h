/* The handle table's layout, for handle.c and the inline functions of handle.h.
 *
 * An id is  generation:32 | kind:8 | index:24.
 * A slot's state is  generation:32 | kind:8 | live:1 | hot:1 | pins:22,  so one comparison checks
 * an id. A handle that has been pinned often turns hot: from then on pins are hazards, which cost
 * next to nothing, and its release pays for a barrier. */
#ifndef RN_OBJECT_SLOT_H
#define RN_OBJECT_SLOT_H

#include "object/object.h"

#define RN_ID_INDEX_BITS 24
#define RN_ID_INDEX ((UINT64_C(1) << RN_ID_INDEX_BITS) - 1)
#define RN_SLOT_LIVE (UINT64_C(1) << 23)
#define RN_SLOT_HOT (UINT64_C(1) << 22)
#define RN_SLOT_PINS (RN_SLOT_HOT - 1)
#define RN_PAGE_SLOTS 1024

typedef struct rn_slot {
  _Alignas(RN_CACHE_LINE) rn_object *object;
  _Atomic uint64_t state;
  _Atomic uint32_t next_free;
  uint32_t index;
  _Atomic uint32_t times_pinned; /* roughly */
  _Atomic uint32_t describers;   /* calls of rn_handle_describe() */
} rn_slot;

/* Pages are never freed, so any id can be looked up safely. Index 0 is unused. */
extern _Atomic(rn_slot *) rn_slot_pages[(RN_ID_INDEX + 1) / RN_PAGE_SLOTS];

static inline rn_kind rn_id_kind(uint64_t id) {
  return (rn_kind)(id >> RN_ID_INDEX_BITS & 0xff);
}

static inline rn_slot *rn_id_slot(uint64_t id) {
  uint64_t index = id & RN_ID_INDEX;
  rn_slot *page = atomic_load_explicit(&rn_slot_pages[index / RN_PAGE_SLOTS], memory_order_acquire);
  return page ? &page[index % RN_PAGE_SLOTS] : NULL;
}

/* Whether the slot holds `id`, live and hot. */
static inline bool rn_slot_is_hot(const rn_slot *slot, uint64_t id) {
  return (atomic_load_explicit(&slot->state, memory_order_acquire) | RN_SLOT_PINS) ==
         (id | RN_ID_INDEX);
}

#endif
