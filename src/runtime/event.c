/* Events, and making streams wait for them. */
#include "runtime/event.h"

#include "base/alloc.h"
#include "runtime/tracking/deferred_free.h"
#include "runtime/work.h"

#define KNOWN_FLAGS (REIN_EVENT_BLOCKING_SYNC | REIN_EVENT_DISABLE_TIMING | REIN_EVENT_INTERPROCESS)

static rein_status destroy_raw(rn_event *event) {
  if (event->foreign || !event->raw) return REIN_OK;
  RN_ENTER_TO_DISPOSE(event->context);
  return RN_DISPOSE(event->context, cuEventDestroy, event->raw);
}

static rein_status destroy(rn_object *object) {
  rn_event *event = (rn_event *)object;
  rn_context *context = event->context;
  rein_status status = destroy_raw(event);
  rn_free(event);
  return rn_context_finish(context, status);
}

static void describe(rn_object *object, rn_text *text) {
  const rn_event *event = (rn_event *)object;
  const char *timing = event->flags & REIN_EVENT_DISABLE_TIMING ? "untimed" : "timed";
  rn_text_printf(text, "%s%s%s%s, on %s", event->foreign ? "wrapped" : timing,
                 event->flags & REIN_EVENT_BLOCKING_SYNC ? ", blocking sync" : "",
                 event->flags & REIN_EVENT_INTERPROCESS ? ", interprocess" : "",
                 atomic_load(&event->recorded) ? ", recorded" : "", event->context->device->name);
}

static rein_status refuse_captured(const rn_event *event) {
  if (!atomic_load(&event->capture) || atomic_load(&event->exposed)) return REIN_OK;
  return RN_FAIL(REIN_ERROR_CAPTURED_EVENT,
                 "%s was last recorded in a capture, where it only orders nodes; record it again "
                 "outside the capture, or inside with rein_event_record_external",
                 RN_NAME(event));
}

static rein_status synchronize(rn_event *event) {
  RN_ENTER(event->context);
  REIN_TRY(refuse_captured(event));
  REIN_TRY(RN_CALL(event->context, cuEventSynchronize, event->raw));
  rn_collect_after_wait(&scope_);
  return REIN_OK;
}

static rein_status settle(rn_object *object) {
  rn_event *event = (rn_event *)object;
  if (rn_context_was_reset(event->context)) return REIN_OK;
  if (!atomic_load(&event->capture)) REIN_TRY(synchronize(event));
  RN_ENTER(event->context);
  return rn_context_report_fault(event->context);
}

static void *profiled_handle(rn_object *object) {
  rn_event *self = (rn_event *)object;
  return rn_context_is_profilable(self->context) ? self->raw : NULL;
}

static const rn_class event_class = {.kind = RN_KIND_event,
                                     .destroy = destroy,
                                     .describe = describe,
                                     .settle = settle,
                                     .profiled_handle = profiled_handle};

rein_status rn_event_new(rn_context *context, rn_event **event) {
  if (!(*event = rn_alloc(sizeof **event))) return rn_fail_memory();
  rn_object_init(&(*event)->object, &event_class);
  (*event)->context = RN_RETAIN(context);
  return REIN_OK;
}

rein_status rein_event_create(rein_context context, rein_event_flags flags, rein_event *event) {
  RN_OUTPUT(event);
  if (flags & ~(unsigned)KNOWN_FLAGS)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "0x%x is not a set of event flags", flags);
  if (flags & REIN_EVENT_INTERPROCESS && !(flags & REIN_EVENT_DISABLE_TIMING))
    return RN_FAIL(
        REIN_ERROR_INVALID_VALUE,
        "an event with REIN_EVENT_INTERPROCESS cannot be timed; add REIN_EVENT_DISABLE_TIMING");
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  RN_OWNED rn_event *self = NULL;
  REIN_TRY(rn_event_new(owner, &self));
  self->flags = flags;
  REIN_TRY(RN_CALL(owner, cuEventCreate, &self->raw, flags));
  return RN_PUBLISH(RN_RETAIN(self), event);
}

