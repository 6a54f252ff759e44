#include <stdlib.h>

#include <rein/device.h>

#include "base/page_store.h"
#include "cpu/driver/raw.h"

static void allocation_edges(void **state) {
  (void)state;
  rn_cu_address address = new_words(64), other = 1;
  size_t free_bytes, total;
  void *host;
  succeeds(cuMemGetInfo(&free_bytes, &total));
  expect_equal(address % 256, 0);
  answers(cuMemAlloc(&other, 0), INVALID_VALUE);
  answers(cuMemAlloc(&other, 2 * total), OUT_OF_MEMORY);
  answers(cuMemAllocManaged(&other, 4, 0), INVALID_VALUE);
  succeeds(cuMemAllocAsync(&other, 0, stream));
  expect_equal(other, 0);
  succeeds(cuMemHostAlloc(&host, 0, 0));
  succeeds(cuMemFree(0));
  answers(cuMemFree(address + 4), INVALID_VALUE);
  answers(cuMemFreeHost((void *)address), INVALID_VALUE);
  succeeds(cuMemFree(address));
  answers(cuMemFree(address), INVALID_VALUE);
}

static void copies_and_fills_are_checked(void **state) {
  (void)state;
  unsigned host[65] = {0};
  rn_cu_address words = new_words(64), other = new_words(64);
  answers(cuMemcpyHtoDAsync(words, host, 257, stream), INVALID_VALUE);
  answers(cuMemcpyDtoHAsync(host, words + 4, 256, stream), INVALID_VALUE);
  answers(cuMemcpyHtoDAsync(words, NULL, 4, stream), INVALID_VALUE);
  answers(cuMemcpyAsync(words, other, 260, stream), INVALID_VALUE);
  answers(cuMemsetD32Async(words, 0, 65, stream), INVALID_VALUE);
  answers(cuMemsetD32Async(words + 2, 0, 1, stream), INVALID_VALUE);
  succeeds(cuMemcpyHtoDAsync(0, NULL, 0, stream));

  succeeds(cuMemsetD32Async(words, 0x01020304, 63, stream));
  succeeds(cuMemsetD16Async(words + 2, 0xAABB, 1, stream));
  succeeds(cuMemsetD8Async(words + 5, 0xCC, 2, stream));
  succeeds(cuMemcpyAsync(other, words, 256, stream));
  succeeds(cuMemcpyDtoHAsync(host, other, 256, stream));
  expect_equal(host[0], 0xAABB0304);
  expect_equal(host[1], 0x01CCCC04);
  expect_equal(host[62], 0x01020304);
  expect_equal(host[63], 0);
}

static void a_pageable_source_is_read_at_once_and_a_pinned_one_in_turn(void **state) {
  (void)state;
  rn_cu_address words = new_words(2);
  unsigned pageable = 1, *pinned;
  succeeds(cuMemHostAlloc((void **)&pinned, 4, 0));
  *pinned = 1;
  shut_gate(stream);
  succeeds(cuMemcpyHtoDAsync(words, &pageable, 4, stream));
  succeeds(cuMemcpyHtoDAsync(words + 4, pinned, 4, stream));
  pageable = *pinned = 2;
  open_gate();
  expect_equal(read_word(words), 1);
  expect_equal(read_word(words + 4), pageable);
  succeeds(cuMemFreeHost(pinned));
}

static void freeing_spares_queued_work(void **state) {
  (void)state;
  rn_cu_address result = new_words(1), pooled, plain = new_words(1 << 20);
  succeeds(cuMemAllocAsync(&pooled, 4, stream));
  succeeds(cuMemsetD32Async(plain, 9, 1 << 20, stream));
  succeeds(cuMemcpyAsync(pooled, plain, 4, stream));
  succeeds(cuMemFree(plain));
  shut_gate(stream);
  succeeds(cuMemcpyAsync(result, pooled, 4, stream));
  succeeds(cuMemFreeAsync(pooled, stream));
  open_gate();
  expect_equal(read_word(result), 9);
}

typedef struct pointer_facts {
  unsigned type, managed;
  rn_cu_address start;
  size_t size;
  int ordinal;
} pointer_facts;

