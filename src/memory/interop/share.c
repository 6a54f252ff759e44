/* Sharing buffers and events between processes. */
#include <rein/share.h>

#include "base/alloc.h"
#include "memory/buffer.h"
#include "memory/interop/ticket.h"
#include "runtime/device/feature.h"
#include "runtime/event.h"
#include "runtime/tracking/deferred_free.h"

typedef struct imported {
  rn_buffer buffer;
  rn_cu_address base; /* of the exporter's allocation, or 0 if the buffer is empty */
} imported;

static rein_status dispose(rn_resource *resource) {
  imported *self = (imported *)resource;
  rein_status status =
      self->base ? RN_DISPOSE(resource->context, cuIpcCloseMemHandle, self->base) : REIN_OK;
  rn_free(self);
  return status;
}

static rein_status destroy(rn_object *object) {
  rn_buffer *buffer = (rn_buffer *)object;
  return rn_defer_stalling_free(&buffer->resource, dispose, buffer->size);
}

static const rn_class imported_class = {.kind = RN_KIND_buffer,
                                        .destroy = destroy,
                                        .describe = rn_buffer_describe,
                                        .settle = rn_buffer_settle};

rein_status rein_buffer_export(rein_buffer buffer, rein_ticket *ticket) {
  RN_OUTPUT(ticket);
  RN_PIN(buffer, self, buffer);
  rn_context *context = self->resource.context;
  RN_ENTER(context);
  const rn_buffer *whole = (const rn_buffer *)self->owner;
  if (self->owner->object.type->kind != RN_KIND_buffer || !whole->shareable)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "%s cannot be exported; create it with REIN_BUFFER_SHAREABLE", RN_NAME(self));
  rn_shared shared = {.offset = self->address - whole->address, .size = self->size};
  if (shared.size > 0)
    REIN_TRY(RN_CALL(context, cuIpcGetMemHandle, &shared.handle, whole->address));
  rn_ticket_write(context->device, RN_KIND_buffer, &shared, ticket);
  return REIN_OK;
}

static rein_status explain_import(rn_kind kind, rein_status status) {
  if (status != REIN_OK)
    rn_error_append("; the process that exported the %s must be running on this machine, and must "
                    "not have released it",
                    rn_kind_name(kind));
  return status;
}

rein_status rein_buffer_import(rein_context context, const rein_ticket *ticket,
                               rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  RN_REQUIRE(ticket);
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  rn_shared shared;
  REIN_TRY(rn_require_feature(owner->device, REIN_FEATURE_SHARING));
  REIN_TRY(rn_ticket_read(owner->device, RN_KIND_buffer, ticket, &shared));
  imported *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  RN_OWNED rn_buffer *made = &self->buffer;
  rn_resource_init(&made->resource, &imported_class, owner);
  rn_cu_address base = 0;
  if (shared.size > 0)
    REIN_TRY(explain_import(RN_KIND_buffer, RN_CALL(owner, cuIpcOpenMemHandle, &base, shared.handle,
                                                    RN_CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)));
  self->base = base;
  rn_buffer_place(made, REIN_MEMORY_DEVICE, base ? base + shared.offset : 0, shared.size);
  return RN_PUBLISH(RN_RETAIN(made), buffer);
}

rein_status rein_event_export(rein_event event, rein_ticket *ticket) {
  RN_OUTPUT(ticket);
  RN_PIN(event, self, event);
  RN_ENTER(self->context);
  if (!(self->flags & REIN_EVENT_INTERPROCESS))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "%s cannot be exported; create it with REIN_EVENT_INTERPROCESS", RN_NAME(self));
  REIN_TRY(rn_require_feature(self->context->device, REIN_FEATURE_SHARING));
  rn_shared shared = {0};
  REIN_TRY(RN_CALL(self->context, cuIpcGetEventHandle, &shared.handle, self->raw));
  rn_ticket_write(self->context->device, RN_KIND_event, &shared, ticket);
  return REIN_OK;
}

rein_status rein_event_import(rein_context context, const rein_ticket *ticket, rein_event *event) {
  RN_OUTPUT(event);
  RN_REQUIRE(ticket);
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  rn_shared shared;
  REIN_TRY(rn_require_feature(owner->device, REIN_FEATURE_SHARING));
  REIN_TRY(rn_ticket_read(owner->device, RN_KIND_event, ticket, &shared));
  RN_OWNED rn_event *self = NULL;
  REIN_TRY(rn_event_new(owner, &self));
  rn_cu_event raw;
  REIN_TRY(
      explain_import(RN_KIND_event, RN_CALL(owner, cuIpcOpenEventHandle, &raw, shared.handle)));
  self->raw = raw;
  self->flags = REIN_EVENT_DISABLE_TIMING;
  atomic_store(&self->recorded, true); /* by the exporter, for all that rein knows */
  return RN_PUBLISH(RN_RETAIN(self), event);
}
