/* Races between streams, the branches of a graph, copies and fills. */
#include <unistd.h>

#include "pair.h"

static const int WORDS = 4096, BYTES = WORDS * sizeof(int);

__global__ void put(int *to, int value) {
  to[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void move(int *to, const int *from) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

__global__ void count(int *sum, bool plain) {
  if (plain)
    *sum += 1;
  else
    atomicAdd(sum, 1);
}

#define ON(stream) <<<WORDS / 256, 256, 0, stream>>>

struct two_streams {
  cudaStream_t a, b;
  cudaEvent_t event;
  int *x = zeros<int>(WORDS), *y = zeros<int>(WORDS), *pinned;

  explicit two_streams(unsigned flags = cudaStreamNonBlocking) {
    cudaStreamCreateWithFlags(&a, flags);
    cudaStreamCreateWithFlags(&b, flags);
    cudaEventCreate(&event);
    cudaMallocHost(&pinned, BYTES);
    memset(pinned, 0, BYTES);
  }
  ~two_streams() {
    cudaDeviceSynchronize();
    cudaFreeHost(pinned);
    cudaEventDestroy(event);
    cudaStreamDestroy(a);
    cudaStreamDestroy(b);
  }
  void order(cudaStream_t first, cudaStream_t second) {
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
  }
};

PAIR(no_event, "stream-races") {
  two_streams s;
  put ON(s.a)(s.x, 1);
  put ON(s.a)(s.y, 1);
  usleep(20000);
  if (!bug) s.order(s.a, s.b);
  move ON(s.b)(s.pinned, s.x);
}

PAIR(event_recorded_too_early, "stream-races") {
  two_streams s;
  if (bug) cudaEventRecord(s.event, s.a);
  put ON(s.a)(s.x, 1);
  if (!bug) cudaEventRecord(s.event, s.a);
  cudaStreamWaitEvent(s.b, s.event);
  move ON(s.b)(s.y, s.x);
}

PAIR(wrong_stream_awaited, "stream-races") {
  two_streams s;
  put ON(s.a)(s.x, 1);
  cudaStreamSynchronize(bug ? s.b : s.a);
  put ON(s.b)(s.x, 2);
}

PAIR(default_stream_assumed_to_wait, "stream-races") {
  two_streams s(bug ? cudaStreamNonBlocking : cudaStreamDefault);
  put ON(s.a)(s.x, 1);
  move ON(0)(s.y, s.x);
  put ON(s.b)(s.y, 2);
}

PAIR(upload_not_awaited, "stream-races") {
  two_streams s;
  cudaMemcpyAsync(s.x, s.pinned, BYTES, cudaMemcpyHostToDevice, s.a);
  cudaEventRecord(s.event, s.a);
  while (!bug && cudaEventQuery(s.event) == cudaErrorNotReady) {
  }
  move ON(s.b)(s.y, s.x);
}

PAIR(download_too_soon, "stream-races") {
  two_streams s;
  put ON(s.a)(s.x, 1);
  cudaMemcpyAsync(s.pinned, s.x, BYTES, cudaMemcpyDeviceToHost, bug ? s.b : s.a);
}

PAIR(input_refilled_too_soon, "stream-races") {
  two_streams s;
  for (int round = 0; round < 2; round++) {
    cudaMemsetAsync(s.x, round, BYTES, s.a);
    s.order(s.a, s.b);
    move ON(s.b)(s.y, s.x);
    if (!bug) s.order(s.b, s.a);
  }
}

PAIR(columns_overlap, "stream-races") {
  two_streams s;
  char *bytes = reinterpret_cast<char *>(s.x);
  cudaMemset2DAsync(bytes, 64, 1, bug ? 34 : 33, 16, s.a);
  cudaMemset2DAsync(bytes + 33, 64, 2, 31, 16, s.b);
}

PAIR(sum_of_two_streams, "stream-races") {
  two_streams s;
  count<<<1, 1, 0, s.a>>>(s.x, bug);
  count<<<1, 1, 0, s.b>>>(s.x, bug);
}

PAIR(graph_lacks_an_edge, "stream-races") {
  two_streams s;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(s.a, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(s.y, 0, BYTES, s.a);
  s.order(s.a, s.b);
  put ON(s.b)(s.x, 1);
  if (!bug) s.order(s.b, s.a);
  move ON(s.a)(s.y, s.x);
  s.order(s.b, s.a);
  cudaStreamEndCapture(s.a, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, s.a);
  cudaGraphLaunch(executable, s.a);
  put ON(s.a)(s.x, 2);
  cudaDeviceSynchronize();
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}
