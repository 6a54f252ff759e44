/* What every buffer can do, and buffers that are part of something else. */
#include "memory/buffer.h"

#include "base/alloc.h"

const char *rn_memory_kind_name(rein_memory_kind kind) {
  static const char *const names[] = {[REIN_MEMORY_DEVICE] = "device",
                                      [REIN_MEMORY_PINNED] = "pinned",
                                      [REIN_MEMORY_MANAGED] = "managed"};
  return names[kind];
}

void rn_buffer_describe(rn_object *object, rn_text *text) {
  const rn_buffer *buffer = (rn_buffer *)object;
  rn_text_printf(text, "%zu bytes of %s%s memory at 0x%llx, on %s", buffer->size,
                 buffer->read_only ? "read-only " : "", rn_memory_kind_name(buffer->kind),
                 buffer->address, buffer->resource.context->device->name);
  if (buffer->owner != &buffer->resource)
    rn_text_printf(text, ", part of %s", RN_NAME(buffer->owner));
}

rein_status rn_buffer_settle(rn_object *object) {
  return rn_resource_settle(&((rn_buffer *)object)->owner->object);
}

rein_status rn_buffer_fail_check(const rn_buffer *buffer, rn_context *context, size_t offset,
                                 size_t size) {
  REIN_TRY(rn_same_context(&buffer->object, buffer->resource.context, context));
  if (offset > buffer->size)
    return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS,
                   "offset %zu is past the end of %s, which has %zu bytes", offset, RN_NAME(buffer),
                   buffer->size);
  if (size > buffer->size - offset || !buffer->read_only) /* it may have grown since */
    return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS,
                   "%zu bytes at offset %zu run past the end of %s, which has %zu bytes", size,
                   offset, RN_NAME(buffer), buffer->size);
  return RN_FAIL(REIN_ERROR_NOT_PERMITTED,
                 "%s was registered as read-only, so it cannot be written", RN_NAME(buffer));
}

static rein_status destroy_part(rn_object *object) {
  rn_resource *owner = ((rn_buffer *)object)->owner;
  rn_free(object);
  return RN_RELEASE(owner);
}

static const rn_class part_class = {.kind = RN_KIND_buffer,
                                    .destroy = destroy_part,
                                    .describe = rn_buffer_describe,
                                    .settle = rn_buffer_settle};

static rn_buffer *new_part(rn_resource *owner, rein_memory_kind kind, rn_cu_address address,
                           size_t size) {
  rn_buffer *part = rn_alloc(sizeof *part);
  if (!part) return NULL;
  rn_resource_inherit(&part->resource, &part_class, owner->context, (rn_usage){0});
  rn_buffer_place(part, kind, address, size);
  part->owner = RN_RETAIN(owner);
  return part;
}

rein_status rn_buffer_publish_part(rn_resource *owner, rn_cu_address address, size_t size,
                                   const char *label, rein_buffer *handle) {
  RN_OWNED rn_buffer *part = new_part(owner, REIN_MEMORY_DEVICE, address, size);
  if (!part) return rn_fail_memory();
  REIN_TRY(rn_object_set_label(&part->object, label));
  return RN_PUBLISH(RN_RETAIN(part), handle);
}

rein_status rn_buffer_publish_view(const rn_buffer *whole, size_t offset, size_t size,
                                   const char *label, rein_buffer *handle) {
  RN_OWNED rn_buffer *part = new_part(whole->owner, whole->kind, whole->address + offset, size);
  if (!part) return rn_fail_memory();
  part->host = whole->host ? (char *)whole->host + offset : NULL;
  part->read_only = whole->read_only;
  part->mappings = whole->mappings;
  if (label) REIN_TRY(rn_object_set_label(&part->object, label));
  return RN_PUBLISH(RN_RETAIN(part), handle);
}

rein_status rein_buffer_view(rein_buffer parent, size_t offset, size_t size, rein_buffer *view) {
  RN_OUTPUT(view);
  RN_PIN(buffer, whole, parent);
  REIN_TRY(rn_context_check(whole->resource.context));
  REIN_TRY(rn_buffer_check(whole, whole->resource.context, offset, size, RN_ADDRESS));
  return rn_buffer_publish_view(whole, offset, size, NULL, view);
}

rein_status rein_buffer_size(rein_buffer buffer, size_t *size) {
  RN_OUTPUT(size);
  RN_PIN(buffer, self, buffer);
  *size = self->size;
  return REIN_OK;
}

rein_status rein_buffer_kind(rein_buffer buffer, rein_memory_kind *kind) {
  RN_OUTPUT(kind);
  RN_PIN(buffer, self, buffer);
  *kind = self->kind;
  return REIN_OK;
}

rein_status rein_buffer_host(rein_buffer buffer, void **host) {
  RN_OUTPUT(host);
  RN_PIN(buffer, self, buffer);
  REIN_TRY(rn_context_check(self->resource.context));
  if (self->kind == REIN_MEMORY_DEVICE)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "%s is device memory, which the host cannot address; use rein_download, or "
                   "create it pinned or managed",
                   RN_NAME(self));
  *host = self->host;
  return REIN_OK;
}

rein_status rein_buffer_raw(rein_buffer buffer, uint64_t *address) {
  RN_OUTPUT(address);
  RN_PIN(buffer, self, buffer);
  REIN_TRY(rn_context_check(self->resource.context));
  rn_resource_declare(self->owner, RN_CONTEXT_TIMELINE);
  *address = self->address;
  return REIN_OK;
}

rein_status rein_buffer_use(rein_buffer buffer, rein_stream stream) {
  RN_PIN(buffer, self, buffer);
  RN_PIN(stream, queue, stream);
  REIN_TRY(rn_buffer_check(self, queue->context, 0, 0, RN_READ));
  RN_WORK_UNFLUSHED(work, queue);
  REIN_TRY(rn_work_claim(&work, self->owner));
  if (!work.recording.active) rn_resource_declare(self->owner, queue->tracked.timeline);
  return REIN_OK;
}

rein_status rein_buffer_context(rein_buffer buffer, rein_context *context) {
  RN_OUTPUT(context);
  RN_PIN(buffer, self, buffer);
  return rn_context_publish(self->resource.context, context);
}
