#include "cpu/driver/event.h"

#include "cpu/driver/capture.h"
#include "cpu/driver/stream.h"
#include "cpu/driver/usage.h"

typedef struct sw_event {
  rn_sw_object object;
  rn_sw_context *context;
  unsigned flags;
  rn_sw_fence *fence;                /* the latest record, if it was outside a capture */
  rn_sw_capture_point capture_point; /* or inside one */
} sw_event;

static void forget_record(rn_sw_object *object) {
  sw_event *event = (sw_event *)object;
  rn_sw_release(event->fence);
  event->fence = NULL;
  rn_sw_capture_point_clear(&event->capture_point);
}

static const rn_sw_class event_class = {.name = "event", .destroy = forget_record};

#define EVENT(name, handle)                                                                        \
  RN_SW_FIND(sw_event, name, handle, &event_class);                                                \
  REIN_TRY(rn_sw_context_status(name->context))

rein_status rn_sw_cuEventCreate(rn_cu_event *event, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(event);
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_EVENT_BLOCKING_SYNC | RN_CU_EVENT_DISABLE_TIMING |
                                        RN_CU_EVENT_INTERPROCESS));
  RN_SW_CHECK(!(flags & RN_CU_EVENT_INTERPROCESS) || flags & RN_CU_EVENT_DISABLE_TIMING,
              "an interprocess event must have timing disabled");
  RN_SW_NEW(sw_event, self, &event_class);
  self->context = context;
  self->flags = flags;
  *event = rn_sw_open_handle(self, &context->owned);
  return REIN_OK;
}

rein_status rn_sw_cuEventDestroy(rn_cu_event event) {
  RN_SW_ENTER();
  RN_SW_FIND(sw_event, self, event, &event_class);
  rein_status status = rn_sw_context_status(self->context);
  rn_sw_close_handle(self);
  return status;
}

static rein_status record(sw_event *event, rn_sw_stream *stream) {
  if (event->context != stream->context)
    return RN_SW_FAIL(REIN_ERROR_INVALID_HANDLE, "the event belongs to another context");
  rn_sw_capture_point point = {0};
  rn_sw_fence *fence = NULL;
  rein_status status;
  if (stream->capture_point.capture) {
    status = rn_sw_capture_record(stream, &point);
  } else {
    REIN_TRY(rn_sw_check_implicit_order(stream));
    fence = rn_sw_new(&rn_sw_fence_class, sizeof *fence);
    status = fence ? rn_sw_enqueue(stream,
                                   &(rn_sw_work){.command = RN_SW_EMPTY_COMMAND, .signal = fence})
                   : rn_sw_fail_memory();
  }
  if (status != REIN_OK) {
    rn_sw_release(fence);
    return status;
  }
  forget_record(&event->object);
  event->fence = fence;
  event->capture_point = point;
  return REIN_OK;
}

rein_status rn_sw_cuEventRecord(rn_cu_event event, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  EVENT(self, event);
  return record(self, queue);
}

static rein_status check_recordable(const rn_sw_command *command, const rn_sw_context *context) {
  EVENT(self, command->event);
  RN_SW_CHECK(self->context == context, "a node's event belongs to another context");
  return REIN_OK;
}

static rein_status run_record(const rn_sw_command *command, rn_sw_run *run) {
  (void)command;
  RN_LOCKED(&rn_sw_mutex);
  rn_sw_fence_pass(*run->records++);
  rn_sw_advance();
  return REIN_OK;
}

static const rn_sw_command_type record_type = {.name = "event record",
                                               .node_type = RN_CU_GRAPH_NODE_TYPE_EVENT_RECORD,
                                               .check = check_recordable,
                                               .run = run_record};

rein_status rn_sw_record_command(rn_cu_event event, rn_sw_command *command) {
  EVENT(self, event);
  *command = (rn_sw_command){.type = &record_type, .event = event};
  return REIN_OK;
}

static rein_status check_awaitable(const rn_sw_command *command, const rn_sw_context *context) {
  (void)context;
  EVENT(self, command->event);
  return REIN_OK;
}

static rein_status run_wait(const rn_sw_command *command, rn_sw_run *run) {
  (void)command;
  RN_LOCKED(&rn_sw_mutex);
  const rn_sw_fence *fence = *run->records++;
  while (fence && !fence->passed && !*run->cancelled)
    rn_sw_await_progress();
  return REIN_OK;
}

static const rn_sw_command_type wait_type = {.name = "event wait",
                                             .node_type = RN_CU_GRAPH_NODE_TYPE_WAIT_EVENT,
                                             .check = check_awaitable,
                                             .run = run_wait};

rein_status rn_sw_wait_command(rn_cu_event event, rn_sw_command *command) {
  EVENT(self, event);
  *command = (rn_sw_command){.type = &wait_type, .event = event};
  return REIN_OK;
}

rn_sw_fence *rn_sw_event_launched(const rn_sw_command *command, rn_sw_fence *fence) {
  sw_event *event = rn_sw_find(command->event, &event_class);
  if (RN_SW_IS(command, EVENT_RECORD)) {
    forget_record(&event->object);
    event->fence = rn_sw_retain(fence);
  }
  return rn_sw_retain(event->fence);
}

