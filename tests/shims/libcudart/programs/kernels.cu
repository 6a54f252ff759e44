// Launches and their errors, variables of each kind, and what can be asked of a kernel.
#include <cooperative_groups.h>

#include "show.h"

struct mixed {
  char tag;
  double weight;
  short parts[3];
};

__device__ int table[4] = {1, 2, 3, 4};
__constant__ float scale;
__managed__ int total = 100;
namespace inner {
static __managed__ mixed record = {'a', 0.5, {1, 2, 3}};
}

template <class T> __global__ void add(T *x, T amount) {
  atomicAdd(x, amount);
}
__global__ void use_variables() {
  total += (int)(table[2] * scale);
  inner::record.weight += 1;
}
__global__ void take(mixed m, char c, double *out) {
  *out = m.weight + m.parts[2] + m.tag + c;
}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void greet(int number) {
  printf("hello %d %.1f %s\n", number, 2.5, "there");
}
__global__ void stage(int *out) {
  extern __shared__ int dynamic[];
  __shared__ int fixed[32];
  fixed[threadIdx.x] = dynamic[threadIdx.x] = threadIdx.x;
  __syncthreads();
  *out = fixed[31] + dynamic[30];
}
__global__ void together(int *x) {
  atomicAdd(x, 1);
  cooperative_groups::this_grid().sync();
  if (!blockIdx.x && !threadIdx.x) x[1] = x[0];
}
typedef int (*operation)(int);
__device__ int twice(int x) {
  return 2 * x;
}
__device__ operation chosen = twice;
__global__ void apply(operation f, int *x) {
  *x = f(21);
}
static void not_a_kernel() {}

#define LAUNCH(...)                                                                                \
  __VA_ARGS__;                                                                                     \
  show(#__VA_ARGS__, cudaGetLastError())

static int launched_inside(int *x) {
  add<<<1, 3>>>(x, 1);
  return 10;
}

static void launches(int *x) {
  add<<<dim3(2, 2), dim3(2, 1, 2)>>>(x, launched_inside(x));
  VALUE(fetch(x));
  double *out = zeroed<double>(1);
  take<<<1, 1>>>({1, 0.25, {0, 0, 30}}, 7, out);
  VALUE(fetch(out));
  int one = 1;
  void *args[] = {&x, &one};
  OK(cudaLaunchKernel((void *)add<int>, 1, 2, args));
  cudaKernel_t handle;
  OK(cudaGetKernel(&handle, add<int>));
  OK(cudaLaunchKernel((void *)handle, 1, 2, args));
  cudaLaunchAttribute hints[3] = {{cudaLaunchAttributePriority},
                                  {cudaLaunchAttributeProgrammaticStreamSerialization},
                                  {cudaLaunchAttributeAccessPolicyWindow}};
  hints[1].val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {1, 2, 0, nullptr, hints, 3};
  OK(cudaLaunchKernelEx(&config, add<int>, x, 1));
  VALUE(fetch(x));
  OK(cudaMemset(x, 0, 8));
  OK(cudaLaunchCooperativeKernel((void *)together, 2, 32, args));
  VALUE(fetch(x + 1));
  SHOW(cudaLaunchCooperativeKernel((void *)together, 1 << 20, 32, args));
  operation f;
  OK(cudaMemcpyFromSymbol(&f, chosen, sizeof f));
  apply<<<1, 1>>>(f, x);
  VALUE(fetch(x));
  fflush(stdout);
  greet<<<1, 1>>>(3);
  OK(cudaDeviceSynchronize());

  LAUNCH(bounded<<<0, 1>>>());
  LAUNCH(add<<<1, 2048>>>(x, 1));
  LAUNCH(add<<<dim3(1, 70000), 1>>>(x, 1));
  LAUNCH(bounded<<<1, 128>>>());
  LAUNCH(stage<<<1, 32, 60000>>>(x));
  OK(cudaFuncSetAttribute(stage, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  LAUNCH(stage<<<1, 32, 60000>>>(x));
  VALUE(fetch(x));
  SHOW(cudaLaunchKernel((void *)nullptr, 1, 1, args));
  SHOW(cudaLaunchKernel((void *)not_a_kernel, 1, 1, args));
}

static void variables(int *x) {
  VALUE(total);
  float two = 2;
  int seven = 7, read[4], *address;
  OK(cudaMemcpyToSymbol(scale, &two, sizeof two));
  OK(cudaMemcpyToSymbolAsync(table, &seven, sizeof seven, 8));
  total++;
  use_variables<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
  VALUE(total);
  VALUE(inner::record.weight + inner::record.parts[1]);
  OK(cudaGetSymbolAddress((void **)&address, table));
  VALUE(fetch(address + 2));
  OK(cudaMemcpyFromSymbol(x, table, 4, 12, cudaMemcpyDeviceToDevice));
  VALUE(fetch(x));
  size_t size;
  OK(cudaGetSymbolSize(&size, table));
  VALUE(size);
  SHOW(cudaMemcpyFromSymbol(read, total, 4));
  VALUE(read[0]);
  cudaPointerAttributes of_total;
  OK(cudaPointerGetAttributes(&of_total, &total));
  VALUE(of_total.type);
  SHOW(cudaMemcpyFromSymbol(read, table, 16, 4));
  SHOW(cudaMemcpyToSymbol(table, read, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol(seven, read, 4));
  SHOW(cudaMemcpyToSymbol(seven, read, 0));
  SHOW(cudaMemcpyToSymbol("table", read, 4));
  SHOW(cudaGetSymbolSize(&size, (const void *)nullptr));
}

static void questions() {
  cudaFuncAttributes a;
  OK(cudaFuncGetAttributes(&a, stage));
  VALUE(a.sharedSizeBytes);
  VALUE(a.maxDynamicSharedSizeBytes);
  VALUE(a.preferredShmemCarveout);
  VALUE(a.numRegs > 0);
  OK(cudaFuncGetAttributes(&a, bounded));
  VALUE(a.maxThreadsPerBlock);
  SHOW(cudaFuncGetAttributes(&a, not_a_kernel));
  SHOW(cudaFuncSetAttribute(stage, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 24));
  SHOW(cudaFuncSetAttribute(stage, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
  SHOW(cudaFuncSetCacheConfig(stage, cudaFuncCachePreferShared));
  const char *name = "";
  OK(cudaFuncGetName(&name, (void *)take));
  puts(name);
  int blocks = 0, grid = 0, threads = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, 0));
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &threads, bounded));
  VALUE(blocks > 0 && grid > 0);
  VALUE(threads);
}

int main() {
  int *x = zeroed<int>(2);
  launches(x);
  variables(x);
  questions();
}
