#include "cpu/driver/virtual_memory.h"

#include <inttypes.h>

#include "base/page_store.h"
#include "base/pages.h"
#include "cpu/driver/allocation.h"
#include "cpu/driver/context.h"
#include "cpu/memory/address_space.h"

#define GRANULE (2 * RN_MIB)
#define LARGEST_RESERVATION (UINT64_C(1) << 44)

typedef struct physical {
  rn_sw_object object; /* it keeps its handle for as long as it is held or mapped */
  size_t holds, mappings;
  rn_stored_pages pages;
  rn_cu_device device;
  bool was_mapped;
} physical;

/* One GRANULE of a reservation, the unit in which memory is mapped. */
typedef struct granule {
  physical *memory; /* NULL where nothing is mapped */
  int access;       /* the widest of `granted`, since kernels are not told apart by device */
  unsigned char granted[RN_SW_MOST_DEVICES];
  bool continues; /* it is part of the same mapping as the granule before */
} granule;

typedef struct reservation {
  rn_link link;
  uint64_t base;
  size_t count;
  granule granules[];
} reservation;

/* Granules `first` up to `end`. */
typedef struct span {
  reservation *range;
  size_t first, end;
} span;

static rn_link reservations = {&reservations, &reservations};

static void destroy_physical(rn_sw_object *object) {
  physical *memory = (physical *)object;
  rn_sw_physical_bytes -= memory->pages.size;
  if (memory->pages.size) rn_page_store_return(memory->pages);
}

static const rn_sw_class physical_class = {.name = "physical allocation",
                                           .bad_handle = REIN_ERROR_INVALID_VALUE,
                                           .destroy = destroy_physical};

static void close_if_unused(physical *memory) {
  if (!memory->holds && !memory->mappings) rn_sw_close_handle(memory);
}

#define PHYSICAL(name, handle)                                                                     \
  RN_SW_FIND(physical, name, handle, &physical_class);                                             \
  if (!name->holds) return rn_sw_fail_handle(&physical_class)

static reservation *reservation_at(uint64_t address) {
  RN_LIST_EACH (reservation, range, &reservations, link) {
    if ((address - range->base) / GRANULE < range->count) return range;
  }
  return NULL;
}

bool rn_sw_find_reservation(uint64_t address, rn_cpu_region *range) {
  const reservation *found = reservation_at(address);
  if (!found) return false;
  range->base = found->base;
  range->size = found->count * GRANULE;
  const physical *mapped = found->granules[(address - found->base) / GRANULE].memory;
  if (mapped) range->device = mapped->device;
  return true;
}

static rein_status check_size(uint64_t size) {
  RN_SW_CHECK(size && size % GRANULE == 0, "%" PRIu64 " is not a positive multiple of %zu", size,
              GRANULE);
  return REIN_OK;
}

static rein_status check_location(rn_cu_location location) {
  RN_SW_CHECK(location.type == RN_CU_MEM_LOCATION_TYPE_DEVICE, "the location is not a device");
  return rn_sw_check_device(location.id);
}

static rein_status check_handle_type(int type) {
  if (type == RN_CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && rn_page_store_remaps) return REIN_OK;
  return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED,
                    "the CPU device shares memory only by file descriptor, on Linux");
}

static rein_status check_properties(const rn_cu_physical_properties *properties) {
  RN_SW_REQUIRE(properties);
  RN_SW_CHECK(properties->type == RN_CU_MEM_ALLOCATION_TYPE_PINNED, "the type is not pinned");
  if (properties->export_types) REIN_TRY(check_handle_type(properties->export_types));
  if (properties->rdma_capable) return RN_SW_LACKS("memory for GPUDirect RDMA");
  return check_location(properties->location);
}

static rein_status find_span(uint64_t address, uint64_t size, span *found) {
  REIN_TRY(check_size(size));
  reservation *range = reservation_at(address);
  size_t first = range ? (address - range->base) / GRANULE : 0;
  RN_SW_CHECK(range && address % GRANULE == 0 && size / GRANULE <= range->count - first,
              "the range is not an aligned part of one reservation");
  *found = (span){range, first, first + size / GRANULE};
  return REIN_OK;
}

