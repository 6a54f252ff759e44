#include "memory/pool/backing.h"

#include "base/alloc.h"
#include "memory/pool/mapping.h"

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

/* A failure is no error: the pool uses plain allocations instead. */
static void reserve_range(rn_backing *backing) {
  const rn_context *context = backing->context;
  rn_cu_physical_properties properties = rn_physical_properties(context);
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

rn_cu_address rn_backing_find_room(rn_backing *backing, rn_chunk_kind kind, size_t size) {
  if (!backing->tried_to_reserve) reserve_range(backing);
  if (backing->cannot_map) return 0;
  rn_cu_address gap = backing->range, found = 0;
  for (size_t i = 0; i <= backing->count; i++) {
    rn_chunk next = i < backing->count
                        ? backing->chunks[i]
                        : (rn_chunk){backing->range + backing->range_size, 0, RN_CHUNK_MAPPED};
    if (next.kind == RN_CHUNK_PLAIN) continue;
    if (next.address - gap >= size && kind == RN_CHUNK_PAGED) return gap;
    if (next.address - gap >= size) found = next.address - size;
    gap = next.address + next.size;
  }
  return found;
}

/* CUDA-aware MPI needs memory that a network card can reach. Some systems that claim to offer it
 * refuse it, as WSL does. */
static rein_status create(rn_backing *backing, size_t size, rn_cu_physical *memory) {
  rn_context *context = backing->context;
  rn_cu_physical_properties properties = rn_physical_properties(context);
  properties.rdma_capable = context->device->has_rdma && !backing->refuses_rdma;
  rein_status status = RN_CALL(context, cuMemCreate, memory, size, &properties, 0);
  if (status == REIN_OK || status == REIN_ERROR_OUT_OF_MEMORY || !properties.rdma_capable)
    return status;
  backing->refuses_rdma = true;
  return create(backing, size, memory);
}

static size_t mapping_size(rn_chunk chunk) {
  return chunk.kind == RN_CHUNK_PAGED ? RN_CHUNK_ALIGNMENT : chunk.size;
}

static rein_status unmap(rn_context *context, rn_chunk chunk) {
  rein_status status = REIN_OK;
  for (size_t done = 0, step = mapping_size(chunk); done < chunk.size; done += step)
    status =
        RN_AND_THEN(status, RN_DISPOSE_VIRTUAL(context, cuMemUnmap, chunk.address + done, step));
  return status;
}

static rein_status map_one(rn_backing *backing, rn_cu_address address, size_t size) {
  rn_context *context = backing->context;
  rn_cu_physical memory;
  REIN_TRY(create(backing, size, &memory));
  rein_status status = RN_CALL(context, cuMemMap, address, size, 0, memory, 0);
  context->driver->cuMemRelease(memory); /* the mapping keeps it alive */
  return status;
}

static rein_status map(rn_backing *backing, rn_chunk chunk) {
  rn_context *context = backing->context;
  rn_chunk mapped = {chunk.address, 0, chunk.kind};
  rein_status status = REIN_OK;
  while (mapped.size < chunk.size &&
         (status = map_one(backing, chunk.address + mapped.size, mapping_size(chunk))) == REIN_OK)
    mapped.size += mapping_size(chunk);
  rn_cu_access access = {rn_physical_properties(context).location,
                         RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  if (status == REIN_OK)
    status = RN_CALL(context, cuMemSetAccess, chunk.address, chunk.size, &access, 1);
  if (status == REIN_OK) return REIN_OK;
  backing->cannot_map |= status != REIN_ERROR_OUT_OF_MEMORY;
  return RN_AND_THEN(status, unmap(context, mapped));
}

/* The index of the first chunk that ends after `address`. */
static size_t position_of(const rn_backing *backing, rn_cu_address address) {
  size_t low = 0, high = backing->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (backing->chunks[middle].address + backing->chunks[middle].size <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* There is room for it. */
static void insert(rn_backing *backing, rn_chunk chunk) {
  size_t index = position_of(backing, chunk.address);
  rn_chunk *before = index ? &backing->chunks[index - 1] : NULL;
  if (before && before->kind == RN_CHUNK_PAGED && chunk.kind == RN_CHUNK_PAGED &&
      before->address + before->size == chunk.address) {
    before->size += chunk.size;
  } else if (chunk.size) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): make_room() allocated it. */
    memmove(&backing->chunks[index + 1], &backing->chunks[index],
            (backing->count++ - index) * sizeof chunk);
    backing->chunks[index] = chunk;
  }
}

/* For one more chunk, and for the two halves of a run of pages whose middle is removed. */
static bool make_room(rn_backing *backing) {
  return RN_RESERVE(backing->chunks, backing->capacity, backing->count + 2);
}

rein_status rn_backing_add(rn_backing *backing, rn_chunk *chunk) {
  if (!make_room(backing)) return rn_fail_memory();
  REIN_TRY(chunk->kind == RN_CHUNK_PLAIN
               ? rn_memory_allocate(backing->context, backing->kind, chunk->size, &chunk->address)
               : map(backing, *chunk));
  insert(backing, *chunk);
  return REIN_OK;
}

bool rn_backing_find_within(rn_backing *backing, rn_cu_address address, size_t size,
                            rn_chunk *chunk) {
  const rn_cu_address end = address + size;
  if (!make_room(backing)) return false;
  for (size_t i = position_of(backing, address);
       i < backing->count && backing->chunks[i].address < end; i++) {
    *chunk = backing->chunks[i];
    rn_cu_address first = chunk->address, last = first + chunk->size;
    if (chunk->kind == RN_CHUNK_PAGED) {
      first = RN_MAX(first, rn_align_up(address, RN_CHUNK_ALIGNMENT));
      last = RN_MIN(last, end - end % RN_CHUNK_ALIGNMENT);
    }
    *chunk = (rn_chunk){first, last - first, chunk->kind};
    if (address <= first && first < last && last <= end) return true;
  }
  return false;
}

rein_status rn_backing_remove(rn_backing *backing, rn_chunk chunk) {
  size_t index = position_of(backing, chunk.address);
  rn_chunk around = backing->chunks[index];
  rn_cu_address end = chunk.address + chunk.size;
  memmove(&backing->chunks[index], &backing->chunks[index + 1],
          (--backing->count - index) * sizeof chunk);
  insert(backing, (rn_chunk){around.address, chunk.address - around.address, chunk.kind});
  insert(backing, (rn_chunk){end, around.address + around.size - end, chunk.kind});
  return chunk.kind == RN_CHUNK_PLAIN
             ? rn_memory_free(backing->context, backing->kind, chunk.address)
             : unmap(backing->context, chunk);
}

rein_status rn_backing_clear(rn_backing *backing) {
  rn_context *context = backing->context;
  rein_status status = REIN_OK;
  while (backing->count > 0)
    status = RN_AND_THEN(status, rn_backing_remove(backing, backing->chunks[backing->count - 1]));
  if (backing->range_size > 0)
    status = RN_AND_THEN(
        status, RN_DISPOSE_VIRTUAL(context, cuMemAddressFree, backing->range, backing->range_size));
  rn_free(backing->chunks);
  /* Not the context or the kind, which other threads read with no lock. */
  backing->chunks = NULL;
  backing->capacity = backing->range_size = 0;
  backing->range = 0;
  backing->tried_to_reserve = false;
  return status;
}
