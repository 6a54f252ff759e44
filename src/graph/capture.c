/* Captures that rein begins. They are in the driver's relaxed mode: any thread can end one, and
 * another library's allocation or free does not break it. */
#include "base/alloc.h"
#include "graph/graph.h"
#include "runtime/work.h"

typedef struct rn_capture {
  rn_object object;
  rn_stream *stream;
  uint64_t serial; /* of its graph's topology */
  rn_recorder recorder;
  _Atomic(rn_graph *) graph; /* whoever takes it ends the capture */
  bool begun;
} rn_capture;

/* The context is entered, or lost. */
static rein_status stop(rn_capture *capture, rn_graph *graph) {
  rn_context *context = capture->stream->context;
  RN_LOCKED(&rn_tracker_of(context)->lock);
  rein_status status = atomic_load(&context->lost);
  if (status == REIN_OK)
    status = context->driver->cuStreamEndCapture(capture->stream->raw, &graph->raw);
  atomic_fetch_sub(&rn_tracker_of(context)->captures, 1);
  rn_recorder_close(&capture->recorder);
  graph->references = capture->recorder.references;
  graph->topology->early_starts = capture->recorder.early_starts;
  if (status == REIN_OK) graph->topology->raw = graph->raw;
  return status;
}

/* Whatever the driver thinks of the capture, the stream is out of it afterwards. */
static void abandon(rn_capture *capture) {
  RN_OWNED rn_graph *graph = atomic_exchange(&capture->graph, NULL);
  if (!graph || !capture->begun) return;
  RN_ENTER_TO_DISPOSE(capture->stream->context);
  stop(capture, graph);
}

static rein_status destroy(rn_object *object) {
  rn_capture *capture = (rn_capture *)object;
  rn_stream *stream = capture->stream;
  abandon(capture);
  rn_free(capture);
  return RN_RELEASE(stream);
}

static void describe(rn_object *object, rn_text *text) {
  rn_capture *capture = (rn_capture *)object;
  rn_text_printf(text, "%s, of %s on %s", atomic_load(&capture->graph) ? "open" : "ended",
                 RN_NAME(capture->stream), capture->stream->context->device->name);
}

static const rn_class capture_class = {
    .kind = RN_KIND_capture, .destroy = destroy, .describe = describe};

static rein_status start(rn_capture *capture) {
  rn_stream *stream = capture->stream;
  rn_context *context = stream->context;
  RN_LOCKED(&rn_tracker_of(context)->lock);
  rn_await_context_waits(rn_tracker_of(context));
  /* This is the last chance to learn when the stream's earlier work ends. */
  if (stream->tracked.timeline != RN_CONTEXT_TIMELINE)
    REIN_TRY(rn_timeline_fence(context, stream->tracked.timeline));
  atomic_fetch_add(&rn_tracker_of(context)->captures, 1);
  rein_status status =
      RN_CALL(context, cuStreamBeginCapture, stream->raw, RN_CU_STREAM_CAPTURE_MODE_RELAXED);
  if (status != REIN_OK) {
    atomic_fetch_sub(&rn_tracker_of(context)->captures, 1);
    return status;
  }
  capture->begun = true;
  return rn_recorder_open(&capture->recorder, context, stream->raw);
}

static rein_status check_capturable(const rn_work *work) {
  if (rn_stream_is_special(work->stream))
    return RN_FAIL(REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                   "%s is the NULL stream or a special one, which cannot be captured; use one from "
                   "rein_stream_create",
                   RN_NAME(work->stream));
  if (work->recording.active)
    return RN_FAIL(REIN_ERROR_ILLEGAL_STATE, "%s is capturing already; end that capture first",
                   RN_NAME(work->stream));
  return REIN_OK;
}

rein_status rein_capture_begin(rein_stream stream, rein_capture *capture) {
  RN_OUTPUT(capture);
  RN_PIN(stream, origin, stream);
  RN_OWNED rn_capture *self = NULL;
  RN_OWNED rn_graph *graph = NULL;
  RN_WORK(work, origin);
  REIN_TRY(check_capturable(&work));
  REIN_TRY(rn_graph_new(origin->context, &graph));
  if (!(self = rn_alloc(sizeof *self))) return rn_fail_memory();
  rn_object_init(&self->object, &capture_class);
  self->stream = RN_RETAIN(origin);
  self->serial = graph->topology->serial;
  atomic_init(&self->graph, RN_RETAIN(graph));
  REIN_TRY(start(self));
  return RN_PUBLISH(RN_RETAIN(self), capture);
}

static rein_status fail_ended(const rn_capture *capture) {
  return RN_FAIL(REIN_ERROR_ILLEGAL_STATE, "%s has ended already", RN_NAME(capture));
}

static rein_status explain_end(const rn_capture *capture, rein_status status) {
  rn_context *context = capture->stream->context;
  if (rn_context_lost(context)) return rn_context_fail_lost(context);
  rn_context_record_failure(context, status, "cuStreamEndCapture");
  rn_error_prefix("the capture on %s gave no graph: ", RN_NAME(capture->stream));
  if (status == REIN_ERROR_STREAM_CAPTURE_UNJOINED)
    rn_error_append("; record an event on each such stream, and make this one wait for it");
  if (status == REIN_ERROR_STREAM_CAPTURE_INVALIDATED)
    rn_error_append("; look for another library's call that waits, or that uses the NULL stream");
  return status;
}

static rein_status end(rein_capture capture, rein_graph *graph) {
  RN_OUTPUT(graph);
  RN_PIN(capture, self, capture);
  if (rn_in_callback) return rn_fail_in_callback();
  RN_OWNED rn_graph *made = atomic_exchange(&self->graph, NULL);
  if (!made) return fail_ended(self);
  RN_ENTER_TO_DISPOSE(self->stream->context);
  rein_status status = stop(self, made);
  return status == REIN_OK ? RN_PUBLISH(RN_RETAIN(made), graph) : explain_end(self, status);
}

rein_status rein_capture_end(rein_capture *capture, rein_graph *graph) {
  if (graph) *graph = (rein_graph){0};
  RN_REQUIRE(capture);
  rein_status status = end(*capture, graph);
  RN_QUIETLY(rn_handle_release(&capture->id, RN_KIND_capture));
  return status;
}

rein_status rein_capture_last_node(rein_capture capture, rein_stream stream, rein_node *node) {
  RN_OUTPUT(node);
  RN_PIN(capture, self, capture);
  RN_PIN(stream, queue, stream);
  RN_WORK(work, queue);
  if (!atomic_load(&self->graph)) return fail_ended(self);
  REIN_TRY(rn_same_context(&self->object, self->stream->context, queue->context));
  if (!work.recording.active || work.recording.id != self->recorder.id)
    return RN_FAIL(REIN_ERROR_ILLEGAL_STATE, "%s is not part of %s", RN_NAME(queue), RN_NAME(self));
  int state;
  const rn_cu_node *last = NULL;
  size_t count = 0;
  REIN_TRY(RN_CALL(queue->context, cuStreamGetCaptureInfo, queue->raw, &state, NULL, NULL, &last,
                   &count));
  if (count != 1)
    return RN_FAIL(REIN_ERROR_ILLEGAL_STATE,
                   "%zu nodes come last on %s; ask right after queueing a piece of work", count,
                   RN_NAME(queue));
  *node = (rein_node){self->serial, last[0]};
  return REIN_OK;
}
