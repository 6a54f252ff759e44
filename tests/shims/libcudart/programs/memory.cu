// Each kind of memory, copy and fill, and pools.
#include <cstdint>
#include <numeric>
#include <vector>

#include "show.h"

static void describe(const char *label, const void *pointer) {
  cudaPointerAttributes a;
  OK(cudaPointerGetAttributes(&a, pointer));
  printf("%s: type %d, device %d, on the device %d, on the host %d\n", label, a.type, a.device,
         a.devicePointer != nullptr, a.hostPointer != nullptr);
}

static void kinds() {
  char *device, *pinned, *managed, *mapped, *none = (char *)1;
  std::vector<char> plain(1 << 16);
  OK(cudaMalloc(&device, 256));
  OK(cudaHostAlloc(&pinned, 256, cudaHostAllocMapped | cudaHostAllocPortable));
  OK(cudaMallocManaged(&managed, 1 << 16));
  VALUE((uintptr_t)device % 256);
  describe("device", device + 9);
  describe("pinned", pinned);
  describe("managed", managed);
  describe("plain", plain.data());
  describe("null", nullptr);
  unsigned flags;
  OK(cudaHostGetFlags(&flags, pinned));
  VALUE(flags);
  OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  VALUE(mapped == pinned);
  SHOW(cudaHostGetDevicePointer(&mapped, plain.data(), 0));
  SHOW(cudaHostRegister(plain.data(), plain.size(), 0));
  describe("registered", plain.data());
  SHOW(cudaHostRegister(plain.data(), plain.size(), 0));
  SHOW(cudaHostUnregister(plain.data()));
  SHOW(cudaHostUnregister(plain.data()));

  cudaMemLocation here = {cudaMemLocationTypeDevice, 0};
  int answer = -1;
  OK(cudaMemAdvise(managed, 1 << 16, cudaMemAdviseSetReadMostly, here));
  OK(cudaMemRangeGetAttribute(&answer, 4, cudaMemRangeAttributeReadMostly, managed, 1 << 16));
  VALUE(answer);
  SHOW(cudaMemPrefetchAsync(managed, 1 << 16, here, 0));
  SHOW(cudaMemPrefetchAsync(device, 256, here, 0));
  SHOW(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachHost));
  OK(cudaDeviceSynchronize());

  SHOW(cudaMalloc(&none, 0));
  VALUE(none == nullptr);
  SHOW(cudaMallocHost(&none, 0));
  SHOW(cudaMallocManaged(&none, 0));
  SHOW(cudaMallocManaged(&none, 8, 99));
  SHOW(cudaMalloc(&none, (size_t)1 << 50));
  SHOW(cudaMalloc((void **)nullptr, 8));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(device + 8));
  SHOW(cudaFree(plain.data()));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(pinned));
  SHOW(cudaFree(managed));
  SHOW(cudaFree(device));
  SHOW(cudaFree(device));
}

