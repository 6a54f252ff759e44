/* Advice, prefetches and attachment. Managed memory never moves here, so they are only checked, and
 * kept to be read back. */
#include "cpu/driver/allocation.h"
#include "cpu/driver/capture.h"
#include "cpu/driver/stream.h"
#include "cpu/memory/address_space.h"

/* Pages are counted from the start of their allocation. */
#define PAGE (4 * RN_KIB)

/* An rn_cu_location in little room. Zero is none. */
typedef struct place {
  unsigned char type, id;
} place;

typedef struct rn_sw_page_hints {
  uint32_t accessed_by; /* bit 0 is the host, and the devices follow */
  place preferred, prefetched;
  bool read_mostly;
} page_hints;

typedef struct page_range {
  page_hints *first, *end;
} page_range;

static rein_status find_managed(uint64_t address, uint64_t size, rn_cpu_region *region) {
  RN_SW_CHECK(size && rn_cpu_memory_find(address, region) &&
                  region->kind == RN_CPU_MEMORY_MANAGED &&
                  size <= region->size - (address - region->base),
              "the range is not part of a managed allocation");
  return REIN_OK;
}

static rein_status find_pages(uint64_t address, uint64_t size, page_range *range) {
  rn_cpu_region region;
  REIN_TRY(find_managed(address, size, &region));
  rn_sw_allocation *record = rn_sw_allocation_record(region.base);
  if (record && !record->pages)
    record->pages = rn_alloc_array(region.size / PAGE + 1, sizeof(page_hints));
  if (!record || !record->pages) return rn_sw_fail_memory();
  uint64_t offset = address - region.base;
  *range =
      (page_range){record->pages + offset / PAGE, record->pages + (offset + size - 1) / PAGE + 1};
  return REIN_OK;
}

/* The host is a single NUMA node. */
static rein_status place_at(rn_cu_location location, place *found) {
  RN_SW_CHECK(location.type >= RN_CU_MEM_LOCATION_TYPE_DEVICE &&
                  location.type <= RN_CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT,
              "there is no location type %d", location.type);
  bool on_device = location.type == RN_CU_MEM_LOCATION_TYPE_DEVICE;
  *found = (place){(unsigned char)RN_MIN(location.type, RN_CU_MEM_LOCATION_TYPE_HOST_NUMA),
                   on_device ? (unsigned char)location.id : 0};
  return on_device ? rn_sw_check_device(location.id) : REIN_OK;
}

/* These two convert from and to a location as the older calls name it. */
static rn_cu_location location_of(rn_cu_device device) {
  bool on_host = device == RN_CU_HOST_LOCATION;
  return (rn_cu_location){on_host ? RN_CU_MEM_LOCATION_TYPE_HOST : RN_CU_MEM_LOCATION_TYPE_DEVICE,
                          device};
}

static rn_cu_device device_of(place where) {
  if (!where.type) return RN_CU_NO_LOCATION;
  return where.type == RN_CU_MEM_LOCATION_TYPE_DEVICE ? where.id : RN_CU_HOST_LOCATION;
}

static uint32_t bit_of(rn_cu_device device) {
  return UINT32_C(1) << (device - RN_CU_HOST_LOCATION);
}

static void advise(page_hints *page, int advice, place where) {
  switch (advice) {
  case RN_CU_MEM_ADVISE_SET_READ_MOSTLY: page->read_mostly = true; break;
  case RN_CU_MEM_ADVISE_UNSET_READ_MOSTLY: page->read_mostly = false; break;
  case RN_CU_MEM_ADVISE_SET_PREFERRED_LOCATION: page->preferred = where; break;
  case RN_CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: page->preferred = (place){0}; break;
  case RN_CU_MEM_ADVISE_SET_ACCESSED_BY: page->accessed_by |= bit_of(device_of(where)); break;
  default: page->accessed_by &= ~bit_of(device_of(where));
  }
}

rein_status rn_sw_cuMemAdvise_v2(rn_cu_address address, size_t size, int advice,
                                 rn_cu_location location) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_CHECK(advice >= RN_CU_MEM_ADVISE_SET_READ_MOSTLY &&
                  advice <= RN_CU_MEM_ADVISE_UNSET_ACCESSED_BY,
              "there is no advice %d", advice);
  page_range range;
  REIN_TRY(find_pages(address, size, &range));
  place where = {RN_CU_MEM_LOCATION_TYPE_HOST, 0};
  if (advice == RN_CU_MEM_ADVISE_SET_PREFERRED_LOCATION ||
      advice >= RN_CU_MEM_ADVISE_SET_ACCESSED_BY)
    REIN_TRY(place_at(location, &where));
  for (page_hints *page = range.first; page < range.end; page++)
    advise(page, advice, where);
  return REIN_OK;
}

