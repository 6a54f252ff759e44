#include "runtime/context_lifetime.h"

#include "base/alloc.h"
#include "runtime/tracking/deferred_free.h"

static rein_status give_back(rn_device *device, rn_cu_context raw, rn_origin origin) {
  if (origin == RN_ORIGIN_FOREIGN) return REIN_OK;
  return origin == RN_ORIGIN_PRIMARY ? device->driver->cuDevicePrimaryCtxRelease(device->raw)
                                     : device->driver->cuCtxDestroy(raw);
}

static rein_status empty(rn_context *context) {
  RN_ENTER_TO_DISPOSE(context);
  rein_status status = rn_collect(context, RN_COLLECT_FINAL);
  for (size_t i = 0; i < RN_ATTACHMENT_COUNT; i++) {
    rn_attachment *attachment = atomic_exchange(&context->attachments[i], NULL);
    if (attachment) status = RN_AND_THEN(status, attachment->type->destroy(attachment));
  }
  return RN_AND_THEN(status, rn_tracker_destroy(context));
}

/* Emptying a context can run a user's deleter, which may ask for a context. */
static _Thread_local unsigned closing_here;

void rn_await_closing_contexts(rn_device *device) {
  while (device->closing > 0 && !closing_here)
    rn_wait(&device->closed, &device->lock);
}

static rein_status destroy(rn_object *object) {
  rn_context *context = (rn_context *)object;
  rn_device *device = context->device;
  rn_lock(&device->lock);
  rn_list_remove(&context->link);
  unsigned is_primary = context->origin == RN_ORIGIN_PRIMARY;
  device->closing += is_primary;
  rn_unlock(&device->lock);

  closing_here++;
  rein_status status = empty(context);
  closing_here--;

  RN_LOCKED(&device->lock);
  /* Also when it is lost: a retain from before a reset still counts. */
  rein_status given = give_back(device, context->raw, context->origin);
  if (status == REIN_OK && !rn_context_lost(context))
    status = rn_disposal_result(context, given,
                                context->origin == RN_ORIGIN_PRIMARY ? "cuDevicePrimaryCtxRelease"
                                                                     : "cuCtxDestroy");
  device->closing -= is_primary;
  rn_wake_all(&device->closed);
  rn_free(context);
  return status;
}

static void describe(rn_object *object, rn_text *text) {
  static const char *const origins[] = {"primary", "private", "wrapped"};
  rn_context *context = (rn_context *)object;
  rn_text_printf(text, "%s, on %s (%s)", origins[context->origin], context->device->name,
                 context->device->model);
  if (rn_context_lost(context))
    rn_text_printf(text, ", lost: %s", rein_status_meaning(atomic_load(&context->lost)));
}

static rein_status synchronize(rn_context *context) {
  RN_ENTER(context);
  REIN_TRY(rn_context_refuse_capture(context, "waiting for",
                                     "end the capture first, or wait for single streams"));
  rein_status status = rn_wait_for_everything(context);
  if (status == REIN_OK) rn_collect_after_wait(&scope_);
  REIN_TRY(rn_take_held_failure(context));
  return status;
}

rein_status rein_context_synchronize(rein_context context) {
  RN_PIN(context, self, context);
  return synchronize(self);
}

static rein_status settle(rn_object *object) {
  rn_context *context = (rn_context *)object;
  return rn_context_was_reset(context) ? REIN_OK : synchronize(context);
}

static void *profiled_handle(rn_object *object) {
  rn_context *self = (rn_context *)object;
  return rn_context_is_profilable(self) ? self->raw : NULL;
}

static const rn_class context_class = {.kind = RN_KIND_context,
                                       .destroy = destroy,
                                       .describe = describe,
                                       .settle = settle,
                                       .profiled_handle = profiled_handle};

rein_status rn_context_adopt(rn_device *device, rn_cu_context raw, rn_origin origin,
                             rn_context **context) {
  unsigned long long id;
  rein_status status = RN_DEVICE_CALL(device, cuCtxGetId, raw, &id);
  rn_context *self =
      status == REIN_OK ? rn_alloc_aligned(sizeof(rn_tracked_context), RN_CACHE_LINE) : NULL;
  if (!self) {
    give_back(device, raw, origin);
    return status == REIN_OK ? rn_fail_memory() : status;
  }
  rn_object_init(&self->object, &context_class);
  self->device = device;
  self->driver = device->driver;
  self->raw = raw;
  self->id = id;
  self->origin = origin;
  self->fault_lock = (rn_mutex)RN_MUTEX_INIT;
  rn_deferred_frees_init(rn_deferred_frees_of(self));
  rn_tracker_init(rn_tracker_of(self));
  rn_list_append(&device->contexts, &self->link);
  *context = self;
  return REIN_OK;
}

