#include "runtime/tracking/fence.h"

#include "base/process.h"
#include "runtime/batch/batch.h"
#include "runtime/context/stall.h"

/* Waiting for several timelines at once is done by asking, at first eagerly. */
#define EAGER_POLLING_NS 200000
#define POLLING_PAUSE_NS 100000

static bool is_idle(const rn_tracker *tracker, unsigned timeline) {
  return rn_timeline_needed(tracker, timeline, UINT64_MAX) <= rn_timeline_done(tracker, timeline);
}

#define EACH_BATCH(stream, context)                                                                \
  RN_LIST_EACH (rn_tracked_stream, stream, &rn_tracker_of(context)->streams, link)                 \
    if (stream->batch)

/* The lock is held. */
static void submit_batches(rn_context *context) {
  if (!rn_has_batches(context)) return;
  EACH_BATCH(stream, context) rn_batch_submit(stream->batch);
}

void rn_submit_held_work(rn_context *context) {
  if (!rn_has_batches(context)) return;
  RN_LOCKED(&rn_tracker_of(context)->lock);
  submit_batches(context);
}

void rn_submit_before_null_stream(rn_context *context) {
  if (!rn_has_batches(context)) return;
  RN_LOCKED(&rn_tracker_of(context)->lock);
  EACH_BATCH(stream, context) {
    if (!stream->is_non_blocking) rn_batch_submit(stream->batch);
  }
}

rein_status rn_take_held_failure(rn_context *context) {
  if (!rn_has_batches(context)) return REIN_OK;
  RN_LOCKED(&rn_tracker_of(context)->lock);
  EACH_BATCH(stream, context) REIN_TRY(rn_batch_take_failure(stream->batch));
  return rn_held_work_result(context);
}

uint64_t rn_timelines_holding_work(rn_context *context) {
  if (!rn_has_batches(context)) return 0;
  uint64_t timelines = 0;
  RN_LOCKED(&rn_tracker_of(context)->lock);
  EACH_BATCH(stream, context) {
    if (rn_batch_holds_work(stream->batch)) timelines |= RN_TIMELINE_BIT(stream->timeline);
  }
  return timelines;
}

void rn_forget_module(rn_context *context, const rn_object *module) {
  if (!rn_has_batches(context)) return;
  RN_LOCKED(&rn_tracker_of(context)->lock);
  EACH_BATCH(stream, context) rn_batch_forget(stream->batch, module);
}

/* The epoch that a fence or a query of the stream will cover. The lock is held. */
static uint64_t begin_stream_wait(rn_context *context, const rn_tracked_stream *stream) {
  uint64_t epoch = rn_wait_begin(rn_tracker_of(context));
  if (stream->batch) rn_batch_submit(stream->batch);
  return epoch;
}

static bool begin_context_wait(rn_context *context) {
  RN_LOCKED(&rn_tracker_of(context)->lock);
  if (rn_any_stream_capturing(context)) return false;
  rn_tracker_of(context)->context_waits++;
  return true;
}

static void end_context_wait(rn_tracker *tracker) {
  RN_LOCKED(&tracker->lock);
  if (--tracker->context_waits == 0) rn_wake_all(&tracker->context_wait_ended);
}

rein_status rn_wait_for_everything(rn_context *context) {
  bool may_synchronize = begin_context_wait(context);
  uint64_t epoch = rn_wait_begin(rn_tracker_of(context));
  rn_submit_held_work(context);
  rein_status status =
      may_synchronize
          ? rn_context_result(context, context->driver->cuCtxSynchronize(), "cuCtxSynchronize")
          : rn_stall(context);
  if (may_synchronize) end_context_wait(rn_tracker_of(context));
  if (status == REIN_OK) rn_wait_finish(rn_tracker_of(context), RN_CONTEXT_TIMELINE, epoch);
  return status;
}

void rn_await_context_waits(rn_tracker *tracker) {
  while (tracker->context_waits > 0)
    rn_wait(&tracker->context_wait_ended, &tracker->lock);
}

rein_status rn_tracker_destroy(rn_context *context) {
  rein_status status = REIN_OK;
  for (unsigned i = 0; i < RN_TIMELINE_COUNT; i++) {
    rn_cu_event fence = rn_tracker_of(context)->timelines[i].fence;
    if (fence) status = RN_AND_THEN(status, RN_DISPOSE(context, cuEventDestroy, fence));
  }
  return status;
}

