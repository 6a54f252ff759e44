/* The handle table: ids that can be checked, in front of objects. It takes no lock. */
#ifndef RN_OBJECT_HANDLE_H
#define RN_OBJECT_HANDLE_H

#include "base/hazard.h"
#include "base/process.h"
#include "object/slot.h"

/* Gives `object` a handle, which takes over one of the caller's references, on failure too. */
rein_status rn_handle_create(rn_object *object, uint64_t *id);
#define RN_PUBLISH(pointer, handle) rn_handle_create(&(pointer)->object, &(handle)->id)

/* Zeroes `*id` and gives up its reference, now or when its last pin goes. RN_KIND_NONE accepts a
 * handle of any kind. */
rein_status rn_handle_release(uint64_t *id, rn_kind kind);

/* The live handle in the first slot after that of `id`, which may be zero; zero after the last. */
uint64_t rn_handle_next(uint64_t id);

/* Appends the description of such a handle, or gives false if it has just been released. Its owner
 * knows nothing of this call, so a release waits for it and still ends the object itself. */
bool rn_handle_describe(uint64_t id, rn_text *text);

/* Keeps a handle's object alive even if another thread releases the handle. Zero is no pin. */
typedef struct rn_pin {
  void *object;
  rn_slot *slot;
  rn_hazard *hazard; /* or else the pin is counted in the slot */
} rn_pin;

/* The slower halves of the next two. */
rein_status rn_handle_pin_counted(uint64_t id, rn_kind kind, rn_pin *pin);
void rn_unpin_counted(rn_slot *slot);
RN_COLD void rn_unpin_released(rn_slot *slot);

/* On the thread that pinned. It may destroy the object, so call it with no lock held. */
RN_INLINE void rn_unpin(const rn_pin *pin) {
  rn_slot *slot = pin->slot;
  if (RN_LIKELY(pin->hazard)) {
    rn_hazard_clear(pin->hazard);
    if (!(atomic_load_explicit(&slot->state, memory_order_relaxed) & RN_SLOT_LIVE))
      rn_unpin_released(slot);
  } else if (slot) {
    rn_unpin_counted(slot);
  }
}

/* Zeroes `*pin` on failure. */
RN_INLINE rein_status rn_handle_pin(uint64_t id, rn_kind kind, rn_pin *pin) {
  rn_slot *slot = rn_id_slot(id);
  rn_hazard *hazard;
  if (RN_LIKELY(slot && rn_id_kind(id) == kind && !rn_process_forked() &&
                rn_slot_is_hot(slot, id) && (hazard = rn_hazard_set(slot)))) {
    if (RN_LIKELY(rn_slot_is_hot(slot, id))) {
      *pin = (rn_pin){slot->object, slot, hazard};
      return REIN_OK;
    }
    rn_hazard_clear(hazard);
    rn_unpin_released(slot);
  }
  return rn_handle_pin_counted(id, kind, pin);
}

/* Declares `rn_KIND *name`, valid to the end of the scope, or returns the failure. */
#define RN_PIN(kind, name, handle)                                                                 \
  RN_AT_EXIT(rn_unpin) rn_pin name##_pin;                                                          \
  REIN_TRY(rn_handle_pin((handle).id, RN_KIND_##kind, &name##_pin));                               \
  rn_##kind *name = name##_pin.object

#endif
