#include "runtime/usage.h"

#include "runtime/stream.h"

static uint64_t done_on(const rn_tracker *tracker, unsigned lane) {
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
  return needed_on(tracker, lane, UINT64_MAX) <= done_on(tracker, lane);
}

uint64_t rn_usage_pending(const rn_tracker *tracker, rn_usage usage) {
  uint64_t pending = 0;
  while (usage.lanes) {
    unsigned lane = rn_take_lane(&usage.lanes);
    if (needed_on(tracker, lane, usage.epoch) > done_on(tracker, lane))
      pending |= RN_LANE_BIT(lane);
  }
  return pending;
}

uint64_t rn_wait_begin(rn_tracker *tracker) {
  return atomic_fetch_add(&tracker->epoch, 1);
}

void rn_wait_finish(rn_tracker *tracker, unsigned lane, uint64_t epoch) {
  rn_raise(&tracker->lanes[lane].done, epoch);
  atomic_fetch_add(&tracker->progress, 1);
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

rein_status rn_wait_for_everything(rn_context *context, bool *waited) {
  bool may_wait = begin_whole_wait(context);
  RN_SET(waited, may_wait);
  if (!may_wait) return REIN_OK;
  uint64_t epoch = rn_wait_begin(&context->tracker);
  rein_status status = context->driver->cuCtxSynchronize();
  end_whole_wait(&context->tracker);
  if (status == REIN_OK) rn_wait_finish(&context->tracker, RN_LANE_EVERYTHING, epoch);
  return rn_context_result(context, status, "cuCtxSynchronize");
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
    if (atomic_load(&stream->exposed) && is_capturing(context, stream->raw)) return true;
  }
  return false;
}

static bool can_fence(rn_context *context, unsigned index) {
  const rn_lane *lane = &context->tracker.lanes[index];
  if (index == RN_LANE_EVERYTHING)
    return context->driver->cuCtxRecordEvent && !rn_any_stream_capturing(context);
  return lane->open && !is_capturing(context, lane->stream);
}

static rein_status record_fence(rn_context *context, unsigned index) {
  rn_lane *lane = &context->tracker.lanes[index];
  if (!lane->fence)
    REIN_TRY(RN_CALL(context, cuEventCreate, &lane->fence, RN_CU_EVENT_DISABLE_TIMING));
  uint64_t epoch = rn_wait_begin(&context->tracker);
  REIN_TRY(index == RN_LANE_EVERYTHING
               ? RN_CALL(context, cuCtxRecordEvent, context->raw, lane->fence)
               : RN_CALL(context, cuEventRecord, lane->fence, lane->stream));
  lane->fence_epoch = epoch;
  return REIN_OK;
}

rein_status rn_lane_fence(rn_context *context, unsigned lane) {
  const rn_tracker *tracker = &context->tracker;
  bool covered = is_idle(tracker, lane) ||
                 tracker->lanes[lane].fence_epoch >= needed_on(tracker, lane, UINT64_MAX);
  return covered || !can_fence(context, lane) ? REIN_OK : record_fence(context, lane);
}

/* A stream that closed while it could not be fenced leaves its work to a context-wide fence. */
static unsigned answering_lane(const rn_tracker *tracker, unsigned index, uint64_t epoch) {
  const rn_lane *lane = &tracker->lanes[index];
  return lane->open || lane->fence_epoch >= needed_on(tracker, index, epoch) ? index
                                                                             : RN_LANE_EVERYTHING;
}

static rein_status query_fence(rn_context *context, unsigned index, bool *done) {
  rn_lane *lane = &context->tracker.lanes[index];
  *done = lane->fence_epoch <= done_on(&context->tracker, index);
  if (*done) return REIN_OK;
  REIN_TRY(RN_QUERY(context, cuEventQuery, lane->fence, done));
  if (*done) rn_wait_finish(&context->tracker, index, lane->fence_epoch);
  return REIN_OK;
}

static rein_status poll_lane(rn_context *context, unsigned index) {
  rn_tracker *tracker = &context->tracker;
  bool done;
  REIN_TRY(query_fence(context, index, &done));
  if (!done || is_idle(tracker, index) || !can_fence(context, index)) return REIN_OK;

  if (index != RN_LANE_EVERYTHING) {
    /* An idle stream says so at once, while a new event would take microseconds to pass. */
    uint64_t epoch = rn_wait_begin(tracker);
    REIN_TRY(RN_QUERY(context, cuStreamQuery, tracker->lanes[index].stream, &done));
    if (done) {
      rn_wait_finish(tracker, index, epoch);
      return REIN_OK;
    }
  }
  REIN_TRY(record_fence(context, index));
  return query_fence(context, index, &done);
}

