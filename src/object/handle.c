#include "object/handle.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/thread.h"

#define PINS_UNTIL_HOT 256
#define GENERATION_SHIFT 32

_Atomic(rn_slot *) rn_slot_pages[RN_COUNT(rn_slot_pages)];
static _Atomic uint32_t last_index;
static _Atomic uint64_t free_list; /* changes:40 | index:24; the count defeats ABA */

/* The slots that this thread freed last, which saves two atomic operations on each round trip. */
static _Thread_local struct {
  rn_slot *slots[32];
  unsigned count;
  rn_exit_hook exit_hook;
} spare;

static bool replace_free_head(uint64_t *head, uint32_t index) {
  return atomic_compare_exchange_weak(&free_list, head, ((*head | RN_ID_INDEX) + 1) | index);
}

static rn_slot *take_free_slot(void) {
  if (spare.count) return spare.slots[--spare.count];
  uint64_t head = atomic_load(&free_list);
  while (head & RN_ID_INDEX) {
    rn_slot *slot = rn_id_slot(head);
    if (replace_free_head(&head, atomic_load_explicit(&slot->next_free, memory_order_relaxed)))
      return slot;
  }
  return NULL;
}

static void share_slot(rn_slot *slot) {
  uint64_t head = atomic_load(&free_list);
  do {
    atomic_store_explicit(&slot->next_free, (uint32_t)(head & RN_ID_INDEX), memory_order_relaxed);
  } while (!replace_free_head(&head, slot->index));
}

static void share_spare_slots(void) {
  while (spare.count)
    share_slot(spare.slots[--spare.count]);
}

/* Frees a slot that is neither live nor pinned, and returns the object that it held. */
static rn_object *vacate(rn_slot *slot, uint64_t state) {
  rn_object *object = slot->object;
  slot->object = NULL;
  if (state >> GENERATION_SHIFT == UINT32_MAX) return object; /* retire it rather than wrap */
  if (spare.count == RN_COUNT(spare.slots)) {
    share_slot(slot);
  } else {
    spare.slots[spare.count++] = slot;
    if (!spare.exit_hook.run) rn_at_thread_exit(&spare.exit_hook, share_spare_slots);
  }
  return object;
}

static rein_status take_new_slot(rn_slot **slot) {
  REIN_TRY(rn_process_use());
  uint32_t last = atomic_load(&last_index);
  do {
    if (last == RN_ID_INDEX)
      return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED,
                     "%" PRIu32 " handles are live, which is the limit; release some", last);
    if (rn_id_slot(last + 1)) continue;
    rn_slot *page = rn_alloc_aligned(RN_PAGE_SLOTS * sizeof *page, RN_CACHE_LINE), *none = NULL;
    if (!page) return rn_fail_memory();
    if (!atomic_compare_exchange_strong(&rn_slot_pages[(last + 1) / RN_PAGE_SLOTS], &none, page))
      rn_free(page);
  } while (!atomic_compare_exchange_weak(&last_index, &last, last + 1));
  *slot = rn_id_slot(last + 1);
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
  uint64_t stamp = generation << GENERATION_SHIFT | (uint64_t)object->type->kind
                                                        << RN_ID_INDEX_BITS;
  slot->object = object;
  atomic_store_explicit(&slot->times_pinned, 0, memory_order_relaxed);
  atomic_store_explicit(&slot->state, stamp | RN_SLOT_LIVE, memory_order_release);
  *id = stamp | slot->index;
  return REIN_OK;
}

RN_COLD static rein_status explain_bad_id(uint64_t id, rn_kind kind) {
  REIN_TRY(rn_process_use());
  const char *name = rn_kind_name(kind);
  if (id == 0)
    return RN_FAIL(REIN_ERROR_INVALID_HANDLE,
                   "the %s handle is zero: it was never created, or it was released", name);

  const rn_slot *slot = rn_id_slot(id);
  uint64_t state = slot ? atomic_load(&slot->state) : 0;
  uint64_t generation = id >> GENERATION_SHIFT, latest = state >> GENERATION_SHIFT;
  bool issued =
      generation > 0 && rn_id_kind(id) > RN_KIND_NONE && rn_id_kind(id) < RN_KIND_COUNT &&
      (generation < latest || (generation == latest && rn_id_kind(state) == rn_id_kind(id)));
  if (!issued)
    return RN_FAIL(REIN_ERROR_INVALID_HANDLE,
                   "the %s handle 0x%" PRIx64 " was never issued; is it uninitialised?", name, id);
  if (kind != RN_KIND_NONE && rn_id_kind(id) != kind)
    return RN_FAIL(REIN_ERROR_INVALID_HANDLE, "a rein_%s handle was given in place of a rein_%s",
                   rn_kind_name(rn_id_kind(id)), name);
  name = rn_kind_name(rn_id_kind(id));
  return RN_FAIL(REIN_ERROR_STALE_HANDLE,
                 "the %s handle is stale: it was already released; use rein_%s_clone to give each "
                 "owner its own",
                 name, name);
}