static size_t count_mapped(span part) {
  size_t count = 0;
  for (size_t i = part.first; i < part.end; i++)
    count += part.range->granules[i].memory != NULL;
  return count;
}

static rein_status find_mapped_span(uint64_t address, uint64_t size, span *found) {
  REIN_TRY(find_span(address, size, found));
  const granule *granules = found->range->granules;
  RN_SW_CHECK(count_mapped(*found) == size / GRANULE && !granules[found->first].continues &&
                  (found->end == found->range->count || !granules[found->end].continues),
              "the range is not made of whole mappings");
  return REIN_OK;
}

static rn_cpu_region region_of(const reservation *range, size_t first, size_t end, int access) {
  return (rn_cpu_region){.base = range->base + first * GRANULE,
                         .size = (end - first) * GRANULE,
                         .kind = RN_CPU_MEMORY_MAPPED,
                         .read_only = access == RN_CU_MEM_ACCESS_FLAGS_PROT_READ};
}

/* Neighbours with the same access form one region, so the runs on either side are redone too. */
static rein_status set_access(span part, int access) {
  reservation *range = part.range;
  granule *granules = range->granules;
  int before = part.first ? granules[part.first - 1].access : 0;
  int after = part.end < range->count ? granules[part.end].access : 0;
  size_t first = part.first, end = part.end, count = 0;
  while (before && first && granules[first - 1].access == before)
    first--;
  while (after && end < range->count && granules[end].access == after)
    end++;
  rn_cpu_region whole = region_of(range, first, end, 0), regions[3];
  if (before && before != access) regions[count++] = region_of(range, first, part.first, before);
  if (after && after != access) regions[count++] = region_of(range, part.end, end, after);
  if (access)
    regions[count++] = region_of(range, before == access ? first : part.first,
                                 after == access ? end : part.end, access);
  if (!rn_cpu_memory_replace(&whole, regions, count)) return rn_sw_fail_memory();
  for (size_t i = part.first; i < part.end; i++)
    granules[i].access = access;
  return REIN_OK;
}

static span mapping_around(reservation *range, size_t index) {
  span mapping = {range, index, index + 1};
  while (range->granules[mapping.first].continues)
    mapping.first--;
  while (mapping.end < range->count && range->granules[mapping.end].continues)
    mapping.end++;
  return mapping;
}

static bool find_mapping(uint64_t address, span *mapping) {
  reservation *range = reservation_at(address);
  if (!range) return false;
  *mapping = mapping_around(range, (address - range->base) / GRANULE);
  return range->granules[mapping->first].memory != NULL;
}

bool rn_sw_find_mapping(uint64_t address, rn_cpu_region *range) {
  span mapping;
  if (!find_mapping(address, &mapping)) return false;
  *range = region_of(mapping.range, mapping.first, mapping.end, 0);
  return true;
}

static rein_status grant(span part, rn_cu_access access) {
  granule *granules = part.range->granules;
  while (part.first < part.end) {
    span mapping = mapping_around(part.range, part.first);
    int widest = access.flags;
    for (int device = 0; device < RN_SW_MOST_DEVICES; device++)
      if (device != access.location.id) widest |= granules[part.first].granted[device];
    REIN_TRY(set_access(mapping, widest));
    for (; part.first < mapping.end; part.first++)
      granules[part.first].granted[access.location.id] = (unsigned char)access.flags;
  }
  return REIN_OK;
}

rein_status rn_sw_cuMemGetAllocationGranularity(size_t *granularity,
                                                const rn_cu_physical_properties *properties,
                                                int option) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(granularity);
  REIN_TRY(check_properties(properties));
  REIN_TRY(rn_sw_check_flags((unsigned)option, RN_CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
  *granularity = GRANULE;
  return REIN_OK;
}

rein_status rn_sw_cuMemAddressReserve(rn_cu_address *address, size_t size, size_t alignment,
                                      rn_cu_address wanted, unsigned long long flags) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(address);
  REIN_TRY(check_size(size));
  REIN_TRY(rn_sw_check_flags(flags, 0));
  RN_SW_CHECK(!(alignment & (alignment - 1)), "the alignment is not a power of two");
  if (RN_MAX(size, alignment) > LARGEST_RESERVATION) return rn_sw_fail_memory();
  reservation *range = rn_alloc(sizeof *range + size / GRANULE * sizeof(granule));
  if (range)
    range->base = (uintptr_t)rn_pages_reserve((void *)wanted, size, RN_MAX(alignment, GRANULE));
  if (!range || !range->base) {
    rn_free(range);
    return rn_sw_fail_memory();
  }
  range->count = size / GRANULE;
  rn_list_append(&reservations, &range->link);
  *address = range->base;
  return REIN_OK;
}

