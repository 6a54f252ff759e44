/* Pools of stream-ordered memory. */
#include "cpu/driver/raw.h"

#define MIB ((uint64_t)1 << 20)

static rn_cu_location on_device = {RN_CU_MEM_LOCATION_TYPE_DEVICE, 0};

static rn_cu_pool new_pool(int type, rn_cu_location location, size_t most_bytes) {
  rn_cu_pool pool = NULL;
  succeeds(cuMemPoolCreate(
      &pool,
      &(rn_cu_pool_properties){.type = type, .location = location, .most_bytes = most_bytes}));
  return pool;
}

#define expect_figure(pool, name, bytes)                                                           \
  expect_equal(figure(pool, RN_CU_MEMPOOL_ATTR_##name), bytes)
static uint64_t figure(rn_cu_pool pool, int attribute) {
  uint64_t bytes = 1;
  succeeds(cuMemPoolGetAttribute(pool, attribute, &bytes));
  return bytes;
}

static void a_pool_counts_what_it_uses_and_keeps(void **state) {
  (void)state;
  rn_cu_pool pool = new_pool(RN_CU_MEM_ALLOCATION_TYPE_PINNED, on_device, 0);
  rn_cu_address small, large;
  expect_figure(pool, RESERVED_MEM_CURRENT, 0);
  succeeds(cuMemAllocFromPoolAsync(&small, 1000, pool, stream));
  expect_figure(pool, USED_MEM_CURRENT, 1000);
  expect_figure(pool, RESERVED_MEM_CURRENT, 32 * MIB);
  succeeds(cuMemAllocFromPoolAsync(&large, 40 * MIB, pool, stream));
  succeeds(cuMemFreeAsync(large, stream));
  expect_figure(pool, USED_MEM_CURRENT, 1000);
  expect_figure(pool, USED_MEM_HIGH, 40 * MIB + 1000);
  succeeds(cuMemFreeAsync(small, stream));
  succeeds(cuStreamSynchronize(stream));
  expect_figure(pool, RESERVED_MEM_CURRENT, 0);
  expect_figure(pool, RESERVED_MEM_HIGH, 64 * MIB);
  answers(cuMemPoolSetAttribute(pool, RN_CU_MEMPOOL_ATTR_USED_MEM_HIGH, &(uint64_t){1}),
          INVALID_VALUE);
  answers(cuMemPoolSetAttribute(pool, RN_CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &(uint64_t){0}),
          INVALID_VALUE);
  succeeds(cuMemPoolSetAttribute(pool, RN_CU_MEMPOOL_ATTR_USED_MEM_HIGH, &(uint64_t){0}));
  expect_figure(pool, USED_MEM_HIGH, 0);

  succeeds(
      cuMemPoolSetAttribute(pool, RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX}));
  succeeds(cuMemAllocFromPoolAsync(&small, 1000, pool, stream));
  succeeds(cuMemFreeAsync(small, stream));
  succeeds(cuStreamSynchronize(stream));
  succeeds(cuMemPoolTrimTo(pool, MIB));
  expect_figure(pool, RESERVED_MEM_CURRENT, 32 * MIB);
  succeeds(cuMemPoolTrimTo(pool, 0));
  expect_figure(pool, RESERVED_MEM_CURRENT, 0);
  succeeds(cuMemPoolDestroy(pool));
}

static void a_pool_is_current_until_it_is_destroyed_and_its_memory_outlives_it(void **state) {
  (void)state;
  rn_cu_pool pool = new_pool(RN_CU_MEM_ALLOCATION_TYPE_PINNED, on_device, 32 * MIB), first, read;
  rn_cu_address address;
  succeeds(cuDeviceGetDefaultMemPool(&first, 0));
  answers(cuMemPoolDestroy(first), INVALID_VALUE);
  succeeds(cuDeviceSetMemPool(0, pool));
  answers(cuMemAllocAsync(&address, 33 * MIB, stream), OUT_OF_MEMORY);
  succeeds(cuMemAllocAsync(&address, 4, stream));
  succeeds(cuPointerGetAttribute(&read, RN_CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address));
  expect_equal(read, pool);
  succeeds(cuMemPoolDestroy(pool));
  succeeds(cuDeviceGetMemPool(&read, 0));
  expect_equal(read, first);
  succeeds(cuMemsetD32Async(address, 3, 1, stream));
  expect_equal(read_word(address), 3);
  succeeds(cuMemFree(address));
}

static void a_pools_own_device_always_has_access(void **state) {
  (void)state;
  rn_cu_pool pool = new_pool(RN_CU_MEM_ALLOCATION_TYPE_PINNED, on_device, 0);
  int access = 0;
  succeeds(cuMemPoolSetAccess(
      pool, &(rn_cu_access){on_device, RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1));
  answers(cuMemPoolSetAccess(pool, &(rn_cu_access){on_device, 0}, 1), INVALID_DEVICE);
  succeeds(cuMemPoolGetAccess(&access, pool, &on_device));
  expect_equal(access, RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  succeeds(cuMemPoolDestroy(pool));
}

/* The host reads what the device has written there. */
static void expect_shared_with_host(rn_cu_pool pool) {
  rn_cu_address address;
  assert_int_equal(cu->cuMemAllocFromPoolAsync(&address, 4, pool, stream), REIN_OK);
  succeeds(cuMemsetD32Async(address, 3, 1, stream));
  succeeds(cuStreamSynchronize(stream));
  expect_equal(*(unsigned *)address, 3);
  succeeds(cuMemFreeAsync(address, stream));
}

static void pools_hold_pinned_and_managed_memory(void **state) {
  (void)state;
  SKIP_WITHOUT(cuMemGetMemPool);
  const int pinned = RN_CU_MEM_ALLOCATION_TYPE_PINNED, managed = RN_CU_MEM_ALLOCATION_TYPE_MANAGED;
  rn_cu_location on_host = {RN_CU_MEM_LOCATION_TYPE_HOST, 0}, nowhere = {0};
  rn_cu_pool pool = new_pool(pinned, on_host, 0), read = NULL;
  int access = -1;
  answers(cuMemSetMemPool(&on_device, pinned, pool), INVALID_VALUE);
  succeeds(cuMemSetMemPool(&on_host, pinned, pool));
  succeeds(cuMemGetMemPool(&read, &on_host, pinned));
  expect_equal(read, pool);
  succeeds(cuMemPoolGetAccess(&access, pool, &on_device));
  expect_equal(access, RN_CU_MEM_ACCESS_FLAGS_PROT_NONE);
  succeeds(cuMemPoolSetAccess(
      pool, &(rn_cu_access){on_device, RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1));
  expect_shared_with_host(pool);
  succeeds(cuMemPoolDestroy(pool));
  answers(cuMemGetDefaultMemPool(&read, &nowhere, pinned), INVALID_VALUE);
  assert_int_equal(cu->cuMemGetDefaultMemPool(&read, &nowhere, managed), REIN_OK);
  expect_shared_with_host(read);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_pool_counts_what_it_uses_and_keeps),
      RAW_TEST(a_pool_is_current_until_it_is_destroyed_and_its_memory_outlives_it),
      RAW_TEST(a_pools_own_device_always_has_access),
      RAW_TEST(pools_hold_pinned_and_managed_memory),
  };
  return RUN_RAW_TESTS(tests);
}
