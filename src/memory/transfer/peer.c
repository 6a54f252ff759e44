#include "memory/transfer/peer.h"

#include <rein/peer.h>

#include "base/alloc.h"
#include "memory/pool/driver_pool.h"

typedef struct peer_view {
  rn_buffer buffer;
  rn_resource *source; /* a reference */
  rn_context *home;    /* which `source` keeps alive */
} peer_view;

static rein_status can_access(const rn_device *device, const rn_device *peer, bool *can) {
  int answer = device == peer;
  if (device != peer && device->driver == peer->driver)
    REIN_TRY(RN_DEVICE_CALL(device, cuDeviceCanAccessPeer, &answer, device->raw, peer->raw));
  *can = answer;
  return REIN_OK;
}

rein_status rein_device_can_access_peer(rein_device device, rein_device peer, bool *can) {
  RN_OUTPUT(can);
  RN_DEVICE(self, device);
  RN_DEVICE(other, peer);
  return can_access(self, other, can);
}

/* Never deferred: two contexts that each held the deferred free of a view of the other would never
 * end. */
static rein_status destroy_view(rn_object *object) {
  peer_view *view = (peer_view *)object;
  rn_context *context = view->buffer.resource.context;
  rein_status status = rn_resource_synchronize(&view->buffer.resource);
  RN_DROP(view->source);
  rn_free(view);
  return rn_context_finish(context, status);
}

static void describe_view(rn_object *object, rn_text *text) {
  rn_buffer_describe(object, text);
  rn_text_printf(text, ", a view of memory on %s", ((peer_view *)object)->home->device->name);
}

static const rn_class view_class = {.kind = RN_KIND_buffer,
                                    .destroy = destroy_view,
                                    .describe = describe_view,
                                    .settle = rn_buffer_settle};

rn_context *rn_buffer_home(const rn_buffer *buffer) {
  const rn_resource *owner = buffer->owner;
  return owner->object.type == &view_class ? ((const peer_view *)owner)->home : owner->context;
}

static rein_status check_reachable(const rn_device *device, const rn_buffer *buffer) {
  const rn_device *peer = rn_buffer_home(buffer)->device;
  bool can = device->driver == peer->driver;
  if (buffer->kind == REIN_MEMORY_DEVICE) REIN_TRY(can_access(device, peer, &can));
  if (can) return REIN_OK;
  return RN_FAIL(REIN_ERROR_PEER_ACCESS_UNSUPPORTED,
                 "%s cannot address %s, which is on %s; copy it over with rein_copy_peer",
                 device->name, RN_NAME(buffer), peer->name);
}

static rein_status enable_peer(rn_context *context, const rn_context *peer) {
  RN_ENTER(context);
  rein_status status = context->driver->cuCtxEnablePeerAccess(peer->raw, 0);
  if (status == REIN_ERROR_PEER_ACCESS_ALREADY_ENABLED) return REIN_OK;
  return rn_context_result(context, status, "cuCtxEnablePeerAccess");
}

/* Enabling a peer covers plain allocations alone. Mapped memory, which a pool is made of, is opened
 * to a device one whole mapping at a time. */
static rein_status open_mappings(rn_context *home, const rn_device *device, rn_cu_address address,
                                 rn_cu_address end) {
  const rn_cu_access access = {{RN_CU_MEM_LOCATION_TYPE_DEVICE, device->raw},
                               RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  RN_ENTER(home);
  for (size_t size; address < end; address += size) {
    unsigned long long granted;
    if (home->driver->cuMemGetAccess(&granted, &access.location, address) != REIN_OK) break;
    REIN_TRY(RN_CALL(home, cuMemGetAddressRange, &address, &size, address));
    if (granted != RN_CU_MEM_ACCESS_FLAGS_PROT_NONE) continue;
    rein_status status = home->driver->cuMemSetAccess(address, size, &access, 1);
    if (status == REIN_ERROR_INVALID_VALUE) break; /* only this tells a plain allocation apart */
    REIN_TRY(rn_context_result(home, status, "cuMemSetAccess"));
  }
  return REIN_OK;
}

rein_status rn_peer_open(rn_context *context, const rn_buffer *buffer, size_t offset, size_t size) {
  rn_context *home = rn_buffer_home(buffer);
  REIN_TRY(check_reachable(context->device, buffer));
  if (buffer->kind != REIN_MEMORY_DEVICE || home->device == context->device) return REIN_OK;
  if (buffer->mappings) return REIN_OK; /* its access is the caller's to set */
  REIN_TRY(rn_driver_pool_check_peer(buffer, context->device));
  rn_cu_address start = buffer->address + offset;
  REIN_TRY(open_mappings(home, context->device, start, start + size));
  return enable_peer(context, home);
}

/* A pool hands out memory that earlier work may still be using, trusting the timelines of its own
 * context to keep the order. */
static rein_status wait_for_earlier_owner(rn_resource *resource) {
  RN_ENTER(resource->context);
  return rn_usage_wait(resource->context, resource->inherited);
}

/* Registered memory may have another address on each device. */
static rein_status find_address(rn_context *user, const rn_buffer *source, rn_cu_address *address) {
  *address = source->address;
  if (source->kind != REIN_MEMORY_PINNED || (uintptr_t)source->host == source->address)
    return REIN_OK;
  RN_ENTER(user);
  return RN_CALL(user, cuMemHostGetDevicePointer, address, source->host, 0);
}

rein_status rein_buffer_peer_view(rein_buffer buffer, rein_context context, rein_buffer *view) {
  RN_OUTPUT(view);
  RN_PIN(buffer, source, buffer);
  RN_PIN(context, user, context);
  if (source->resource.context == user) return rein_buffer_view(buffer, 0, source->size, view);
  REIN_TRY(rn_context_check(user));
  REIN_TRY(wait_for_earlier_owner(source->owner));
  REIN_TRY(rn_peer_open(user, source, 0, source->size));
  rn_cu_address address;
  REIN_TRY(find_address(user, source, &address));

  peer_view *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_resource_init(&self->buffer.resource, &view_class, user);
  rn_buffer_place(&self->buffer, source->kind, address, source->size);
  self->buffer.host = source->host;
  self->buffer.read_only = source->read_only;
  self->buffer.mappings = source->mappings;
  self->source = RN_RETAIN(source->owner);
  self->home = rn_buffer_home(source);
  return RN_PUBLISH(&self->buffer, view);
}
