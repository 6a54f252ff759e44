/* Things that wait for queued work. Each stands in the queue of one timeline that it waits for, so
 * what waits behind a busy stream costs the other streams nothing. The caller provides the locking.
 */
#ifndef RN_RUNTIME_TRACKING_WAITLIST_H
#define RN_RUNTIME_TRACKING_WAITLIST_H

#include "runtime/tracking/timeline.h"

typedef struct rn_waiter {
  rn_link link;
  rn_usage usage;
} rn_waiter;

/* Zero is empty. */
typedef struct rn_waitlist {
  uint64_t timelines; /* whose queues are not empty */
  rn_link queues[RN_TIMELINE_COUNT];
} rn_waitlist;

/* False, and nothing is added, if the waiter's work is known to have finished. */
bool rn_waitlist_add(rn_waitlist *list, const rn_tracker *tracker, rn_waiter *waiter);

/* Takes out one whose work is known to have finished, or gives NULL. */
rn_waiter *rn_waitlist_take(rn_waitlist *list, const rn_tracker *tracker);

/* The same whatever its work is doing. */
rn_waiter *rn_waitlist_take_any(rn_waitlist *list);

#endif
