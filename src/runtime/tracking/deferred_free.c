#include "runtime/tracking/deferred_free.h"

/* So many small resources are as bad as RN_MOST_UNFREED_BYTES. */
#define MOST_DEFERRED_COUNT 4096

/* A collection follows every wait, so however many streams are busy, it asks about only these. */
#define MOST_BUSY_TIMELINES_POLLED 4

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
  rn_deferred_frees *deferred = rn_deferred_frees_of(context);
  for (rn_waiter *waiter; (waiter = rn_waitlist_take(&deferred->waiting, rn_tracker_of(context)));)
    file_finished(deferred, waiter);
}

uint64_t rn_deferred_timelines(rn_context *context) {
  RN_LOCKED(&rn_deferred_frees_of(context)->lock);
  file_all_finished(context);
  return rn_deferred_frees_of(context)->waiting.timelines;
}

static bool is_too_much(size_t count, size_t weight) {
  return count > MOST_DEFERRED_COUNT || weight > RN_MOST_UNFREED_BYTES;
}

/* What still waits for its work does not count, since stalling would free none of that. */
static bool is_worth_stalling(rn_context *context) {
  RN_LOCKED(&rn_deferred_frees_of(context)->lock);
  file_all_finished(context);
  return is_too_much(rn_deferred_frees_of(context)->stalling_count,
                     rn_deferred_frees_of(context)->stalling_weight);
}

static uint64_t busy_among(const rn_context *context, uint64_t timelines) {
  return rn_usage_pending(rn_tracker_of(context), (rn_usage){timelines, UINT64_MAX});
}

static uint64_t timelines_to_poll(rn_context *context) {
  rn_deferred_frees *deferred = rn_deferred_frees_of(context);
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

static rein_status poll_some_timelines(rn_context *context, rn_collect_mode mode) {
  const rn_deferred_frees *deferred = rn_deferred_frees_of(context);
  bool is_urgent = mode != RN_COLLECT_READY ||
                   is_too_much(atomic_load(&deferred->count), atomic_load(&deferred->weight));
  unsigned busy_count = 0;
  for (uint64_t polled = is_urgent ? 0 : rn_timelines_holding_work(context), timelines;
       (timelines = timelines_to_poll(context) & ~polled) &&
       busy_count < MOST_BUSY_TIMELINES_POLLED;) {
    uint64_t timeline = RN_TIMELINE_BIT(choose_timeline(rn_deferred_frees_of(context), timelines));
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
  rn_deferred_frees *deferred = rn_deferred_frees_of(context);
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
                                  : poll_some_timelines(context, mode);
}

rein_status rn_collect(rn_context *context, rn_collect_mode mode) {
  rein_status status = catch_up(context, mode);
  /* Having to stall anyway, it frees all that it can. */
  if (mode == RN_COLLECT_READY && is_worth_stalling(context)) mode = RN_COLLECT_STALLING;
  for (rn_resource *resource; (resource = take_disposable(context, mode));) {
    atomic_fetch_sub(&rn_deferred_frees_of(context)->weight, resource->weight);
    atomic_fetch_sub(&rn_deferred_frees_of(context)->count, 1);
    atomic_fetch_add(&rn_deferred_frees_of(context)->deleters_run,
                     resource->object.type->runs_user_code);
    status = RN_AND_THEN(status, resource->dispose(resource));
  }
  return status;
}

void rn_collect_after_wait(rn_scope *scope) {
  scope->waited = true;
  if (atomic_load(&rn_deferred_frees_of(scope->context)->count) > 0)
    RN_QUIETLY(if (rn_scope_activate(scope) == REIN_OK)
                   rn_collect(scope->context, RN_COLLECT_READY));
}

static rein_status add_and_collect(rn_context *context, rn_resource *resource) {
  rn_deferred_frees *deferred = rn_deferred_frees_of(context);
  rn_lock(&deferred->lock);
  atomic_fetch_add(&deferred->count, 1);
  atomic_fetch_add(&deferred->weight, resource->weight);
  if (!rn_waitlist_add(&deferred->waiting, rn_tracker_of(context), &resource->waiter))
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
  if (stalls) rn_resource_leave_fence_to_driver(resource);
  resource->waiter.usage = rn_resource_usage(resource);
  return rn_context_finish(context, add_and_collect(context, resource));
}

rein_status rn_defer_stalling_free(rn_resource *resource, rn_dispose *dispose, size_t bytes) {
  return defer(resource, dispose, bytes, bytes > 0);
}

rein_status rn_defer_free(rn_resource *resource, rn_dispose *dispose, size_t bytes) {
  return defer(resource, dispose, bytes, false);
}
