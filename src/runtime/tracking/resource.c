#include "runtime/tracking/resource.h"

#include "runtime/context/context.h"

/* So many small resources are as bad as RN_MOST_UNFREED_BYTES. */
#define MOST_DEFERRED_COUNT 4096

/* A collection follows every wait, so however many streams are busy, it asks about only these. */
#define MOST_BUSY_TIMELINES_POLLED 4

void rn_resource_init(rn_resource *resource, const rn_class *type, rn_context *context) {
  rn_resource_inherit(resource, type, RN_RETAIN(context), (rn_usage){0});
}

void rn_resource_declare(rn_resource *resource, unsigned timeline) {
  rn_tracker *tracker = &resource->context->tracker;
  atomic_fetch_or(&resource->declared_timelines, RN_TIMELINE_BIT(timeline));
  if (timeline == RN_CONTEXT_TIMELINE) return;
  RN_LOCKED(&tracker->lock);
  tracker->timelines[timeline].has_unseen_work = true;
}

/* Unseen work may have been queued at any time up to now. */
static void stamp_declared(rn_resource *resource, uint64_t timelines) {
  rn_tracker *tracker = &resource->context->tracker;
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

void rn_deferred_frees_init(rn_deferred_frees *deferred) {
  deferred->lock = (rn_mutex)RN_MUTEX_INIT;
  rn_list_init(&deferred->finished);
  rn_list_init(&deferred->stalling);
}

static void file_finished(rn_deferred_frees *deferred, rn_waiter *waiter) {
  const rn_resource *resource = RN_CONTAINER(waiter, rn_resource, waiter);
  rn_list_append(resource->stalls ? &deferred->stalling : &deferred->finished, &waiter->link);
  deferred->stalling_count += resource->stalls;
  deferred->stalling_weight += resource->stalls ? resource->weight : 0;
}

/* The lock is held. */
static void file_all_finished(rn_context *context) {
  rn_deferred_frees *deferred = &context->deferred;
  for (rn_waiter *waiter; (waiter = rn_waitlist_take(&deferred->waiting, &context->tracker));)
    file_finished(deferred, waiter);
}

uint64_t rn_deferred_timelines(rn_context *context) {
  RN_LOCKED(&context->deferred.lock);
  file_all_finished(context);
  return context->deferred.waiting.timelines;
}

static bool is_too_much(size_t count, size_t weight) {
  return count > MOST_DEFERRED_COUNT || weight > RN_MOST_UNFREED_BYTES;
}

/* What still waits for its work does not count, since stalling would free none of that. */
static bool is_worth_stalling(rn_context *context) {
  RN_LOCKED(&context->deferred.lock);
  file_all_finished(context);
  return is_too_much(context->deferred.stalling_count, context->deferred.stalling_weight);
}

static uint64_t busy_among(const rn_context *context, uint64_t timelines) {
  return rn_usage_pending(&context->tracker, (rn_usage){timelines, UINT64_MAX});
}

static uint64_t timelines_to_poll(rn_context *context) {
  rn_deferred_frees *deferred = &context->deferred;
  RN_LOCKED(&deferred->lock);
  file_all_finished(context);
  /* Stalling is harmless only if every stream is idle. */
  uint64_t timelines =
      rn_list_empty(&deferred->stalling) ? 0 : busy_among(context, ~RN_CONTEXT_TIMELINE_BIT);
  /* A context-wide fence would break a capture on a stream that rein has never seen. */
  bool fences = is_too_much(atomic_load(&deferred->count), atomic_load(&deferred->weight));
  return timelines |
         (deferred->waiting.timelines & (fences ? UINT64_MAX : ~RN_CONTEXT_TIMELINE_BIT));
}

static unsigned choose_timeline(rn_deferred_frees *deferred, uint64_t timelines) {
  RN_LOCKED(&deferred->lock);
  uint64_t later = timelines & UINT64_MAX << deferred->next_polled;
  unsigned timeline = rn_take_timeline(later ? &later : &timelines);
  deferred->next_polled = (timeline + 1) % RN_TIMELINE_COUNT;
  return timeline;
}

static rein_status poll_some_timelines(rn_context *context) {
  unsigned busy_count = 0;
  for (uint64_t polled = 0, timelines; (timelines = timelines_to_poll(context) & ~polled) &&
                                       busy_count < MOST_BUSY_TIMELINES_POLLED;) {
    uint64_t timeline = RN_TIMELINE_BIT(choose_timeline(&context->deferred, timelines));
    REIN_TRY(rn_timelines_poll(context, timeline));
    busy_count += busy_among(context, timeline) != 0;
    polled |= timeline;
  }
  return REIN_OK;
}

static bool may_stall(const rn_context *context, rn_collect_mode mode) {
  return mode != RN_COLLECT_READY || !busy_among(context, ~RN_CONTEXT_TIMELINE_BIT);
}

/* One at a time, so that a deleter that asks for memory finds the rest still there to be freed. */
static rn_resource *take_disposable(rn_context *context, rn_collect_mode mode) {
  rn_deferred_frees *deferred = &context->deferred;
  RN_LOCKED(&deferred->lock);
  /* Work that a reset dropped will never finish, but it may run for as long as the reset does. */
  bool was_reset = atomic_load(&context->lost) == REIN_ERROR_CONTEXT_IS_DESTROYED;
  if (atomic_load(&context->resetting)) return NULL;
  bool takes_all = mode == RN_COLLECT_FINAL || was_reset;
  file_all_finished(context);
  rn_waiter *waiter = NULL;
  RN_LIST_EACH (rn_waiter, each, &deferred->finished, link) {
    const rn_resource *resource = RN_CONTAINER(each, rn_resource, waiter);
    if (mode == RN_COLLECT_FREEING && resource->object.type->runs_user_code) continue;
    waiter = each;
    break;
  }
  if (!waiter && !rn_list_empty(&deferred->stalling) && (takes_all || may_stall(context, mode))) {
    waiter = RN_LIST_FIRST(rn_waiter, &deferred->stalling, link);
    deferred->stalling_count--;
    deferred->stalling_weight -= RN_CONTAINER(waiter, rn_resource, waiter)->weight;
  }
  if (waiter) rn_list_remove(&waiter->link);
  if (!waiter && takes_all) waiter = rn_waitlist_take_any(&deferred->waiting);
  return waiter ? RN_CONTAINER(waiter, rn_resource, waiter) : NULL;
}

static rein_status catch_up(rn_context *context, rn_collect_mode mode) {
  if (rn_context_lost(context)) return REIN_OK;
  return mode == RN_COLLECT_FINAL ? rn_usage_wait_regardless(context, rn_all_work())
                                  : poll_some_timelines(context);
}

rein_status rn_collect(rn_context *context, rn_collect_mode mode) {
  rein_status status = catch_up(context, mode);
  /* Having to stall anyway, it frees all that it can. */
  if (mode == RN_COLLECT_READY && is_worth_stalling(context)) mode = RN_COLLECT_STALLING;
  for (rn_resource *resource; (resource = take_disposable(context, mode));) {
    atomic_fetch_sub(&context->deferred.weight, resource->weight);
    atomic_fetch_sub(&context->deferred.count, 1);
    atomic_fetch_add(&context->deferred.deleters_run, resource->object.type->runs_user_code);
    status = RN_AND_THEN(status, resource->dispose(resource));
  }
  return status;
}

static rein_status add_and_collect(rn_context *context, rn_resource *resource) {
  rn_deferred_frees *deferred = &context->deferred;
  rn_lock(&deferred->lock);
  atomic_fetch_add(&deferred->count, 1);
  atomic_fetch_add(&deferred->weight, resource->weight);
  if (!rn_waitlist_add(&deferred->waiting, &context->tracker, &resource->waiter))
    file_finished(deferred, &resource->waiter);
  rn_unlock(&deferred->lock);

  RN_ENTER_TO_DISPOSE(context);
  return rn_collect(context, RN_COLLECT_READY);
}

static rein_status defer(rn_resource *resource, rn_dispose *dispose, size_t weight, bool stalls) {
  rn_context *context = resource->context;
  resource->dispose = dispose;
  resource->weight = weight;
  resource->stalls = stalls;
  resource->object.label = NULL; /* it is freed when the class's destroy returns */
  /* A disposal that stalls is a context-wide fence of its own. */
  if (stalls) atomic_fetch_and(&resource->declared_timelines, ~RN_CONTEXT_TIMELINE_BIT);
  resource->waiter.usage = rn_resource_usage(resource);
  return rn_context_finish(context, add_and_collect(context, resource));
}

rein_status rn_defer_stalling_free(rn_resource *resource, rn_dispose *dispose, size_t weight) {
  return defer(resource, dispose, weight, weight > 0);
}

rein_status rn_defer_free(rn_resource *resource, rn_dispose *dispose, size_t bytes) {
  return defer(resource, dispose, bytes, false);
}
