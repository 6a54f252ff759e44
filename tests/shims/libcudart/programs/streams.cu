// Streams, events and callbacks. It is also built with a default stream for each thread.
#include <atomic>
#include <thread>

#include "show.h"

__global__ void append(int *x, int digit) {
  *x = *x * 10 + digit;
}

static std::atomic<bool> released;
static void hold(void *) {
  while (!released)
    std::this_thread::yield();
}

static void order(cudaStream_t a, cudaStream_t b) {
  int *x = zeroed<int>(1);
  cudaEvent_t start, stop, untimed;
  OK(cudaEventCreate(&start));
  OK(cudaEventCreateWithFlags(&stop, cudaEventBlockingSync));
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  float ms = -1;
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  append<<<1, 1>>>(x, 9);
  OK(cudaDeviceSynchronize());
  OK(cudaEventRecord(start, a));
  OK(cudaLaunchHostFunc(a, hold, nullptr));
  append<<<1, 1, 0, a>>>(x, 1);
  OK(cudaEventRecord(untimed, a));
  OK(cudaStreamWaitEvent(b, untimed));
  append<<<1, 1, 0, b>>>(x, 2);
  OK(cudaEventRecord(stop, b));
  VALUE(cudaStreamQuery(b));
  VALUE(cudaEventQuery(stop));
  VALUE(cudaGetLastError());
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  // Only the legacy default stream waits for the others.
  SHOW(cudaStreamQuery(0));
  SHOW(cudaStreamQuery(cudaStreamLegacy));
  SHOW(cudaStreamQuery(cudaStreamPerThread));
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  VALUE(fetch(x));
#endif
  released = true;
  SHOW(cudaEventSynchronize(stop));
  VALUE(fetch(x));
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  VALUE(ms >= 0);
  SHOW(cudaEventElapsedTime(&ms, start, untimed));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventCreateWithFlags(&start, 0x80));
  SHOW(cudaEventDestroy(stop));
}

static void called(cudaStream_t stream, cudaError_t status, void *expected) {
  printf("called back: %d %d\n", status, stream == *(cudaStream_t *)expected);
}

static void attributes(cudaStream_t stream) {
  int least, greatest, priority, device = -1;
  unsigned flags;
  cudaStream_t urgent;
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  OK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, greatest - 100));
  OK(cudaStreamGetPriority(urgent, &priority));
  VALUE(least == 0 && greatest < 0 && priority == greatest);
  OK(cudaStreamGetFlags(urgent, &flags));
  VALUE(flags);
  OK(cudaStreamGetDevice(urgent, &device));
  VALUE(device);
  cudaStreamAttrValue value = {}, copied = {};
  value.syncPolicy = cudaSyncPolicyYield;
  OK(cudaStreamSetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  OK(cudaStreamCopyAttributes(urgent, stream));
  OK(cudaStreamGetAttribute(urgent, cudaStreamAttributeSynchronizationPolicy, &copied));
  VALUE(copied.syncPolicy);
  SHOW(cudaStreamDestroy(urgent));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaStreamCreateWithFlags(&urgent, 8));
  SHOW(cudaStreamCreate(nullptr));
}

int main() {
  cudaStream_t a, b;
  OK(cudaStreamCreate(&a));
  OK(cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking));
  order(a, b);
  OK(cudaStreamAddCallback(a, called, &a, 0));
  OK(cudaStreamSynchronize(a));
  SHOW(cudaStreamAddCallback(a, called, &a, 1));
  attributes(a);

  int *sums = zeroed<int>(4);
  std::thread threads[4];
  for (int i = 0; i < 4; i++)
    threads[i] = std::thread([=] {
      for (int digit = 1; digit < 5; digit++)
        append<<<1, 1>>>(sums + i, digit + i);
      OK(cudaStreamSynchronize(0));
    });
  for (int i = 0; i < 4; i++) {
    threads[i].join();
    VALUE(fetch(sums + i));
  }
}