static pointer_facts facts_of(rn_cu_address address) {
  pointer_facts facts = {0};
  int attributes[] = {RN_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, RN_CU_POINTER_ATTRIBUTE_IS_MANAGED,
                      RN_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, RN_CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                      RN_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void *values[] = {&facts.type, &facts.managed, &facts.start, &facts.size, &facts.ordinal};
  succeeds(cuPointerGetAttributes(5, attributes, values, address));
  return facts;
}

static void pointers_are_described(void **state) {
  rn_cu_address words = new_words(25), managed;
  pointer_facts facts = facts_of(words + 8);
  expect_equal(facts.type, RN_CU_MEMORYTYPE_DEVICE);
  expect_equal(facts.start, words);
  expect_equal(facts.size, 100);
  expect_equal(facts.managed, 0);
  succeeds(cuMemAllocManaged(&managed, 64, RN_CU_MEM_ATTACH_GLOBAL));
  expect_equal(facts_of(managed).managed, 1);
  expect_equal(facts_of(managed).type, RN_CU_MEMORYTYPE_DEVICE);
  expect_equal(facts_of((uintptr_t)state).type, 0);
  expect_equal(facts_of((uintptr_t)state).ordinal, -2);
}

static void host_memory_is_registered_once(void **state) {
  (void)state;
  static _Alignas(4096) char pages[8192];
  rn_cu_address address;
  answers(cuMemHostGetDevicePointer(&address, pages, 0), INVALID_VALUE);
  answers(cuMemHostUnregister(pages), HOST_MEMORY_NOT_REGISTERED);
  answers(cuMemHostRegister(pages, 0, 0), INVALID_VALUE);
  succeeds(cuMemHostRegister(pages, 8192, RN_CU_MEMHOSTREGISTER_DEVICEMAP));
  answers(cuMemHostRegister(pages + 4096, 4096, 0), HOST_MEMORY_ALREADY_REGISTERED);
  expect_equal(facts_of((uintptr_t)pages + 1).type, RN_CU_MEMORYTYPE_HOST);
  succeeds(cuMemHostGetDevicePointer(&address, pages, 0));
  succeeds(cuMemsetD8Async(address, 3, 8192, stream));
  succeeds(cuMemHostUnregister(pages));
  expect_equal(pages[8191], 3);
}

static void virtual_memory_joins_and_aliases(void **state) {
  (void)state;
  if (!rn_page_store_remaps) skip();
  const rn_cu_location device = {RN_CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const rn_cu_physical_properties properties = {.type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
                                                .location = device};
  const rn_cu_access access = {device, RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t unit;
  rn_cu_address base;
  rn_cu_physical parts[2];
  succeeds(cuMemGetAllocationGranularity(&unit, &properties, RN_CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  answers(cuMemCreate(&parts[0], unit + 1, &properties, 0), INVALID_VALUE);
  succeeds(cuMemAddressReserve(&base, 4 * unit, 0, 0, 0));
  succeeds(cuMemCreate(&parts[0], unit, &properties, 0));
  succeeds(cuMemCreate(&parts[1], unit, &properties, 0));
  for (size_t i = 0; i < 3; i++) {
    succeeds(cuMemMap(base + i * unit, unit, 0, parts[i % 2], 0));
    succeeds(cuMemSetAccess(base + i * unit, unit, &access, 1));
  }
  answers(cuMemMap(base, unit, 0, parts[1], 0), INVALID_VALUE);
  answers(cuMemSetAccess(base + 3 * unit, unit, &access, 1), INVALID_VALUE);
  answers(cuMemAddressFree(base, 4 * unit), INVALID_VALUE);
  succeeds(cuMemRelease(parts[0]));
  succeeds(cuMemRelease(parts[1]));

  succeeds(cuMemsetD32Async(base, 5, 2 * unit / 4, stream));
  expect_equal(read_word(base + 2 * unit), 5);
  expect_equal(facts_of(base + unit).size, 4 * unit);
  rn_cu_address start = 0, plain = new_words(1);
  size_t size = 0;
  unsigned long long granted = 0;
  succeeds(cuMemGetAddressRange(&start, &size, base + unit + 5));
  expect_equal(start, base + unit);
  expect_equal(size, unit);
  succeeds(cuMemGetAccess(&granted, &device, base + unit + 5));
  expect_equal(granted, RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  succeeds(cuMemGetAccess(&granted, &device, plain));
  succeeds(cuMemFree(plain));
  succeeds(cuMemUnmap(base + unit, unit));
  answers(cuMemsetD32Async(base + unit, 5, 1, stream), INVALID_VALUE);
  expect_equal(read_word(base), 5);
  expect_equal(read_word(base + 2 * unit), 5);
  succeeds(cuMemUnmap(base, unit));
  succeeds(cuMemUnmap(base + 2 * unit, unit));
  succeeds(cuMemAddressFree(base, 4 * unit));
}

static void one_attribute_is_given_only_for_known_memory(void **state) {
  (void)state;
  void *host = NULL;
  unsigned type = 0;
  succeeds(cuMemAllocHost(&host, 64));
  succeeds(cuPointerGetAttribute(&type, RN_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)host));
  expect_equal(type, RN_CU_MEMORYTYPE_HOST);
  succeeds(cuMemFreeHost(host));
  answers(cuPointerGetAttribute(&type, RN_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)&type),
          INVALID_VALUE);
}

static void hints_leave_managed_memory_as_it_was(void **state) {
  (void)state;
  const rn_cu_location device = {RN_CU_MEM_LOCATION_TYPE_DEVICE, 0},
                       host = {RN_CU_MEM_LOCATION_TYPE_HOST, 0};
  rn_cu_address managed;
  if (!device_attribute(REIN_DEVICE_CONCURRENT_MANAGED_ACCESS)) skip();
  SKIP_WITHOUT(cuMemAdvise_v2);
  succeeds(cuMemAllocManaged(&managed, 4096, RN_CU_MEM_ATTACH_GLOBAL));
  *(unsigned *)managed = 12;
  succeeds(cuMemAdvise(managed, 4096, RN_CU_MEM_ADVISE_SET_ACCESSED_BY, 0));
  succeeds(cuMemAdvise_v2(managed, 4096, RN_CU_MEM_ADVISE_SET_PREFERRED_LOCATION, host));
  succeeds(cuMemPrefetchAsync_v2(managed, 4096, device, 0, stream));
  succeeds(cuMemPrefetchAsync(managed, 4096, RN_CU_HOST_LOCATION, stream));
  succeeds(cuStreamSynchronize(stream));
  expect_equal(read_word(managed), 12);
  succeeds(cuMemFree(managed));
}

static void the_pool_keeps_its_settings(void **state) {
  (void)state;
  rn_cu_pool pool = NULL, current = NULL;
  succeeds(cuDeviceGetDefaultMemPool(&pool, 0));
  succeeds(cuDeviceGetMemPool(&current, 0));
  expect_equal(current, pool);
  uint64_t threshold = 1, wanted = UINT64_C(5) << 32;
  succeeds(cuMemPoolGetAttribute(pool, RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
  expect_equal(threshold, 0);
  succeeds(cuMemPoolSetAttribute(pool, RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &wanted));
  succeeds(cuMemPoolGetAttribute(pool, RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
  expect_equal(threshold, wanted);
  for (int reuse = RN_CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES;
       reuse <= RN_CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES; reuse++) {
    int allowed = 0;
    succeeds(cuMemPoolGetAttribute(pool, reuse, &allowed));
    expect_equal(allowed != 0, true);
    succeeds(cuMemPoolSetAttribute(pool, reuse, &(int){0}));
    succeeds(cuMemPoolGetAttribute(pool, reuse, &allowed));
    expect_equal(allowed, 0);
  }

  rn_cu_address word = 0;
  succeeds(cuMemAllocFromPoolAsync(&word, 4, pool, stream));
  succeeds(cuMemsetD32Async(word, 6, 1, stream));
  expect_equal(read_word(word), 6);
  succeeds(cuMemFreeAsync(word, stream));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(allocation_edges),
      RAW_TEST(copies_and_fills_are_checked),
      RAW_TEST(a_pageable_source_is_read_at_once_and_a_pinned_one_in_turn),
      RAW_TEST(freeing_spares_queued_work),
      RAW_TEST(pointers_are_described),
      RAW_TEST(host_memory_is_registered_once),
      RAW_TEST(virtual_memory_joins_and_aliases),
      RAW_TEST(one_attribute_is_given_only_for_known_memory),
      RAW_TEST(hints_leave_managed_memory_as_it_was),
      RAW_TEST(the_pool_keeps_its_settings),
  };
  return RUN_RAW_TESTS(tests);
}
