/* Buffers and arrays over memory that another API or process exported. */
#include <rein/external.h>
#include <rein/share.h>

#include <inttypes.h>

#include "base/alloc.h"
#include "memory/interop/os_handle.h"
#include "memory/pool/mappable.h"
#include "memory/pool/pools.h"
#include "memory/texture/array.h"
#include "object/descriptor.h"
#include "runtime/device/feature.h"
#include "runtime/tracking/deferred_free.h"

#define INVALID(...) RN_FAIL(REIN_ERROR_INVALID_VALUE, __VA_ARGS__)
#define MEMORY_FLAGS (REIN_EXTERNAL_DEDICATED | REIN_EXTERNAL_WIN32_KMT)

typedef struct imported {
  union {
    rn_object object;
    rn_resource resource;
    rn_buffer buffer;
    rn_array array;
  };
  rn_cu_external_memory raw;
  size_t size;        /* of all of it, once it is imported */
  rn_cu_address base; /* where a buffer has all of it mapped */
} imported;

static rein_status dispose(rn_resource *resource) {
  imported *self = (imported *)resource;
  rn_context *context = resource->context;
  rein_status status = self->base ? RN_DISPOSE(context, cuMemFree, self->base) : REIN_OK;
  if (self->object.type->kind == RN_KIND_array && self->array.mipmap)
    status = RN_DISPOSE(context, cuMipmappedArrayDestroy, self->array.mipmap);
  if (self->raw)
    status = RN_AND_THEN(status, RN_DISPOSE(context, cuDestroyExternalMemory, self->raw));
  rn_free(self);
  return status;
}

static rein_status destroy(rn_object *object) {
  imported *self = (imported *)object;
  return rn_defer_stalling_free(&self->resource, dispose, self->size);
}

static const rn_class buffer_class = {.kind = RN_KIND_buffer,
                                      .destroy = destroy,
                                      .describe = rn_buffer_describe,
                                      .settle = rn_buffer_settle};
static const rn_class array_class = {.kind = RN_KIND_array,
                                     .destroy = destroy,
                                     .describe = rn_array_describe,
                                     .settle = rn_resource_settle};

static rein_status check_desc(const rein_external_desc *desc, unsigned known_flags,
                              const char *what) {
  if (desc->flags & ~known_flags)
    return INVALID("0x%x is not a set of flags for external %s", desc->flags, what);
  if (desc->reserved) return INVALID("rein_external_desc.reserved is not zero");
  if (desc->size == 0) return INVALID("`size` is 0; give that of the whole allocation");
  if (desc->offset <= desc->size) return REIN_OK;
  return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS,
                 "offset %" PRIu64 " is past the end of the external memory, which has %" PRIu64
                 " bytes",
                 desc->offset, desc->size);
}

static rein_status new_imported(rn_context *context, const rn_class *type, imported **self) {
  REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_EXTERNAL_MEMORY));
  if (!(*self = rn_alloc(sizeof **self))) return rn_fail_memory();
  rn_resource_init(&(*self)->resource, type, context);
  return REIN_OK;
}

static rein_status explain_refusal(size_t size, rein_status status) {
  if (status == REIN_OK) return REIN_OK;
  rn_error_prefix("cannot import %zu bytes: ", size);
  rn_error_append("; it must be memory that this device can use, with that size");
  return status;
}

static rein_status import(imported *self, const rein_external_desc *desc) {
  rn_cu_external_source source = {
      .type = rn_os_handle_type(desc, RN_CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
                                RN_CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32,
                                RN_CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_KMT),
      .size = desc->size,
      .flags = desc->flags & REIN_EXTERNAL_DEDICATED ? RN_CU_EXTERNAL_MEMORY_DEDICATED : 0};
  REIN_TRY(rn_os_handle_open(desc, &source.handle));
  rn_cu_external_memory raw;
  rein_status status = RN_CALL(self->resource.context, cuImportExternalMemory, &raw, &source);
  if (status != REIN_OK) {
    rn_os_handle_close(source.handle);
    return explain_refusal(desc->size, status);
  }
  self->raw = raw;
  self->size = desc->size;
  return REIN_OK;
}

rein_status rein_buffer_import_external(rein_context context, const rein_external_desc *external,
                                        rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  RN_REQUIRE(external);
  RN_DESCRIPTOR(rein_external_desc, memory, external);
  REIN_TRY(check_desc(&memory, MEMORY_FLAGS, "memory"));
  RN_PIN(context, owner, context);
  RN_OWNED imported *self = NULL;
  RN_ENTER(owner);
  REIN_TRY(new_imported(owner, &buffer_class, &self));
  REIN_TRY(import(self, &memory));
  /* All of it is mapped, since the driver has rules of its own for an offset. */
  rn_cu_address base;
  REIN_TRY(
      explain_refusal(memory.size, RN_CALL(owner, cuExternalMemoryGetMappedBuffer, &base, self->raw,
                                           &(rn_cu_external_range){.size = memory.size})));
  self->base = base;
  rn_buffer_place(&self->buffer, REIN_MEMORY_DEVICE, base + memory.offset,
                  memory.size - memory.offset);
  return RN_PUBLISH(RN_RETAIN(self), buffer);
}

