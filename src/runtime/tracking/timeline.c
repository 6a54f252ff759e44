#include "runtime/tracking/timeline.h"

#include "base/process.h"

/* A driver call that takes longer has its stream already, and is stuck behind the callback. */
#define LONGEST_BORROWING_NS RN_NS_PER_S

rn_tracked_stream *rn_stream_borrow(rn_tracked_stream *stream) {
  if (!stream) return NULL;
  atomic_store(&stream->borrowed, true);
  if (!atomic_load(&stream->disowned)) return stream;
  rn_stream_return(&stream);
  return NULL;
}

void rn_stream_return(rn_tracked_stream **stream) {
  if (*stream) atomic_store(&(*stream)->borrowed, false);
}

void rn_tracked_stream_disown(rn_tracked_stream *stream) {
  atomic_store(&stream->disowned, true);
  for (uint64_t deadline = rn_now_ns() + LONGEST_BORROWING_NS;
       atomic_load(&stream->borrowed) && rn_now_ns() < deadline;)
    rn_thread_yield();
}

void rn_tracker_init(rn_tracker *tracker) {
  atomic_init(&tracker->epoch, 1);
  tracker->lock = (rn_mutex)RN_MUTEX_INIT;
  tracker->context_wait_ended = (rn_condition)RN_CONDITION_INIT;
  rn_list_init(&tracker->streams);
}

uint64_t rn_timeline_done(const rn_tracker *tracker, unsigned timeline) {
  uint64_t own = atomic_load(&tracker->timelines[timeline].done);
  uint64_t all = atomic_load(&tracker->timelines[RN_CONTEXT_TIMELINE].done);
  return RN_MAX(own, all);
}

uint64_t rn_usage_pending(const rn_tracker *tracker, rn_usage usage) {
  uint64_t pending = 0;
  while (usage.timelines) {
    unsigned timeline = rn_take_timeline(&usage.timelines);
    if (rn_timeline_needed(tracker, timeline, usage.epoch) > rn_timeline_done(tracker, timeline))
      pending |= RN_TIMELINE_BIT(timeline);
  }
  return pending;
}

uint64_t rn_wait_begin(rn_tracker *tracker) {
  return atomic_fetch_add(&tracker->epoch, 1);
}

void rn_wait_finish(rn_tracker *tracker, unsigned timeline, uint64_t epoch) {
  rn_raise(&tracker->timelines[timeline].done, epoch);
}
