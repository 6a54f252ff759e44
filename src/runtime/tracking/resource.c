#include "runtime/tracking/resource.h"

void rn_resource_init(rn_resource *resource, const rn_class *type, rn_context *context) {
  rn_resource_inherit(resource, type, RN_RETAIN(context), (rn_usage){0});
}

void rn_resource_declare(rn_resource *resource, unsigned timeline) {
  rn_tracker *tracker = rn_tracker_of(resource->context);
  atomic_fetch_or(&resource->declared_timelines, RN_TIMELINE_BIT(timeline));
  if (timeline == RN_CONTEXT_TIMELINE) return;
  RN_LOCKED(&tracker->lock);
  tracker->timelines[timeline].has_unseen_work = true;
}

/* Unseen work may have been queued at any time up to now. */
static void stamp_declared(rn_resource *resource, uint64_t timelines) {
  rn_tracker *tracker = rn_tracker_of(resource->context);
  RN_LOCKED(&tracker->lock);
  for (uint64_t left = timelines; left;) {
    unsigned timeline = rn_take_timeline(&left);
    if (timeline == RN_CONTEXT_TIMELINE || tracker->timelines[timeline].stream)
      rn_timeline_note_use(tracker, timeline);
  }
  rn_resource_stamp(resource, (rn_usage){timelines, atomic_load(&tracker->epoch)});
}

static rn_usage stamped_usage(const rn_resource *resource) {
  return (rn_usage){atomic_load(&resource->timelines), atomic_load(&resource->epoch)};
}

rn_usage rn_resource_usage(rn_resource *resource) {
  uint64_t declared = atomic_load(&resource->declared_timelines);
  if (RN_UNLIKELY(declared)) stamp_declared(resource, declared);
  return stamped_usage(resource);
}

void rn_resource_submit_work(rn_resource *resource) {
  bool is_used = atomic_load(&resource->timelines) || atomic_load(&resource->declared_timelines);
  if (!is_used || !rn_has_batches(resource->context)) return;
  RN_ENTER_TO_DISPOSE(resource->context);
  rn_submit_held_work(resource->context);
}

void rn_resource_leave_fence_to_driver(rn_resource *resource) {
  if (!rn_resource_is_exposed(resource)) return;
  rn_resource_submit_work(resource);
  atomic_fetch_and(&resource->declared_timelines, ~RN_CONTEXT_TIMELINE_BIT);
}

rein_status rn_resource_settle(rn_object *object) {
  rn_resource *resource = (rn_resource *)object;
  rn_context *context = resource->context;
  if (rn_context_was_reset(context)) return REIN_OK;
  RN_ENTER(context);
  REIN_TRY(rn_usage_wait(context, rn_resource_usage(resource)));
  return rn_context_report_fault(context);
}

static rein_status enter_and_wait(rn_resource *resource) {
  rn_context *context = resource->context;
  RN_ENTER_TO_DISPOSE(context);
  return rn_context_lost(context) ? REIN_OK
                                  : rn_usage_wait_regardless(context, rn_resource_usage(resource));
}

rein_status rn_resource_synchronize(rn_resource *resource) {
  rein_status status = enter_and_wait(resource);
  rn_context_await_reset(resource->context);
  return status;
}
