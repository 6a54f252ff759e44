// Capture, each kind of node, clones and updates.
#include "show.h"

__device__ int variable;
__global__ void append(int *x, int digit) {
  *x = *x * 10 + digit;
}
__global__ void copy_word(int *to, const int *from) {
  *to = *from;
}
__global__ void count_down(cudaGraphConditionalHandle handle, int *x) {
  cudaGraphSetConditional(handle, ++*x % 5 != 0);
}

static cudaStream_t stream;
static int *x;

static int run(cudaGraphExec_t executable) {
  OK(cudaMemsetAsync(x, 0, 8, stream));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
  return fetch(x);
}

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, flags));
  return executable;
}

static cudaGraph_t capture_digits(int first, int count) {
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < count; i++)
    append<<<1, 1, 0, stream>>>(x, first + i);
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static cudaGraph_t empty_graph() {
  cudaGraph_t graph;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

static void capture() {
  cudaStream_t other;
  cudaEvent_t event;
  cudaGraph_t graph;
  OK(cudaStreamCreate(&other));
  OK(cudaEventCreate(&event));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  append<<<1, 1, 0, stream>>>(x, 1);
  OK(cudaEventRecord(event, stream));
  OK(cudaStreamWaitEvent(other, event));
  OK(cudaMemcpyAsync(x + 1, x, 4, cudaMemcpyDeviceToDevice, other));
  cudaStreamCaptureStatus status;
  size_t nodes = 0, edges = 0, roots = 0;
  OK(cudaStreamGetCaptureInfo(other, &status, nullptr, nullptr, nullptr, nullptr, &nodes));
  VALUE(status);
  OK(cudaEventRecord(event, other));
  OK(cudaStreamWaitEvent(stream, event));
  append<<<1, 1, 0, stream>>>(x, 2);
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  printf("%zu nodes, %zu roots\n", nodes, roots);
  VALUE(run(instantiate(graph)));
  VALUE(fetch(x + 1));
  OK(cudaGraphGetEdges(capture_digits(1, 3), nullptr, nullptr, nullptr, &edges));
  VALUE(edges);

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaMemsetAsync(x, 0, 4, stream));
  SHOW(cudaStreamEndCapture(stream, &graph));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  int *refused;
  SHOW(cudaMalloc(&refused, 4));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
}

static void updates() {
  cudaGraph_t graph = capture_digits(1, 2), clone;
  cudaGraphExec_t executable = instantiate(graph);
  cudaGraphExecUpdateResultInfo info;
  SHOW(cudaGraphExecUpdate(executable, capture_digits(3, 2), &info));
  VALUE(run(executable));
  SHOW(cudaGraphExecUpdate(executable, capture_digits(3, 3), &info));
  VALUE(info.result);

  cudaGraphNode_t root, twin, next;
  size_t count = 1;
  OK(cudaGraphGetRootNodes(graph, &root, &count));
  OK(cudaGraphNodeGetDependentNodes(root, &next, nullptr, &count));
  cudaKernelNodeParams kernel;
  OK(cudaGraphKernelNodeGetParams(root, &kernel));
  VALUE(kernel.func == (void *)append);
  VALUE(*(int *)kernel.kernelParams[1]);
  int digit = 7;
  void *args[] = {&x, &digit};
  kernel.kernelParams = args;
  OK(cudaGraphExecKernelNodeSetParams(executable, root, &kernel));
  VALUE(run(executable));
  OK(cudaGraphNodeSetEnabled(executable, next, 0));
  VALUE(run(executable));
  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphNodeFindInClone(&twin, root, clone));
  OK(cudaGraphKernelNodeSetParams(twin, &kernel));
  VALUE(run(instantiate(clone)));
  VALUE(run(instantiate(graph)));
  OK(cudaGraphRemoveDependencies(graph, &root, &next, nullptr, 1));
  OK(cudaGraphAddDependencies(graph, &next, &root, nullptr, 1));
  VALUE(run(instantiate(graph)));
  SHOW(cudaGraphAddDependencies(graph, &next, &root, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &root, &next, nullptr, 1));
  SHOW(cudaGraphInstantiate(&executable, graph));
  kernel.blockDim.x = 0;
  SHOW(cudaGraphKernelNodeSetParams(twin, &kernel));
  cudaMemsetParams fill;
  SHOW(cudaGraphMemsetNodeGetParams(root, &fill));
}