rein_status rn_sw_cuEventRecordWithFlags(rn_cu_event event, rn_cu_stream stream, unsigned flags) {
  if (!flags) return rn_sw_cuEventRecord(event, stream);
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_EVENT_RECORD_EXTERNAL));
  rn_sw_command command;
  REIN_TRY(rn_sw_record_command(event, &command));
  if (!queue->capture_point.capture)
    return RN_SW_FAIL(REIN_ERROR_ILLEGAL_STATE, "an external record needs a capturing stream");
  return rn_sw_capture_command(queue, &command);
}

rein_status rn_sw_cuCtxRecordEvent(rn_cu_context context, rn_cu_event event) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(whole, context);
  EVENT(self, event);
  REIN_TRY(rn_sw_check_no_capture_in(whole));
  return record(self, whole->barrier);
}

static bool pending(const sw_event *event) {
  return event->fence && !event->fence->passed;
}

rein_status rn_sw_cuCtxWaitEvent(rn_cu_context context, rn_cu_event event) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(whole, context);
  EVENT(self, event);
  REIN_TRY(rn_sw_check_no_capture_in(whole));
  if (self->capture_point.capture)
    return rn_sw_capture_invalidate(self->capture_point.capture,
                                    REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  return pending(self) ? rn_sw_context_wait_for(whole, self->fence) : REIN_OK;
}

static rein_status capture_external_wait(rn_sw_stream *stream, rn_cu_event event) {
  if (!stream->capture_point.capture)
    return RN_SW_FAIL(REIN_ERROR_ILLEGAL_STATE, "an external wait needs a capturing stream");
  return rn_sw_capture_command(stream, &(rn_sw_command){.type = &wait_type, .event = event});
}

rein_status rn_sw_cuStreamWaitEvent(rn_cu_stream stream, rn_cu_event event, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  EVENT(self, event);
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_EVENT_WAIT_EXTERNAL));
  if (flags) return capture_external_wait(queue, event);
  if (self->capture_point.capture) return rn_sw_capture_wait(queue, &self->capture_point);
  if (queue->capture_point.capture)
    return self->fence ? rn_sw_capture_invalidate(queue->capture_point.capture,
                                                  REIN_ERROR_STREAM_CAPTURE_ISOLATION)
                       : REIN_OK;
  REIN_TRY(rn_sw_check_implicit_order(queue));
  return pending(self) ? rn_sw_enqueue(queue, &(rn_sw_work){.command = RN_SW_EMPTY_COMMAND,
                                                            .after = self->fence})
                       : REIN_OK;
}

static rein_status check_observable(const sw_event *event) {
  if (event->capture_point.capture) return rn_sw_fail_captured_event(event->capture_point.capture);
  return rn_sw_check_capture_mode();
}

rein_status rn_sw_cuEventQuery(rn_cu_event event) {
  RN_SW_ENTER();
  EVENT(self, event);
  REIN_TRY(check_observable(self));
  return pending(self) ? REIN_ERROR_NOT_READY : REIN_OK;
}

/* It always sleeps: spinning would take a core from the work that it waits for. */
rein_status rn_sw_cuEventSynchronize(rn_cu_event event) {
  RN_TRACED(waiting, "wait", "wait for event", NULL);
  RN_SW_ENTER();
  EVENT(self, event);
  REIN_TRY(check_observable(self));
  rn_sw_pools_release();
  rn_sw_fence *fence = rn_sw_retain(self->fence);
  rn_sw_context *context = rn_sw_retain(self->context);
  while (fence && !fence->passed)
    rn_sw_await_progress();
  rein_status status = rn_sw_context_status(context);
  rn_sw_release(fence);
  rn_sw_release(context);
  return status;
}

static rein_status check_timed(const sw_event *event) {
  if (event->capture_point.capture) return rn_sw_fail_captured_event(event->capture_point.capture);
  if (event->flags & RN_CU_EVENT_DISABLE_TIMING)
    return RN_SW_FAIL(REIN_ERROR_INVALID_HANDLE, "the event has timing disabled");
  if (!event->fence) return RN_SW_FAIL(REIN_ERROR_INVALID_HANDLE, "the event was never recorded");
  return REIN_OK;
}

rein_status rn_sw_cuEventElapsedTime(float *milliseconds, rn_cu_event start, rn_cu_event stop) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(milliseconds);
  EVENT(first, start);
  EVENT(last, stop);
  REIN_TRY(check_timed(first));
  REIN_TRY(check_timed(last));
  if (first->context != last->context)
    return RN_SW_FAIL(REIN_ERROR_INVALID_HANDLE, "the events belong to different contexts");
  if (pending(first) || pending(last)) return REIN_ERROR_NOT_READY;
  *milliseconds = (float)((double)(int64_t)(last->fence->time_ns - first->fence->time_ns) / 1e6);
  return REIN_OK;
}

rein_status rn_sw_cuEventElapsedTime_v2(float *milliseconds, rn_cu_event start, rn_cu_event stop) {
  return rn_sw_cuEventElapsedTime(milliseconds, start, stop);
}
