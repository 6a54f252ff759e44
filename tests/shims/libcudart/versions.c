/* The calls and structs that differ between CUDA 12 and 13, by the headers of either. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#define RN_RT_VERSION CUDART_VERSION
#include "shims/libcudart/abi.h"
#include "shims/libcudart/properties.h"

#define SAME_PLACE(theirs, their_member, ours, our_member)                                         \
  _Static_assert(offsetof(struct theirs, their_member) == offsetof(ours, our_member),              \
                 #their_member);

_Static_assert(sizeof(struct cudaDeviceProp) == sizeof(rn_rt_properties), "cudaDeviceProp");
#define RN_PROPERTY(type, name, ...) SAME_PLACE(cudaDeviceProp, name, rn_rt_properties, name)
#include "shims/libcudart/properties.def"
SAME_PLACE(cudaFuncAttributes, nonPortableClusterSizeAllowed, rn_rt_function_attributes, others[12])
SAME_PLACE(cudaMemcpy3DParms, kind, rn_rt_copy_3d, direction)
SAME_PLACE(cudaMemcpy3DPeerParms, extent, rn_rt_peer_copy_3d, extent)
SAME_PLACE(cudaResourceDesc, res.pitch2D.pitchInBytes, rn_rt_resource, pitch)
SAME_PLACE(cudaTextureDesc, seamlessCubemap, rn_rt_sampling, seamless_cubes)
SAME_PLACE(cudaResourceViewDesc, lastLayer, rn_cu_texture_view, last_layer)

#define CHECK(condition) check(condition, #condition)
static void check(int holds, const char *condition) {
  if (holds) return;
  printf("failed: %s, after %s\n", condition, cudaGetErrorName(cudaGetLastError()));
  exit(1);
}

#if CUDART_VERSION >= 13000
#define DEVICE ((struct cudaMemLocation){.type = cudaMemLocationTypeDevice})
#define NO_FLAGS 0,
#define NO_EDGE_DATA NULL,
#else
#define DEVICE 0
#define NO_FLAGS
#define NO_EDGE_DATA
#endif

static void changed_signatures(void) {
  void *managed;
  CHECK(!cudaMallocManaged(&managed, 4096, cudaMemAttachGlobal));
  CHECK(!cudaMemAdvise(managed, 4096, cudaMemAdviseSetPreferredLocation, DEVICE));
  CHECK(!cudaMemPrefetchAsync(managed, 4096, DEVICE, NO_FLAGS NULL));
  cudaGraph_t graph;
  cudaGraphNode_t first, second, found = NULL;
  size_t count = 1;
  CHECK(!cudaGraphCreate(&graph, 0));
  CHECK(!cudaGraphAddEmptyNode(&first, graph, NULL, 0));
  CHECK(!cudaGraphAddEmptyNode(&second, graph, NULL, 0));
  CHECK(!cudaGraphAddDependencies(graph, &first, &second, NO_EDGE_DATA 1));
  CHECK(!cudaGraphNodeGetDependencies(second, &found, NO_EDGE_DATA & count) && found == first);
}

/* This needs REIN_CPU_DEVICES=2. */
static void two_devices(void) {
  int device = -1, value = 7, back = 0;
  void *memory[2];
  for (int i = 0; i < 2; i++)
    CHECK(!cudaSetDevice(i) && !cudaMalloc(&memory[i], sizeof value));
  struct cudaPointerAttributes attributes;
  CHECK(!cudaPointerGetAttributes(&attributes, memory[1]) && attributes.device == 1);
  CHECK(!cudaDeviceEnablePeerAccess(0, 0));
  CHECK(cudaDeviceEnablePeerAccess(0, 0) == cudaErrorPeerAccessAlreadyEnabled);
  CHECK(!cudaMemcpy(memory[1], &value, sizeof value, cudaMemcpyHostToDevice));
  CHECK(!cudaMemcpyPeer(memory[0], 0, memory[1], 1, sizeof value));
  CHECK(!cudaDeviceReset() && !cudaGetDevice(&device) && device == 1);
  CHECK(!cudaMemcpy(&back, memory[0], sizeof back, cudaMemcpyDeviceToHost) && back == value);
  CHECK(cudaFree(memory[1]) == cudaErrorInvalidValue);
}

int main(void) {
  int version;
  struct cudaDeviceProp properties;
  if (cudaGetDeviceProperties(&properties, 0) == cudaErrorInsufficientDriver) return 2;
  CHECK(properties.major == 8 && properties.maxBlocksPerMultiProcessor > 0);
  CHECK(!cudaRuntimeGetVersion(&version) && version / 1000 == CUDART_VERSION / 1000);
  changed_signatures();
  two_devices();
  for (int i = 0; i < 2; i++)
    CHECK(cudaDestroyExternalSemaphore(NULL) == cudaErrorNotSupported);
  return 0;
}