/* The NULL stream counts as capturing while a stream that it takes turns with is. */
static bool is_capturing(const rn_context *context, rn_cu_stream stream) {
  int state = RN_CU_STREAM_CAPTURE_STATUS_NONE;
  return context->driver->cuStreamIsCapturing(stream, &state) ==
             REIN_ERROR_STREAM_CAPTURE_IMPLICIT ||
         state != RN_CU_STREAM_CAPTURE_STATUS_NONE;
}

bool rn_any_stream_capturing(rn_context *context) {
  if (atomic_load(&rn_tracker_of(context)->captures) > 0 ||
      is_capturing(context, RN_CU_STREAM_LEGACY))
    return true;
  RN_LIST_EACH (rn_tracked_stream, stream, &rn_tracker_of(context)->streams, link) {
    RN_BORROWED(borrowed, atomic_load(&stream->exposed) ? stream : NULL);
    if (borrowed && is_capturing(context, borrowed->raw)) return true;
  }
  return false;
}

rein_status rn_context_refuse_capture(rn_context *context, const char *action, const char *remedy) {
  RN_LOCKED(&rn_tracker_of(context)->lock);
  if (!rn_any_stream_capturing(context)) return REIN_OK;
  return RN_FAIL(REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                 "%s %s would break the capture on one of its streams; %s", action,
                 RN_NAME(context), remedy);
}

static rein_status create_fence(rn_context *context, rn_timeline *timeline) {
  return timeline->fence
             ? REIN_OK
             : RN_CALL(context, cuEventCreate, &timeline->fence, RN_CU_EVENT_DISABLE_TIMING);
}

static rein_status try_fencing_context(rn_context *context) {
  rn_timeline *timeline = &rn_tracker_of(context)->timelines[RN_CONTEXT_TIMELINE];
  if (!context->driver->cuCtxRecordEvent || rn_any_stream_capturing(context)) return REIN_OK;
  REIN_TRY(create_fence(context, timeline));
  uint64_t epoch = rn_wait_begin(rn_tracker_of(context));
  submit_batches(context);
  REIN_TRY(RN_CALL(context, cuCtxRecordEvent, context->raw, timeline->fence));
  timeline->fence_epoch = epoch;
  return REIN_OK;
}

/* Its owner may begin a capture on another thread at any moment. The driver calls an event invalid
 * if that capture has ended already. */
static bool fence_was_captured(const rn_context *context, const rn_timeline *timeline) {
  return atomic_load(&timeline->stream->exposed) &&
         (is_capturing(context, timeline->stream->raw) ||
          context->driver->cuEventQuery(timeline->fence) == REIN_ERROR_INVALID_VALUE);
}

static rein_status try_fencing(rn_context *context, unsigned index) {
  if (index == RN_CONTEXT_TIMELINE) return try_fencing_context(context);
  rn_timeline *timeline = &rn_tracker_of(context)->timelines[index];
  RN_BORROWED(stream, timeline->stream);
  if (!stream || is_capturing(context, stream->raw)) return REIN_OK;
  REIN_TRY(create_fence(context, timeline));
  uint64_t epoch = begin_stream_wait(context, stream);
  REIN_TRY(RN_CALL(context, cuEventRecord, timeline->fence, stream->raw));
  timeline->fence_epoch = fence_was_captured(context, timeline) ? 0 : epoch;
  return REIN_OK;
}

rein_status rn_timeline_fence(rn_context *context, unsigned timeline) {
  const rn_tracker *tracker = rn_tracker_of(context);
  bool covered =
      is_idle(tracker, timeline) ||
      tracker->timelines[timeline].fence_epoch >= rn_timeline_needed(tracker, timeline, UINT64_MAX);
  return covered ? REIN_OK : try_fencing(context, timeline);
}

/* A stream that went while it could not be fenced leaves its work to a context-wide fence. */
static unsigned answering_timeline(const rn_tracker *tracker, unsigned index, uint64_t needed) {
  const rn_timeline *timeline = &tracker->timelines[index];
  bool has_stream = timeline->stream && !atomic_load(&timeline->stream->disowned);
  return has_stream || timeline->fence_epoch >= needed ? index : RN_CONTEXT_TIMELINE;
}

static bool has_pending_fence(const rn_tracker *tracker, unsigned index) {
  return tracker->timelines[index].fence_epoch > rn_timeline_done(tracker, index);
}

