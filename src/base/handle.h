/* The handle table: ids that can be checked, in front of objects. It takes no lock. */
#ifndef RN_BASE_HANDLE_H
#define RN_BASE_HANDLE_H

#include "base/hazard.h"
#include "base/object.h"

/* Gives `object` a handle, which takes over one of the caller's references, on failure too. */
rein_status rn_handle_create(rn_object *object, uint64_t *id);
#define RN_PUBLISH(pointer, handle) rn_handle_create(&(pointer)->object, &(handle)->id)

/* Zeroes `*id` and gives up its reference, now or when its last pin goes. RN_KIND_NONE accepts a
 * handle of any kind. */
rein_status rn_handle_release(uint64_t *id, rn_kind kind);

/* Keeps a handle's object alive even if another thread releases the handle. Zero is no pin. */
typedef struct rn_pin {
  void *object;
  struct rn_slot *slot;
  rn_hazard *hazard; /* or else the pin is counted in the slot */
} rn_pin;

/* Zeroes `*pin` on failure. */
rein_status rn_handle_pin(uint64_t id, rn_kind kind, rn_pin *pin);

/* On the thread that pinned. It may destroy the object, so call it with no lock held. */
void rn_unpin(rn_pin *pin);

/* Declares `rn_KIND *name`, valid to the end of the scope, or returns the failure. */
#define RN_PIN(kind, name, handle)                                                                 \
  RN_AT_EXIT(rn_unpin) rn_pin name##_pin;                                                          \
  REIN_TRY(rn_handle_pin((handle).id, RN_KIND_##kind, &name##_pin));                               \
  rn_##kind *name = name##_pin.object

#endif
