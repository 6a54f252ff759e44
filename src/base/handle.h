/* The handle table: ids that can be checked, in front of objects. It takes no lock. */
#ifndef RN_BASE_HANDLE_H
#define RN_BASE_HANDLE_H

#include "base/object.h"

/* Gives `object` a handle, which takes over one of the caller's references, on failure too. */
rein_status rn_handle_create(rn_object *object, uint64_t *id);
#define RN_PUBLISH(pointer, handle) rn_handle_create(&(pointer)->object, &(handle)->id)

/* Zeroes `*id` and gives up its reference, now or when its last pin goes. RN_KIND_NONE accepts a
 * handle of any kind. */
rein_status rn_handle_release(uint64_t *id, rn_kind kind);

/* A pin keeps a handle's object alive even if another thread releases the handle. */
typedef struct rn_slot *rn_pin;

/* Sets `*pin`, or to NULL on failure. */
rein_status rn_handle_pin(uint64_t id, rn_kind kind, rn_pin *pin);

/* Accepts a NULL pin. It may destroy the object, so call it with no lock held. */
void rn_unpin(rn_pin *pin);

static inline void *rn_pinned(rn_pin pin) {
  return *(rn_object **)pin;
}

/* Declares `rn_KIND *name`, valid to the end of the scope, or returns the failure. */
#define RN_PIN(kind, name, handle)                                                                 \
  RN_AT_EXIT(rn_unpin) rn_pin name##_pin = NULL;                                                   \
  REIN_TRY(rn_handle_pin((handle).id, RN_KIND_##kind, &name##_pin));                               \
  rn_##kind *name = rn_pinned(name##_pin)

#endif
