#include "runtime/resource.h"

#include "runtime/context.h"

/* Past these, disposal goes ahead even if it has to stall or to fence the whole context. */
#define MOST_RETIRED_BYTES RN_GIB
#define MOST_RETIRED_COUNT 4096

#define EVERYTHING RN_LANE_BIT(RN_LANE_EVERYTHING)

void rn_resource_init(rn_resource *resource, const rn_class *type, rn_context *context) {
  rn_resource_inherit(resource, type, RN_RETAIN(context), (rn_usage){0});
}

void rn_resource_declare(rn_resource *resource, unsigned lane) {
  rn_tracker *tracker = &resource->context->tracker;
  atomic_fetch_or(&resource->declared_lanes, RN_LANE_BIT(lane));
  if (lane == RN_LANE_EVERYTHING) return;
  RN_LOCKED(&tracker->lock);
  tracker->lanes[lane].has_unseen_work = true;
}

/* Unseen work may have been queued at any time up to now. */
static void stamp_declared(rn_resource *resource, uint64_t lanes) {
  rn_tracker *tracker = &resource->context->tracker;
  RN_LOCKED(&tracker->lock);
  for (uint64_t left = lanes; left;) {
    unsigned lane = rn_take_lane(&left);
    if (lane == RN_LANE_EVERYTHING || tracker->lanes[lane].open) rn_lane_note_use(tracker, lane);
  }
  rn_resource_stamp(resource, (rn_usage){lanes, atomic_load(&tracker->epoch)});
}

static rn_usage stamped_usage(const rn_resource *resource) {
  return (rn_usage){atomic_load(&resource->lanes), atomic_load(&resource->epoch)};
}

rn_usage rn_resource_usage(rn_resource *resource) {
  uint64_t declared = atomic_load(&resource->declared_lanes);
  if (RN_UNLIKELY(declared)) stamp_declared(resource, declared);
  return stamped_usage(resource);
}

rein_status rn_resource_settle(rn_object *object) {
  rn_resource *resource = (rn_resource *)object;
  rn_context *context = resource->context;
  if (rn_context_was_reset(context)) return REIN_OK;
  RN_ENTER(context);
  REIN_TRY(rn_usage_wait(context, rn_resource_usage(resource)));
  return rn_context_report_fault(context);
}

void rn_retirees_init(rn_retirees *retirees) {
  retirees->lock = (rn_mutex)RN_MUTEX_INIT;
  rn_list_init(&retirees->waiting);
  rn_list_init(&retirees->finished);
  rn_list_init(&retirees->stalling);
}

/* Puts a resource in the list that its work and its weight call for. The lock is held. */
static void file_retiree(rn_context *context, rn_resource *resource) {
  rn_retirees *retirees = &context->retirees;
  uint64_t pending = rn_usage_pending(&context->tracker, stamped_usage(resource));
  retirees->waiting_lanes |= pending;
  rn_list_append(pending            ? &retirees->waiting
                 : resource->weight ? &retirees->stalling
                                    : &retirees->finished,
                 &resource->link);
}

static void refile_waiting(rn_context *context) {
  rn_retirees *retirees = &context->retirees;
  uint64_t progress = atomic_load(&context->tracker.progress);
  if (progress == retirees->scanned_progress) return;
  retirees->scanned_progress = progress;
  retirees->waiting_lanes = 0;
  rn_link waiting;
  rn_list_init(&waiting);
  rn_list_splice(&waiting, &retirees->waiting);
  RN_LIST_EACH (rn_resource, resource, &waiting, link) {
    rn_list_remove(&resource->link);
    file_retiree(context, resource);
  }
}

static bool has_piled_up(const rn_retirees *retirees) {
  return atomic_load(&retirees->weight) > MOST_RETIRED_BYTES ||
         atomic_load(&retirees->count) > MOST_RETIRED_COUNT;
}