rein_status rn_sw_cuMemAdvise(rn_cu_address address, size_t size, int advice,
                              rn_cu_device location) {
  return rn_sw_cuMemAdvise_v2(address, size, advice, location_of(location));
}

rein_status rn_sw_cuMemPrefetchAsync_v2(rn_cu_address address, size_t size, rn_cu_location location,
                                        unsigned flags, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  if (queue->capture_point.capture) return rn_sw_check_not_capturing(queue);
  REIN_TRY(rn_sw_check_flags(flags, 0));
  page_range range;
  place where;
  REIN_TRY(find_pages(address, size, &range));
  REIN_TRY(place_at(location, &where));
  for (page_hints *page = range.first; page < range.end; page++)
    page->prefetched = where;
  return REIN_OK;
}

rein_status rn_sw_cuMemPrefetchAsync(rn_cu_address address, size_t size, rn_cu_device location,
                                     rn_cu_stream stream) {
  return rn_sw_cuMemPrefetchAsync_v2(address, size, location_of(location), 0, stream);
}

rein_status rn_sw_cuStreamAttachMemAsync(rn_cu_stream stream, rn_cu_address address, size_t size,
                                         unsigned flags) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  REIN_TRY(rn_sw_check_not_capturing(queue));
  RN_SW_CHECK(flags == RN_CU_MEM_ATTACH_GLOBAL || flags == RN_CU_MEM_ATTACH_HOST ||
                  (flags == RN_CU_MEM_ATTACH_SINGLE && queue != queue->context->legacy),
              "memory attaches globally, to the host, or to one stream that is not the NULL one");
  rn_cpu_region region;
  REIN_TRY(find_managed(address, 1, &region));
  RN_SW_CHECK(address == region.base && (!size || size == region.size),
              "only a whole allocation can be attached");
  return REIN_OK;
}

static place common_place(place one, place other) {
  return one.type == other.type && one.id == other.id ? one : (place){0};
}

/* What holds for every page. */
static page_hints common_hints(page_range range) {
  page_hints common = *range.first;
  for (const page_hints *page = range.first; page < range.end; page++) {
    common.accessed_by &= page->accessed_by;
    common.read_mostly &= page->read_mostly;
    common.preferred = common_place(common.preferred, page->preferred);
    common.prefetched = common_place(common.prefetched, page->prefetched);
  }
  return common;
}

static void list_devices(uint32_t bits, int *devices, size_t room) {
  size_t count = 0;
  for (rn_cu_device device = RN_CU_HOST_LOCATION; device < RN_SW_MOST_DEVICES; device++)
    if (bits & bit_of(device) && count < room) devices[count++] = device;
  while (count < room)
    devices[count++] = RN_CU_NO_LOCATION;
}

static int id_of(place where) {
  return where.type == RN_CU_MEM_LOCATION_TYPE_HOST_NUMA ? where.id : device_of(where);
}

static rein_status read_hint(const page_hints *hints, int attribute, int *value, size_t size) {
  bool is_list = attribute == RN_CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY;
  RN_SW_REQUIRE(value);
  RN_SW_CHECK(is_list ? size && size % sizeof *value == 0 : size == sizeof *value,
              "attribute %d does not have %zu bytes", attribute, size);
  switch (attribute) {
  case RN_CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: *value = hints->read_mostly; break;
  case RN_CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY:
    list_devices(hints->accessed_by, value, size / sizeof *value);
    break;
  case RN_CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: *value = device_of(hints->preferred); break;
  case RN_CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE: *value = hints->preferred.type; break;
  case RN_CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: *value = id_of(hints->preferred); break;
  case RN_CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION:
    *value = device_of(hints->prefetched);
    break;
  case RN_CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE:
    *value = hints->prefetched.type;
    break;
  case RN_CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID:
    *value = id_of(hints->prefetched);
    break;
  default: return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "there is no attribute %d", attribute);
  }
  return REIN_OK;
}

rein_status rn_sw_cuMemRangeGetAttributes(void **values, size_t *value_sizes, int *attributes,
                                          size_t count, rn_cu_address address, size_t size) {
  RN_SW_ENTER();
  RN_SW_CHECK(values && value_sizes && attributes && count, "no attribute is asked for");
  page_range range;
  REIN_TRY(find_pages(address, size, &range));
  page_hints hints = common_hints(range);
  for (size_t i = 0; i < count; i++)
    REIN_TRY(read_hint(&hints, attributes[i], values[i], value_sizes[i]));
  return REIN_OK;
}

rein_status rn_sw_cuMemRangeGetAttribute(void *value, size_t value_size, int attribute,
                                         rn_cu_address address, size_t size) {
  return rn_sw_cuMemRangeGetAttributes(&value, &value_size, &attribute, 1, address, size);
}