/* NVIDIA's Vulkan gives each layer of a mipmapped image room for every level that it could have.
 * CUDA spaces the layers by the levels that it is told of, and would read the wrong pixels. */
static uint32_t levels_laid_out(const rn_array *array) {
  bool is_padded = array->levels > 1 && array->flags & REIN_ARRAY_LAYERED &&
                   !array->resource.context->driver->capabilities.packs_images;
  return is_padded ? rn_array_most_levels(array) : array->levels;
}

static rein_status map_image(imported *self, const rein_external_desc *memory) {
  rn_context *context = self->resource.context;
  rn_cu_external_image image = {.offset = memory->offset,
                                .shape = rn_array_shape(&self->array),
                                .levels = levels_laid_out(&self->array)};
  if (memory->flags & REIN_EXTERNAL_COLOR_ATTACHMENT)
    image.shape.flags |= RN_CU_ARRAY_COLOR_ATTACHMENT;
  rn_cu_mipmap mipmap;
  rein_status status =
      RN_CALL(context, cuExternalMemoryGetMappedMipmappedArray, &mipmap, self->raw, &image);
  if (status != REIN_OK) {
    rn_error_append("; the array's descriptor, the flags and the offset must be those of the "
                    "image, and `size` that of its whole allocation");
    return status;
  }
  self->array.mipmap = mipmap;
  return RN_CALL(context, cuMipmappedArrayGetLevel, &self->array.raw, mipmap, 0);
}

rein_status rein_array_import_external(rein_context context, const rein_external_desc *external,
                                       const rein_array_desc *desc, rein_array *array) {
  RN_OUTPUT(array);
  RN_REQUIRE(external);
  RN_DESCRIPTOR(rein_external_desc, memory, external);
  REIN_TRY(check_desc(&memory, MEMORY_FLAGS | REIN_EXTERNAL_COLOR_ATTACHMENT, "images"));
  RN_PIN(context, owner, context);
  RN_OWNED imported *self = NULL;
  RN_ENTER(owner);
  REIN_TRY(new_imported(owner, &array_class, &self));
  REIN_TRY(rn_array_read_desc(&self->array, desc));
  if (rn_array_bytes(&self->array) > memory.size - memory.offset)
    return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS,
                   "the image has at least %zu bytes, but the external memory has %" PRIu64
                   " from its offset on",
                   rn_array_bytes(&self->array), memory.size - memory.offset);
  REIN_TRY(import(self, &memory));
  REIN_TRY(map_image(self, &memory));
  return RN_PUBLISH(RN_RETAIN(self), array);
}

static rein_status import_mappable(rein_context context, const rein_external_desc *memory,
                                   rein_buffer *buffer) {
  REIN_TRY(check_desc(memory, 0, "memory that is mappable"));
  RN_PIN(context, owner, context);
  REIN_TRY(rn_context_check(owner));
  REIN_TRY(rn_require_feature(owner->device, REIN_FEATURE_SHARING_BY_FD));
  RN_OWNED rn_buffer *self = NULL;
  rn_pools *pools;
  rn_cu_os_handle handle;
  REIN_TRY(rn_pools_get(owner, &pools));
  REIN_TRY(rn_os_handle_open(memory, &handle));
  rein_status status =
      rn_mappable_import(&pools->of_kind[REIN_MEMORY_DEVICE], handle.fd, memory->size, &self);
  rn_os_handle_close(handle);
  REIN_TRY(explain_refusal(memory->size, status));
  return RN_PUBLISH(RN_RETAIN(self), buffer);
}

rein_status rein_buffer_import_fd(rein_context context, int32_t fd, size_t size,
                                  rein_import_flags flags, rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  if (flags & ~(unsigned)(REIN_IMPORT_DEDICATED | REIN_IMPORT_MAPPABLE))
    return INVALID("0x%x is not a set of import flags", flags);
  const rein_external_desc *memory =
      REIN_EXTERNAL(.flags = flags & REIN_IMPORT_DEDICATED ? REIN_EXTERNAL_DEDICATED : 0, .fd = fd,
                    .size = size);
  return flags & REIN_IMPORT_MAPPABLE ? import_mappable(context, memory, buffer)
                                      : rein_buffer_import_external(context, memory, buffer);
}
