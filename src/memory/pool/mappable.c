#include "memory/pool/mappable.h"

#include "base/alloc.h"
#include "memory/pool/mapping.h"
#include "memory/pool/pressure.h"
#include "runtime/device/feature.h"
#include "runtime/tracking/deferred_free.h"

#define BY_DESCRIPTOR RN_CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

static size_t held_bytes(const rn_mappable *self) {
  return self->has_memory ? self->whole_size : 0;
}

static rein_status dispose(rn_resource *resource) {
  rn_mappable *self = (rn_mappable *)resource;
  rn_context *context = resource->context;
  rn_cu_address address = self->buffer.address;
  rein_status status = self->is_mapped
                           ? RN_DISPOSE_VIRTUAL(context, cuMemUnmap, address, self->whole_size)
                           : REIN_OK;
  if (address)
    status = RN_AND_THEN(status,
                         RN_DISPOSE_VIRTUAL(context, cuMemAddressFree, address, self->whole_size));
  if (self->has_memory)
    status = RN_AND_THEN(status, RN_DISPOSE_VIRTUAL(context, cuMemRelease, self->memory));
  rn_pool_count_deferred(self->buffer.pool, -(int64_t)held_bytes(self));
  rn_free(self);
  return status;
}

static rein_status destroy(rn_object *object) {
  rn_mappable *self = (rn_mappable *)object;
  rn_pool_count_deferred(self->buffer.pool, (int64_t)held_bytes(self));
  return rn_defer_free(&self->buffer.resource, dispose, held_bytes(self));
}

static void describe(rn_object *object, rn_text *text) {
  rn_buffer_describe(object, text);
  rn_text_printf(text, ", mappable");
}

static const rn_class mappable_class = {
    .kind = RN_KIND_buffer, .destroy = destroy, .describe = describe, .settle = rn_buffer_settle};

static rein_status new_mappable(rn_pool *pool, size_t size, bool is_shared, rn_buffer **buffer) {
  rn_context *context = pool->backing.context;
  REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_VIRTUAL_MEMORY));
  if (is_shared) REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_SHARING_BY_FD));
  rn_mappable *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  *buffer = &self->buffer;
  rn_resource_init(&self->buffer.resource, &mappable_class, context);
  rn_buffer_place(&self->buffer, REIN_MEMORY_DEVICE, 0, size);
  self->buffer.pool = pool;
  return rn_whole_pages(size, &self->whole_size);
}

static rein_status give_address(rn_mappable *self) {
  rn_context *context = self->buffer.resource.context;
  rn_cu_address address;
  REIN_TRY(RN_CALL(context, cuMemAddressReserve, &address, self->whole_size,
                   REIN_MAPPING_GRANULARITY, 0, 0));
  self->buffer.address = address;
  REIN_TRY(rn_map_physical(context, address, self->whole_size, self->memory));
  self->is_mapped = true;
  return REIN_OK;
}

static rein_status allocate(void *argument, bool is_last) {
  (void)is_last;
  rn_mappable *self = argument;
  rn_context *context = self->buffer.resource.context;
  rn_cu_physical_properties properties = rn_physical_properties(context);
  properties.export_types = self->is_exportable ? BY_DESCRIPTOR : 0;
  REIN_TRY(RN_CALL(context, cuMemCreate, &self->memory, self->whole_size, &properties, 0));
  self->has_memory = true;
  return REIN_OK;
}

rein_status rn_mappable_create(rn_pool *pool, size_t size, bool is_exportable, rn_buffer **buffer) {
  const rn_device *device = pool->backing.context->device;
  RN_ENTER(pool->backing.context);
  REIN_TRY(new_mappable(pool, size, is_exportable, buffer));
  rn_mappable *self = (rn_mappable *)*buffer;
  self->is_exportable = is_exportable;
  rein_status status =
      size > device->total_bytes
          ? RN_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the device has %zu in all", device->total_bytes)
          : rn_allocate_with_retries(pool, self->whole_size, allocate, self);
  if (status == REIN_OK) return give_address(self);
  rn_error_prefix("cannot allocate %zu mappable bytes on %s: ", size, device->name);
  return status;
}

rein_status rn_mappable_import(rn_pool *pool, int fd, size_t size, rn_buffer **buffer) {
  rn_context *context = pool->backing.context;
  RN_ENTER(context);
  REIN_TRY(new_mappable(pool, size, true, buffer));
  rn_mappable *self = (rn_mappable *)*buffer;
  REIN_TRY(RN_CALL(context, cuMemImportFromShareableHandle, &self->memory, (void *)(intptr_t)fd,
                   BY_DESCRIPTOR));
  self->has_memory = true;
  return give_address(self);
}

rein_status rn_mappable_find(const rn_buffer *buffer, const rn_mappable **mappable) {
  *mappable = (const rn_mappable *)buffer;
  if (buffer->object.type == &mappable_class) return REIN_OK;
  return RN_FAIL(
      REIN_ERROR_INVALID_VALUE,
      "%s cannot be mapped; that takes a buffer created with REIN_BUFFER_MAPPABLE, and not a view",
      RN_NAME(buffer));
}

rein_status rein_buffer_export_fd(rein_buffer buffer, int32_t *fd) {
  RN_REQUIRE(fd);
  *fd = -1; /* since 0 is a descriptor, which clean-up would close */
  RN_PIN(buffer, exported, buffer);
  rn_context *context = exported->resource.context;
  RN_ENTER(context);
  const rn_mappable *self = (const rn_mappable *)exported;
  if (exported->object.type != &mappable_class || !self->is_exportable)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "%s has no file descriptor; that takes a buffer created with "
                   "REIN_BUFFER_SHAREABLE_BY_FD, and not a view",
                   RN_NAME(exported));
  int made;
  REIN_TRY(RN_CALL(context, cuMemExportToShareableHandle, &made, self->memory, BY_DESCRIPTOR, 0));
  *fd = made;
  return REIN_OK;
}
