// Devices, their properties and limits, the last error, and a reset.
#include <thread>

#include "show.h"

__device__ int counter = 5;
__global__ void count() {
  counter++;
}

__global__ void linger(int steps) {
  for (volatile int i = 0; i < steps; i = i + 1)
    continue;
  printf("finished before the reset\n");
}

static int attribute(cudaDeviceAttr which) {
  int value = -1;
  OK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

static void properties() {
  cudaDeviceProp p;
  OK(cudaGetDeviceProperties(&p, 0));
  VALUE(p.warpSize);
  VALUE(p.maxThreadsPerBlock);
  VALUE(p.maxThreadsDim[2]);
  VALUE(p.maxGridSize[1]);
  VALUE(p.sharedMemPerBlock);
  VALUE(p.totalConstMem);
  VALUE(p.unifiedAddressing && p.managedMemory && p.cooperativeLaunch && p.memoryPoolsSupported);
  VALUE(p.name[0] && p.totalGlobalMem && p.textureAlignment && p.maxTexture2D[1]);
  VALUE(p.l2CacheSize > 0 && p.memoryBusWidth > 0 && attribute(cudaDevAttrMemoryClockRate) > 0);
  VALUE(attribute(cudaDevAttrGpuOverlap));
  VALUE(p.major == attribute(cudaDevAttrComputeCapabilityMajor));
  VALUE(p.multiProcessorCount == attribute(cudaDevAttrMultiProcessorCount));
  VALUE((int)p.sharedMemPerBlockOptin == attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
  int device = -1, value;
  OK(cudaChooseDevice(&device, &p));
  VALUE(device);
  char bus[32];
  OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  OK(cudaDeviceGetByPCIBusId(&value, bus));
  VALUE(value);
  SHOW(cudaGetDeviceProperties(&p, 99));
  SHOW(cudaGetDeviceProperties(nullptr, 0));
  SHOW(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)9999, 0));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, -1));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
  VALUE(value);
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 99));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceEnablePeerAccess(99, 0));
  SHOW(cudaDeviceDisablePeerAccess(0));
}

static void last_error() {
  cudaSetDevice(99);
  OK(cudaDeviceSynchronize());
  VALUE(cudaPeekAtLastError());
  std::thread([] { VALUE(cudaGetLastError()); }).join();
  VALUE(cudaGetLastError());
  VALUE(cudaGetLastError());
  for (int error : {0, 1, 2, 9, 13, 98, 209, 400, 700, 801, 900, 999, 12345})
    printf("%s: %s\n", cudaGetErrorName((cudaError_t)error),
           cudaGetErrorString((cudaError_t)error));
}

static void limits() {
  size_t size;
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  OK(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize));
  VALUE(size);
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  OK(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  VALUE(size);
  SHOW(cudaDeviceGetLimit(&size, cudaLimitMaxL2FetchGranularity));
  SHOW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0));
  SHOW(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 4096));
  SHOW(cudaDeviceGetLimit(&size, (cudaLimit)77));
  cudaFuncCache cache;
  OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  OK(cudaDeviceGetCacheConfig(&cache));
  VALUE(cache);
  SHOW(cudaCtxResetPersistingL2Cache());
}

static int counted() {
  int value = -1;
  count<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
  return value;
}

int main() {
  int device = -1, version = 0;
  unsigned flags;
  OK(cudaGetDevice(&device));
  VALUE(device);
  OK(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
  OK(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  SHOW(cudaSetDeviceFlags(0xf0000));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaGetDevice(nullptr));
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaInitDevice(0, 0, 0));
  OK(cudaRuntimeGetVersion(&version));
  VALUE(version / 1000 == CUDART_VERSION / 1000);
  void *entry = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuDeviceGetCount", &entry, 12000, cudaEnableDefault));
  VALUE(entry && ((int (*)(int *))entry)(&device) == 0);
  properties();
  last_error();
  limits();
  VALUE(counted());
  std::thread([] { VALUE(counted()); }).join();
  SHOW(cudaDeviceReset());
  OK(cudaGetDevice(&device));
  VALUE(device);
  VALUE(counted());
  fflush(stdout);
  linger<<<1, 1>>>(300000);
  SHOW(cudaDeviceReset());
  SHOW(cudaDeviceReset());
  std::thread([] { VALUE(counted()); }).join();
}
