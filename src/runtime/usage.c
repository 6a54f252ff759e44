#include "runtime/usage.h"

#include "base/process.h"
#include "runtime/stall.h"
#include "runtime/stream.h"

/* Waiting for several lanes at once is done by asking, at first eagerly. */
#define EAGER_POLLING_NS 200000
#define POLLING_PAUSE_NS 100000

uint64_t rn_lane_done(const rn_tracker *tracker, unsigned lane) {
  uint64_t own = atomic_load(&tracker->lanes[lane].done);
  uint64_t all = atomic_load(&tracker->lanes[RN_LANE_EVERYTHING].done);
  return RN_MAX(own, all);
}

/* The epoch that must be done on `lane` for its work up to `epoch` to have finished. */
static uint64_t needed_on(const rn_tracker *tracker, unsigned lane, uint64_t epoch) {
  uint64_t last_use = atomic_load(&tracker->lanes[lane].last_use);
  return RN_MIN(epoch, last_use);
}

static bool is_idle(const rn_tracker *tracker, unsigned lane) {
  return needed_on(tracker, lane, UINT64_MAX) <= rn_lane_done(tracker, lane);
}

uint64_t rn_usage_pending(const rn_tracker *tracker, rn_usage usage) {
  uint64_t pending = 0;
  while (usage.lanes) {
    unsigned lane = rn_take_lane(&usage.lanes);
    if (needed_on(tracker, lane, usage.epoch) > rn_lane_done(tracker, lane))
      pending |= RN_LANE_BIT(lane);
  }
  return pending;
}

uint64_t rn_wait_begin(rn_tracker *tracker) {
  return atomic_fetch_add(&tracker->epoch, 1);
}

void rn_wait_finish(rn_tracker *tracker, unsigned lane, uint64_t epoch) {
  rn_raise(&tracker->lanes[lane].done, epoch);
}

static bool begin_whole_wait(rn_context *context) {
  RN_LOCKED(&context->tracker.lock);
  if (rn_any_stream_capturing(context)) return false;
  context->tracker.whole_waits++;
  return true;
}

static void end_whole_wait(rn_tracker *tracker) {
  RN_LOCKED(&tracker->lock);
  if (--tracker->whole_waits == 0) rn_wake_all(&tracker->whole_wait_ended);
}

rein_status rn_wait_for_everything(rn_context *context) {
  bool may_synchronize = begin_whole_wait(context);
  uint64_t epoch = rn_wait_begin(&context->tracker);
  rein_status status =
      may_synchronize
          ? rn_context_result(context, context->driver->cuCtxSynchronize(), "cuCtxSynchronize")
          : rn_stall(context);
  if (may_synchronize) end_whole_wait(&context->tracker);
  if (status == REIN_OK) rn_wait_finish(&context->tracker, RN_LANE_EVERYTHING, epoch);
  return status;
}

void rn_await_whole_waits(rn_tracker *tracker) {
  while (tracker->whole_waits > 0)
    rn_wait(&tracker->whole_wait_ended, &tracker->lock);
}

void rn_tracker_init(rn_tracker *tracker) {
  atomic_init(&tracker->epoch, 1);
  tracker->lock = (rn_mutex)RN_MUTEX_INIT;
  tracker->whole_wait_ended = (rn_condition)RN_CONDITION_INIT;
  rn_list_init(&tracker->streams);
}