rein_status rn_sw_cuMemAddressFree(rn_cu_address address, size_t size) {
  RN_SW_ENTER();
  span whole;
  REIN_TRY(find_span(address, size, &whole));
  RN_SW_CHECK(size / GRANULE == whole.range->count, "the range is not a whole reservation");
  RN_SW_CHECK(!count_mapped(whole), "the reservation still has mappings");
  rn_list_remove(&whole.range->link);
  rn_free(whole.range);
  rn_cpu_memory_unmap(address, size);
  return REIN_OK;
}

static rn_cu_physical open_physical(physical *memory, rn_cu_device device) {
  memory->device = device;
  memory->holds = 1;
  rn_sw_physical_bytes += memory->pages.size;
  return (uintptr_t)rn_sw_open_handle(memory, NULL);
}

rein_status rn_sw_cuMemCreate(rn_cu_physical *memory, size_t size,
                              const rn_cu_physical_properties *properties,
                              unsigned long long flags) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(memory);
  REIN_TRY(check_size(size));
  REIN_TRY(check_properties(properties));
  REIN_TRY(rn_sw_check_flags(flags, 0));
  uint64_t total;
  REIN_TRY(rn_sw_device_memory(&total));
  REIN_TRY(rn_sw_check_room(size, total));
  RN_SW_NEW(physical, self, &physical_class);
  if (!(properties->export_types ? rn_page_store_take_exportable
                                 : rn_page_store_take)(size, &self->pages)) {
    rn_sw_release(self);
    return RN_SW_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the host is out of memory or of file descriptors");
  }
  *memory = open_physical(self, properties->location.id);
  return REIN_OK;
}

rein_status rn_sw_cuMemExportToShareableHandle(void *handle, rn_cu_physical memory, int type,
                                               unsigned long long flags) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(handle);
  PHYSICAL(self, memory);
  REIN_TRY(rn_sw_check_flags(flags, 0));
  REIN_TRY(check_handle_type(type));
  RN_SW_CHECK(self->pages.has_own_file, "the memory was not created to be exported");
  *(int *)handle = rn_page_store_export(self->pages);
  return *(int *)handle >= 0 ? REIN_OK
                             : RN_SW_FAIL(REIN_ERROR_OPERATING_SYSTEM, "too many files are open");
}

/* A file does not say which device it came from, so it goes to the current one. */
rein_status rn_sw_cuMemImportFromShareableHandle(rn_cu_physical *memory, void *handle, int type) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(memory);
  REIN_TRY(check_handle_type(type));
  RN_SW_NEW(physical, self, &physical_class);
  if (!rn_page_store_import((int)(intptr_t)handle, &self->pages)) {
    rn_sw_release(self);
    return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "it is not an open file of exported memory");
  }
  *memory = open_physical(self, context->device);
  return REIN_OK;
}

rein_status rn_sw_cuMemRelease(rn_cu_physical memory) {
  RN_SW_ENTER();
  PHYSICAL(self, memory);
  self->holds--;
  close_if_unused(self);
  return REIN_OK;
}

rein_status rn_sw_cuMemRetainAllocationHandle(rn_cu_physical *memory, void *address) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(memory);
  span mapping;
  RN_SW_CHECK(find_mapping((uintptr_t)address, &mapping), "%p is not mapped by cuMemMap", address);
  physical *self = mapping.range->granules[mapping.first].memory;
  self->holds++;
  *memory = (uintptr_t)rn_sw_handle(self);
  return REIN_OK;
}