static rein_status poll_lanes(rn_context *context, uint64_t lanes) {
  uint64_t pending = rn_usage_pending(&context->tracker, (rn_usage){lanes, UINT64_MAX});
  while (pending)
    REIN_TRY(
        poll_lane(context, answering_lane(&context->tracker, rn_take_lane(&pending), UINT64_MAX)));
  return REIN_OK;
}

rein_status rn_lanes_poll(rn_context *context, uint64_t lanes) {
  RN_LOCKED(&context->tracker.lock);
  return poll_lanes(context, lanes);
}

/* What to wait for so that a lane's work up to some epoch has finished. */
typedef struct cover {
  unsigned lane;
  uint64_t epoch;
  rn_cu_event fence;
  bool whole_context; /* on a driver with no context-wide event; if neither, nothing can be done */
} cover;

static rein_status find_cover(rn_context *context, unsigned index, uint64_t epoch, cover *found) {
  rn_tracker *tracker = &context->tracker;
  RN_LOCKED(&tracker->lock);
  uint64_t needed = needed_on(tracker, index, epoch);
  *found = (cover){.lane = answering_lane(tracker, index, epoch)};
  const rn_lane *lane = &tracker->lanes[found->lane];
  if (needed <= done_on(tracker, index)) return REIN_OK;
  if (lane->fence_epoch < needed && can_fence(context, found->lane))
    REIN_TRY(record_fence(context, found->lane));
  if (lane->fence_epoch >= needed) {
    found->fence = lane->fence;
    found->epoch = lane->fence_epoch;
  } else {
    found->whole_context = found->lane == RN_LANE_EVERYTHING;
  }
  return REIN_OK;
}

rein_status rn_usage_wait(rn_context *context, rn_usage usage) {
  for (uint64_t pending = rn_usage_pending(&context->tracker, usage); pending;) {
    cover found;
    REIN_TRY(find_cover(context, rn_take_lane(&pending), usage.epoch, &found));
    if (found.whole_context) REIN_TRY(rn_wait_for_everything(context, NULL));
    if (!found.fence) continue;
    REIN_TRY(RN_CALL(context, cuEventSynchronize, found.fence));
    rn_wait_finish(&context->tracker, found.lane, found.epoch);
  }
  return REIN_OK;
}

rein_status rn_usage_wait_regardless(rn_context *context, rn_usage usage) {
  rein_status status = rn_usage_wait(context, usage);
  if (status == REIN_OK || rn_context_lost(context)) return status;
  RN_DIVERTED(attempt);
  rn_wait_for_everything(context, NULL);
  return status;
}

rein_status rn_usage_precede(rn_context *context, rn_usage usage, rn_cu_stream stream) {
  for (uint64_t pending = rn_usage_pending(&context->tracker, usage); pending;) {
    cover found;
    REIN_TRY(find_cover(context, rn_take_lane(&pending), usage.epoch, &found));
    if (found.whole_context) REIN_TRY(rn_wait_for_everything(context, NULL));
    if (found.fence) REIN_TRY(RN_CALL(context, cuStreamWaitEvent, stream, found.fence, 0));
  }
  return REIN_OK;
}

static unsigned unused_lane(const rn_tracker *tracker) {
  unsigned index = 0;
  while (index < RN_LANE_EVERYTHING && (tracker->lanes[index].open || !is_idle(tracker, index)))
    index++;
  return index;
}

rein_status rn_lane_open(rn_context *context, rn_cu_stream stream, unsigned *index) {
  rn_tracker *tracker = &context->tracker;
  *index = RN_LANE_EVERYTHING;
  /* That handle means another stream on each thread, so no other thread could fence it. */
  if (stream == RN_CU_STREAM_PER_THREAD) return REIN_OK;

  bool done;
  if (unused_lane(tracker) == RN_LANE_EVERYTHING)
    for (unsigned i = 0; i < RN_LANE_EVERYTHING; i++)
      if (!tracker->lanes[i].open) REIN_TRY(query_fence(context, i, &done));
  *index = unused_lane(tracker);
  if (*index == RN_LANE_EVERYTHING) return REIN_OK;
  rn_lane *lane = &tracker->lanes[*index];
  lane->open = true;
  lane->has_unseen_work = false;
  lane->stream = stream;
  return REIN_OK;
}

rein_status rn_lane_close(rn_context *context, unsigned index) {
  if (index == RN_LANE_EVERYTHING) return REIN_OK;
  rn_lane *lane = &context->tracker.lanes[index];
  if (lane->has_unseen_work) rn_lane_note_use(&context->tracker, index);
  rein_status status = rn_context_lost(context) ? REIN_OK : rn_lane_fence(context, index);
  lane->open = false;
  if (!is_idle(&context->tracker, index) &&
      answering_lane(&context->tracker, index, UINT64_MAX) != index)
    rn_lane_note_use(&context->tracker, RN_LANE_EVERYTHING);
  return status;
}
