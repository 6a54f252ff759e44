#include "base/handle.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/process.h"
#include "base/thread.h"

/* An id is  generation:32 | kind:8 | index:24.
 * A slot's state is  generation:32 | kind:8 | live:1 | pins:23,  so one comparison checks an id. */
#define INDEX_BITS 24
#define INDEX_MASK ((UINT64_C(1) << INDEX_BITS) - 1)
#define LIVE (UINT64_C(1) << 23)
#define PIN_MASK (LIVE - 1)
#define GENERATION_SHIFT 32
#define PAGE_SLOTS 1024

typedef struct rn_slot {
  _Alignas(RN_CACHE_LINE) rn_object *object; /* first, for rn_pinned() */
  _Atomic uint64_t state;
  _Atomic uint32_t next_free;
  uint32_t index;
} rn_slot;

/* Pages are never freed, so any id can be looked up safely. Index 0 is unused. */
static _Atomic(rn_slot *) pages[(INDEX_MASK + 1) / PAGE_SLOTS];
static _Atomic uint32_t last_index;
static _Atomic uint64_t free_list; /* changes:40 | index:24; the count defeats ABA */

/* The slot that this thread freed last, which saves two atomic operations on each round trip. */
static _Thread_local struct {
  rn_slot *slot;
  rn_exit_hook exit_hook;
} spare;

static rn_kind kind_of(uint64_t id) {
  return (rn_kind)(id >> INDEX_BITS & 0xff);
}

static rn_slot *slot_of(uint64_t id) {
  uint64_t index = id & INDEX_MASK;
  rn_slot *page = atomic_load_explicit(&pages[index / PAGE_SLOTS], memory_order_acquire);
  return page ? &page[index % PAGE_SLOTS] : NULL;
}

static bool replace_free_head(uint64_t *head, uint32_t index) {
  return atomic_compare_exchange_weak(&free_list, head, ((*head | INDEX_MASK) + 1) | index);
}

static rn_slot *take_free_slot(void) {
  rn_slot *own = spare.slot;
  spare.slot = NULL;
  if (own) return own;
  uint64_t head = atomic_load(&free_list);
  while (head & INDEX_MASK) {
    rn_slot *slot = slot_of(head);
    if (replace_free_head(&head, atomic_load_explicit(&slot->next_free, memory_order_relaxed)))
      return slot;
  }
  return NULL;
}

static void share_slot(rn_slot *slot) {
  uint64_t head = atomic_load(&free_list);
  do {
    atomic_store_explicit(&slot->next_free, (uint32_t)(head & INDEX_MASK), memory_order_relaxed);
  } while (!replace_free_head(&head, slot->index));
}

static void share_spare_slot(void) {
  if (spare.slot) share_slot(spare.slot);
  spare.slot = NULL;
}

/* Frees a slot that is neither live nor pinned, and returns the object that it held. */
static rn_object *vacate(rn_slot *slot, uint64_t state) {
  rn_object *object = slot->object;
  slot->object = NULL;
  if (state >> GENERATION_SHIFT == UINT32_MAX) return object; /* retire it rather than wrap */
  if (spare.slot) {
    share_slot(slot);
  } else {
    spare.slot = slot;
    if (!spare.exit_hook.run) rn_at_thread_exit(&spare.exit_hook, share_spare_slot);
  }
  return object;
}

static rein_status take_new_slot(rn_slot **slot) {
  REIN_TRY(rn_process_use());
  uint32_t last = atomic_load(&last_index);
  do {
    if (last == INDEX_MASK)
      return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED,
                     "%" PRIu32 " handles are live, which is the limit; release some", last);
    if (slot_of(last + 1)) continue;
    rn_slot *page = rn_alloc_aligned(PAGE_SLOTS * sizeof *page, RN_CACHE_LINE), *none = NULL;
    if (!page) return rn_fail_memory();
    if (!atomic_compare_exchange_strong(&pages[(last + 1) / PAGE_SLOTS], &none, page))
      rn_free(page);
  } while (!atomic_compare_exchange_weak(&last_index, &last, last + 1));
  *slot = slot_of(last + 1);
  (*slot)->index = last + 1;
  return REIN_OK;
}

