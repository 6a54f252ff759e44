/* What the driver remembers of an allocation. */
#include "cpu/driver/raw.h"

#define PART ((size_t)2 << 20)

#define range_attribute(name, address, size)                                                       \
  range_value(RN_CU_MEM_RANGE_ATTRIBUTE_##name, address, size)
static int range_value(int attribute, rn_cu_address address, size_t size) {
  int value = 99;
  succeeds(cuMemRangeGetAttribute(&value, sizeof value, attribute, address, size));
  return value;
}

#define pointer_attribute(name, address) pointer_value(RN_CU_POINTER_ATTRIBUTE_##name, address)
static uint64_t pointer_value(int attribute, rn_cu_address address) {
  uint64_t value = 0;
  succeeds(cuPointerGetAttribute(&value, attribute, address));
  return value;
}

static void advice_and_prefetches_are_read_back_by_range(void **state) {
  (void)state;
  rn_cu_address managed;
  succeeds(cuMemAllocManaged(&managed, 2 * PART, RN_CU_MEM_ATTACH_GLOBAL));
  expect_equal(range_attribute(LAST_PREFETCH_LOCATION, managed, PART), RN_CU_NO_LOCATION);
  succeeds(cuMemAdvise(managed, PART, RN_CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
  succeeds(cuMemAdvise(managed, 2 * PART, RN_CU_MEM_ADVISE_SET_PREFERRED_LOCATION, 0));
  succeeds(cuMemAdvise(managed + PART, PART, RN_CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, 0));
  succeeds(cuMemAdvise(managed, PART, RN_CU_MEM_ADVISE_SET_ACCESSED_BY, 0));
  succeeds(cuMemPrefetchAsync(managed, 2 * PART, RN_CU_HOST_LOCATION, stream));
  succeeds(cuStreamSynchronize(stream));
  expect_equal(range_attribute(READ_MOSTLY, managed + 1, 8), 1);
  expect_equal(range_attribute(READ_MOSTLY, managed, PART + 1), 0);
  expect_equal(range_attribute(PREFERRED_LOCATION, managed, PART), 0);
  expect_equal(range_attribute(PREFERRED_LOCATION, managed, 2 * PART), RN_CU_NO_LOCATION);
  expect_equal(range_attribute(PREFERRED_LOCATION_TYPE, managed, PART),
               RN_CU_MEM_LOCATION_TYPE_DEVICE);
  int devices[2], location,
      attributes[] = {RN_CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY,
                      RN_CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION};
  succeeds(cuMemRangeGetAttributes((void *[]){devices, &location}, (size_t[]){8, 4}, attributes, 2,
                                   managed, PART));
  expect_equal(devices[0], 0);
  expect_equal(devices[1], RN_CU_NO_LOCATION);
  expect_equal(location, RN_CU_HOST_LOCATION);
  answers(cuMemRangeGetAttribute(devices, 8, attributes[1], managed, PART), INVALID_VALUE);
  answers(cuMemRangeGetAttribute(devices, 4, attributes[1], new_words(1), 4), INVALID_VALUE);

  succeeds(cuStreamAttachMemAsync(stream, managed, 0, RN_CU_MEM_ATTACH_SINGLE));
  succeeds(cuStreamAttachMemAsync(stream, managed, 2 * PART, RN_CU_MEM_ATTACH_HOST));
  answers(cuStreamAttachMemAsync(stream, managed, PART, RN_CU_MEM_ATTACH_HOST), INVALID_VALUE);
  answers(cuStreamAttachMemAsync(NULL, managed, 0, RN_CU_MEM_ATTACH_SINGLE), INVALID_VALUE);
  succeeds(cuMemFree(managed));
}

static void an_allocation_has_an_id_and_settings(void **state) {
  (void)state;
  rn_cu_address first = new_words(2), second = new_words(1);
  expect_equal(pointer_attribute(BUFFER_ID, first + 4), pointer_attribute(BUFFER_ID, first));
  expect_equal(pointer_attribute(BUFFER_ID, first) != pointer_attribute(BUFFER_ID, second), true);
  expect_equal(pointer_attribute(MAPPED, first), 1);
  expect_equal(pointer_attribute(ACCESS_FLAGS, first), RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  expect_equal(pointer_attribute(MEMPOOL_HANDLE, first), 0);
  answers(cuPointerGetAttribute(&(void *){0}, RN_CU_POINTER_ATTRIBUTE_HOST_POINTER, first),
          INVALID_VALUE);
  succeeds(cuPointerSetAttribute(&(unsigned){1}, RN_CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, first));
  expect_equal(pointer_attribute(SYNC_MEMOPS, first), 1);
  expect_equal(pointer_attribute(SYNC_MEMOPS, second), 0);
  answers(cuPointerSetAttribute(&(unsigned){1}, RN_CU_POINTER_ATTRIBUTE_MAPPED, first),
          INVALID_VALUE);
}

static void pinned_memory_has_its_flags(void **state) {
  (void)state;
  for (unsigned given = 0; given < 8; given++) {
    char *host;
    unsigned flags = 99;
    succeeds(cuMemHostAlloc((void **)&host, 8, given));
    succeeds(cuMemHostGetFlags(&flags, host + 4));
    expect_equal(flags, given | RN_CU_MEMHOSTALLOC_DEVICEMAP);
    succeeds(cuMemFreeHost(host));
    answers(cuMemHostGetFlags(&flags, &flags), INVALID_VALUE);
  }
}

static void a_mapping_gives_its_handle_back(void **state) {
  (void)state;
  rn_cu_physical_properties read = {0}, wanted = {.type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
                                                  .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  rn_cu_physical memory, again = 0;
  rn_cu_address range;
  succeeds(cuMemAddressReserve(&range, 2 * PART, 0, 0, 0));
  succeeds(cuMemCreate(&memory, PART, &wanted, 0));
  succeeds(cuMemMap(range + PART, PART, 0, memory, 0));
  succeeds(cuMemSetAccess(range + PART, PART,
                          &(rn_cu_access){wanted.location, RN_CU_MEM_ACCESS_FLAGS_PROT_READ}, 1));
  succeeds(cuMemRelease(memory));
  expect_equal(pointer_attribute(MAPPING_BASE_ADDR, range + PART + 8), range + PART);
  expect_equal(pointer_attribute(MAPPING_SIZE, range + PART), PART);
  expect_equal(pointer_attribute(ACCESS_FLAGS, range + PART), RN_CU_MEM_ACCESS_FLAGS_PROT_READ);
  answers(cuMemRetainAllocationHandle(&again, (void *)range), INVALID_VALUE);
  succeeds(cuMemRetainAllocationHandle(&again, (void *)(range + PART + 8)));
  expect_equal(again, memory);
  succeeds(cuMemUnmap(range + PART, PART));
  succeeds(cuMemGetAllocationPropertiesFromHandle(&read, again));
  expect_equal(read.type == wanted.type && read.location.type == wanted.location.type, true);
  succeeds(cuMemRelease(again));
  succeeds(cuMemAddressFree(range, 2 * PART));
}

static void a_device_is_not_its_own_peer(void **state) {
  (void)state;
  answers(cuDeviceGetP2PAttribute(&(int){0}, RN_CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 0),
          INVALID_DEVICE);
  answers(cuCtxDisablePeerAccess(primary), PEER_ACCESS_NOT_ENABLED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(advice_and_prefetches_are_read_back_by_range),
      RAW_TEST(an_allocation_has_an_id_and_settings),
      RAW_TEST(pinned_memory_has_its_flags),
      RAW_TEST(a_mapping_gives_its_handle_back),
      RAW_TEST(a_device_is_not_its_own_peer),
  };
  return RUN_RAW_TESTS(tests);
}
