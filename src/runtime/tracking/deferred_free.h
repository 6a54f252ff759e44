/* Freeing a released resource once its queued work has finished. There is no thread for that: each
 * release and each wait collects what has become free. */
#ifndef RN_RUNTIME_TRACKING_DEFERRED_FREE_H
#define RN_RUNTIME_TRACKING_DEFERRED_FREE_H

#include "runtime/tracking/resource.h"

/* Past this, frees go ahead even if they have to stall or to fence the whole context. */
#define RN_MOST_UNFREED_BYTES RN_GIB

/* For rn_class.destroy: calls `dispose`, now or once the resource's work has finished, and gives up
 * the context. `bytes` is what that gives back. */
rein_status rn_defer_free(rn_resource *resource, rn_dispose *dispose, size_t bytes);

/* The same where `dispose` stalls until the whole device is idle, as the driver's frees and unloads
 * do unless `bytes` is 0. It is put off further, until it holds nobody up. */
rein_status rn_defer_stalling_free(rn_resource *resource, rn_dispose *dispose, size_t bytes);

typedef enum rn_collect_mode {
  RN_COLLECT_READY,    /* dispose of what costs no wait, unless too much has piled up */
  RN_COLLECT_STALLING, /* dispose of all whose work has finished, even if that stalls */
  RN_COLLECT_FREEING,  /* the same, but only of the driver's memory, which runs no user's deleter */
  RN_COLLECT_FINAL,    /* the context is ending: leave nothing */
} rn_collect_mode;

/* Disposes of released resources. The context is entered, and no lock is held. */
rein_status rn_collect(rn_context *context, rn_collect_mode mode);

/* The collection that follows every successful wait. Failures are logged. */
void rn_collect_after_wait(rn_scope *scope);

/* The timelines that released resources are waiting for, as far as their next step. */
uint64_t rn_deferred_timelines(rn_context *context);

void rn_deferred_frees_init(rn_deferred_frees *deferred);

#endif
