#include "cpu/driver/stream.h"

#include "base/process.h"
#include "cpu/driver/capture.h"
#include "cpu/driver/usage.h"

_Thread_local bool rn_sw_null_is_per_thread;

static void close_stream(rn_sw_object *object) {
  rn_sw_capture_leave((rn_sw_stream *)object);
}

static void destroy_stream(rn_sw_object *object) {
  rn_sw_release(((rn_sw_stream *)object)->context);
}

static const rn_sw_class stream_class = {
    .name = "stream", .close = close_stream, .destroy = destroy_stream};

rn_sw_stream *rn_sw_stream_new(rn_sw_context *context, unsigned flags) {
  static uint32_t serials;
  rn_sw_stream *stream = rn_sw_new(&stream_class, sizeof *stream);
  if (!stream) return NULL;
  stream->context = rn_sw_retain(context);
  stream->flags = flags;
  stream->serial = ++serials;
  rn_list_init(&stream->work);
  rn_list_init(&stream->scheduled);
  rn_list_init(&stream->capturing);
  return stream;
}

static rein_status wait_for(rn_sw_stream *stream, rn_sw_fence *fence) {
  return rn_sw_enqueue(stream, &(rn_sw_work){.command = RN_SW_EMPTY_COMMAND, .after = fence});
}

/* The barrier stream keeps the wait, for streams that are made before the fence is passed. */
rein_status rn_sw_context_wait_for(rn_sw_context *context, rn_sw_fence *fence) {
  REIN_TRY(wait_for(context->barrier, fence));
  RN_LIST_EACH (rn_sw_object, object, &context->owned, sibling) {
    if (object->type == &stream_class) REIN_TRY(wait_for((rn_sw_stream *)object, fence));
  }
  /* Per-thread streams are blocking ones, and so follow this. */
  return wait_for(context->legacy, fence);
}

static rein_status inherit_waits(rn_sw_stream *stream) {
  RN_LIST_EACH (rn_sw_work, work, &stream->context->barrier->work, in_stream) {
    if (work->after && !work->after->passed) REIN_TRY(wait_for(stream, work->after));
  }
  return REIN_OK;
}

static int clamp_priority(int priority) {
  return RN_MIN(RN_MAX(priority, RN_SW_GREATEST_PRIORITY), RN_SW_LEAST_PRIORITY);
}

static rn_sw_stream *stream_of_thread(const rn_sw_context *context, const void *thread) {
  RN_LIST_EACH (rn_sw_stream, stream, &context->per_thread_streams, object.sibling) {
    if (stream->thread == thread) return stream;
  }
  return NULL;
}

/* Ends the thread's per-thread streams when it exits. Its address also identifies the thread. */
static _Thread_local rn_exit_hook this_thread;

static void end_streams_of_thread(void) {
  if (rn_sw_check_thread() != REIN_OK) return;
  RN_LOCKED(&rn_sw_mutex);
  RN_LIST_EACH (rn_sw_context, context, &rn_sw_contexts, object.sibling) {
    rn_sw_stream *stream = stream_of_thread(context, &this_thread);
    if (stream) rn_sw_close_handle(stream);
  }
}

static rein_status per_thread_stream(rn_sw_context *context, rn_sw_stream **stream) {
  *stream = stream_of_thread(context, &this_thread);
  if (*stream) return REIN_OK;
  rn_at_thread_exit(&this_thread, end_streams_of_thread);
  if (this_thread.run) *stream = rn_sw_stream_new(context, 0);
  if (!*stream) return rn_sw_fail_memory();
  (*stream)->thread = &this_thread;
  rn_sw_open_handle(*stream, &context->per_thread_streams);
  return REIN_OK;
}

rein_status rn_sw_stream_find(rn_cu_stream handle, rn_sw_stream **stream) {
  if (handle && handle != RN_CU_STREAM_LEGACY && handle != RN_CU_STREAM_PER_THREAD) {
    RN_SW_FIND(rn_sw_stream, found, handle, &stream_class);
    *stream = found;
    return rn_sw_context_status(found->context);
  }
  RN_SW_CONTEXT(context, NULL);
  if (handle ? handle == RN_CU_STREAM_PER_THREAD : rn_sw_null_is_per_thread)
    return per_thread_stream(context, stream);
  *stream = context->legacy;
  return REIN_OK;
}

rein_status rn_sw_submit(rn_sw_stream *stream, const rn_sw_command *command) {
  if (stream->capture_point.capture) return rn_sw_capture_command(stream, command);
  rein_status status = rn_sw_check_implicit_order(stream);
  if (status == REIN_OK) return rn_sw_enqueue(stream, &(rn_sw_work){.command = *command});
  rn_free(command->data);
  return status;
}

