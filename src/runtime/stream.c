#include "runtime/stream.h"

#include "base/alloc.h"
#include "object/descriptor.h"
#include "object/descriptor_output.h"
#include "object/profiler.h"
#include "runtime/work.h"
#include "trace/trace.h"

static void disown(rn_object *object) {
  rn_stream *stream = (rn_stream *)object;
  if (stream->foreign && !rn_stream_is_special(stream)) rn_tracked_stream_disown(&stream->tracked);
}

static rein_status close_stream(rn_stream *stream) {
  rn_context *context = stream->context;
  RN_ENTER_TO_DISPOSE(context);
  bool flushes = stream->tracked.batch && !rn_context_lost(context);
  rein_status flushed = flushes ? rn_batch_flush(stream->tracked.batch, &scope_) : REIN_OK;
  if (stream->green) rn_work_stamp(&(rn_work){.stream = stream}, &stream->green->resource);
  rn_lock(&rn_tracker_of(context)->lock);
  rein_status status = RN_AND_THEN(flushed, rn_timeline_close(context, &stream->tracked));
  rn_unlock(&rn_tracker_of(context)->lock);
  if (stream->foreign || !stream->raw) return status;
  return RN_AND_THEN(status, RN_DISPOSE(context, cuStreamDestroy, stream->raw));
}

static rein_status destroy(rn_object *object) {
  rn_stream *stream = (rn_stream *)object;
  rn_context *context = stream->context;
  rein_status status = close_stream(stream);
  status = RN_AND_THEN(status, RN_RELEASE(stream->green));
  rn_batch_free(stream->tracked.batch);
  rn_free(stream);
  if (atomic_fetch_sub(&context->stream_count, 1) == 1)
    RN_TELL_ATTACHMENTS(context, after_last_stream);
  return rn_context_finish(context, status);
}

static void describe(rn_object *object, rn_text *text) {
  const rn_stream *stream = (rn_stream *)object;
  const char *sort = stream->flags & REIN_STREAM_NON_BLOCKING ? "non-blocking" : "blocking";
  rn_text_printf(text, "%s%s, on %s", stream->foreign ? "wrapped" : sort,
                 stream->flags & REIN_STREAM_BATCHED ? ", batched" : "",
                 stream->context->device->name);
}

static rein_status synchronize(rn_stream *stream) {
  RN_WORK_UNFLUSHED(work, stream);
  REIN_TRY(rn_work_refuse_capture(&work, "waiting", "end the capture first"));
  return rn_work_wait(&work);
}

static rein_status settle(rn_object *object) {
  rn_stream *stream = (rn_stream *)object;
  return rn_context_was_reset(stream->context) ? REIN_OK : synchronize(stream);
}

static void *profiled_handle(rn_object *object) {
  rn_stream *self = (rn_stream *)object;
  return rn_context_is_profilable(self->context) && !rn_stream_is_special(self) ? self->raw : NULL;
}

static void label_track(rn_object *object, const char *label) {
  const rn_stream *self = (rn_stream *)object;
  if (self->trace_id)
    rn_trace_name_stream((rn_trace_stream){self->context->device->id, self->trace_id}, label);
}

static const rn_class stream_class = {.kind = RN_KIND_stream,
                                      .destroy = destroy,
                                      .disown = disown,
                                      .describe = describe,
                                      .settle = settle,
                                      .profiled_handle = profiled_handle,
                                      .label_track = label_track};

static rein_status new_stream(rn_context *context, rn_stream **stream) {
  rn_stream *self = *stream = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_object_init(&self->object, &stream_class);
  self->context = RN_RETAIN(context);
  atomic_fetch_add(&context->stream_count, 1);
  self->tracked.timeline = RN_CONTEXT_TIMELINE;
  rn_list_init(&self->tracked.link);
  return REIN_OK;
}

static rein_status track(rn_stream *stream) {
  rn_tracker *tracker = rn_tracker_of(stream->context);
  RN_LOCKED(&tracker->lock);
  stream->tracked.raw = stream->raw;
  stream->tracked.is_non_blocking = stream->flags & REIN_STREAM_NON_BLOCKING;
  return rn_timeline_open(stream->context, &stream->tracked);
}

static rein_status create_raw(rn_stream *stream, const rein_stream_desc *desc) {
  rn_context *context = stream->context;
  unsigned flags = desc->flags & REIN_STREAM_NON_BLOCKING;
  if (!stream->green)
    return RN_CALL(context, cuStreamCreateWithPriority, &stream->raw, flags, desc->priority);
  return RN_CALL(context, cuGreenCtxStreamCreate, &stream->raw, stream->green->raw, flags,
                 desc->priority);
}

static rein_status confine(rn_stream *stream, rein_green_context green) {
  RN_PIN(green_context, share, green);
  REIN_TRY(rn_same_context(&share->object, share->resource.context, stream->context));
  if (!(stream->flags & REIN_STREAM_NON_BLOCKING))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "a stream of %s cannot take turns with the NULL stream; set .flags = "
                   "REIN_STREAM_NON_BLOCKING",
                   RN_NAME(share));
  stream->green = RN_RETAIN(share);
  return REIN_OK;
}