static void flat_copies() {
  int host[4] = {1, 2, 3, 4}, back[4] = {}, *a = zeroed<int>(4), *b = zeroed<int>(4);
  OK(cudaMemcpy(a, host, 16, cudaMemcpyHostToDevice));
  OK(cudaMemcpyAsync(b, a + 1, 12, cudaMemcpyDeviceToDevice));
  OK(cudaMemsetAsync(b + 3, 0x101, 2));
  OK(cudaMemcpyPeer(a, 0, b, 0, 16));
  OK(cudaMemcpy(back, a, 16, cudaMemcpyDeviceToHost));
  OK(cudaMemcpy(host, back, 16, cudaMemcpyHostToHost));
  printf("%d %d %d %d\n", host[0], host[1], host[2], host[3]);
  SHOW(cudaMemcpy(a, host, 16, (cudaMemcpyKind)9));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(a, nullptr, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(a, back, 4096, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, a, 16, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(a, host, 16, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(a, host, 16, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(a, b, 16, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(a, b, 16, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(a, b, 16, cudaMemcpyHostToHost));
  SHOW(cudaMemcpyPeer(a, 0, b, 9, 16));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(a, 0, 4096));
}

static void print_bytes(const std::vector<unsigned char> &bytes) {
  for (unsigned char byte : bytes)
    printf("%02x", byte);
  puts("");
}

static void shaped_copies() {
  std::vector<unsigned char> from(4 * 3 * 2), to(from.size());
  std::iota(from.begin(), from.end(), 1);
  unsigned char *rows;
  size_t pitch;
  OK(cudaMallocPitch(&rows, &pitch, 4, 6));
  VALUE(pitch);
  OK(cudaMemcpy2D(rows, pitch, from.data(), 4, 4, 6, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(rows + pitch + 1, pitch, 0xee, 2, 3));
  OK(cudaMemcpy2DAsync(to.data(), 4, rows, pitch, 4, 6, cudaMemcpyDefault));
  OK(cudaDeviceSynchronize());
  print_bytes(to);
  SHOW(cudaMemcpy2D(rows, pitch, from.data(), 2, 4, 6, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(rows, pitch, from.data(), 2, 4, 1, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(rows, pitch, from.data(), 4, 0, 6, cudaMemcpyHostToDevice));
  SHOW(cudaMemset2D(rows, 2, 0, 4, 2));

  cudaPitchedPtr volume;
  OK(cudaMalloc3D(&volume, make_cudaExtent(4, 3, 2)));
  OK(cudaMemset3D(volume, 0xaa, make_cudaExtent(4, 3, 2)));
  OK(cudaMemset3DAsync(volume, 0xbb, make_cudaExtent(1, 2, 2)));
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(from.data(), 4, 4, 3);
  copy.dstPtr = volume;
  copy.srcPos = make_cudaPos(1, 0, 0);
  copy.dstPos = make_cudaPos(2, 1, 1);
  copy.extent = make_cudaExtent(2, 2, 1);
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  copy = {nullptr, {}, volume, nullptr, {}, {to.data(), 4, 4, 3}, {4, 3, 2}, cudaMemcpyDefault};
  OK(cudaMemcpy3DAsync(&copy));
  OK(cudaDeviceSynchronize());
  print_bytes(to);
  cudaMemcpy3DPeerParms peer = {nullptr, {},       volume, 0, nullptr, {}, {rows, pitch, 4, 3},
                                0,       {4, 3, 2}};
  OK(cudaMemcpy3DPeer(&peer));
  VALUE(fetch(rows + 4 * pitch + 2));
  copy.extent.width = 5;
  SHOW(cudaMemcpy3D(&copy));
  copy = {};
  SHOW(cudaMemcpy3D(&copy));
}

static uint64_t statistic(cudaMemPool_t pool, cudaMemPoolAttr which) {
  uint64_t value = 1;
  OK(cudaMemPoolGetAttribute(pool, which, &value));
  return value;
}

static void pools() {
  cudaMemPoolProps properties = {cudaMemAllocationTypePinned};
  properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool, current, standard;
  OK(cudaMemPoolCreate(&pool, &properties));
  uint64_t keep = UINT64_MAX;
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  int *a, *b;
  OK(cudaMallocFromPoolAsync(&a, 1 << 20, pool, 0));
  OK(cudaDeviceSetMemPool(0, pool));
  OK(cudaDeviceGetMemPool(&current, 0));
  VALUE(current == pool);
  OK(cudaMallocAsync(&b, 1 << 20, 0));
  OK(cudaMemsetAsync(b, 1, 4));
  VALUE(fetch(b));
  VALUE(statistic(pool, cudaMemPoolAttrUsedMemCurrent));
  OK(cudaFreeAsync(a, 0));
  OK(cudaFreeAsync(b, 0));
  OK(cudaDeviceSynchronize());
  VALUE(statistic(pool, cudaMemPoolAttrUsedMemCurrent));
  VALUE(statistic(pool, cudaMemPoolAttrUsedMemHigh));
  OK(cudaMemPoolTrimTo(pool, 0));
  VALUE(statistic(pool, cudaMemPoolAttrReservedMemCurrent));
  SHOW(cudaMemPoolDestroy(pool));
  OK(cudaDeviceGetDefaultMemPool(&standard, 0));
  SHOW(cudaMemPoolDestroy(standard));
  SHOW(cudaMallocAsync(&a, 0, 0));
  SHOW(cudaFreeAsync(nullptr, 0));
}

int main() {
  kinds();
  flat_copies();
  shaped_copies();
  pools();
}