static rein_status query_fence(rn_context *context, unsigned index) {
  rn_timeline *timeline = &rn_tracker_of(context)->timelines[index];
  bool done = false;
  if (has_pending_fence(rn_tracker_of(context), index))
    REIN_TRY(RN_QUERY(context, cuEventQuery, timeline->fence, &done));
  if (done) rn_wait_finish(rn_tracker_of(context), index, timeline->fence_epoch);
  return REIN_OK;
}

/* An idle stream says so at once, while a new event would take microseconds to pass. Asking would
 * break a capture, so only a stream that nobody else can start one on is asked. */
static rein_status query_own_stream(rn_context *context, unsigned index) {
  const rn_tracked_stream *stream = rn_tracker_of(context)->timelines[index].stream;
  if (!stream || atomic_load(&stream->exposed) || is_capturing(context, stream->raw))
    return REIN_OK;
  bool done;
  uint64_t epoch = begin_stream_wait(context, stream);
  REIN_TRY(RN_QUERY(context, cuStreamQuery, stream->raw, &done));
  if (done) rn_wait_finish(rn_tracker_of(context), index, epoch);
  return REIN_OK;
}

/* Sets `*is_hidden` if the timeline has work whose end no fence will show. */
static rein_status poll_timeline(rn_context *context, unsigned polled, bool *is_hidden) {
  rn_tracker *tracker = rn_tracker_of(context);
  uint64_t needed = rn_timeline_needed(tracker, polled, UINT64_MAX);
  unsigned index = answering_timeline(tracker, polled, needed);
  *is_hidden = false;
  REIN_TRY(query_fence(context, index));
  if (has_pending_fence(tracker, index) || needed <= rn_timeline_done(tracker, polled))
    return REIN_OK;
  REIN_TRY(query_own_stream(context, index));
  if (needed <= rn_timeline_done(tracker, polled)) return REIN_OK;
  REIN_TRY(try_fencing(context, index));
  *is_hidden = tracker->timelines[index].fence_epoch < needed;
  return query_fence(context, index);
}

static rein_status poll_timelines(rn_context *context, uint64_t timelines, uint64_t *hidden) {
  RN_LOCKED(&rn_tracker_of(context)->lock);
  *hidden = 0;
  for (uint64_t left = rn_usage_pending(rn_tracker_of(context), (rn_usage){timelines, UINT64_MAX});
       left;) {
    unsigned timeline = rn_take_timeline(&left);
    bool is_hidden;
    REIN_TRY(poll_timeline(context, timeline, &is_hidden));
    if (is_hidden) *hidden |= RN_TIMELINE_BIT(timeline);
  }
  return REIN_OK;
}

rein_status rn_timelines_poll(rn_context *context, uint64_t timelines) {
  return poll_timelines(context, timelines, &(uint64_t){0});
}

/* It only ever goes up. */
static uint64_t progress_on(const rn_tracker *tracker, uint64_t timelines) {
  uint64_t sum = 0;
  while (timelines)
    sum += rn_timeline_done(tracker, rn_take_timeline(&timelines));
  return sum;
}

rein_status rn_timelines_await_any(rn_context *context, uint64_t timelines) {
  const rn_tracker *tracker = rn_tracker_of(context);
  const uint64_t before = progress_on(tracker, timelines), began = rn_now_ns();
  if (rn_usage_pending(tracker, (rn_usage){timelines, UINT64_MAX}) != timelines) return REIN_OK;
  for (uint64_t hidden;;) {
    REIN_TRY(poll_timelines(context, timelines, &hidden));
    if (progress_on(tracker, timelines) != before) return REIN_OK;
    if (rn_context_lost(context)) return rn_context_fail_lost(context);
    if (hidden == timelines) return timelines ? rn_wait_for_everything(context) : REIN_OK;
    if (rn_now_ns() - began < EAGER_POLLING_NS)
      rn_thread_yield();
    else
      rn_sleep_ns(POLLING_PAUSE_NS);
  }
}

/* An event that passes once a timeline's work up to some epoch has finished. */
typedef struct fence_point {
  unsigned timeline;
  uint64_t epoch;
  rn_cu_event fence; /* NULL if there can be none */
} fence_point;

