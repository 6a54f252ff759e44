/* Events as the layers above see them. */
#ifndef RN_RUNTIME_EVENT_H
#define RN_RUNTIME_EVENT_H

#include <rein/event.h>

#include "runtime/tracking/resource.h"

typedef struct rn_event {
  rn_object object;
  rn_context *context;
  rn_cu_event raw;
  rein_event_flags flags; /* unless `foreign` */
  bool foreign;
  atomic_bool exposed; /* someone else may record it, so the next two are not to be trusted */
  atomic_bool recorded;
  _Atomic uint64_t capture; /* 1 + the id of the capture that it was last recorded in, or 0 */
} rn_event;

/* An event that will destroy the `raw` that the caller gives it. */
rein_status rn_event_new(rn_context *context, rn_event **event);

/* Gives a resource that keeps the event alive for a graph's node, which may record it or wait for
 * it at any time. */
rein_status rn_event_lend_to_graph(rn_event *event, rn_resource **loan);

#endif
