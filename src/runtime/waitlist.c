#include "runtime/waitlist.h"

bool rn_waitlist_add(rn_waitlist *list, const rn_tracker *tracker, rn_waiter *waiter) {
  uint64_t pending = waiter->usage.lanes = rn_usage_pending(tracker, waiter->usage);
  if (!pending) return false;
  unsigned lane = rn_take_lane(&pending);
  if (!(list->lanes & RN_LANE_BIT(lane))) rn_list_init(&list->queues[lane]);
  list->lanes |= RN_LANE_BIT(lane);
  rn_list_append(&list->queues[lane], &waiter->link);
  return true;
}

static rn_waiter *first_on(rn_waitlist *list, unsigned lane) {
  return RN_CONTAINER(list->queues[lane].next, rn_waiter, link);
}

static rn_waiter *take_first(rn_waitlist *list, unsigned lane) {
  rn_waiter *waiter = first_on(list, lane);
  rn_list_remove(&waiter->link);
  if (rn_list_empty(&list->queues[lane])) list->lanes &= ~RN_LANE_BIT(lane);
  return waiter;
}

static bool first_has_passed(rn_waitlist *list, const rn_tracker *tracker, unsigned lane) {
  return list->lanes & RN_LANE_BIT(lane) &&
         !rn_usage_pending(tracker,
                           (rn_usage){RN_LANE_BIT(lane), first_on(list, lane)->usage.epoch});
}

/* One that has passed its lane may still wait for another, and moves to that one's queue. */
rn_waiter *rn_waitlist_take(rn_waitlist *list, const rn_tracker *tracker) {
  for (uint64_t lanes = list->lanes; lanes;) {
    for (unsigned lane = rn_take_lane(&lanes); first_has_passed(list, tracker, lane);) {
      rn_waiter *waiter = take_first(list, lane);
      waiter->usage.lanes &= ~RN_LANE_BIT(lane);
      if (!rn_waitlist_add(list, tracker, waiter)) return waiter;
    }
  }
  return NULL;
}

rn_waiter *rn_waitlist_take_any(rn_waitlist *list) {
  return list->lanes ? take_first(list, rn_take_lane(&(uint64_t){list->lanes})) : NULL;
}