static rein_status find_fence_point(rn_context *context, unsigned index, uint64_t epoch,
                                    fence_point *found) {
  rn_tracker *tracker = rn_tracker_of(context);
  RN_LOCKED(&tracker->lock);
  uint64_t needed = rn_timeline_needed(tracker, index, epoch);
  *found = (fence_point){.timeline = answering_timeline(tracker, index, needed)};
  const rn_timeline *timeline = &tracker->timelines[found->timeline];
  if (timeline->fence_epoch < needed) REIN_TRY(try_fencing(context, found->timeline));
  if (timeline->fence_epoch >= needed)
    *found = (fence_point){found->timeline, timeline->fence_epoch, timeline->fence};
  return REIN_OK;
}

static rein_status wait_for_fence_point(rn_context *context, fence_point found) {
  if (!found.fence) return rn_wait_for_everything(context);
  REIN_TRY(RN_CALL(context, cuEventSynchronize, found.fence));
  rn_wait_finish(rn_tracker_of(context), found.timeline, found.epoch);
  return REIN_OK;
}

rein_status rn_usage_wait(rn_context *context, rn_usage usage) {
  /* Work that is queued meanwhile must not keep the wait from ending. */
  uint64_t now = atomic_load(&rn_tracker_of(context)->epoch);
  usage.epoch = RN_MIN(usage.epoch, now);
  while ((usage.timelines = rn_usage_pending(rn_tracker_of(context), usage))) {
    fence_point found;
    REIN_TRY(find_fence_point(context, rn_take_timeline(&(uint64_t){usage.timelines}), usage.epoch,
                              &found));
    REIN_TRY(wait_for_fence_point(context, found));
  }
  return REIN_OK;
}

rein_status rn_usage_wait_regardless(rn_context *context, rn_usage usage) {
  rein_status status = rn_usage_wait(context, usage);
  if (status == REIN_OK || rn_context_lost(context)) return status;
  RN_DIVERTED(attempt);
  rn_wait_for_everything(context);
  return status;
}

rein_status rn_usage_precede(rn_context *context, rn_usage usage, rn_cu_stream stream) {
  while ((usage.timelines = rn_usage_pending(rn_tracker_of(context), usage))) {
    fence_point found;
    REIN_TRY(find_fence_point(context, rn_take_timeline(&usage.timelines), usage.epoch, &found));
    REIN_TRY(found.fence ? RN_CALL(context, cuStreamWaitEvent, stream, found.fence, 0)
                         : rn_wait_for_everything(context));
  }
  return REIN_OK;
}

static unsigned unused_timeline(const rn_tracker *tracker) {
  unsigned index = 0;
  while (index < RN_CONTEXT_TIMELINE &&
         (tracker->timelines[index].stream || !is_idle(tracker, index)))
    index++;
  return index;
}

rein_status rn_timeline_open(rn_context *context, rn_tracked_stream *stream) {
  rn_tracker *tracker = rn_tracker_of(context);
  rn_list_append(&tracker->streams, &stream->link);
  if (stream->batch) atomic_fetch_add(&tracker->batched_streams, 1);
  /* That handle means another stream on each thread, so no other thread could fence it. */
  if (stream->raw == RN_CU_STREAM_PER_THREAD) return REIN_OK;
  if (unused_timeline(tracker) == RN_CONTEXT_TIMELINE)
    for (unsigned i = 0; i < RN_CONTEXT_TIMELINE; i++)
      if (!tracker->timelines[i].stream) REIN_TRY(query_fence(context, i));
  stream->timeline = unused_timeline(tracker);
  if (stream->timeline == RN_CONTEXT_TIMELINE) return REIN_OK;
  tracker->timelines[stream->timeline].stream = stream;
  tracker->timelines[stream->timeline].has_unseen_work = false;
  return REIN_OK;
}

rein_status rn_timeline_close(rn_context *context, rn_tracked_stream *stream) {
  if (stream->batch && !rn_list_empty(&stream->link)) {
    rn_batch_submit(stream->batch);
    rn_batch_forget(stream->batch, NULL);
    atomic_fetch_sub(&rn_tracker_of(context)->batched_streams, 1);
  }
  rn_list_remove(&stream->link);
  if (stream->timeline == RN_CONTEXT_TIMELINE) return REIN_OK;
  rn_timeline *timeline = &rn_tracker_of(context)->timelines[stream->timeline];
  if (timeline->has_unseen_work) rn_timeline_note_use(rn_tracker_of(context), stream->timeline);
  rein_status status =
      rn_context_lost(context) ? REIN_OK : rn_timeline_fence(context, stream->timeline);
  timeline->stream = NULL;
  return status;
}
