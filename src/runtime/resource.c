#include "runtime/resource.h"

#include "runtime/context.h"

/* So many small resources are as bad as RN_MOST_UNFREED_BYTES. */
#define MOST_RETIRED_COUNT 4096

/* A collection follows every wait, so however many streams are busy, it asks about only these. */
#define MOST_BUSY_LANES_POLLED 4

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
    if (lane == RN_LANE_EVERYTHING || tracker->lanes[lane].stream) rn_lane_note_use(tracker, lane);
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

static rein_status enter_and_wait(rn_resource *resource) {
  rn_context *context = resource->context;
  RN_ENTER_TO_DISPOSE(context);
  return rn_context_lost(context) ? REIN_OK
                                  : rn_usage_wait_regardless(context, rn_resource_usage(resource));
}

rein_status rn_resource_outwait(rn_resource *resource) {
  rein_status status = enter_and_wait(resource);
  rn_context_await_reset(resource->context);
  return status;
}

void rn_retirees_init(rn_retirees *retirees) {
  retirees->lock = (rn_mutex)RN_MUTEX_INIT;
  rn_list_init(&retirees->finished);
  rn_list_init(&retirees->stalling);
}

static void file_finished(rn_retirees *retirees, rn_waiter *waiter) {
  const rn_resource *resource = RN_CONTAINER(waiter, rn_resource, waiter);
  rn_list_append(resource->stalls ? &retirees->stalling : &retirees->finished, &waiter->link);
  retirees->stalling_count += resource->stalls;
  retirees->stalling_weight += resource->stalls ? resource->weight : 0;
}

/* The lock is held. */
static void file_all_finished(rn_context *context) {
  rn_retirees *retirees = &context->retirees;
  for (rn_waiter *waiter; (waiter = rn_waitlist_take(&retirees->waiting, &context->tracker));)
    file_finished(retirees, waiter);
}

uint64_t rn_retirees_lanes(rn_context *context) {
  RN_LOCKED(&context->retirees.lock);
  file_all_finished(context);
  return context->retirees.waiting.lanes;
}

static bool is_a_pile(size_t count, size_t weight) {
  return count > MOST_RETIRED_COUNT || weight > RN_MOST_UNFREED_BYTES;
}

/* What still waits for its work does not count, since stalling would free none of that. */
static bool is_worth_stalling(rn_context *context) {
  RN_LOCKED(&context->retirees.lock);
  file_all_finished(context);
  return is_a_pile(context->retirees.stalling_count, context->retirees.stalling_weight);
}

static uint64_t busy_among(const rn_context *context, uint64_t lanes) {
  return rn_usage_pending(&context->tracker, (rn_usage){lanes, UINT64_MAX});
}

static uint64_t lanes_to_poll(rn_context *context) {
  rn_retirees *retirees = &context->retirees;
  RN_LOCKED(&retirees->lock);
  file_all_finished(context);
  /* Stalling is harmless only if every stream is idle. */
  uint64_t lanes = rn_list_empty(&retirees->stalling) ? 0 : busy_among(context, ~EVERYTHING);
  /* A context-wide fence would break a capture on a stream that rein has never seen. */
  bool fences = is_a_pile(atomic_load(&retirees->count), atomic_load(&retirees->weight));
  return lanes | (retirees->waiting.lanes & (fences ? UINT64_MAX : ~EVERYTHING));
}

static unsigned choose_lane(rn_retirees *retirees, uint64_t lanes) {
  RN_LOCKED(&retirees->lock);
  uint64_t later = lanes & UINT64_MAX << retirees->next_polled;
  unsigned lane = rn_take_lane(later ? &later : &lanes);
  retirees->next_polled = (lane + 1) % RN_LANE_COUNT;
  return lane;
}

static rein_status poll_some_lanes(rn_context *context) {
  unsigned busy_count = 0;
  for (uint64_t polled = 0, lanes;
       (lanes = lanes_to_poll(context) & ~polled) && busy_count < MOST_BUSY_LANES_POLLED;) {
    uint64_t lane = RN_LANE_BIT(choose_lane(&context->retirees, lanes));
    REIN_TRY(rn_lanes_poll(context, lane));
    busy_count += busy_among(context, lane) != 0;
    polled |= lane;
  }
  return REIN_OK;
}

