/* Allocations, and what a pointer is. Unlike the driver, the runtime allocates and frees nothing
 * with success. */
#include "shims/libcudart/abi.h"
#include "shims/libcudart/registry.h"

#define NO_DEVICE (-2)
#define PITCHED_ELEMENT_BYTES 4

/* Both are 64 bits wide, and the driver only ever stores through this. */
static rn_cu_address *as_address(void **pointer) {
  return (rn_cu_address *)(void *)pointer;
}

RN_RT_CALL(cudaMalloc, (void **, pointer), (size_t, size)) {
  RN_RT_REQUIRE(pointer);
  *pointer = NULL;
  return size ? DRIVER->cuMemAlloc(as_address(pointer), size) : REIN_OK;
}

RN_RT_CALL(cudaMallocManaged, (void **, pointer), (size_t, size), (unsigned, flags)) {
  RN_RT_REQUIRE(pointer);
  *pointer = NULL;
  return size ? DRIVER->cuMemAllocManaged(as_address(pointer), size, flags) : REIN_OK;
}

RN_RT_CALL(cudaHostAlloc, (void **, pointer), (size_t, size), (unsigned, flags)) {
  RN_RT_REQUIRE(pointer);
  *pointer = NULL;
  return size ? DRIVER->cuMemHostAlloc(pointer, size, flags) : REIN_OK;
}

RN_RT_CALL(cudaMallocHost, (void **, pointer), (size_t, size)) {
  return cudaHostAlloc(pointer, size, 0);
}

RN_RT_CALL(cudaMallocPitch, (void **, pointer), (size_t *, pitch), (size_t, width),
           (size_t, height)) {
  RN_RT_REQUIRE(pointer && pitch);
  *pointer = NULL;
  *pitch = 0;
  if (!width || !height) return REIN_OK;
  return DRIVER->cuMemAllocPitch(as_address(pointer), pitch, width, height, PITCHED_ELEMENT_BYTES);
}

RN_RT_CALL(cudaMalloc3D, (rn_rt_pitched *, memory), (rn_rt_extent, extent)) {
  RN_RT_REQUIRE(memory);
  size_t rows;
  if (__builtin_mul_overflow(extent.height, extent.depth, &rows)) return REIN_ERROR_OUT_OF_MEMORY;
  *memory = (rn_rt_pitched){.width = extent.width, .height = extent.height};
  return cudaMallocPitch(&memory->pointer, &memory->pitch, extent.width, rows);
}

RN_RT_CALL(cudaFree, (void *, pointer)) {
  return pointer ? DRIVER->cuMemFree(rn_rt_address(pointer)) : REIN_OK;
}

RN_RT_CALL(cudaFreeHost, (void *, pointer)) {
  return pointer ? DRIVER->cuMemFreeHost(pointer) : REIN_OK;
}

RN_RT_STREAM_CALL(cudaMallocAsync, ptsz, (void **, pointer), (size_t, size),
                  (rn_cu_stream, stream)) {
  RN_RT_REQUIRE(pointer);
  *pointer = NULL;
  return size ? DRIVER->cuMemAllocAsync(as_address(pointer), size, stream) : REIN_OK;
}

RN_RT_STREAM_CALL(cudaMallocFromPoolAsync, ptsz, (void **, pointer), (size_t, size),
                  (rn_cu_pool, pool), (rn_cu_stream, stream)) {
  RN_RT_REQUIRE(pointer);
  *pointer = NULL;
  return size ? DRIVER->cuMemAllocFromPoolAsync(as_address(pointer), size, pool, stream) : REIN_OK;
}

RN_RT_STREAM_CALL(cudaFreeAsync, ptsz, (void *, pointer), (rn_cu_stream, stream)) {
  return pointer ? DRIVER->cuMemFreeAsync(rn_rt_address(pointer), stream) : REIN_OK;
}

RN_RT_CALL(cudaGetSymbolAddress, (void **, pointer), (const void *, symbol)) {
  RN_RT_REQUIRE(pointer);
  return rn_rt_variable(symbol, as_address(pointer), &(size_t){0});
}

RN_RT_CALL(cudaGetSymbolSize, (size_t *, size), (const void *, symbol)) {
  RN_RT_REQUIRE(size);
  return rn_rt_variable(symbol, &(rn_cu_address){0}, size);
}

RN_RT_CALL(cudaPointerGetAttributes, (rn_rt_pointer_attributes *, out), (void *, pointer)) {
  RN_RT_REQUIRE(out);
  rn_rt_pointer_attributes found = {0};
  int is_managed = 0;
  int attributes[] = {RN_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, RN_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                      RN_CU_POINTER_ATTRIBUTE_DEVICE_POINTER, RN_CU_POINTER_ATTRIBUTE_HOST_POINTER,
                      RN_CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void *values[] = {&found.type, &found.device, &found.on_device, &found.on_host, &is_managed};
  REIN_TRY(
      DRIVER->cuPointerGetAttributes(RN_COUNT(values), attributes, values, rn_rt_address(pointer)));
  if (is_managed) found.type = RN_RT_MANAGED;
  if (found.type == RN_RT_UNREGISTERED)
    found = (rn_rt_pointer_attributes){.device = NO_DEVICE, .on_host = pointer};
  *out = found;
  return REIN_OK;
}
