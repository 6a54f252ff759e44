/* What a program can ask about an address. */
#include "cpu/driver/allocation.h"
#include "cpu/driver/context.h"
#include "cpu/driver/pool.h"
#include "cpu/driver/virtual_memory.h"

#define NO_DEVICE_ORDINAL (-2)

static bool is_host_memory(const rn_cpu_region *region) {
  return region->kind == RN_CPU_MEMORY_PINNED || region->kind == RN_CPU_MEMORY_REGISTERED;
}

static rein_status find_host_memory(const void *host, rn_cpu_region *region) {
  RN_SW_CONTEXT(context, NULL);
  RN_SW_CHECK(rn_cpu_memory_find((uintptr_t)host, region) && is_host_memory(region),
              "%p is not pinned", host);
  return REIN_OK;
}

rein_status rn_sw_cuMemHostGetDevicePointer(rn_cu_address *address, void *host, unsigned flags) {
  RN_SW_ENTER();
  rn_cpu_region region;
  REIN_TRY(find_host_memory(host, &region));
  RN_SW_REQUIRE(address);
  REIN_TRY(rn_sw_check_flags(flags, 0));
  *address = (uintptr_t)host;
  return REIN_OK;
}

/* With unified addressing, all pinned memory is mapped. */
rein_status rn_sw_cuMemHostGetFlags(unsigned *flags, void *host) {
  RN_SW_ENTER();
  rn_cpu_region region;
  REIN_TRY(find_host_memory(host, &region));
  RN_SW_REQUIRE(flags);
  const rn_sw_allocation *record = rn_sw_allocation_find(region.base);
  *flags = (record ? record->host_flags : 0) | RN_CU_MEMHOSTALLOC_DEVICEMAP;
  return REIN_OK;
}

/* Both are empty for an address that the device does not know. They differ for memory from
 * cuMemMap, where `range` is the reservation. */
typedef struct pointer {
  uint64_t address;
  rn_cpu_region range, mapping;
} pointer;

static pointer look_up(uint64_t address) {
  pointer found = {.address = address};
  (void)rn_cpu_memory_find(address, &found.range);
  found.mapping = found.range;
  if (found.range.kind != RN_CPU_MEMORY_MAPPED) return found;
  rn_sw_find_reservation(address, &found.range);
  rn_sw_find_mapping(address, &found.mapping);
  return found;
}

static rein_status get_id(const rn_cpu_region *range, unsigned long long *id) {
  const rn_sw_allocation *record = range->size ? rn_sw_allocation_record(range->base) : NULL;
  *id = record ? record->id : 0;
  return record || !range->size ? REIN_OK : rn_sw_fail_memory();
}

static unsigned access_to(const rn_cpu_region *range) {
  if (!range->size) return RN_CU_MEM_ACCESS_FLAGS_PROT_NONE;
  return range->read_only ? RN_CU_MEM_ACCESS_FLAGS_PROT_READ
                          : RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
}

/* The attributes that are 32 bits wide. False for any other. */
static bool get_word(const rn_cpu_region *range, int attribute, unsigned *value) {
  const rn_sw_context *owner = range->owner;
  const rn_sw_allocation *record = rn_sw_allocation_find(range->base);
  bool known = range->size, managed = range->kind == RN_CPU_MEMORY_MANAGED;
  unsigned type = is_host_memory(range) ? RN_CU_MEMORYTYPE_HOST : RN_CU_MEMORYTYPE_DEVICE;
  switch (attribute) {
  case RN_CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *value = known ? type : 0; break;
  case RN_CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    *value = managed || (record && record->synchronizes);
    break;
  case RN_CU_POINTER_ATTRIBUTE_IS_MANAGED: *value = managed; break;
  case RN_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    *value = (unsigned)(owner ? owner->device : known ? range->device : NO_DEVICE_ORDINAL);
    break;
  case RN_CU_POINTER_ATTRIBUTE_MAPPED: *value = known; break;
  case RN_CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: *value = access_to(range); break;
  case RN_CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
  case RN_CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
  case RN_CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE: *value = 0; break;
  default: return false;
  }
  return true;
}

static rein_status get_attribute(const pointer *self, int attribute, void *value) {
  RN_SW_REQUIRE(value);
  const rn_cpu_region *range = &self->range;
  const rn_sw_context *owner = range->owner;
  bool known = range->size, on_host = range->kind == RN_CPU_MEMORY_MANAGED || is_host_memory(range);
  switch (attribute) {
  case RN_CU_POINTER_ATTRIBUTE_CONTEXT:
    *(rn_cu_context *)value = owner ? owner->handle : NULL;
    break;
  case RN_CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    *(rn_cu_address *)value = known ? self->address : 0;
    break;
  case RN_CU_POINTER_ATTRIBUTE_HOST_POINTER:
    *(void **)value = !known || on_host ? (void *)self->address : NULL;
    break;
  case RN_CU_POINTER_ATTRIBUTE_BUFFER_ID:
  case RN_CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID: return get_id(&self->mapping, value);
  case RN_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(rn_cu_address *)value = range->base; break;
  case RN_CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)value = range->size; break;
  case RN_CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
    *(rn_cu_address *)value = self->mapping.base;
    break;
  case RN_CU_POINTER_ATTRIBUTE_MAPPING_SIZE: *(size_t *)value = self->mapping.size; break;
  case RN_CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    *(rn_cu_pool *)value = rn_sw_pool_of(range->base);
    break;
  case RN_CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES: *(uint64_t *)value = 0; break;
  default:
    RN_SW_CHECK(get_word(range, attribute, value), "the device has no pointer attribute %d",
                attribute);
  }
  return REIN_OK;
}

rein_status rn_sw_cuPointerGetAttributes(unsigned count, int *attributes, void **values,
                                         rn_cu_address address) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(attributes);
  RN_SW_REQUIRE(values);
  pointer found = look_up(address);
  for (unsigned i = 0; i < count; i++)
    REIN_TRY(get_attribute(&found, attributes[i], values[i]));
  return REIN_OK;
}

/* Unlike cuPointerGetAttributes, this fails where there is no answer. */
rein_status rn_sw_cuPointerGetAttribute(void *value, int attribute, rn_cu_address address) {
  RN_SW_ENTER();
  pointer found = look_up(address);
  RN_SW_CHECK(found.range.size, "0x%llx is in no allocation", address);
  REIN_TRY(get_attribute(&found, attribute, value));
  RN_SW_CHECK(attribute != RN_CU_POINTER_ATTRIBUTE_HOST_POINTER || *(void **)value,
              "0x%llx has no address on the host", address);
  return REIN_OK;
}

rein_status rn_sw_cuPointerSetAttribute(const void *value, int attribute, rn_cu_address address) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(value);
  RN_SW_CHECK(attribute == RN_CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, "there is no attribute %d to set",
              attribute);
  pointer found = look_up(address);
  RN_SW_CHECK(found.range.size, "0x%llx is in no allocation", address);
  if (found.range.kind == RN_CPU_MEMORY_MAPPED)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "memory from cuMemMap has no attribute to set");
  rn_sw_allocation *record = rn_sw_allocation_record(found.range.base);
  if (!record) return rn_sw_fail_memory();
  record->synchronizes = *(const unsigned *)value;
  return REIN_OK;
}
