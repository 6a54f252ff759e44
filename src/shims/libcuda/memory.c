/* Allocations, and the copies and fills that take no stream. */
#include "shims/libcuda/adapters.h"

#define PITCH_STEP 512

rein_status rn_sw_cuMemAllocHost(void **host, size_t size) {
  return rn_sw_cuMemHostAlloc(host, size, 0);
}

rein_status rn_sw_cuMemAllocPitch(rn_cu_address *address, size_t *pitch, size_t width, size_t rows,
                                  unsigned element_size) {
  size_t size;
  RN_SW_REQUIRE(pitch);
  RN_SW_CHECK(element_size == 4 || element_size == 8 || element_size == 16,
              "an element has 4, 8 or 16 bytes");
  *pitch = rn_align_up(width, PITCH_STEP);
  if (*pitch < width || __builtin_mul_overflow(*pitch, rows, &size)) return rn_sw_fail_memory();
  return rn_sw_cuMemAlloc(address, size);
}

rein_status rn_sw_cuDeviceGetMemPool(rn_cu_pool *pool, rn_cu_device device) {
  return rn_sw_cuDeviceGetDefaultMemPool(pool, device);
}

static rein_status check_pool(rn_cu_pool pool) {
  rn_cu_pool only;
  REIN_TRY(rn_sw_cuDeviceGetDefaultMemPool(&only, 0));
  RN_SW_CHECK(pool == only, "there is no such pool");
  return REIN_OK;
}

/* The pool keeps nothing back, so that it can check each allocation's bounds. */
rein_status rn_sw_cuMemPoolGetAttribute(rn_cu_pool pool, int attribute, void *value) {
  REIN_TRY(check_pool(pool));
  RN_SW_REQUIRE(value);
  if (attribute != RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
    return RN_SW_LACKS("statistics of its pool");
  memset(value, 0, sizeof(uint64_t));
  return REIN_OK;
}

rein_status rn_sw_cuMemAllocFromPoolAsync(rn_cu_address *address, size_t size, rn_cu_pool pool,
                                          rn_cu_stream stream) {
  REIN_TRY(check_pool(pool));
  return rn_sw_cuMemAllocAsync(address, size, stream);
}

rein_status rn_sw_cuPointerGetAttribute(void *value, int attribute, rn_cu_address address) {
  unsigned type;
  int attributes[] = {RN_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, attribute};
  REIN_TRY(rn_sw_cuPointerGetAttributes(2, attributes, (void *[]){&type, value}, address));
  RN_SW_CHECK(type, "0x%llx is in no allocation", address);
  return REIN_OK;
}

static rn_cu_device device_at(rn_cu_location location) {
  return location.type == RN_CU_MEM_LOCATION_TYPE_DEVICE ? location.id : RN_CU_HOST_LOCATION;
}

rein_status rn_sw_cuMemAdvise_v2(rn_cu_address address, size_t size, int advice,
                                 rn_cu_location location) {
  return rn_sw_cuMemAdvise(address, size, advice, device_at(location));
}

rein_status rn_sw_cuMemPrefetchAsync_v2(rn_cu_address address, size_t size, rn_cu_location location,
                                        unsigned flags, rn_cu_stream stream) {
  REIN_TRY(rn_sw_check_flags(flags, 0));
  return rn_sw_cuMemPrefetchAsync(address, size, device_at(location), stream);
}

static rein_status wait_if(rein_status queued) {
  return queued == REIN_OK ? rn_sw_cuStreamSynchronize(NULL) : queued;
}

rein_status rn_sw_cuMemcpy(rn_cu_address to, rn_cu_address from, size_t size) {
  return wait_if(rn_sw_cuMemcpyAsync(to, from, size, NULL));
}

rein_status rn_sw_cuMemcpyHtoD(rn_cu_address to, const void *from, size_t size) {
  return wait_if(rn_sw_cuMemcpyHtoDAsync(to, from, size, NULL));
}

rein_status rn_sw_cuMemcpyDtoH(void *to, rn_cu_address from, size_t size) {
  return wait_if(rn_sw_cuMemcpyDtoHAsync(to, from, size, NULL));
}

rein_status rn_sw_cuMemcpyDtoD(rn_cu_address to, rn_cu_address from, size_t size) {
  return rn_sw_cuMemcpy(to, from, size);
}

rein_status rn_sw_cuMemcpyDtoDAsync(rn_cu_address to, rn_cu_address from, size_t size,
                                    rn_cu_stream stream) {
  return rn_sw_cuMemcpyAsync(to, from, size, stream);
}

rein_status rn_sw_cuMemcpyPeer(rn_cu_address to, rn_cu_context to_context, rn_cu_address from,
                               rn_cu_context from_context, size_t size) {
  return wait_if(rn_sw_cuMemcpyPeerAsync(to, to_context, from, from_context, size, NULL));
}

#define SIDE(side)                                                                                 \
  {                                                                                                \
    .x_bytes = (side).x_bytes, .y = (side).y, .memory_type = (side).memory_type,                   \
    .host = (side).host, .address = (side).address, .array = (side).array, .pitch = (side).pitch   \
  }

rein_status rn_sw_cuMemcpy2DAsync(const rn_copy_2d *copy, rn_cu_stream stream) {
  RN_SW_REQUIRE(copy);
  rn_cu_copy_3d box = {SIDE(copy->from), SIDE(copy->to), copy->width_bytes, copy->height, 1};
  return rn_sw_cuMemcpy3DAsync(&box, stream);
}

rein_status rn_sw_cuMemcpy2D(const rn_copy_2d *copy) {
  return wait_if(rn_sw_cuMemcpy2DAsync(copy, NULL));
}

rein_status rn_sw_cuMemcpy3D(const rn_cu_copy_3d *copy) {
  return wait_if(rn_sw_cuMemcpy3DAsync(copy, NULL));
}

rein_status rn_sw_cuMemsetD8(rn_cu_address to, unsigned char value, size_t count) {
  return wait_if(rn_sw_cuMemsetD8Async(to, value, count, NULL));
}

rein_status rn_sw_cuMemsetD16(rn_cu_address to, unsigned short value, size_t count) {
  return wait_if(rn_sw_cuMemsetD16Async(to, value, count, NULL));
}

rein_status rn_sw_cuMemsetD32(rn_cu_address to, unsigned value, size_t count) {
  return wait_if(rn_sw_cuMemsetD32Async(to, value, count, NULL));
}