rein_status rn_sw_cuMemGetAllocationPropertiesFromHandle(rn_cu_physical_properties *properties,
                                                         rn_cu_physical memory) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(properties);
  PHYSICAL(self, memory);
  *properties = (rn_cu_physical_properties){
      .type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
      .export_types = self->pages.has_own_file ? RN_CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR : 0,
      .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, self->device}};
  return REIN_OK;
}

rein_status rn_sw_cuMemMap(rn_cu_address address, size_t size, size_t offset, rn_cu_physical memory,
                           unsigned long long flags) {
  RN_SW_ENTER();
  PHYSICAL(source, memory);
  REIN_TRY(rn_sw_check_flags(flags, 0));
  span part;
  REIN_TRY(find_span(address, size, &part));
  RN_SW_CHECK(!count_mapped(part), "part of the range is mapped already");
  if (offset || size != source->pages.size)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "only a whole physical allocation can be mapped");
  if (source->was_mapped && !rn_page_store_remaps)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "on this system, memory can be mapped only once");
  if (!rn_page_store_map(source->pages, (void *)address)) return rn_sw_fail_memory();
  source->was_mapped = true;
  source->mappings++;
  for (size_t i = part.first; i < part.end; i++)
    part.range->granules[i] = (granule){.memory = source, .continues = i > part.first};
  return REIN_OK;
}

rein_status rn_sw_cuMemUnmap(rn_cu_address address, size_t size) {
  RN_SW_ENTER();
  span part;
  REIN_TRY(find_mapped_span(address, size, &part));
  REIN_TRY(set_access(part, RN_CU_MEM_ACCESS_FLAGS_PROT_NONE));
  /* Blank pages take its place, in case a running kernel has not noticed. If the system refuses,
   * the old ones serve as well. */
  (void)rn_pages_blank((void *)address, size);
  for (size_t i = part.first; i < part.end; i++) {
    physical *memory = part.range->granules[i].memory;
    if (!part.range->granules[i].continues) {
      rn_sw_allocation_end(part.range->base + i * GRANULE, memory->pages.size);
      memory->mappings--;
      close_if_unused(memory);
    }
    part.range->granules[i] = (granule){0};
  }
  return REIN_OK;
}

rein_status rn_sw_cuMemSetAccess(rn_cu_address address, size_t size, const rn_cu_access *access,
                                 size_t count) {
  RN_SW_ENTER();
  RN_SW_CHECK(access && count, "no access is given");
  span part;
  REIN_TRY(find_mapped_span(address, size, &part));
  for (size_t i = 0; i < count; i++) {
    REIN_TRY(check_location(access[i].location));
    RN_SW_CHECK(access[i].flags == RN_CU_MEM_ACCESS_FLAGS_PROT_NONE ||
                    access[i].flags == RN_CU_MEM_ACCESS_FLAGS_PROT_READ ||
                    access[i].flags == RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                "%d is not a kind of access", access[i].flags);
  }
  for (size_t i = 0; i < count; i++)
    REIN_TRY(grant(part, access[i]));
  return REIN_OK;
}

rein_status rn_sw_cuMemGetAccess(unsigned long long *access, const rn_cu_location *location,
                                 rn_cu_address address) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(access);
  RN_SW_REQUIRE(location);
  REIN_TRY(check_location(*location));
  span mapping;
  rn_cpu_region plain;
  if (find_mapping(address, &mapping)) {
    *access = mapping.range->granules[mapping.first].granted[location->id];
    return REIN_OK;
  }
  RN_SW_CHECK(rn_cpu_memory_find(address, &plain), "0x%llx is in no allocation", address);
  const rn_sw_context *owner = plain.owner;
  rn_cu_device home = owner ? owner->device : plain.device;
  *access = home == location->id ? RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                 : RN_CU_MEM_ACCESS_FLAGS_PROT_NONE;
  return REIN_OK;
}

rein_status rn_sw_cuMemGetAddressRange(rn_cu_address *base, size_t *size, rn_cu_address address) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  rn_cpu_region region;
  if (!rn_sw_find_mapping(address, &region) && !rn_cpu_memory_find(address, &region))
    return RN_SW_FAIL(REIN_ERROR_NOT_FOUND, "0x%llx is in no allocation", address);
  if (base) *base = region.base;
  if (size) *size = region.size;
  return REIN_OK;
}
