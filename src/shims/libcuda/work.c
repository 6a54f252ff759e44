/* Streams, events, launches and graphs. */
#include "shims/libcuda/adapters.h"

rein_status rn_sw_cuStreamCreate(rn_cu_stream *stream, unsigned flags) {
  return rn_sw_cuStreamCreateWithPriority(stream, flags, 0);
}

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
  rn_cu_context context;
  REIN_TRY(rn_sw_cuStreamGetCtx(stream, &context));
  return rn_sw_cuCtxGetDevice_v2(device, context);
}

typedef struct stream_call {
  rn_cu_stream_callback callback;
  rn_cu_stream stream;
  void *user;
} stream_call;

static void run_stream_call(void *argument) {
  stream_call call = *(stream_call *)argument;
  rn_free(argument);
  call.callback(call.stream, REIN_OK, call.user);
}

/* Unlike a GPU's, it is not called after a fault. */
rein_status rn_sw_cuStreamAddCallback(rn_cu_stream stream, rn_cu_stream_callback callback,
                                      void *user, unsigned flags) {
  int capture;
  RN_SW_REQUIRE(callback);
  REIN_TRY(rn_sw_check_flags(flags, 0));
  REIN_TRY(rn_sw_cuStreamIsCapturing(stream, &capture));
  if (capture) return RN_SW_FAIL(REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "it cannot be captured");
  stream_call *call = rn_alloc(sizeof *call);
  if (!call) return rn_sw_fail_memory();
  *call = (stream_call){callback, stream, user};
  rein_status status = rn_sw_cuLaunchHostFunc(stream, run_stream_call, call);
  if (status != REIN_OK) rn_free(call);
  return status;
}

rein_status rn_sw_cuEventRecordWithFlags(rn_cu_event event, rn_cu_stream stream, unsigned flags) {
  return flags ? RN_SW_LACKS("event nodes") : rn_sw_cuEventRecord(event, stream);
}

rein_status rn_sw_cuEventElapsedTime_v2(float *milliseconds, rn_cu_event start, rn_cu_event stop) {
  return rn_sw_cuEventElapsedTime(milliseconds, start, stop);
}

rein_status rn_sw_cuLaunchKernel(rn_cu_function function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, rn_cu_stream stream,
                                 void **params, void **extra) {
  rn_cu_launch_config config = {
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, NULL, 0};
  return rn_sw_cuLaunchKernelEx(&config, function, params, extra);
}

rein_status rn_sw_cuLaunchCooperativeKernel(rn_cu_function function, unsigned grid_x,
                                            unsigned grid_y, unsigned grid_z, unsigned block_x,
                                            unsigned block_y, unsigned block_z,
                                            unsigned shared_bytes, rn_cu_stream stream,
                                            void **params) {
  rn_cu_launch_attribute together = {.id = RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {1}};
  rn_cu_launch_config config = {
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, &together, 1};
  return rn_sw_cuLaunchKernelEx(&config, function, params, NULL);
}

/* An edge's record is 8 bytes, and zero for an ordinary dependency, the only kind here. */
static rein_status check_edges(const uint64_t *edges, size_t count) {
  for (size_t i = 0; edges && i < count * sizeof *edges; i++)
    if (((const char *)edges)[i]) return RN_SW_LACKS("programmatic dependencies");
  return REIN_OK;
}

rein_status rn_sw_cuStreamGetCaptureInfo_v3(rn_cu_stream stream, int *status, uint64_t *id,
                                            rn_cu_graph *graph, const rn_cu_node **dependencies,
                                            const void **edges, size_t *dependency_count) {
  static const uint64_t ordinary[1024];
  size_t count = 0;
  REIN_TRY(rn_sw_cuStreamGetCaptureInfo(stream, status, id, graph, dependencies, &count));
  if (edges && count > RN_COUNT(ordinary)) return RN_SW_LACKS("records for so many edges");
  if (edges) *edges = ordinary;
  if (dependency_count) *dependency_count = count;
  return REIN_OK;
}

rein_status rn_sw_cuGraphGetEdges_v2(rn_cu_graph graph, rn_cu_node *from, rn_cu_node *to,
                                     uint64_t *edges, size_t *count) {
  if (edges && count) memset(edges, 0, *count * sizeof *edges);
  return rn_sw_cuGraphGetEdges(graph, from, to, count);
}

rein_status rn_sw_cuGraphAddDependencies_v2(rn_cu_graph graph, const rn_cu_node *from,
                                            const rn_cu_node *to, const uint64_t *edges,
                                            size_t count) {
  REIN_TRY(check_edges(edges, count));
  return rn_sw_cuGraphAddDependencies(graph, from, to, count);
}

rein_status rn_sw_cuGraphAddNode_v2(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                    const uint64_t *edges, size_t count,
                                    rn_cu_conditional_node *conditional) {
  REIN_TRY(check_edges(edges, count));
  return rn_sw_cuGraphAddNode(node, graph, after, count, conditional);
}
