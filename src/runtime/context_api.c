/* Asking about a context, changing its flags, and waiting for it. */
#include "runtime/context/context.h"

#define KNOWN_FLAGS (RN_CU_CTX_SCHED_MASK | RN_CU_CTX_MAP_HOST | RN_CU_CTX_LMEM_RESIZE_TO_MAX)

rein_status rn_context_flags_encode(rein_context_flags flags, unsigned *raw) {
  if (flags & ~(unsigned)KNOWN_FLAGS)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "0x%x is not a context flag",
                   flags & ~(unsigned)KNOWN_FLAGS);
  if (__builtin_popcount(flags & RN_CU_CTX_SCHED_MASK) > 1)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the context flags name more than one scheduler:%s%s%s; choose one",
                   flags & REIN_CONTEXT_SCHEDULE_SPIN ? " SPIN" : "",
                   flags & REIN_CONTEXT_SCHEDULE_YIELD ? " YIELD" : "",
                   flags & REIN_CONTEXT_SCHEDULE_BLOCKING_SYNC ? " BLOCKING_SYNC" : "");
  /* Mapping is always on, and the driver refuses the flag for a primary context. */
  *raw = flags & ~(unsigned)REIN_CONTEXT_MAP_HOST;
  return REIN_OK;
}

rein_context_flags rn_context_flags_decode(unsigned raw) {
  return raw & KNOWN_FLAGS & ~(unsigned)REIN_CONTEXT_MAP_HOST;
}

rein_status rein_context_set_flags(rein_context context, rein_context_flags flags) {
  RN_PIN(context, self, context);
  unsigned raw;
  REIN_TRY(rn_context_flags_encode(flags, &raw));
  RN_ENTER(self);
  if (self->origin == RN_ORIGIN_PRIMARY)
    return RN_CALL(self, cuDevicePrimaryCtxSetFlags, self->device->raw, raw);
  REIN_TRY(RN_DRIVER_NEEDS(self->driver, cuCtxSetFlags, "changing a private context's flags"));
  return RN_CALL(self, cuCtxSetFlags, raw);
}

rein_status rein_context_get_flags(rein_context context, rein_context_flags *flags) {
  RN_OUTPUT(flags);
  RN_PIN(context, self, context);
  RN_ENTER(self);
  unsigned raw;
  REIN_TRY(RN_CALL(self, cuCtxGetFlags, &raw));
  *flags = rn_context_flags_decode(raw);
  return REIN_OK;
}

rein_status rein_context_api_version(rein_context context, uint32_t *version, uint32_t *major,
                                     uint32_t *minor) {
  RN_SET(version, 0);
  RN_SET(major, 0);
  RN_SET(minor, 0);
  RN_PIN(context, self, context);
  RN_ENTER(self);
  unsigned raw;
  REIN_TRY(RN_CALL(self, cuCtxGetApiVersion, self->raw, &raw));
  RN_SET(version, raw);
  RN_SET(major, raw / 1000);
  RN_SET(minor, raw % 1000 / 10);
  return REIN_OK;
}

rein_status rein_context_priority_range(rein_context context, int32_t *least, int32_t *greatest) {
  RN_SET(least, 0);
  RN_SET(greatest, 0);
  RN_PIN(context, self, context);
  RN_ENTER(self);
  return RN_CALL(self, cuCtxGetStreamPriorityRange, least, greatest);
}

rein_status rn_context_refuse_capture(rn_context *context, const char *action, const char *remedy) {
  RN_LOCKED(&context->tracker.lock);
  if (!rn_any_stream_capturing(context)) return REIN_OK;
  return RN_FAIL(REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                 "%s %s would break the capture on one of its streams; %s", action,
                 RN_NAME(context), remedy);
}

rein_status rn_context_synchronize(rn_context *context) {
  RN_ENTER(context);
  REIN_TRY(rn_context_refuse_capture(context, "waiting for",
                                     "end the capture first, or wait for single streams"));
  REIN_TRY(rn_wait_for_everything(context));
  rn_collect_after_wait(&scope_);
  return REIN_OK;
}

rein_status rein_context_synchronize(rein_context context) {
  RN_PIN(context, self, context);
  return rn_context_synchronize(self);
}

static void ask_about_faults(rn_context *context) {
  RN_DIVERTED(attempt);
  RN_AT_EXIT(rn_scope_end) rn_scope scope;
  if (rn_scope_begin(&scope, context) == REIN_OK) rn_context_report_fault(context);
}

rein_status rein_context_is_lost(rein_context context, bool *lost, rein_status *cause) {
  RN_SET(lost, false);
  RN_SET(cause, REIN_OK);
  RN_PIN(context, self, context);
  ask_about_faults(self);
  rein_status found = atomic_load(&self->lost);
  RN_SET(lost, found != REIN_OK);
  RN_SET(cause, found);
  return REIN_OK;
}

rein_status rein_context_device(rein_context context, rein_device *device) {
  RN_OUTPUT(device);
  RN_PIN(context, self, context);
  *device = self->device->id;
  return REIN_OK;
}

rein_status rein_context_raw(rein_context context, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(context, self, context);
  REIN_TRY(rn_context_check(self));
  *raw = self->raw;
  return REIN_OK;
}
