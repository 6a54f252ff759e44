#include "cpu/driver/precedence.h"

/* The host's threads count as one, since what orders them cannot be seen from here. */
static rn_clock *host;
static rn_clock *signalled;

/* Adds the finished work that the stream's next work follows, as queue.c schedules it. */
static void add_awaited(rn_clock **clock, const rn_sw_stream *stream) {
  const rn_sw_context *context = stream->context;
  rn_clock_merge(clock, stream->done);
  rn_clock_merge(clock, context->awaited);
  if (stream == context->barrier)
    rn_clock_merge(clock, context->done);
  else if (stream == context->legacy)
    rn_clock_merge(clock, context->blocking_done);
  else if (!(stream->flags & RN_CU_STREAM_NON_BLOCKING) && context->legacy)
    rn_clock_merge(clock, context->legacy->done);
}

void rn_sw_note_queued(rn_sw_work *work) {
  if (host) rn_clock_merge(&work->position.settled, host);
}

static void find_predecessors(rn_sw_work *work) {
  rn_clock **after = &work->position.after;
  rn_clock_merge(after, work->position.settled);
  if (work->after) rn_clock_merge(after, work->after->done);
  add_awaited(after, work->stream);
}

rn_cpu_position *rn_sw_note_started(rn_sw_work *work) {
  if (!rn_check_is_on(RN_CHECK_STREAM_RACES)) return NULL;
  find_predecessors(work);
  work->position.lane = work->position.stream = work->stream->serial;
  return &work->position;
}

void rn_sw_note_finished(rn_sw_work *work) {
  rn_sw_stream *stream = work->stream;
  rn_sw_context *context = stream->context;
  if (!work->position.lane) find_predecessors(work);
  rn_clock *done = work->position.after;
  if (!done) return;
  rn_clock_merge(&stream->done, done);
  rn_clock_merge(&context->done, done);
  if (!(stream->flags & RN_CU_STREAM_NON_BLOCKING)) rn_clock_merge(&context->blocking_done, done);
  if (stream == context->barrier && work->after)
    rn_clock_merge(&context->awaited, work->after->done);
  if (work->signal) rn_clock_merge(&work->signal->done, done);
  rn_clock_clear(&work->position.after);
  rn_clock_clear(&work->position.settled);
}

void rn_sw_host_follows(rn_clock *clock) {
  rn_clock_merge(&host, clock);
}

void rn_sw_host_follows_stream(const rn_sw_stream *stream) {
  add_awaited(&host, stream);
}

void rn_sw_note_signal(const rn_sw_run *run, bool to_host) {
  if (!run->position) return;
  RN_LOCKED(&rn_sw_mutex);
  rn_clock_merge(to_host ? &host : &signalled, run->position->after);
}

void rn_sw_note_signal_seen(rn_sw_run *run) {
  if (!run->position) return;
  RN_LOCKED(&rn_sw_mutex);
  rn_clock_merge(&run->position->after, host);
  rn_clock_merge(&run->position->after, signalled);
}
