/* Asking about a context, and changing its flags. */
#include "runtime/context/scope.h"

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