rein_status rn_sw_cuStreamCreateWithPriority(rn_cu_stream *stream, unsigned flags, int priority) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(stream);
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_STREAM_NON_BLOCKING));
  rn_sw_stream *self = rn_sw_stream_new(context, flags);
  if (!self) return rn_sw_fail_memory();
  self->priority = clamp_priority(priority);
  rein_status status = inherit_waits(self);
  if (status == REIN_OK)
    *stream = rn_sw_open_handle(self, &context->owned);
  else
    rn_sw_release(self);
  return status;
}

rein_status rn_sw_cuStreamCreate(rn_cu_stream *stream, unsigned flags) {
  return rn_sw_cuStreamCreateWithPriority(stream, flags, 0);
}

rein_status rn_sw_cuStreamDestroy(rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_FIND(rn_sw_stream, self, stream, &stream_class);
  rein_status status = rn_sw_context_status(self->context);
  rn_sw_close_handle(self);
  return status;
}

rein_status rn_sw_cuStreamGetCtx(rn_cu_stream stream, rn_cu_context *context) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(context);
  RN_SW_STREAM(self, stream);
  *context = self->context->handle;
  return REIN_OK;
}

/* The device has no green contexts, so no stream belongs to one. */
rein_status rn_sw_cuStreamGetCtx_v2(rn_cu_stream stream, rn_cu_context *context,
                                    rn_cu_green *green) {
  if (green) *green = NULL;
  return rn_sw_cuStreamGetCtx(stream, context);
}

rein_status rn_sw_cuStreamGetGreenCtx(rn_cu_stream stream, rn_cu_green *green) {
  RN_SW_REQUIRE(green);
  return rn_sw_cuStreamGetCtx_v2(stream, &(rn_cu_context){0}, green);
}

rein_status rn_sw_cuStreamGetDevice(rn_cu_stream stream, rn_cu_device *device) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(device);
  RN_SW_STREAM(self, stream);
  *device = self->context->device;
  return REIN_OK;
}

rein_status rn_sw_cuStreamGetFlags(rn_cu_stream stream, unsigned *flags) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(flags);
  RN_SW_STREAM(self, stream);
  if (self->capture_point.capture) return rn_sw_check_not_capturing(self);
  *flags = self->flags;
  return REIN_OK;
}

rein_status rn_sw_cuStreamGetPriority(rn_cu_stream stream, int *priority) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(priority);
  RN_SW_STREAM(self, stream);
  *priority = self->priority;
  return REIN_OK;
}

rein_status rn_sw_cuStreamGetId(rn_cu_stream stream, unsigned long long *id) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(id);
  RN_SW_STREAM(self, stream);
  *id = self->serial;
  return REIN_OK;
}

static rein_status check_stream_attribute(int attribute) {
  RN_SW_CHECK(attribute == RN_CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW ||
                  attribute == RN_CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY ||
                  (attribute >= RN_CU_LAUNCH_ATTRIBUTE_PRIORITY &&
                   attribute <= RN_CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN),
              "a stream has no attribute %d", attribute);
  return REIN_OK;
}

rein_status rn_sw_cuStreamGetAttribute(rn_cu_stream stream, int attribute,
                                       rn_cu_attribute_value *value) {
  RN_SW_ENTER();
  RN_SW_STREAM(self, stream);
  RN_SW_REQUIRE(value);
  REIN_TRY(check_stream_attribute(attribute));
  if (attribute != RN_CU_LAUNCH_ATTRIBUTE_PRIORITY)
    return rn_sw_attributes_get(&self->attributes, attribute, value);
  value->number = self->priority;
  return REIN_OK;
}

rein_status rn_sw_cuStreamSetAttribute(rn_cu_stream stream, int attribute,
                                       const rn_cu_attribute_value *value) {
  RN_SW_ENTER();
  RN_SW_STREAM(self, stream);
  RN_SW_REQUIRE(value);
  REIN_TRY(check_stream_attribute(attribute));
  if (attribute != RN_CU_LAUNCH_ATTRIBUTE_PRIORITY)
    return rn_sw_attributes_set(&self->attributes, attribute, value);
  self->priority = clamp_priority(value->number);
  return REIN_OK;
}

rein_status rn_sw_cuStreamCopyAttributes(rn_cu_stream to, rn_cu_stream from) {
  RN_SW_ENTER();
  RN_SW_STREAM(target, to);
  RN_SW_STREAM(source, from);
  RN_SW_CHECK(target->context == source->context, "the streams belong to different contexts");
  target->attributes = source->attributes;
  target->priority = source->priority;
  return REIN_OK;
}

/* It cannot block, and NVIDIA's driver answers it inside a host function. */
rein_status rn_sw_cuStreamQuery(rn_cu_stream stream) {
  if (rn_process_forked()) return rn_sw_check_thread();
  RN_LOCKED(&rn_sw_mutex);
  RN_SW_STREAM(self, stream);
  REIN_TRY(rn_sw_check_not_capturing(self));
  REIN_TRY(rn_sw_check_capture_mode());
  return rn_sw_stream_idle(self) ? REIN_OK : REIN_ERROR_NOT_READY;
}

