/* Buffers over memory that rein did not allocate: wrapped and registered. */
#include "base/alloc.h"
#include "memory/buffer.h"
#include "memory/pointer.h"
#include "object/descriptor_output.h"
#include "runtime/device/feature.h"

rein_status rein_pointer_get_info(rein_context context, uint64_t address, rein_pointer_info *info) {
  REIN_TRY(RN_DESCRIPTOR_OUTPUT(info, NULL));
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  rn_pointer_attributes attributes = {0};
  if (address) REIN_TRY(rn_pointer_query(owner, address, &attributes));
  if (!attributes.known) return REIN_OK;
  rein_pointer_info whole = {.known = 1,
                             .kind = attributes.kind,
                             .device = {owner->device->id.kind, attributes.device},
                             .base = attributes.base,
                             .size = attributes.size,
                             .host =
                                 attributes.kind == REIN_MEMORY_DEVICE ? NULL : attributes.host};
  return RN_DESCRIPTOR_OUTPUT(info, &whole);
}

/* The owner's free waits only for the work that the driver has. */
static rein_status destroy_wrapped(rn_object *object) {
  rn_context *context = ((rn_resource *)object)->context;
  rn_resource_submit_work((rn_resource *)object);
  rn_free(object);
  return RN_RELEASE(context);
}

static const rn_class wrapped_class = {.kind = RN_KIND_buffer,
                                       .destroy = destroy_wrapped,
                                       .describe = rn_buffer_describe,
                                       .settle = rn_buffer_settle};

static rein_status check_wrappable(const rn_pointer_attributes *attributes, uint64_t address,
                                   size_t size) {
  if (!attributes->known)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "0x%llx is not memory that the device knows; for ordinary host memory use "
                   "rein_buffer_register or rein_upload",
                   (unsigned long long)address);
  size_t left = rn_pointer_bytes_left(attributes, address);
  if (attributes->size > 0 && size > left)
    return RN_FAIL(
        REIN_ERROR_OUT_OF_BOUNDS,
        "%zu bytes at 0x%llx run past the end of its allocation, which has %zu from there", size,
        (unsigned long long)address, left);
  return REIN_OK;
}

rein_status rein_buffer_wrap(rein_context context, uint64_t address, size_t size,
                             rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  rn_pointer_attributes attributes = {0};
  if (address) REIN_TRY(rn_pointer_query(owner, address, &attributes));
  if (size > 0) REIN_TRY(check_wrappable(&attributes, address, size));

  rn_buffer *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_resource_init(&self->resource, &wrapped_class, owner);
  rn_buffer_place(self, attributes.kind, address, size);
  if (self->host && attributes.host) self->host = attributes.host;
  if (attributes.kind == REIN_MEMORY_PINNED && attributes.address)
    self->address = attributes.address;
  return RN_PUBLISH(self, buffer);
}

/* Never deferred: the owner may free the memory as soon as the release returns. */
static rein_status unregister(rn_buffer *buffer) {
  rn_context *context = buffer->resource.context;
  if (!buffer->host) return REIN_OK;
  RN_ENTER_TO_DISPOSE(context);
  /* Unregistering stalls until the device is idle, which covers any use of the address. */
  rn_resource_leave_fence_to_driver(&buffer->resource);
  rein_status status =
      rn_context_lost(context)
          ? REIN_OK
          : rn_usage_wait_regardless(context, rn_resource_usage(&buffer->resource));
  return RN_AND_THEN(status, RN_DISPOSE(context, cuMemHostUnregister, buffer->host));
}

static rein_status destroy_registered(rn_object *object) {
  rn_buffer *buffer = (rn_buffer *)object;
  rn_context *context = buffer->resource.context;
  rein_status status = unregister(buffer);
  rn_context_await_reset(context);
  rn_free(buffer);
  return rn_context_finish(context, status);
}

static const rn_class registered_class = {.kind = RN_KIND_buffer,
                                          .destroy = destroy_registered,
                                          .describe = rn_buffer_describe,
                                          .settle = rn_buffer_settle};

static rein_status pin_host_memory(rn_buffer *buffer, void *host) {
  rn_context *context = buffer->resource.context;
  const rn_device *device = context->device;
  REIN_TRY(rn_require_feature(device, REIN_FEATURE_HOST_REGISTER));
  /* Memory that could be written does not need the flag, which not every system has. */
  int has_flag = 0;
  if (buffer->read_only)
    REIN_TRY(RN_CALL(context, cuDeviceGetAttribute, &has_flag,
                     REIN_DEVICE_READ_ONLY_HOST_REGISTER_SUPPORTED, device->raw));
  unsigned flags = RN_CU_MEMHOSTREGISTER_PORTABLE | RN_CU_MEMHOSTREGISTER_DEVICEMAP |
                   (has_flag ? RN_CU_MEMHOSTREGISTER_READ_ONLY : 0);
  rein_status status = RN_CALL(context, cuMemHostRegister, host, buffer->size, flags);
  if (status != REIN_OK) {
    rn_error_prefix("cannot register %zu bytes at %p: ", buffer->size, host);
    if (status != REIN_ERROR_HOST_MEMORY_ALREADY_REGISTERED && !has_flag)
      rn_error_append(buffer->read_only ? "; this system cannot pin a read-only mapping, so map it "
                                          "writable, or use rein_upload"
                                        : "; a read-only mapping needs REIN_REGISTER_READ_ONLY");
    return status;
  }
  buffer->host = host;
  return RN_CALL(context, cuMemHostGetDevicePointer, &buffer->address, host, 0);
}

rein_status rein_buffer_register(rein_context context, const void *host, size_t size,
                                 rein_register_flags flags, rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  if (size > 0) RN_REQUIRE(host);
  if (flags & ~(unsigned)REIN_REGISTER_READ_ONLY)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "0x%x is not a set of register flags", flags);
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  RN_OWNED rn_buffer *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_resource_init(&self->resource, &registered_class, owner);
  rn_buffer_place(self, REIN_MEMORY_PINNED, 0, size);
  self->read_only = flags & REIN_REGISTER_READ_ONLY;
  if (size > 0) REIN_TRY(pin_host_memory(self, (void *)host));
  return RN_PUBLISH(RN_RETAIN(self), buffer);
}