static uint64_t lanes_to_poll(rn_context *context) {
  rn_retirees *retirees = &context->retirees;
  RN_LOCKED(&retirees->lock);
  /* Stalling is harmless only if every stream is idle. */
  uint64_t lanes = atomic_load(&retirees->weight) > 0 ? ~EVERYTHING : 0;
  /* A context-wide fence would break a capture on a stream that rein has never seen. */
  return lanes | (retirees->waiting_lanes & (has_piled_up(retirees) ? UINT64_MAX : ~EVERYTHING));
}

static bool may_stall(rn_context *context, rn_collect_mode mode) {
  if (atomic_load(&context->tracker.captures) > 0) return false;
  return mode == RN_COLLECT_WAITING || has_piled_up(&context->retirees) ||
         !rn_usage_pending(&context->tracker, (rn_usage){~EVERYTHING, UINT64_MAX});
}

static void take_disposable(rn_context *context, rn_collect_mode mode, rn_link *taken) {
  rn_retirees *retirees = &context->retirees;
  RN_LOCKED(&retirees->lock);
  refile_waiting(context);
  /* Work that a reset dropped will never finish, but it may run for as long as the reset does. */
  bool was_reset = atomic_load(&context->lost) == REIN_ERROR_CONTEXT_IS_DESTROYED;
  if (atomic_load(&context->resetting)) return;
  bool all = mode == RN_COLLECT_FINAL || was_reset;
  rn_list_splice(taken, &retirees->finished);
  if (all || may_stall(context, mode)) rn_list_splice(taken, &retirees->stalling);
  if (all) rn_list_splice(taken, &retirees->waiting);
}

static rein_status catch_up(rn_context *context, rn_collect_mode mode) {
  if (rn_context_lost(context)) return REIN_OK;
  if (mode == RN_COLLECT_READY) return rn_lanes_poll(context, lanes_to_poll(context));
  if (mode == RN_COLLECT_FINAL) return rn_usage_wait_regardless(context, rn_all_work());
  rn_usage usage = rn_all_work();
  rn_lock(&context->retirees.lock);
  usage.lanes = context->retirees.waiting_lanes;
  rn_unlock(&context->retirees.lock);
  return rn_usage_wait(context, usage);
}

rein_status rn_collect(rn_context *context, rn_collect_mode mode) {
  rein_status status = catch_up(context, mode);
  rn_link taken;
  rn_list_init(&taken);
  take_disposable(context, mode, &taken);
  RN_LIST_EACH (rn_resource, resource, &taken, link) {
    atomic_fetch_sub(&context->retirees.weight, resource->weight);
    atomic_fetch_sub(&context->retirees.count, 1);
    status = RN_AND_THEN(status, resource->dispose(resource));
  }
  return status;
}

static rein_status add_and_collect(rn_context *context, rn_resource *resource) {
  rn_retirees *retirees = &context->retirees;
  rn_lock(&retirees->lock);
  atomic_fetch_add(&retirees->count, 1);
  atomic_fetch_add(&retirees->weight, resource->weight);
  file_retiree(context, resource);
  rn_unlock(&retirees->lock);

  RN_ENTER_TO_DISPOSE(context);
  return rn_collect(context, RN_COLLECT_READY);
}

rein_status rn_resource_retire(rn_resource *resource, rn_dispose *dispose, size_t weight) {
  rn_context *context = resource->context;
  resource->dispose = dispose;
  resource->weight = weight;
  resource->object.label = NULL; /* it is freed when the class's destroy returns */
  /* A disposal that stalls is a context-wide fence of its own. */
  if (weight > 0) atomic_fetch_and(&resource->declared_lanes, ~EVERYTHING);
  rn_resource_usage(resource);
  return rn_context_finish(context, add_and_collect(context, resource));
}

static rein_status enter_and_dispose(rn_resource *resource, rn_dispose *dispose) {
  RN_ENTER_TO_DISPOSE(resource->context);
  return dispose(resource);
}

rein_status rn_resource_hand_over(rn_resource *resource, rn_dispose *dispose) {
  rn_context *context = resource->context;
  return rn_context_finish(context, enter_and_dispose(resource, dispose));
}
