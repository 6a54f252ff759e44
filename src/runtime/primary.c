/* A device's primary context. rein holds one retain on it however many handles there are. */
#include "runtime/context/scope.h"
#include "runtime/context_lifetime.h"

/* Locks the device at a moment when every release so far has taken effect. */
static rn_mutex *lock_settled(rn_device *device) {
  rn_destroy_postponed();
  rn_lock(&device->lock);
  rn_await_closing_contexts(device);
  return &device->lock;
}
#define LOCKED_AND_SETTLED(device)                                                                 \
  RN_AT_EXIT(rn_unlock_at_exit) rn_mutex *held = lock_settled(device)

static rein_status retain(rn_device *device, rn_context **context) {
  /* An earlier object's last wait would break a capture that it cannot see. */
  LOCKED_AND_SETTLED(device);
  rn_cu_context raw;
  REIN_TRY(RN_DEVICE_CALL(device, cuDevicePrimaryCtxRetain, &raw, device->raw));
  *context = rn_context_find(device, raw);
  if (!*context) return rn_context_adopt(device, raw, RN_ORIGIN_PRIMARY, context);
  device->driver->cuDevicePrimaryCtxRelease(device->raw); /* the object has a retain of its own */
  return REIN_OK;
}

rein_status rein_primary_retain(rein_device device, rein_context *context) {
  RN_OUTPUT(context);
  RN_DEVICE(owner, device);
  rn_context *self;
  REIN_TRY(retain(owner, &self));
  return RN_PUBLISH(self, context);
}

rein_status rein_primary_state(rein_device device, bool *active, rein_context_flags *flags) {
  RN_SET(active, false);
  RN_SET(flags, 0);
  RN_DEVICE(owner, device);
  rn_destroy_postponed();
  unsigned raw_flags;
  int raw_active;
  REIN_TRY(RN_DEVICE_CALL(owner, cuDevicePrimaryCtxGetState, owner->raw, &raw_flags, &raw_active));
  RN_SET(active, raw_active != 0);
  RN_SET(flags, rn_context_flags_decode(raw_flags));
  return REIN_OK;
}

static rein_status fail_active(rn_device *device) {
  size_t holders = 0;
  RN_LIST_EACH (rn_context, context, &device->contexts, link) {
    if (context->origin != RN_ORIGIN_PRIMARY) continue;
    holders += atomic_load(&context->object.references);
  }
  rn_error_set(REIN_ERROR_PRIMARY_CONTEXT_ACTIVE,
               "the primary context of %s is active: ", device->name);
  if (holders == 0)
    rn_error_append("another library in this process holds it");
  else
    rn_error_append("rein still holds %zu reference%s to it (context handles, opens and pushes, "
                    "and the streams, events, buffers and modules made in it)",
                    holders, holders == 1 ? "" : "s");
  rn_error_append("; set the flags before the first retain, or change them for every user with "
                  "rein_context_set_flags");
  return REIN_ERROR_PRIMARY_CONTEXT_ACTIVE;
}

rein_status rein_primary_set_flags(rein_device device, rein_context_flags flags) {
  RN_DEVICE(owner, device);
  unsigned wanted, present;
  REIN_TRY(rn_context_flags_encode(flags, &wanted));
  LOCKED_AND_SETTLED(owner);
  int active;
  REIN_TRY(RN_DEVICE_CALL(owner, cuDevicePrimaryCtxGetState, owner->raw, &present, &active));
  if (active) return fail_active(owner);
  return RN_DEVICE_CALL(owner, cuDevicePrimaryCtxSetFlags, owner->raw, wanted);
}

rein_status rein_primary_reset(rein_device device) {
  RN_DEVICE(owner, device);
  LOCKED_AND_SETTLED(owner);
  RN_LIST_EACH (rn_context, context, &owner->contexts, link) {
    if (context->origin == RN_ORIGIN_PRIMARY) rn_context_drain(context);
  }
  rn_lock(&owner->reset_lock);
  rein_status status = RN_DEVICE_CALL(owner, cuDevicePrimaryCtxReset, owner->raw);
  RN_LIST_EACH (rn_context, context, &owner->contexts, link) {
    atomic_store(&context->resetting, false);
  }
  rn_unlock(&owner->reset_lock);
  REIN_TRY(status);
  RN_LIST_EACH (rn_context, context, &owner->contexts, link) {
    if (context->origin == RN_ORIGIN_PRIMARY) RN_TELL_ATTACHMENTS(context, after_reset);
  }
  return REIN_OK;
}

/* It is here because only a context can tell how much memory is free. */
static rein_status read_free_bytes(rn_device *device, size_t *free_bytes) {
  RN_OWNED rn_context *context = NULL;
  REIN_TRY(retain(device, &context));
  RN_ENTER(context);
  size_t total_bytes;
  return RN_CALL(context, cuMemGetInfo, free_bytes, &total_bytes);
}

rein_status rein_device_memory(rein_device device, size_t *free_bytes, size_t *total_bytes) {
  RN_SET(free_bytes, 0);
  RN_SET(total_bytes, 0);
  RN_DEVICE(self, device);
  if (free_bytes) REIN_TRY(read_free_bytes(self, free_bytes));
  RN_SET(total_bytes, self->total_bytes);
  return REIN_OK;
}
