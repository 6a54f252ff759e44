/* Buffers over memory that another API exported as a file descriptor. */
#include <rein/share.h>

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "memory/buffer.h"
#include "runtime/device/feature.h"
#include "runtime/tracking/deferred_free.h"

typedef struct external {
  rn_buffer buffer;
  rn_cu_external_memory raw;
} external;

static rein_status dispose(rn_resource *resource) {
  external *self = (external *)resource;
  rn_context *context = resource->context;
  rein_status status =
      self->buffer.address ? RN_DISPOSE(context, cuMemFree, self->buffer.address) : REIN_OK;
  if (self->raw)
    status = RN_AND_THEN(status, RN_DISPOSE(context, cuDestroyExternalMemory, self->raw));
  rn_free(self);
  return status;
}

static rein_status destroy(rn_object *object) {
  rn_buffer *buffer = (rn_buffer *)object;
  return rn_defer_stalling_free(&buffer->resource, dispose, buffer->size);
}

static const rn_class external_class = {.kind = RN_KIND_buffer,
                                        .destroy = destroy,
                                        .describe = rn_buffer_describe,
                                        .settle = rn_buffer_settle};

/* The driver takes over the descriptor that it accepts, so it gets a duplicate. */
static rein_status import(external *self, int fd, size_t size, unsigned flags) {
  rn_context *context = self->buffer.resource.context;
  rn_cu_external_source source = {.type = RN_CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
                                  .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0),
                                  .size = size,
                                  .flags = flags};
  if (source.fd < 0)
    return errno == EBADF ? RN_FAIL(REIN_ERROR_INVALID_VALUE, "it is not open")
                          : RN_FAIL(REIN_ERROR_OPERATING_SYSTEM, "too many files are open");
  rn_cu_external_memory raw;
  rein_status status = RN_CALL(context, cuImportExternalMemory, &raw, &source);
  if (status != REIN_OK) {
    close(source.fd);
    rn_error_append("; it must be memory that this device can use, with that size");
    return status;
  }
  self->raw = raw;
  rn_cu_address address;
  REIN_TRY(RN_CALL(context, cuExternalMemoryGetMappedBuffer, &address, raw,
                   &(rn_cu_external_range){.size = size}));
  rn_buffer_place(&self->buffer, REIN_MEMORY_DEVICE, address, size);
  return REIN_OK;
}

rein_status rein_buffer_import_fd(rein_context context, int32_t fd, size_t size,
                                  rein_import_flags flags, rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  if (flags & ~(unsigned)REIN_IMPORT_DEDICATED)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "0x%x is not a set of import flags", flags);
  if (size == 0)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "`size` is 0; give that of the whole allocation");
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  REIN_TRY(rn_require_feature(owner->device, REIN_FEATURE_EXTERNAL_MEMORY));
  external *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  RN_OWNED rn_buffer *made = &self->buffer;
  rn_resource_init(&made->resource, &external_class, owner);
  rein_status status = import(self, fd, size, flags);
  if (status == REIN_OK) return RN_PUBLISH(RN_RETAIN(made), buffer);
  rn_error_prefix("cannot import %zu bytes from file descriptor %d: ", size, fd);
  return status;
}
