/* What tracking keeps for each context. The layer below knows nothing of it, and a launch should
 * not have to follow a pointer to it, so every rn_context is allocated as the head of this record.
 */
#ifndef RN_RUNTIME_TRACKING_TRACKED_CONTEXT_H
#define RN_RUNTIME_TRACKING_TRACKED_CONTEXT_H

#include "runtime/context/scope.h"
#include "runtime/tracking/waitlist.h"

/* Released resources that are still to be freed. */
typedef struct rn_deferred_frees {
  rn_mutex lock;
  rn_waitlist waiting;  /* for their work */
  rn_link finished;     /* for the next collection */
  rn_link stalling;     /* for a moment when disposing of them holds nobody up */
  unsigned next_polled; /* the timeline that the next collection asks about first */
  size_t stalling_count, stalling_weight;
  _Atomic size_t count, weight; /* of all three lists */
  _Atomic size_t deleters_run;
} rn_deferred_frees;

typedef struct rn_tracked_context {
  rn_context context;
  rn_deferred_frees deferred;
  rn_tracker tracker;
} rn_tracked_context;

static inline rn_tracker *rn_tracker_of(const rn_context *context) {
  return &((rn_tracked_context *)context)->tracker;
}

static inline rn_deferred_frees *rn_deferred_frees_of(const rn_context *context) {
  return &((rn_tracked_context *)context)->deferred;
}

#endif