static void each_kind() {
  cudaGraph_t graph = empty_graph(), child;
  cudaGraphNode_t n[9];
  cudaEvent_t event;
  OK(cudaEventCreate(&event));
  static int calls, seen, three = 3;
  cudaMemsetParams fill = {x, 0, 5, 4, 1, 1};
  cudaHostNodeParams host = {[](void *count) { ++*(int *)count; }, &calls};
  OK(cudaGraphAddEmptyNode(n, graph, nullptr, 0));
  OK(cudaGraphAddMemsetNode(n + 1, graph, n, 1, &fill));
  OK(cudaGraphAddChildGraphNode(n + 2, graph, n + 1, 1, capture_digits(1, 2)));
  OK(cudaGraphAddMemcpyNodeToSymbol(n + 3, graph, n + 2, 1, variable, x, 4, 0, cudaMemcpyDefault));
  OK(cudaGraphAddMemcpyNodeFromSymbol(n + 4, graph, n + 3, 1, &seen, variable, 4, 0,
                                      cudaMemcpyDeviceToHost));
  OK(cudaGraphAddMemcpyNode1D(n + 5, graph, n + 4, 1, x + 1, &three, 4, cudaMemcpyHostToDevice));
  OK(cudaGraphAddHostNode(n + 6, graph, n + 5, 1, &host));
  OK(cudaGraphAddEventRecordNode(n + 7, graph, n + 6, 1, event));
  OK(cudaGraphAddEventWaitNode(n + 8, graph, n + 7, 1, event));
  for (cudaGraphNode_t node : n) {
    cudaGraphNodeType type;
    OK(cudaGraphNodeGetType(node, &type));
    printf("%d ", type);
  }
  cudaGraphExec_t executable = instantiate(graph);
  VALUE(run(executable));
  printf("%d %d %d\n", seen, calls, fetch(x + 1));
  cudaMemcpy3DParms copy;
  OK(cudaGraphMemcpyNodeGetParams(n[5], &copy));
  VALUE(copy.kind);
  VALUE(copy.extent.width == 4 && copy.dstPtr.ptr == x + 1 && copy.srcPtr.ptr == &three);
  fill.value = 6;
  OK(cudaGraphExecMemsetNodeSetParams(executable, n[1], &fill));
  OK(cudaGraphExecChildGraphNodeSetParams(executable, n[2], capture_digits(8, 2)));
  OK(cudaGraphExecMemcpyNodeSetParams1D(executable, n[5], x + 1, &seen, 4, cudaMemcpyHostToDevice));
  VALUE(run(executable));
  VALUE(fetch(x + 1));
  size_t count;
  OK(cudaGraphChildGraphNodeGetGraph(n[2], &child));
  OK(cudaGraphGetNodes(child, nullptr, &count));
  VALUE(count);
}

static void allocations() {
  cudaGraph_t graph;
  int *scratch;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&scratch, 1 << 20, stream));
  OK(cudaMemsetAsync(scratch, 1, 4, stream));
  copy_word<<<1, 1, 0, stream>>>(x, scratch);
  OK(cudaFreeAsync(scratch, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = instantiate(graph);
  VALUE(run(executable));
  VALUE(run(executable));

  cudaGraphNodeParams allocation = {cudaGraphNodeTypeMemAlloc}, fill = {cudaGraphNodeTypeMemset};
  allocation.alloc.poolProps.allocType = cudaMemAllocationTypePinned;
  allocation.alloc.poolProps.location = {cudaMemLocationTypeDevice, 0};
  allocation.alloc.bytesize = 64;
  cudaGraphNode_t first, second;
  graph = empty_graph();
  OK(cudaGraphAddNode(&first, graph, nullptr, nullptr, 0, &allocation));
  fill.memset = {allocation.alloc.dptr, 0, 42, 4, 1, 1};
  OK(cudaGraphAddNode(&second, graph, &first, nullptr, 1, &fill));
  executable = instantiate(graph);
  run(executable);
  VALUE(fetch((int *)allocation.alloc.dptr));
  SHOW(cudaGraphLaunch(executable, stream));
  SHOW(cudaFree(allocation.alloc.dptr));
  SHOW(cudaDeviceGraphMemTrim(0));
}

static int run_conditional(cudaGraphConditionalNodeType type, unsigned bodies, unsigned value) {
  cudaGraph_t graph = empty_graph();
  cudaGraphNodeParams params = {cudaGraphNodeTypeConditional};
  cudaGraphConditionalHandle handle;
  OK(cudaGraphConditionalHandleCreate(&handle, graph, value, cudaGraphCondAssignDefault));
  params.conditional = {handle, type, bodies};
  cudaGraphNode_t node;
  OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &params));
  for (unsigned i = 0; params.conditional.phGraph_out && i < bodies; i++) {
    OK(cudaStreamBeginCaptureToGraph(stream, params.conditional.phGraph_out[i], nullptr, nullptr, 0,
                                     cudaStreamCaptureModeGlobal));
    if (type == cudaGraphCondTypeWhile)
      count_down<<<1, 1, 0, stream>>>(handle, x);
    else
      append<<<1, 1, 0, stream>>>(x, i + 1);
    OK(cudaStreamEndCapture(stream, nullptr));
  }
  return run(instantiate(graph));
}

int main() {
  OK(cudaStreamCreate(&stream));
  x = zeroed<int>(2);
  capture();
  updates();
  each_kind();
  allocations();
  VALUE(run_conditional(cudaGraphCondTypeIf, 1, 0));
  VALUE(run_conditional(cudaGraphCondTypeIf, 2, 0));
  VALUE(run_conditional(cudaGraphCondTypeSwitch, 4, 2));
  VALUE(run_conditional(cudaGraphCondTypeWhile, 1, 1));
}
