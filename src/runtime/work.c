#include "runtime/work.h"

#include "runtime/tracking/deferred_free.h"

/* The NULL stream takes turns with blocking streams, and so with the work that they hold. */
rein_status rn_work_begin_special(rn_work *work) {
  REIN_TRY(rn_scope_activate(&work->scope));
  if (work->stream->raw != RN_CU_STREAM_PER_THREAD)
    rn_submit_before_null_stream(work->stream->context);
  return rn_held_work_result(work->stream->context);
}

rein_status rn_work_submit_held(rn_work *work) {
  REIN_TRY(rn_scope_activate(&work->scope));
  if (!work->stream->tracked.batch) return REIN_OK;
  rn_batch_submit(work->stream->tracked.batch);
  return rn_held_work_result(work->stream->context);
}

rein_status rn_work_first_failure(rn_work *work, rein_status status) {
  if (work->stream->tracked.batch) REIN_TRY(rn_batch_take_failure(work->stream->tracked.batch));
  return status;
}

rein_status rn_work_find_capture(rn_work *work) {
  rn_stream *stream = work->stream;
  rn_context *context = stream->context;
  int state;
  if (context->driver->cuStreamIsCapturing(stream->raw, &state) == REIN_OK &&
      state == RN_CU_STREAM_CAPTURE_STATUS_NONE)
    return REIN_OK;
  REIN_TRY(rn_scope_activate(&work->scope));
  return rn_recording_find(context, stream->raw, &work->recording);
}

bool rn_work_rebind(rn_work *work, rein_status status) {
  bool objected = status == REIN_ERROR_INVALID_CONTEXT || status == REIN_ERROR_INVALID_HANDLE ||
                  status == REIN_ERROR_CONTEXT_IS_DESTROYED;
  return objected && !work->scope.active && rn_scope_activate(&work->scope) == REIN_OK;
}

rein_status rn_work_fail_capturing(const rn_work *work, const char *call, const char *remedy) {
  return RN_FAIL(REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "%s would break the capture on %s; %s",
                 call, RN_NAME(work->stream), remedy);
}

static rein_status claim(rn_work *work, rn_resource *resource) {
  rn_stream *stream = work->stream;
  rn_context *context = stream->context;
  if (work->recording.active) {
    /* The graph may be launched on any stream, so no order between streams will do. */
    REIN_TRY(rn_usage_wait(context, resource->inherited));
    return rn_recording_keep(&work->recording, resource);
  }
  bool has_waited = stream->tracked.timeline != RN_CONTEXT_TIMELINE &&
                    atomic_load(&resource->timelines) & RN_TIMELINE_BIT(stream->tracked.timeline);
  if (has_waited || !rn_usage_pending(rn_tracker_of(context), resource->inherited)) return REIN_OK;
  REIN_TRY(rn_work_submit_held(work));
  return rn_usage_precede(context, resource->inherited, stream->raw);
}

rein_status rn_work_claim_slowly(rn_work *work, rn_resource *const *resources, size_t count) {
  for (size_t i = 0; i < count; i++)
    REIN_TRY(claim(work, resources[i]));
  return REIN_OK;
}

static void note_finished(rn_work *work, uint64_t epoch) {
  rn_stream *stream = work->stream;
  if (stream->tracked.timeline != RN_CONTEXT_TIMELINE)
    rn_wait_finish(rn_tracker_of(stream->context), stream->tracked.timeline, epoch);
  rn_collect_after_wait(&work->scope);
}

rein_status rn_work_wait(rn_work *work) {
  rn_stream *stream = work->stream;
  uint64_t epoch = rn_wait_begin(rn_tracker_of(stream->context));
  REIN_TRY(rn_work_submit_held(work));
  rein_status status = RN_CALL(stream->context, cuStreamSynchronize, stream->raw);
  if (status == REIN_OK) note_finished(work, epoch);
  return rn_work_first_failure(work, status);
}

rein_status rn_work_query(rn_work *work, bool *done) {
  rn_stream *stream = work->stream;
  REIN_TRY(rn_scope_activate(&work->scope));
  uint64_t epoch = rn_wait_begin(rn_tracker_of(stream->context));
  REIN_TRY(rn_work_flush(work));
  REIN_TRY(RN_QUERY(stream->context, cuStreamQuery, stream->raw, done));
  if (*done) note_finished(work, epoch);
  return REIN_OK;
}