static inline bool is_live(uint64_t state, uint64_t id) {
  return (state & ~(RN_SLOT_HOT | RN_SLOT_PINS)) == ((id & ~RN_ID_INDEX) | RN_SLOT_LIVE);
}

/* Anyone may call this at any time. Once a hot slot has been released and its last pin of either
 * sort has gone, it gives the object to exactly one caller. */
RN_COLD static rn_object *try_vacate_hot(rn_slot *slot) {
  uint64_t state = atomic_fetch_add(&slot->state, 0); /* orders it after a hazard just cleared */
  bool unused = (state & (RN_SLOT_LIVE | RN_SLOT_HOT | RN_SLOT_PINS)) == RN_SLOT_HOT &&
                !rn_hazard_exists(slot);
  return unused && atomic_compare_exchange_strong(&slot->state, &state, state - RN_SLOT_HOT)
             ? vacate(slot, state)
             : NULL;
}

/* Gives the object, if this was the last pin of a released handle. */
static rn_object *remove_count(rn_slot *slot) {
  uint64_t before = atomic_fetch_sub(&slot->state, 1);
  if (RN_LIKELY((before & (RN_SLOT_LIVE | RN_SLOT_PINS)) != 1)) return NULL;
  return before & RN_SLOT_HOT ? try_vacate_hot(slot) : vacate(slot, before);
}

void rn_unpin_counted(rn_slot *slot) {
  rn_object *released = remove_count(slot);
  if (RN_UNLIKELY(released)) rn_object_drop(released);
}

void rn_unpin_released(rn_slot *slot) {
  rn_object_drop(try_vacate_hot(slot));
}

rein_status rn_handle_pin_counted(uint64_t id, rn_kind kind, rn_pin *pin) {
  *pin = (rn_pin){0};
  rn_slot *slot = rn_id_slot(id);
  if (RN_UNLIKELY(!slot || rn_id_kind(id) != kind || rn_process_forked()))
    return explain_bad_id(id, kind);
  uint64_t state = atomic_load_explicit(&slot->state, memory_order_relaxed);
  do {
    if (!is_live(state, id)) return explain_bad_id(id, kind);
  } while (!atomic_compare_exchange_weak(&slot->state, &state, state + 1));

  uint32_t times = atomic_load_explicit(&slot->times_pinned, memory_order_relaxed);
  atomic_store_explicit(&slot->times_pinned, times + 1, memory_order_relaxed);
  if (times == PINS_UNTIL_HOT) atomic_fetch_or(&slot->state, RN_SLOT_HOT);
  *pin = (rn_pin){slot->object, slot, NULL};
  return REIN_OK;
}

rein_status rn_handle_release(uint64_t *id, rn_kind kind) {
  uint64_t released = *id;
  *id = 0;
  if (released == 0 || rn_process_forked()) return REIN_OK;
  rn_slot *slot = rn_id_slot(released);
  if (!slot || (kind != RN_KIND_NONE && rn_id_kind(released) != kind))
    return explain_bad_id(released, kind);

  /* Where there may be other pins, this call takes one too, until it knows whose they are. */
  uint64_t state = atomic_load_explicit(&slot->state, memory_order_relaxed);
  bool may_be_pinned;
  do {
    if (!is_live(state, released)) return explain_bad_id(released, kind);
    may_be_pinned = state & (RN_SLOT_HOT | RN_SLOT_PINS);
  } while (
      !atomic_compare_exchange_weak(&slot->state, &state, state - RN_SLOT_LIVE + may_be_pinned));

  if (RN_LIKELY(!may_be_pinned)) return rn_object_release(vacate(slot, state));
  if (state & RN_SLOT_HOT) rn_hazard_barrier();
  /* A callback must not wait, and its clean-up is put off anyway. */
  while (!rn_in_callback && atomic_load(&slot->describers))
    rn_thread_yield();
  return rn_object_release(remove_count(slot));
}

bool rn_handle_describe(uint64_t id, rn_text *text) {
  RN_DIVERTED(attempt);
  rn_slot *slot = rn_id_slot(id);
  rn_pin pin;
  atomic_fetch_add(&slot->describers, 1);
  bool is_there = rn_handle_pin(id, rn_id_kind(id), &pin) == REIN_OK;
  if (is_there) rn_object_describe(pin.object, text);
  rn_unpin(&pin);
  atomic_fetch_sub(&slot->describers, 1);
  return is_there;
}

uint64_t rn_handle_next(uint64_t id) {
  for (uint64_t index = (id & RN_ID_INDEX) + 1; index <= atomic_load(&last_index); index++) {
    uint64_t state = atomic_load(&rn_id_slot(index)->state);
    if (state & RN_SLOT_LIVE) return (state & ~RN_ID_INDEX) | index;
  }
  return 0;
}
