/* Giving a driver's context its rn_context, of which there is one however it was reached. */
#ifndef RN_RUNTIME_CONTEXT_LIFETIME_H
#define RN_RUNTIME_CONTEXT_LIFETIME_H

#include "runtime/context/context.h"

/* The device's lock is held for both, and both give a new reference. Adopting takes over the
 * caller's hold on `raw`, on failure too; finding gives NULL if rein does not know it. */
rein_status rn_context_adopt(rn_device *device, rn_cu_context raw, rn_origin origin,
                             rn_context **context);
rn_context *rn_context_find(rn_device *device, rn_cu_context raw);

/* Waits, with the device's lock held, for other threads to finish ending its primary context. */
void rn_await_closing_contexts(rn_device *device);

#endif
