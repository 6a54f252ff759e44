/* External memory is any file that can be mapped for writing. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cpu/driver/queue.h"
#include "cpu/memory/address_space.h"

typedef struct external {
  rn_sw_object object;
  rn_sw_context *context;
  rn_cpu_region mapping;
} external;

static void unmap(rn_sw_object *object) {
  const rn_cpu_region *mapping = &((external *)object)->mapping;
  if (!mapping->base) return;
  rn_cpu_memory_replace(mapping, NULL, 0);
  rn_cpu_memory_unmap(mapping->base, mapping->size);
}

static const rn_sw_class external_class = {.name = "external memory", .destroy = unmap};

rein_status rn_sw_cuImportExternalMemory(rn_cu_external_memory *memory,
                                         const rn_cu_external_source *source) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(memory);
  RN_SW_REQUIRE(source);
  if (source->type != RN_CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device imports file descriptors alone");
  REIN_TRY(rn_sw_check_flags(source->flags, RN_CU_EXTERNAL_MEMORY_DEDICATED));
  struct stat file;
  RN_SW_CHECK(fstat(source->fd, &file) == 0 && S_ISREG(file.st_mode), "it is not a memory file");
  RN_SW_CHECK(source->size && source->size <= (uint64_t)file.st_size, "the file has %lld bytes",
              (long long)file.st_size);
  RN_SW_NEW(external, self, &external_class);
  void *base = mmap(NULL, source->size, PROT_READ | PROT_WRITE, MAP_SHARED, source->fd, 0);
  if (base == MAP_FAILED) {
    rn_sw_release(self);
    return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "the file cannot be mapped for writing");
  }
  close(source->fd);
  self->context = context;
  self->mapping = (rn_cpu_region){.base = (uintptr_t)base, .size = source->size};
  *memory = rn_sw_open_handle(self, &context->owned);
  return REIN_OK;
}

rein_status rn_sw_cuExternalMemoryGetMappedBuffer(rn_cu_address *address,
                                                  rn_cu_external_memory memory,
                                                  const rn_cu_external_range *range) {
  RN_SW_ENTER();
  RN_SW_FIND(external, self, memory, &external_class);
  REIN_TRY(rn_sw_context_status(self->context));
  RN_SW_REQUIRE(address);
  RN_SW_REQUIRE(range);
  REIN_TRY(rn_sw_check_flags(range->flags, 0));
  RN_SW_CHECK(range->size && range->offset <= self->mapping.size &&
                  range->size <= self->mapping.size - range->offset,
              "the range is not part of the external memory");
  rn_cpu_region region = {.base = self->mapping.base + range->offset,
                          .size = range->size,
                          .kind = RN_CPU_MEMORY_DEVICE,
                          .owner = self->context};
  rein_status status = rn_cpu_memory_adopt(&region);
  if (status == REIN_ERROR_OUT_OF_MEMORY) return rn_sw_fail_memory();
  if (status != REIN_OK)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device cannot map a range twice");
  *address = region.base;
  return REIN_OK;
}

/* Frees of its buffers may still be queued, behind work that uses them. */
rein_status rn_sw_cuDestroyExternalMemory(rn_cu_external_memory memory) {
  RN_SW_ENTER();
  RN_SW_FIND(external, self, memory, &external_class);
  rn_sw_stream *barrier = self->context->barrier;
  rn_sw_retain(self);
  rn_sw_close_handle(self);
  rein_status status = rn_sw_stream_wait(barrier);
  rn_sw_release(self);
  return status;
}
