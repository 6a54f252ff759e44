#include "runtime/tracking/waitlist.h"

bool rn_waitlist_add(rn_waitlist *list, const rn_tracker *tracker, rn_waiter *waiter) {
  uint64_t pending = waiter->usage.timelines = rn_usage_pending(tracker, waiter->usage);
  if (!pending) return false;
  unsigned timeline = rn_take_timeline(&pending);
  if (!(list->timelines & RN_TIMELINE_BIT(timeline))) rn_list_init(&list->queues[timeline]);
  list->timelines |= RN_TIMELINE_BIT(timeline);
  rn_list_append(&list->queues[timeline], &waiter->link);
  return true;
}

static rn_waiter *first_on(rn_waitlist *list, unsigned timeline) {
  return RN_CONTAINER(list->queues[timeline].next, rn_waiter, link);
}

static rn_waiter *take_first(rn_waitlist *list, unsigned timeline) {
  rn_waiter *waiter = first_on(list, timeline);
  rn_list_remove(&waiter->link);
  if (rn_list_empty(&list->queues[timeline])) list->timelines &= ~RN_TIMELINE_BIT(timeline);
  return waiter;
}

static bool first_has_passed(rn_waitlist *list, const rn_tracker *tracker, unsigned timeline) {
  return list->timelines & RN_TIMELINE_BIT(timeline) &&
         !rn_usage_pending(
             tracker, (rn_usage){RN_TIMELINE_BIT(timeline), first_on(list, timeline)->usage.epoch});
}

/* One that has passed its timeline may still wait for another, and moves to that one's queue. */
rn_waiter *rn_waitlist_take(rn_waitlist *list, const rn_tracker *tracker) {
  for (uint64_t timelines = list->timelines; timelines;) {
    for (unsigned timeline = rn_take_timeline(&timelines);
         first_has_passed(list, tracker, timeline);) {
      rn_waiter *waiter = take_first(list, timeline);
      waiter->usage.timelines &= ~RN_TIMELINE_BIT(timeline);
      if (!rn_waitlist_add(list, tracker, waiter)) return waiter;
    }
  }
  return NULL;
}

rn_waiter *rn_waitlist_take_any(rn_waitlist *list) {
  return list->timelines ? take_first(list, rn_take_timeline(&(uint64_t){list->timelines})) : NULL;
}