rein_status rein_event_wrap(rein_context context, void *raw, rein_event *event) {
  RN_OUTPUT(event);
  RN_REQUIRE(raw);
  RN_PIN(context, owner, context);
  REIN_TRY(rn_context_check(owner));
  rn_event *self;
  REIN_TRY(rn_event_new(owner, &self));
  self->raw = raw;
  self->foreign = true;
  atomic_init(&self->exposed, true);
  return RN_PUBLISH(self, event);
}

typedef struct event_loan {
  rn_resource resource;
  rn_event *event;
} event_loan;

static rein_status dispose_loan(rn_resource *resource) {
  rein_status status = RN_RELEASE(((event_loan *)resource)->event);
  rn_free(resource);
  return status;
}

static rein_status end_loan(rn_object *object) {
  return rn_defer_free((rn_resource *)object, dispose_loan, 0);
}

static const rn_class loan_class = {.destroy = end_loan};

rein_status rn_event_lend_to_graph(rn_event *event, rn_resource **loan) {
  event_loan *made = rn_alloc(sizeof *made);
  if (!made) return rn_fail_memory();
  rn_resource_init(&made->resource, &loan_class, event->context);
  made->event = RN_RETAIN(event);
  atomic_store(&event->exposed, true);
  *loan = &made->resource;
  return REIN_OK;
}

static rein_status record(rein_event event, rein_stream stream, bool external) {
  RN_OWNED rn_resource *loan = NULL;
  RN_PIN(event, self, event);
  RN_PIN(stream, queue, stream);
  RN_WORK(work, queue);
  if (self->context != queue->context) {
    REIN_TRY(rn_context_check(self->context));
    return RN_FAIL(REIN_ERROR_INVALID_HANDLE,
                   "%s cannot be recorded on %s, which is in another context; create the event in "
                   "the stream's context",
                   RN_NAME(self), RN_NAME(queue));
  }
  if (external && work.recording.active) {
    REIN_TRY(rn_event_lend_to_graph(self, &loan));
    REIN_TRY(rn_work_claim(&work, loan));
    return RN_CALL(self->context, cuEventRecordWithFlags, self->raw, queue->raw,
                   RN_CU_EVENT_RECORD_EXTERNAL);
  }
  REIN_TRY(RN_CALL(self->context, cuEventRecord, self->raw, queue->raw));
  atomic_store_explicit(&self->capture, work.recording.active ? work.recording.id + 1 : 0,
                        memory_order_release);
  atomic_store_explicit(&self->recorded, true, memory_order_release);
  return REIN_OK;
}

rein_status rein_event_record(rein_event event, rein_stream stream) {
  return record(event, stream, false);
}

rein_status rein_event_record_external(rein_event event, rein_stream stream) {
  return record(event, stream, true);
}

rein_status rein_event_query(rein_event event, bool *done) {
  RN_OUTPUT(done);
  RN_PIN(event, self, event);
  RN_ENTER(self->context);
  REIN_TRY(refuse_captured(self));
  return RN_QUERY(self->context, cuEventQuery, self->raw, done);
}

rein_status rein_event_synchronize(rein_event event) {
  RN_PIN(event, self, event);
  return synchronize(self);
}

static rein_status check_timeable(const rn_event *event, const char *role) {
  if (event->flags & REIN_EVENT_DISABLE_TIMING)
    return RN_FAIL(REIN_ERROR_INVALID_HANDLE,
                   "%s (`%s`) has timing disabled; create it without REIN_EVENT_DISABLE_TIMING",
                   RN_NAME(event), role);
  if (!atomic_load(&event->recorded) && !atomic_load(&event->exposed))
    return RN_FAIL(REIN_ERROR_INVALID_HANDLE,
                   "%s (`%s`) was never recorded; call rein_event_record first", RN_NAME(event),
                   role);
  return refuse_captured(event);
}