rein_status rein_stream_create(rein_context context, const rein_stream_desc *desc,
                               rein_stream *stream) {
  RN_OUTPUT(stream);
  RN_DESCRIPTOR(rein_stream_desc, wanted, desc);
  if (wanted.flags & ~(unsigned)(REIN_STREAM_NON_BLOCKING | REIN_STREAM_BATCHED))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "0x%x is not a set of stream flags", wanted.flags);
  if (wanted.reserved)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "rein_stream_desc.reserved must be zero");
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  RN_OWNED rn_stream *self = NULL;
  REIN_TRY(new_stream(owner, &self));
  self->flags = wanted.flags;
  REIN_TRY(rn_object_set_label(&self->object, wanted.label));
  if (wanted.green.id) REIN_TRY(confine(self, wanted.green));
  REIN_TRY(create_raw(self, &wanted));
  unsigned long long id = 0;
  if (rn_tracing()) REIN_TRY(RN_CALL(owner, cuStreamGetId, self->raw, &id));
  self->trace_id = (uint32_t)id;
  /* A graph's kernels would run on the whole device, not on a green context's share. */
  if (wanted.flags & REIN_STREAM_BATCHED && !self->green &&
      !(self->tracked.batch = rn_batch_create(owner, self->raw)))
    return rn_fail_memory();
  REIN_TRY(track(self));
  rn_profiler_note_label(&self->object, wanted.label);
  return RN_PUBLISH(RN_RETAIN(self), stream);
}

rein_status rein_stream_wrap(rein_context context, void *raw, rein_stream *stream) {
  RN_OUTPUT(stream);
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  RN_OWNED rn_stream *self = NULL;
  REIN_TRY(new_stream(owner, &self));
  self->raw = raw;
  self->foreign = true;
  atomic_init(&self->tracked.exposed, true);

  rn_cu_context its_context = owner->raw;
  if (!rn_stream_is_special(self)) REIN_TRY(RN_CALL(owner, cuStreamGetCtx, raw, &its_context));
  if (its_context != owner->raw)
    return RN_FAIL(REIN_ERROR_INVALID_CONTEXT,
                   "the stream %p belongs to another context than %s; wrap its own context first",
                   raw, RN_NAME(owner));
  REIN_TRY(track(self));
  return RN_PUBLISH(RN_RETAIN(self), stream);
}

rein_status rein_stream_flush(rein_stream stream) {
  RN_PIN(stream, self, stream);
  RN_AT_EXIT(rn_work_end) rn_work work = {.stream = self};
  REIN_TRY(rn_scope_admit(&work.scope, self->context));
  return rn_work_flush(&work);
}

rein_status rein_stream_get_stats(rein_stream stream, rein_stream_stats *stats) {
  REIN_TRY(RN_DESCRIPTOR_OUTPUT(stats, NULL));
  RN_PIN(stream, self, stream);
  REIN_TRY(rn_context_check(self->context));
  if (!self->tracked.batch) return REIN_OK;
  rein_stream_stats now = rn_batch_stats(self->tracked.batch);
  return RN_DESCRIPTOR_OUTPUT(stats, &now);
}

rein_status rein_stream_query(rein_stream stream, bool *done) {
  RN_OUTPUT(done);
  RN_PIN(stream, self, stream);
  RN_WORK(work, self);
  REIN_TRY(rn_work_refuse_capture(&work, "a query", "end the capture first"));
  return rn_work_query(&work, done);
}

rein_status rein_stream_synchronize(rein_stream stream) {
  RN_PIN(stream, self, stream);
  return synchronize(self);
}

rein_status rein_stream_get_flags(rein_stream stream, rein_stream_flags *flags) {
  RN_OUTPUT(flags);
  RN_PIN(stream, self, stream);
  RN_WORK_UNFLUSHED(work, self);
  REIN_TRY(rn_scope_activate(&work.scope));
  if (!self->foreign) {
    *flags = self->flags;
    return REIN_OK;
  }
  REIN_TRY(rn_work_refuse_capture(&work, "asking the driver for the flags",
                                  "ask before or after the capture"));
  return RN_CALL(self->context, cuStreamGetFlags, self->raw, flags);
}

rein_status rein_stream_priority(rein_stream stream, int32_t *priority) {
  RN_OUTPUT(priority);
  RN_PIN(stream, self, stream);
  RN_WORK_UNFLUSHED(work, self);
  REIN_TRY(rn_scope_activate(&work.scope));
  return RN_CALL(self->context, cuStreamGetPriority, self->raw, priority);
}

rein_status rein_stream_context(rein_stream stream, rein_context *context) {
  RN_OUTPUT(context);
  RN_PIN(stream, self, stream);
  return rn_context_publish(self->context, context);
}

rein_status rein_stream_raw(rein_stream stream, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(stream, self, stream);
  REIN_TRY(rein_stream_flush(stream));
  atomic_store(&self->tracked.exposed, true);
  *raw = self->raw;
  return REIN_OK;
}
