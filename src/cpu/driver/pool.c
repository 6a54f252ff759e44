/* Stream-ordered allocation, from the default pool of each device. A pool never reuses memory, so
 * that each allocation's bounds can be checked: its settings are kept, and change nothing. */
#include "cpu/driver/capture.h"
#include "cpu/driver/memory.h"
#include "cpu/driver/stream.h"

/* Each device's pool has a fixed handle, from here on. */
#define FIRST_POOL 0x200

typedef struct pool_settings {
  uint64_t release_threshold;
  /* Indexed by the three RN_CU_MEMPOOL_ATTR_REUSE attributes, which all start as allowed. */
  bool forbids_reuse[RN_CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES + 1];
} pool_settings;

static pool_settings pools[RN_SW_MOST_DEVICES];

static rein_status find_device(rn_cu_pool pool, rn_cu_device *device) {
  uintptr_t index = (uintptr_t)pool - FIRST_POOL;
  *device = (rn_cu_device)index;
  RN_SW_CHECK(index < RN_SW_MOST_DEVICES && rn_sw_check_device(*device) == REIN_OK,
              "there is no such pool");
  return REIN_OK;
}

rein_status rn_sw_cuDeviceGetDefaultMemPool(rn_cu_pool *pool, rn_cu_device device) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(pool);
  REIN_TRY(rn_sw_check_device(device));
  *pool = (rn_cu_pool)(FIRST_POOL + (uintptr_t)device);
  return REIN_OK;
}

/* There is no cuDeviceSetMemPool, so the default pool is always the current one. */
rein_status rn_sw_cuDeviceGetMemPool(rn_cu_pool *pool, rn_cu_device device) {
  return rn_sw_cuDeviceGetDefaultMemPool(pool, device);
}

static rein_status find_settings(rn_cu_pool pool, int attribute, pool_settings **settings) {
  rn_cu_device device;
  REIN_TRY(find_device(pool, &device));
  RN_SW_CHECK(attribute > 0 && attribute <= RN_CU_MEMPOOL_ATTR_USED_MEM_HIGH,
              "there is no attribute %d", attribute);
  if (attribute > RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
    return RN_SW_LACKS("statistics of its pool");
  *settings = &pools[device];
  return REIN_OK;
}

rein_status rn_sw_cuMemPoolSetAttribute(rn_cu_pool pool, int attribute, void *value) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(value);
  pool_settings *settings;
  REIN_TRY(find_settings(pool, attribute, &settings));
  if (attribute == RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
    settings->release_threshold = *(const uint64_t *)value;
  else
    settings->forbids_reuse[attribute] = !*(const int *)value;
  return REIN_OK;
}

rein_status rn_sw_cuMemPoolGetAttribute(rn_cu_pool pool, int attribute, void *value) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(value);
  pool_settings *settings;
  REIN_TRY(find_settings(pool, attribute, &settings));
  if (attribute == RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
    *(uint64_t *)value = settings->release_threshold;
  else
    *(int *)value = !settings->forbids_reuse[attribute];
  return REIN_OK;
}

/* In a capture, an allocation or a free would become a memory node, which the device lacks. */
static rein_status check_no_memory_node(const rn_sw_stream *stream) {
  if (!stream->capture_point.capture) return rn_sw_check_implicit_order(stream);
  return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED,
                    "the CPU device cannot capture an allocation or a free");
}

/* The pool belongs to the device, so its memory outlives the stream's context. */
static rein_status allocate(rn_cu_address *address, size_t size, rn_cu_device device,
                            const rn_sw_stream *stream) {
  RN_SW_REQUIRE(address);
  REIN_TRY(check_no_memory_node(stream));
  *address = 0;
  REIN_TRY(rn_sw_check_room(size, stream->context->memory_limit));
  if (!size) return REIN_OK;
  REIN_TRY(rn_sw_allocate(NULL, RN_CPU_MEMORY_DEVICE, size, address));
  rn_cpu_memory_place(*address, device);
  return REIN_OK;
}

rein_status rn_sw_cuMemAllocAsync(rn_cu_address *address, size_t size, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  return allocate(address, size, queue->context->device, queue);
}

rein_status rn_sw_cuMemAllocFromPoolAsync(rn_cu_address *address, size_t size, rn_cu_pool pool,
                                          rn_cu_stream stream) {
  RN_SW_ENTER();
  rn_cu_device device;
  REIN_TRY(find_device(pool, &device));
  RN_SW_STREAM(queue, stream);
  return allocate(address, size, device, queue);
}

rein_status rn_sw_cuMemFreeAsync(rn_cu_address address, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  REIN_TRY(check_no_memory_node(queue));
  return address ? rn_sw_free_behind(queue, address) : REIN_OK;
}