rn_context *rn_context_find(rn_device *device, rn_cu_context raw) {
  unsigned long long id;
  bool has_id = device->driver->cuCtxGetId(raw, &id) == REIN_OK;
  RN_LIST_EACH (rn_context, context, &device->contexts, link) {
    bool same = context->raw == raw && (!has_id || context->id == id) &&
                atomic_load(&context->lost) != REIN_ERROR_CONTEXT_IS_DESTROYED;
    if (same && rn_object_try_retain(&context->object)) return context;
  }
  return NULL;
}

static rein_status create_private(rn_device *device, unsigned flags, rn_context **context) {
  rn_cu_context raw, popped;
  REIN_TRY(RN_DEVICE_CALL(device, cuCtxCreate, &raw, flags, device->raw));
  device->driver->cuCtxPopCurrent(&popped); /* creating it pushed it */
  RN_LOCKED(&device->lock);
  return rn_context_adopt(device, raw, RN_ORIGIN_PRIVATE, context);
}

rein_status rein_context_create(rein_device device, rein_context_flags flags,
                                rein_context *context) {
  RN_OUTPUT(context);
  RN_DEVICE(owner, device);
  unsigned raw_flags;
  REIN_TRY(rn_context_flags_encode(flags, &raw_flags));
  rn_context *self;
  REIN_TRY(create_private(owner, raw_flags, &self));
  return RN_PUBLISH(self, context);
}

static rein_status check_foreign(rn_device *device, rn_cu_context raw) {
  if (!raw)
    return RN_FAIL(REIN_ERROR_INVALID_CONTEXT, "this thread has no current context to wrap");
  rn_cu_device its_device = -1;
  rn_cu_context popped;
  rein_status status = RN_DEVICE_CALL(device, cuCtxPushCurrent, raw);
  if (status == REIN_OK) {
    status = RN_DEVICE_CALL(device, cuCtxGetDevice, &its_device);
    device->driver->cuCtxPopCurrent(&popped);
  }
  if (status == REIN_OK && its_device == device->raw) return REIN_OK;
  bool is_about_raw = status == REIN_OK || status == REIN_ERROR_INVALID_CONTEXT ||
                      status == REIN_ERROR_INVALID_VALUE ||
                      status == REIN_ERROR_CONTEXT_IS_DESTROYED;
  return is_about_raw ? RN_FAIL(REIN_ERROR_INVALID_CONTEXT, "%p is not a live context of %s",
                                (void *)raw, device->name)
                      : status;
}

static rein_status adopt_foreign(rn_device *device, rn_cu_context raw, rn_context **context) {
  RN_LOCKED(&device->lock);
  if ((*context = rn_context_find(device, raw))) return REIN_OK;

  /* The only way to recognise the primary context is to retain it and compare. */
  unsigned flags;
  int active;
  REIN_TRY(RN_DEVICE_CALL(device, cuDevicePrimaryCtxGetState, device->raw, &flags, &active));
  if (active) {
    rn_cu_context primary;
    REIN_TRY(RN_DEVICE_CALL(device, cuDevicePrimaryCtxRetain, &primary, device->raw));
    if (primary == raw) return rn_context_adopt(device, raw, RN_ORIGIN_PRIMARY, context);
    REIN_TRY(RN_DEVICE_CALL(device, cuDevicePrimaryCtxRelease, device->raw));
  }
  return rn_context_adopt(device, raw, RN_ORIGIN_FOREIGN, context);
}

rein_status rein_context_wrap(rein_device device, void *raw, rein_context *context) {
  RN_OUTPUT(context);
  RN_DEVICE(owner, device);
  rn_cu_context foreign = raw;
  if (!foreign) REIN_TRY(RN_DEVICE_CALL(owner, cuCtxGetCurrent, &foreign));
  REIN_TRY(check_foreign(owner, foreign));
  rn_context *self;
  REIN_TRY(adopt_foreign(owner, foreign, &self));
  return RN_PUBLISH(self, context);
}