rein_status rn_handle_create(rn_object *object, uint64_t *id) {
  rn_slot *slot = take_free_slot();
  rein_status status = slot ? REIN_OK : take_new_slot(&slot);
  if (status != REIN_OK) {
    rn_object_drop(object);
    return status;
  }
  uint64_t generation =
      (atomic_load_explicit(&slot->state, memory_order_relaxed) >> GENERATION_SHIFT) + 1;
  uint64_t stamp = generation << GENERATION_SHIFT | (uint64_t)object->type->kind << INDEX_BITS;
  slot->object = object;
  atomic_store_explicit(&slot->state, stamp | LIVE, memory_order_release);
  *id = stamp | slot->index;
  return REIN_OK;
}

RN_COLD static rein_status explain_bad_id(uint64_t id, rn_kind kind) {
  REIN_TRY(rn_process_use());
  const char *name = rn_kind_name(kind);
  if (id == 0)
    return RN_FAIL(REIN_ERROR_INVALID_HANDLE,
                   "the %s handle is zero: it was never created, or it was released", name);

  const rn_slot *slot = slot_of(id);
  uint64_t state = slot ? atomic_load(&slot->state) : 0;
  uint64_t generation = id >> GENERATION_SHIFT, latest = state >> GENERATION_SHIFT;
  bool issued = generation > 0 && kind_of(id) > RN_KIND_NONE && kind_of(id) < RN_KIND_COUNT &&
                (generation < latest || (generation == latest && kind_of(state) == kind_of(id)));
  if (!issued)
    return RN_FAIL(REIN_ERROR_INVALID_HANDLE,
                   "the %s handle 0x%" PRIx64 " was never issued; is it uninitialised?", name, id);
  if (kind != RN_KIND_NONE && kind_of(id) != kind)
    return RN_FAIL(REIN_ERROR_INVALID_HANDLE, "a rein_%s handle was given in place of a rein_%s",
                   rn_kind_name(kind_of(id)), name);
  name = rn_kind_name(kind_of(id));
  return RN_FAIL(REIN_ERROR_STALE_HANDLE,
                 "the %s handle is stale: it was already released; use rein_%s_clone to give each "
                 "owner its own",
                 name, name);
}

/* Adds `change` to the state of the live slot that `id` names. */
static inline rn_slot *change_live_slot(uint64_t id, uint64_t change, uint64_t *before) {
  rn_slot *slot = slot_of(id);
  if (RN_UNLIKELY(!slot)) return NULL;
  *before = atomic_load_explicit(&slot->state, memory_order_relaxed);
  while (RN_LIKELY((*before & ~PIN_MASK) == ((id & ~INDEX_MASK) | LIVE)))
    if (atomic_compare_exchange_weak(&slot->state, before, *before + change)) return slot;
  return NULL;
}

rein_status rn_handle_pin(uint64_t id, rn_kind kind, rn_pin *pin) {
  uint64_t before;
  *pin = kind_of(id) == kind && !rn_process_forked() ? change_live_slot(id, 1, &before) : NULL;
  return RN_LIKELY(*pin) ? REIN_OK : explain_bad_id(id, kind);
}

void rn_unpin(rn_pin *pin) {
  if (!*pin) return;
  uint64_t before = atomic_fetch_sub(&(*pin)->state, 1);
  if (RN_UNLIKELY((before & (LIVE | PIN_MASK)) == 1)) rn_object_drop(vacate(*pin, before));
}

rein_status rn_handle_release(uint64_t *id, rn_kind kind) {
  uint64_t released = *id, before;
  *id = 0;
  if (released == 0 || rn_process_forked()) return REIN_OK;
  bool right_kind = kind == RN_KIND_NONE || kind_of(released) == kind;
  rn_slot *slot = right_kind ? change_live_slot(released, -LIVE, &before) : NULL;
  if (!slot) return explain_bad_id(released, kind);
  return before & PIN_MASK ? REIN_OK : rn_object_release(vacate(slot, before));
}
