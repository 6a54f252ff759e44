/* External memory is any file that can be mapped for writing, and a semaphore the first word of
 * one. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cpu/driver/array.h"
#include "cpu/driver/queue.h"
#include "cpu/memory/address_space.h"

typedef struct external {
  rn_sw_object object;
  rn_sw_context *context;
  rn_cpu_region mapping;
  bool is_timeline; /* of a semaphore */
} external;

static void unmap(rn_sw_object *object) {
  const rn_cpu_region *mapping = &((external *)object)->mapping;
  if (!mapping->base) return;
  rn_cpu_memory_replace(mapping, NULL, 0);
  rn_cpu_memory_unmap(mapping->base, mapping->size);
}

static const rn_sw_class external_class = {.name = "external memory", .destroy = unmap};
static const rn_sw_class semaphore_class = {.name = "external semaphore", .destroy = unmap};

static rein_status map_file(int fd, uint64_t size, const rn_sw_class *type, external **made) {
  RN_SW_CONTEXT(context, NULL);
  struct stat file;
  RN_SW_CHECK(fstat(fd, &file) == 0 && S_ISREG(file.st_mode), "it is not a memory file");
  RN_SW_CHECK(size && size <= (uint64_t)file.st_size, "the file has %lld bytes",
              (long long)file.st_size);
  RN_SW_NEW(external, self, type);
  void *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (base == MAP_FAILED) {
    rn_sw_release(self);
    return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "the file cannot be mapped for writing");
  }
  self->context = context;
  self->mapping = (rn_cpu_region){
      .base = (uintptr_t)base, .size = size, .kind = RN_CPU_MEMORY_DEVICE, .owner = context};
  *made = self;
  return REIN_OK;
}

static rein_status refuse_handle(void) {
  return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device imports file descriptors alone");
}

rein_status rn_sw_cuImportExternalMemory(rn_cu_external_memory *memory,
                                         const rn_cu_external_source *source) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(memory);
  RN_SW_REQUIRE(source);
  if (source->type != RN_CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD) return refuse_handle();
  REIN_TRY(rn_sw_check_flags(source->flags, RN_CU_EXTERNAL_MEMORY_DEDICATED));
  external *self;
  REIN_TRY(map_file(source->handle.fd, source->size, &external_class, &self));
  close(source->handle.fd);
  *memory = rn_sw_open_handle(self, &self->context->owned);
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

static rein_status find_room(rn_cu_external_memory memory, uint64_t offset, rn_cpu_region *room) {
  RN_SW_ENTER();
  RN_SW_FIND(external, self, memory, &external_class);
  RN_SW_CHECK(offset < self->mapping.size, "the offset is past the end of the external memory");
  *room = self->mapping;
  room->base += offset;
  room->size -= offset;
  return rn_sw_context_status(self->context);
}

rein_status rn_sw_cuExternalMemoryGetMappedMipmappedArray(rn_cu_mipmap *mipmap,
                                                          rn_cu_external_memory memory,
                                                          const rn_cu_external_image *image) {
  RN_SW_REQUIRE(mipmap);
  RN_SW_REQUIRE(image);
  rn_cpu_region room;
  REIN_TRY(find_room(memory, image->offset, &room));
  rn_cu_array_shape shape = image->shape;
  shape.flags &= ~(unsigned)RN_CU_ARRAY_COLOR_ATTACHMENT; /* which only changes a GPU's tiling */
  return rn_sw_place_mipmap(&shape, image->levels, room, mipmap);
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

/* The word counts as the host's memory, so that a signal tells the check of races what the other
 * side has seen. */
rein_status rn_sw_cuImportExternalSemaphore(rn_cu_semaphore *semaphore,
                                            const rn_cu_semaphore_source *source) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(semaphore);
  RN_SW_REQUIRE(source);
  bool is_timeline = source->type == RN_CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;
  if (!is_timeline && source->type != RN_CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD)
    return refuse_handle();
  REIN_TRY(rn_sw_check_flags(source->flags, 0));
  external *self;
  REIN_TRY(map_file(source->handle.fd, sizeof(uint64_t), &semaphore_class, &self));
  self->is_timeline = is_timeline;
  self->mapping.kind = RN_CPU_MEMORY_REGISTERED;
  if (rn_cpu_memory_adopt(&self->mapping) != REIN_OK) {
    rn_sw_release(self);
    return rn_sw_fail_memory();
  }
  close(source->handle.fd);
  *semaphore = rn_sw_open_handle(self, &self->context->owned);
  return REIN_OK;
}

/* Writes the stream operations that a signal or a wait comes to, which are one or two. */
static rein_status translate(rn_cu_semaphore semaphore, const rn_cu_semaphore_value *params,
                             bool waits, rn_cu_memory_operation operations[2], unsigned *count) {
  RN_SW_ENTER();
  RN_SW_FIND(external, self, semaphore, &semaphore_class);
  REIN_TRY(rn_sw_check_flags(params->flags, 0));
  operations[0] = (rn_cu_memory_operation){.type = waits ? RN_CU_STREAM_MEM_OP_WAIT_VALUE_64
                                                         : RN_CU_STREAM_MEM_OP_WRITE_VALUE_64,
                                           .address = self->mapping.base,
                                           .value = self->is_timeline ? params->value : 1};
  operations[1] = (rn_cu_memory_operation){.type = RN_CU_STREAM_MEM_OP_WRITE_VALUE_64,
                                           .address = self->mapping.base};
  *count = waits && !self->is_timeline ? 2 : 1;
  return REIN_OK;
}

static rein_status queue_each(const rn_cu_semaphore *semaphores,
                              const rn_cu_semaphore_value *values, unsigned count, bool waits,
                              rn_cu_stream stream) {
  RN_SW_CHECK(semaphores && values, "the semaphores or their parameters are NULL");
  for (unsigned i = 0; i < count; i++) {
    rn_cu_memory_operation operations[2];
    unsigned steps = 0;
    REIN_TRY(translate(semaphores[i], &values[i], waits, operations, &steps));
    REIN_TRY(rn_sw_cuStreamBatchMemOp(stream, steps, operations, 0));
  }
  return REIN_OK;
}

rein_status rn_sw_cuSignalExternalSemaphoresAsync(const rn_cu_semaphore *semaphores,
                                                  const rn_cu_semaphore_value *values,
                                                  unsigned count, rn_cu_stream stream) {
  return queue_each(semaphores, values, count, false, stream);
}

rein_status rn_sw_cuWaitExternalSemaphoresAsync(const rn_cu_semaphore *semaphores,
                                                const rn_cu_semaphore_value *values, unsigned count,
                                                rn_cu_stream stream) {
  return queue_each(semaphores, values, count, true, stream);
}

rein_status rn_sw_cuDestroyExternalSemaphore(rn_cu_semaphore semaphore) {
  RN_SW_ENTER();
  RN_SW_FIND(external, self, semaphore, &semaphore_class);
  rn_sw_close_handle(self);
  return REIN_OK;
}