rein_status rn_sw_cuStreamSynchronize(rn_cu_stream stream) {
  RN_TRACED(waiting, "wait", "wait for stream", NULL);
  RN_SW_ENTER();
  RN_SW_STREAM(self, stream);
  REIN_TRY(rn_sw_check_not_capturing(self));
  REIN_TRY(rn_sw_check_capture_mode());
  rn_sw_pools_release();
  return rn_sw_stream_wait(self);
}

rein_status rn_sw_cuCtxSynchronize_v2(rn_cu_context context) {
  RN_TRACED(waiting, "wait", "wait for context", NULL);
  RN_SW_ENTER();
  RN_SW_CONTEXT(self, context);
  REIN_TRY(rn_sw_check_no_capture_in(self));
  rn_sw_pools_release();
  return rn_sw_stream_wait(self->barrier);
}

rein_status rn_sw_cuCtxSynchronize(void) {
  return rn_sw_cuCtxSynchronize_v2(NULL);
}

rein_status rn_sw_cuStreamBeginCapture(rn_cu_stream stream, int mode) {
  RN_SW_ENTER();
  RN_SW_STREAM(self, stream);
  return rn_sw_capture_begin(self, mode, NULL, NULL, 0);
}

rein_status rn_sw_cuStreamBeginCapture_v1(rn_cu_stream stream) {
  return rn_sw_cuStreamBeginCapture(stream, RN_CU_STREAM_CAPTURE_MODE_GLOBAL);
}

rein_status rn_sw_cuStreamBeginCaptureToGraph(rn_cu_stream stream, rn_cu_graph graph,
                                              const rn_cu_node *after, const rn_cu_edge *edges,
                                              size_t count, int mode) {
  RN_SW_ENTER();
  RN_SW_STREAM(self, stream);
  RN_SW_GRAPH(target, graph);
  REIN_TRY(rn_sw_check_edges(edges, count));
  return rn_sw_capture_begin(self, mode, target, after, count);
}

rein_status rn_sw_cuStreamUpdateCaptureDependencies_v2(rn_cu_stream stream, rn_cu_node *after,
                                                       const rn_cu_edge *edges, size_t count,
                                                       unsigned flags) {
  RN_SW_ENTER();
  RN_SW_STREAM(self, stream);
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_STREAM_SET_CAPTURE_DEPENDENCIES));
  REIN_TRY(rn_sw_check_edges(edges, count));
  return rn_sw_capture_follow(self, after, count, flags);
}

rein_status rn_sw_cuStreamUpdateCaptureDependencies(rn_cu_stream stream, rn_cu_node *after,
                                                    size_t count, unsigned flags) {
  return rn_sw_cuStreamUpdateCaptureDependencies_v2(stream, after, NULL, count, flags);
}

rein_status rn_sw_cuStreamEndCapture(rn_cu_stream stream, rn_cu_graph *graph) {
  RN_SW_ENTER();
  if (graph) *graph = NULL;
  RN_SW_STREAM(self, stream);
  return rn_sw_capture_end(self, graph);
}

rein_status rn_sw_cuStreamGetCaptureInfo(rn_cu_stream stream, int *status, uint64_t *id,
                                         rn_cu_graph *graph, const rn_cu_node **dependencies,
                                         size_t *dependency_count) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(status);
  RN_SW_STREAM(self, stream);
  REIN_TRY(rn_sw_capture_query(self, status, id, graph));
  if (*status != RN_CU_STREAM_CAPTURE_STATUS_ACTIVE) return REIN_OK;
  if (dependencies) *dependencies = self->capture_point.nodes;
  if (dependency_count) *dependency_count = self->capture_point.count;
  return REIN_OK;
}

/* Every edge is an ordinary one, so all captures share one array of zeros. */
rein_status rn_sw_cuStreamGetCaptureInfo_v3(rn_cu_stream stream, int *status, uint64_t *id,
                                            rn_cu_graph *graph, const rn_cu_node **dependencies,
                                            const rn_cu_edge **edges, size_t *dependency_count) {
  static const rn_cu_edge ordinary[1024];
  size_t count = 0;
  REIN_TRY(rn_sw_cuStreamGetCaptureInfo(stream, status, id, graph, dependencies, &count));
  if (edges && count > RN_COUNT(ordinary)) return RN_SW_LACKS("records for so many edges");
  if (edges) *edges = ordinary;
  if (dependency_count) *dependency_count = count;
  return REIN_OK;
}

rein_status rn_sw_cuStreamIsCapturing(rn_cu_stream stream, int *status) {
  return rn_sw_cuStreamGetCaptureInfo(stream, status, NULL, NULL, NULL, NULL);
}

rein_status rn_sw_cuStreamGetCaptureInfo_v1(rn_cu_stream stream, int *status, uint64_t *id) {
  return rn_sw_cuStreamGetCaptureInfo(stream, status, id, NULL, NULL, NULL);
}
