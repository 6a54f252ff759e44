#include "memory/backing.h"

#include "base/alloc.h"

/* Trimming leaves gaps, so the range is larger than the device. Addresses cost nothing. */
#define RANGE_FACTOR 2

rein_status rn_memory_allocate(rn_context *context, rein_memory_kind kind, size_t size,
                               rn_cu_address *address) {
  if (kind == REIN_MEMORY_DEVICE) return RN_CALL(context, cuMemAlloc, address, size);
  if (kind == REIN_MEMORY_MANAGED)
    return RN_CALL(context, cuMemAllocManaged, address, size, RN_CU_MEM_ATTACH_GLOBAL);
  void *host = NULL;
  rein_status status = RN_CALL(context, cuMemHostAlloc, &host, size,
                               RN_CU_MEMHOSTALLOC_PORTABLE | RN_CU_MEMHOSTALLOC_DEVICEMAP);
  *address = (uintptr_t)host;
  return status;
}

rein_status rn_memory_free(rn_context *context, rein_memory_kind kind, rn_cu_address address) {
  return kind == REIN_MEMORY_PINNED ? RN_DISPOSE(context, cuMemFreeHost, (void *)(uintptr_t)address)
                                    : RN_DISPOSE(context, cuMemFree, address);
}

static rn_cu_physical_properties properties_of(const rn_context *context) {
  return (rn_cu_physical_properties){
      .type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
      .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, context->device->raw}};
}

/* A failure is no error: the pool uses plain allocations instead. */
static void reserve_range(rn_backing *backing) {
  const rn_context *context = backing->context;
  rn_cu_physical_properties properties = properties_of(context);
  size_t size = rn_align_up(RANGE_FACTOR * context->device->total_bytes, RN_CHUNK_ALIGNMENT),
         granularity;
  backing->tried_to_reserve = true;
  if (backing->kind == REIN_MEMORY_DEVICE && context->device->has_virtual_memory &&
      context->driver->cuMemGetAllocationGranularity(
          &granularity, &properties, RN_CU_MEM_ALLOC_GRANULARITY_MINIMUM) == REIN_OK &&
      granularity > 0 && RN_CHUNK_ALIGNMENT % granularity == 0 &&
      context->driver->cuMemAddressReserve(&backing->range, size, RN_CHUNK_ALIGNMENT, 0, 0) ==
          REIN_OK)
    backing->range_size = size;
}

rn_cu_address rn_backing_find_room(rn_backing *backing, size_t size) {
  if (!backing->tried_to_reserve) reserve_range(backing);
  rn_cu_address start = backing->range;
  for (const rn_chunk *chunk = backing->chunks; chunk && chunk < backing->chunks + backing->count;
       chunk++) {
    if (!chunk->mapped) continue;
    if (chunk->address - start >= size) break;
    start = chunk->address + chunk->size;
  }
  return backing->range + backing->range_size - start >= size ? start : 0;
}

static rein_status map(rn_context *context, rn_chunk chunk) {
  rn_cu_physical_properties properties = properties_of(context);
  rn_cu_physical memory;
  REIN_TRY(RN_CALL(context, cuMemCreate, &memory, chunk.size, &properties, 0));
  rein_status status = RN_CALL(context, cuMemMap, chunk.address, chunk.size, 0, memory, 0);
  context->driver->cuMemRelease(memory); /* the mapping keeps it alive */
  REIN_TRY(status);

  rn_cu_access access = {properties.location, RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  status = RN_CALL(context, cuMemSetAccess, chunk.address, chunk.size, &access, 1);
  if (status != REIN_OK) context->driver->cuMemUnmap(chunk.address, chunk.size);
  return status;
}

/* The index of the first chunk at or after `address`. */
static size_t position_of(const rn_backing *backing, rn_cu_address address) {
  size_t low = 0, high = backing->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (backing->chunks[middle].address < address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

rein_status rn_backing_add(rn_backing *backing, rn_chunk *chunk) {
  if (!RN_RESERVE(backing->chunks, backing->capacity, backing->count + 1)) return rn_fail_memory();
  REIN_TRY(chunk->mapped
               ? map(backing->context, *chunk)
               : rn_memory_allocate(backing->context, backing->kind, chunk->size, &chunk->address));
  size_t index = position_of(backing, chunk->address);
  memmove(&backing->chunks[index + 1], &backing->chunks[index],
          (backing->count++ - index) * sizeof *chunk);
  backing->chunks[index] = *chunk;
  return REIN_OK;
}

bool rn_backing_find_within(const rn_backing *backing, rn_cu_address address, size_t size,
                            rn_chunk *chunk) {
  size_t index = position_of(backing, address);
  if (index == backing->count) return false;
  *chunk = backing->chunks[index];
  return chunk->address + chunk->size <= address + size;
}

/* Mappings belong to no context, so they need freeing even when the context is lost. */
static rein_status unmapping_result(rn_context *context, rein_status status, const char *entry) {
  return rn_context_lost(context) ? REIN_OK : rn_disposal_result(context, status, entry);
}

rein_status rn_backing_remove(rn_backing *backing, rn_chunk chunk) {
  rn_context *context = backing->context;
  size_t index = position_of(backing, chunk.address);
  memmove(&backing->chunks[index], &backing->chunks[index + 1],
          (--backing->count - index) * sizeof chunk);
  if (!chunk.mapped) return rn_memory_free(context, backing->kind, chunk.address);
  return unmapping_result(context, context->driver->cuMemUnmap(chunk.address, chunk.size),
                          "cuMemUnmap");
}

rein_status rn_backing_clear(rn_backing *backing) {
  rn_context *context = backing->context;
  rein_status status = REIN_OK;
  while (backing->count > 0)
    status = RN_AND_THEN(status, rn_backing_remove(backing, backing->chunks[backing->count - 1]));
  if (backing->range_size > 0)
    status = RN_AND_THEN(
        status, unmapping_result(
                    context, context->driver->cuMemAddressFree(backing->range, backing->range_size),
                    "cuMemAddressFree"));
  rn_free(backing->chunks);
  /* Not the context or the kind, which other threads read with no lock. */
  backing->chunks = NULL;
  backing->capacity = backing->range_size = 0;
  backing->range = 0;
  backing->tried_to_reserve = false;
  return status;
}
