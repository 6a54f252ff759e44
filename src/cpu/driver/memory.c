#include "cpu/driver/memory.h"

#include <inttypes.h>

#include "base/process.h"
#include "cpu/driver/allocation.h"
#include "cpu/driver/capture.h"
#include "cpu/memory/address_space.h"

#define PITCH_STEP 512

rein_status rn_sw_cuMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  if (free_bytes) *free_bytes = rn_sw_free_bytes(context->memory_limit);
  if (total_bytes) *total_bytes = context->memory_limit;
  return REIN_OK;
}

static void finish_free(const rn_sw_command *command) {
  rn_sw_free_now(command->freed);
}

static const rn_sw_command_type free_type = {
    .name = "free", .node_type = RN_SW_NOT_A_NODE, .finish = finish_free};

static rein_status allocate_on_device(rn_cpu_memory_kind kind, size_t size,
                                      rn_cu_address *address) {
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(address);
  REIN_TRY(rn_sw_check_capture_mode());
  RN_SW_CHECK(size, "the size is 0");
  /* Memory that was freed behind queued work comes back when that work is done. */
  if (size > rn_sw_free_bytes(context->memory_limit) && size <= context->memory_limit &&
      !rn_list_empty(&context->barrier->work))
    REIN_TRY(rn_sw_stream_wait(context->barrier));
  REIN_TRY(rn_sw_check_room(size, context->memory_limit));
  return rn_sw_allocate(context, kind, size, address);
}

rein_status rn_sw_cuMemAlloc(rn_cu_address *address, size_t size) {
  RN_SW_ENTER();
  return allocate_on_device(RN_CPU_MEMORY_DEVICE, size, address);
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

rein_status rn_sw_cuMemAllocManaged(rn_cu_address *address, size_t size, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_CHECK(flags == RN_CU_MEM_ATTACH_GLOBAL || flags == RN_CU_MEM_ATTACH_HOST,
              "managed memory attaches either globally or to the host");
  return allocate_on_device(RN_CPU_MEMORY_MANAGED, size, address);
}

rein_status rn_sw_cuMemHostAlloc(void **host, size_t size, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(host);
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_MEMHOSTALLOC_PORTABLE | RN_CU_MEMHOSTALLOC_DEVICEMAP |
                                        RN_CU_MEMHOSTALLOC_WRITECOMBINED));
  REIN_TRY(rn_sw_check_capture_mode());
  if (size > rn_host_memory()) return rn_sw_fail_memory();
  rn_cu_address address = 0;
  if (size) {
    rn_sw_allocation *record;
    REIN_TRY(rn_sw_allocate_recorded(context, RN_CPU_MEMORY_PINNED, size, &address, &record));
    record->host_flags = flags;
  }
  *host = (void *)address;
  return REIN_OK;
}

rein_status rn_sw_cuMemAllocHost(void **host, size_t size) {
  return rn_sw_cuMemHostAlloc(host, size, 0);
}

static bool has_owner(uint64_t base) {
  const rn_sw_allocation *record = rn_sw_allocation_find(base);
  return record && record->owner;
}

/* A pool's memory is freed as device memory is, even if it is on the host. */
static bool is_freed_as(const rn_cpu_region *region, bool pinned) {
  if (has_owner(region->base)) return !pinned;
  return pinned ? region->kind == RN_CPU_MEMORY_PINNED
                : region->kind == RN_CPU_MEMORY_DEVICE || region->kind == RN_CPU_MEMORY_MANAGED;
}

static rein_status find_allocation(uint64_t address, bool pinned, rn_cpu_region *region) {
  RN_SW_CHECK(
      rn_cpu_memory_find(address, region) && region->base == address && is_freed_as(region, pinned),
      "0x%" PRIx64 " is not the start of a %s allocation", address, pinned ? "pinned" : "device");
  return REIN_OK;
}

static rein_status free_in_order(rn_sw_stream *stream, const rn_cpu_region *region) {
  rn_sw_allocation *record = rn_sw_allocation_find(region->base);
  if (record && record->owner) {
    bool kept;
    REIN_TRY(record->give_back(record->owner, region->size, stream, &kept));
    if (kept) return REIN_OK;
    record->owner = NULL;
  }
  if (!rn_sw_stream_idle(stream)) {
    rn_cpu_memory_announce_free(region->base);
    rn_sw_work work = {.command = {.type = &free_type, .freed = region->base}};
    if (rn_sw_enqueue(stream, &work) == REIN_OK) return REIN_OK;
    (void)rn_sw_stream_wait(stream);
  }
  rn_sw_free_now(region->base);
  return REIN_OK;
}

rein_status rn_sw_free_behind(rn_sw_stream *stream, uint64_t address) {
  rn_cpu_region region;
  REIN_TRY(find_allocation(address, false, &region));
  return free_in_order(stream, &region);
}

/* Queued work may still use the memory. A GPU's driver waits for it; this one frees behind it. */
static rein_status free_allocation(uint64_t address, bool pinned) {
  RN_SW_CONTEXT(current, NULL);
  if (!address) return REIN_OK;
  REIN_TRY(rn_sw_check_capture_mode());
  rn_cpu_region region;
  REIN_TRY(find_allocation(address, pinned, &region));
  const rn_sw_context *owner = region.owner ? region.owner : current;
  return free_in_order(owner->barrier, &region);
}

rein_status rn_sw_cuMemFree(rn_cu_address address) {
  RN_SW_ENTER();
  return free_allocation(address, false);
}

rein_status rn_sw_cuMemFreeHost(void *host) {
  RN_SW_ENTER();
  return free_allocation((uintptr_t)host, true);
}

rein_status rn_sw_cuMemHostRegister(void *host, size_t size, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(host);
  RN_SW_CHECK(size && size <= UINTPTR_MAX - (uintptr_t)host, "%zu is not a usable size", size);
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_MEMHOSTREGISTER_PORTABLE |
                                        RN_CU_MEMHOSTREGISTER_DEVICEMAP |
                                        RN_CU_MEMHOSTREGISTER_READ_ONLY));
  REIN_TRY(rn_sw_check_capture_mode());
  rein_status status =
      rn_cpu_memory_adopt(&(rn_cpu_region){.base = (uintptr_t)host,
                                           .size = size,
                                           .kind = RN_CPU_MEMORY_REGISTERED,
                                           .read_only = flags & RN_CU_MEMHOSTREGISTER_READ_ONLY,
                                           .owner = context});
  return status == REIN_OK ? REIN_OK : RN_SW_FAIL(status, "%s", rein_status_meaning(status));
}

/* The caller may free the memory next, so this waits for the work that could be using it. */
rein_status rn_sw_cuMemHostUnregister(void *host) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(host);
  REIN_TRY(rn_sw_check_capture_mode());
  rn_cpu_region region;
  if (!rn_cpu_memory_find((uintptr_t)host, &region) || region.kind != RN_CPU_MEMORY_REGISTERED)
    return RN_SW_FAIL(REIN_ERROR_HOST_MEMORY_NOT_REGISTERED, "%p is not registered", host);
  RN_SW_CHECK(region.base == (uintptr_t)host, "%p is not the start of the registered range", host);
  rein_status status = rn_sw_stream_wait(((const rn_sw_context *)region.owner)->barrier);
  if (status != REIN_ERROR_CONTEXT_IS_DESTROYED) rn_sw_free_now(region.base);
  return status;
}