rein_status rn_tracker_destroy(rn_context *context) {
  rein_status status = REIN_OK;
  for (unsigned i = 0; i < RN_LANE_COUNT; i++) {
    rn_cu_event fence = context->tracker.lanes[i].fence;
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
  if (atomic_load(&context->tracker.captures) > 0 || is_capturing(context, RN_CU_STREAM_LEGACY))
    return true;
  RN_LIST_EACH (rn_stream, stream, &context->tracker.streams, link) {
    RN_BORROWED(borrowed, atomic_load(&stream->exposed) ? stream : NULL);
    if (borrowed && is_capturing(context, borrowed->raw)) return true;
  }
  return false;
}

static rein_status create_fence(rn_context *context, rn_lane *lane) {
  return lane->fence ? REIN_OK
                     : RN_CALL(context, cuEventCreate, &lane->fence, RN_CU_EVENT_DISABLE_TIMING);
}

static rein_status try_fencing_context(rn_context *context) {
  rn_lane *lane = &context->tracker.lanes[RN_LANE_EVERYTHING];
  if (!context->driver->cuCtxRecordEvent || rn_any_stream_capturing(context)) return REIN_OK;
  REIN_TRY(create_fence(context, lane));
  uint64_t epoch = rn_wait_begin(&context->tracker);
  REIN_TRY(RN_CALL(context, cuCtxRecordEvent, context->raw, lane->fence));
  lane->fence_epoch = epoch;
  return REIN_OK;
}

/* Its owner may begin a capture on another thread at any moment. The driver calls an event invalid
 * if that capture has ended already. */
static bool fence_was_captured(const rn_context *context, const rn_lane *lane) {
  return atomic_load(&lane->stream->exposed) &&
         (is_capturing(context, lane->stream->raw) ||
          context->driver->cuEventQuery(lane->fence) == REIN_ERROR_INVALID_VALUE);
}

static rein_status try_fencing(rn_context *context, unsigned index) {
  if (index == RN_LANE_EVERYTHING) return try_fencing_context(context);
  rn_lane *lane = &context->tracker.lanes[index];
  RN_BORROWED(stream, lane->stream);
  if (!stream || is_capturing(context, stream->raw)) return REIN_OK;
  REIN_TRY(create_fence(context, lane));
  uint64_t epoch = rn_wait_begin(&context->tracker);
  REIN_TRY(RN_CALL(context, cuEventRecord, lane->fence, stream->raw));
  lane->fence_epoch = fence_was_captured(context, lane) ? 0 : epoch;
  return REIN_OK;
}

rein_status rn_lane_fence(rn_context *context, unsigned lane) {
  const rn_tracker *tracker = &context->tracker;
  bool covered = is_idle(tracker, lane) ||
                 tracker->lanes[lane].fence_epoch >= needed_on(tracker, lane, UINT64_MAX);
  return covered ? REIN_OK : try_fencing(context, lane);
}

/* A stream that went while it could not be fenced leaves its work to a context-wide fence. */
static unsigned answering_lane(const rn_tracker *tracker, unsigned index, uint64_t needed) {
  const rn_lane *lane = &tracker->lanes[index];
  bool has_stream = lane->stream && !atomic_load(&lane->stream->disowned);
  return has_stream || lane->fence_epoch >= needed ? index : RN_LANE_EVERYTHING;
}

static bool has_pending_fence(const rn_tracker *tracker, unsigned index) {
  return tracker->lanes[index].fence_epoch > rn_lane_done(tracker, index);
}

static rein_status query_fence(rn_context *context, unsigned index) {
  rn_lane *lane = &context->tracker.lanes[index];
  bool done = false;
  if (has_pending_fence(&context->tracker, index))
    REIN_TRY(RN_QUERY(context, cuEventQuery, lane->fence, &done));
  if (done) rn_wait_finish(&context->tracker, index, lane->fence_epoch);
  return REIN_OK;
}

/* An idle stream says so at once, while a new event would take microseconds to pass. Asking would
 * break a capture, so only a stream that nobody else can start one on is asked. */
static rein_status query_own_stream(rn_context *context, unsigned index) {
  const rn_stream *stream = context->tracker.lanes[index].stream;
  if (!stream || atomic_load(&stream->exposed) || is_capturing(context, stream->raw))
    return REIN_OK;
  bool done;
  uint64_t epoch = rn_wait_begin(&context->tracker);
  REIN_TRY(RN_QUERY(context, cuStreamQuery, stream->raw, &done));
  if (done) rn_wait_finish(&context->tracker, index, epoch);
  return REIN_OK;
}

/* Sets `*is_hidden` if the lane has work whose end no fence will show. */
static rein_status poll_lane(rn_context *context, unsigned polled, bool *is_hidden) {
  rn_tracker *tracker = &context->tracker;
  uint64_t needed = needed_on(tracker, polled, UINT64_MAX);
  unsigned index = answering_lane(tracker, polled, needed);
  *is_hidden = false;
  REIN_TRY(query_fence(context, index));
  if (has_pending_fence(tracker, index) || needed <= rn_lane_done(tracker, polled)) return REIN_OK;
  REIN_TRY(query_own_stream(context, index));
  if (needed <= rn_lane_done(tracker, polled)) return REIN_OK;
  REIN_TRY(try_fencing(context, index));
  *is_hidden = tracker->lanes[index].fence_epoch < needed;
  return query_fence(context, index);
}

static rein_status poll_lanes(rn_context *context, uint64_t lanes, uint64_t *hidden) {
  RN_LOCKED(&context->tracker.lock);
  *hidden = 0;
  for (uint64_t left = rn_usage_pending(&context->tracker, (rn_usage){lanes, UINT64_MAX}); left;) {
    unsigned lane = rn_take_lane(&left);
    bool is_hidden;
    REIN_TRY(poll_lane(context, lane, &is_hidden));
    if (is_hidden) *hidden |= RN_LANE_BIT(lane);
  }
  return REIN_OK;
}

rein_status rn_lanes_poll(rn_context *context, uint64_t lanes) {
  return poll_lanes(context, lanes, &(uint64_t){0});
}

/* It only ever goes up. */
static uint64_t progress_on(const rn_tracker *tracker, uint64_t lanes) {
  uint64_t sum = 0;
  while (lanes)
    sum += rn_lane_done(tracker, rn_take_lane(&lanes));
  return sum;
}

rein_status rn_lanes_await_any(rn_context *context, uint64_t lanes) {
  const rn_tracker *tracker = &context->tracker;
  const uint64_t before = progress_on(tracker, lanes), began = rn_now_ns();
  if (rn_usage_pending(tracker, (rn_usage){lanes, UINT64_MAX}) != lanes) return REIN_OK;
  for (uint64_t hidden;;) {
    REIN_TRY(poll_lanes(context, lanes, &hidden));
    if (progress_on(tracker, lanes) != before) return REIN_OK;
    if (rn_context_lost(context)) return rn_context_fail_lost(context);
    if (hidden == lanes) return lanes ? rn_wait_for_everything(context) : REIN_OK;
    if (rn_now_ns() - began < EAGER_POLLING_NS)
      rn_thread_yield();
    else
      rn_sleep_ns(POLLING_PAUSE_NS);
  }
}

/* An event that passes once a lane's work up to some epoch has finished. */
typedef struct cover {
  unsigned lane;
  uint64_t epoch;
  rn_cu_event fence; /* NULL if there can be none */
} cover;

static rein_status find_cover(rn_context *context, unsigned index, uint64_t epoch, cover *found) {
  rn_tracker *tracker = &context->tracker;
  RN_LOCKED(&tracker->lock);
  uint64_t needed = needed_on(tracker, index, epoch);
  *found = (cover){.lane = answering_lane(tracker, index, needed)};
  const rn_lane *lane = &tracker->lanes[found->lane];
  if (lane->fence_epoch < needed) REIN_TRY(try_fencing(context, found->lane));
  if (lane->fence_epoch >= needed) *found = (cover){found->lane, lane->fence_epoch, lane->fence};
  return REIN_OK;
}

static rein_status wait_for_cover(rn_context *context, cover found) {
  if (!found.fence) return rn_wait_for_everything(context);
  REIN_TRY(RN_CALL(context, cuEventSynchronize, found.fence));
  rn_wait_finish(&context->tracker, found.lane, found.epoch);
  return REIN_OK;
}

rein_status rn_usage_wait(rn_context *context, rn_usage usage) {
  /* Work that is queued meanwhile must not keep the wait from ending. */
  uint64_t now = atomic_load(&context->tracker.epoch);
  usage.epoch = RN_MIN(usage.epoch, now);
  while ((usage.lanes = rn_usage_pending(&context->tracker, usage))) {
    cover found;
    REIN_TRY(find_cover(context, rn_take_lane(&(uint64_t){usage.lanes}), usage.epoch, &found));
    REIN_TRY(wait_for_cover(context, found));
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
  while ((usage.lanes = rn_usage_pending(&context->tracker, usage))) {
    cover found;
    REIN_TRY(find_cover(context, rn_take_lane(&usage.lanes), usage.epoch, &found));
    REIN_TRY(found.fence ? RN_CALL(context, cuStreamWaitEvent, stream, found.fence, 0)
                         : rn_wait_for_everything(context));
  }
  return REIN_OK;
}

static unsigned unused_lane(const rn_tracker *tracker) {
  unsigned index = 0;
  while (index < RN_LANE_EVERYTHING && (tracker->lanes[index].stream || !is_idle(tracker, index)))
    index++;
  return index;
}

rein_status rn_lane_open(rn_context *context, rn_stream *stream) {
  rn_tracker *tracker = &context->tracker;
  /* That handle means another stream on each thread, so no other thread could fence it. */
  if (stream->raw == RN_CU_STREAM_PER_THREAD) return REIN_OK;
  if (unused_lane(tracker) == RN_LANE_EVERYTHING)
    for (unsigned i = 0; i < RN_LANE_EVERYTHING; i++)
      if (!tracker->lanes[i].stream) REIN_TRY(query_fence(context, i));
  stream->lane = unused_lane(tracker);
  if (stream->lane == RN_LANE_EVERYTHING) return REIN_OK;
  tracker->lanes[stream->lane].stream = stream;
  tracker->lanes[stream->lane].has_unseen_work = false;
  return REIN_OK;
}

rein_status rn_lane_close(rn_context *context, const rn_stream *stream) {
  if (stream->lane == RN_LANE_EVERYTHING) return REIN_OK;
  rn_lane *lane = &context->tracker.lanes[stream->lane];
  if (lane->has_unseen_work) rn_lane_note_use(&context->tracker, stream->lane);
  rein_status status = rn_context_lost(context) ? REIN_OK : rn_lane_fence(context, stream->lane);
  lane->stream = NULL;
  return status;
}