rein_status rein_event_elapsed_ms(rein_event start, rein_event stop, float *ms) {
  RN_OUTPUT(ms);
  RN_PIN(event, first, start);
  RN_PIN(event, second, stop);
  RN_ENTER(first->context);
  if (first->context != second->context) {
    REIN_TRY(rn_context_check(second->context));
    return RN_FAIL(REIN_ERROR_INVALID_HANDLE,
                   "%s and %s are in different contexts, which share no clock; create both in one",
                   RN_NAME(first), RN_NAME(second));
  }
  REIN_TRY(check_timeable(first, "start"));
  REIN_TRY(check_timeable(second, "stop"));
  float elapsed;
  rein_status status =
      RN_CALL(first->context, cuEventElapsedTime, &elapsed, first->raw, second->raw);
  if (status == REIN_OK) *ms = elapsed;
  if (status == REIN_ERROR_NOT_READY)
    rn_error_append("; an event is still pending, so call rein_event_synchronize first");
  if (status == REIN_ERROR_INVALID_HANDLE)
    rn_error_append("; both events must be timed and recorded");
  return status;
}

static rein_status check_wait_in_capture(const rn_work *work, const rn_event *event) {
  uint64_t capture = atomic_load(&event->capture);
  if (atomic_load(&event->exposed) || !atomic_load(&event->recorded) ||
      capture == work->recording.id + 1)
    return REIN_OK;
  rein_status status =
      capture ? REIN_ERROR_STREAM_CAPTURE_MERGE : REIN_ERROR_STREAM_CAPTURE_ISOLATION;
  return RN_FAIL(
      status,
      "%s is capturing, and %s was recorded %s; wait for it before the capture begins, record it "
      "inside, or use rein_stream_wait_external",
      RN_NAME(work->stream), RN_NAME(event),
      capture ? "in another capture" : "outside the capture");
}

/* Waiting for a captured event puts the stream into that capture. */
static rein_status join_capture(rn_stream *stream, const rn_event *event) {
  rn_context *context = stream->context;
  RN_LOCKED(&rn_tracker_of(context)->lock);
  atomic_store(&stream->tracked.exposed, true);
  if (stream->tracked.timeline != RN_CONTEXT_TIMELINE)
    REIN_TRY(rn_timeline_fence(context, stream->tracked.timeline));
  return RN_CALL(context, cuStreamWaitEvent, stream->raw, event->raw, 0);
}

static rein_status add_wait_node(rn_work *work, rn_event *event, rn_resource **loan) {
  REIN_TRY(rn_same_context(&event->object, event->context, work->stream->context));
  REIN_TRY(refuse_captured(event));
  REIN_TRY(rn_event_lend_to_graph(event, loan));
  REIN_TRY(rn_work_claim(work, *loan));
  return RN_CALL(event->context, cuStreamWaitEvent, work->stream->raw, event->raw,
                 RN_CU_EVENT_WAIT_EXTERNAL);
}

static rein_status wait_for(rein_stream stream, rein_event event, bool external) {
  RN_OWNED rn_resource *loan = NULL;
  RN_PIN(stream, queue, stream);
  RN_PIN(event, mark, event);
  if (queue->context->driver != mark->context->driver)
    return RN_FAIL(
        REIN_ERROR_INVALID_HANDLE,
        "%s on %s cannot wait for %s on %s; wait on the host with rein_event_synchronize",
        RN_NAME(queue), queue->context->device->name, RN_NAME(mark), mark->context->device->name);
  RN_AT_EXIT(rn_scope_end) rn_scope event_scope;
  REIN_TRY(rn_scope_admit(&event_scope, mark->context));
  RN_WORK(work, queue);
  if (external && work.recording.active) return add_wait_node(&work, mark, &loan);
  if (work.recording.active)
    REIN_TRY(check_wait_in_capture(&work, mark));
  else if (atomic_load(&mark->capture) || atomic_load(&mark->exposed))
    return join_capture(queue, mark);
  return RN_CALL(queue->context, cuStreamWaitEvent, queue->raw, mark->raw, 0);
}

rein_status rein_stream_wait(rein_stream stream, rein_event event) {
  return wait_for(stream, event, false);
}

rein_status rein_stream_wait_external(rein_stream stream, rein_event event) {
  return wait_for(stream, event, true);
}

rein_status rein_event_context(rein_event event, rein_context *context) {
  RN_OUTPUT(context);
  RN_PIN(event, self, event);
  return rn_context_publish(self->context, context);
}

rein_status rein_event_raw(rein_event event, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(event, self, event);
  REIN_TRY(rn_context_check(self->context));
  atomic_store(&self->exposed, true);
  *raw = self->raw;
  return REIN_OK;
}