static bool may_stall(const rn_context *context, rn_collect_mode mode) {
  return mode != RN_COLLECT_READY || !busy_among(context, ~EVERYTHING);
}

/* One at a time, so that a deleter that asks for memory finds the rest still there to be freed. */
static rn_resource *take_disposable(rn_context *context, rn_collect_mode mode) {
  rn_retirees *retirees = &context->retirees;
  RN_LOCKED(&retirees->lock);
  /* Work that a reset dropped will never finish, but it may run for as long as the reset does. */
  bool was_reset = atomic_load(&context->lost) == REIN_ERROR_CONTEXT_IS_DESTROYED;
  if (atomic_load(&context->resetting)) return NULL;
  bool takes_all = mode == RN_COLLECT_FINAL || was_reset;
  file_all_finished(context);
  rn_waiter *waiter = NULL;
  RN_LIST_EACH (rn_waiter, each, &retirees->finished, link) {
    const rn_resource *resource = RN_CONTAINER(each, rn_resource, waiter);
    if (mode == RN_COLLECT_FREEING && resource->object.type->runs_user_code) continue;
    waiter = each;
    break;
  }
  if (!waiter && !rn_list_empty(&retirees->stalling) && (takes_all || may_stall(context, mode))) {
    waiter = RN_LIST_FIRST(rn_waiter, &retirees->stalling, link);
    retirees->stalling_count--;
    retirees->stalling_weight -= RN_CONTAINER(waiter, rn_resource, waiter)->weight;
  }
  if (waiter) rn_list_remove(&waiter->link);
  if (!waiter && takes_all) waiter = rn_waitlist_take_any(&retirees->waiting);
  return waiter ? RN_CONTAINER(waiter, rn_resource, waiter) : NULL;
}

static rein_status catch_up(rn_context *context, rn_collect_mode mode) {
  if (rn_context_lost(context)) return REIN_OK;
  return mode == RN_COLLECT_FINAL ? rn_usage_wait_regardless(context, rn_all_work())
                                  : poll_some_lanes(context);
}

rein_status rn_collect(rn_context *context, rn_collect_mode mode) {
  rein_status status = catch_up(context, mode);
  /* Once a pile is reason to stall, all of it goes. */
  if (mode == RN_COLLECT_READY && is_worth_stalling(context)) mode = RN_COLLECT_STALLING;
  for (rn_resource *resource; (resource = take_disposable(context, mode));) {
    atomic_fetch_sub(&context->retirees.weight, resource->weight);
    atomic_fetch_sub(&context->retirees.count, 1);
    atomic_fetch_add(&context->retirees.deleters_run, resource->object.type->runs_user_code);
    status = RN_AND_THEN(status, resource->dispose(resource));
  }
  return status;
}

static rein_status add_and_collect(rn_context *context, rn_resource *resource) {
  rn_retirees *retirees = &context->retirees;
  rn_lock(&retirees->lock);
  atomic_fetch_add(&retirees->count, 1);
  atomic_fetch_add(&retirees->weight, resource->weight);
  if (!rn_waitlist_add(&retirees->waiting, &context->tracker, &resource->waiter))
    file_finished(retirees, &resource->waiter);
  rn_unlock(&retirees->lock);

  RN_ENTER_TO_DISPOSE(context);
  return rn_collect(context, RN_COLLECT_READY);
}

static rein_status retire(rn_resource *resource, rn_dispose *dispose, size_t weight, bool stalls) {
  rn_context *context = resource->context;
  resource->dispose = dispose;
  resource->weight = weight;
  resource->stalls = stalls;
  resource->object.label = NULL; /* it is freed when the class's destroy returns */
  /* A disposal that stalls is a context-wide fence of its own. */
  if (stalls) atomic_fetch_and(&resource->declared_lanes, ~EVERYTHING);
  resource->waiter.usage = rn_resource_usage(resource);
  return rn_context_finish(context, add_and_collect(context, resource));
}

rein_status rn_resource_retire(rn_resource *resource, rn_dispose *dispose, size_t weight) {
  return retire(resource, dispose, weight, weight > 0);
}

rein_status rn_resource_retire_smoothly(rn_resource *resource, rn_dispose *dispose, size_t bytes) {
  return retire(resource, dispose, bytes, false);
}
