#include "runtime/context/failure.h"

#include "driver/statuses.h"

static bool name_region(rn_context *context, rn_cu_address base, rn_name *name) {
  for (size_t i = 0; base && i < RN_ATTACHMENT_COUNT; i++) {
    rn_attachment *attachment = atomic_load(&context->attachments[i]);
    if (attachment && attachment->type->name_region &&
        attachment->type->name_region(attachment, base, name))
      return true;
  }
  return false;
}

static void describe_fault(rn_context *context, rein_status status) {
  const char *remedy = "reset or release the context to go on";
  if (!context->driver->capabilities.recovers_by_reset) {
    remedy =
        rn_fault_kind_of(status) == RN_KERNEL_FAULT
            ? "the process must restart; REIN_DEVICE=cpu or compute-sanitizer will find the line"
            : "the process must restart";
    rein_status none = REIN_OK;
    atomic_compare_exchange_strong(&context->device->fatal, &none, status);
  }
  rn_cu_detail detail = rn_explain_status(context->driver, context->raw, status);
  char where[sizeof(rn_name) + 32] = "";
  rn_name name;
  if (name_region(context, detail.region, &name))
    rn_format(where, sizeof where, " (%s, offset %lld)", name.text,
              (long long)(detail.address - detail.region));
  rn_format(context->fault, sizeof context->fault, "%s%s; the context on %s is lost: %s",
            detail.text, where, context->device->name, remedy);
}

bool rn_context_note_loss(rn_context *context, rein_status status) {
  bool fault = rn_fault_kind_of(status) != RN_NO_FAULT;
  if (!fault && status != REIN_ERROR_CONTEXT_IS_DESTROYED && status != REIN_ERROR_DEINITIALIZED)
    return false;
  RN_LOCKED(&context->fault_lock);
  if (fault && rn_context_lost(context)) return true; /* the first cause stays */
  if (fault) describe_fault(context, status);
  atomic_store(&context->lost, status);
  return true;
}

void rn_context_note_probe(rn_context *context, rein_status status) {
  if (status == REIN_OK || status == REIN_ERROR_INVALID_CONTEXT)
    status = REIN_ERROR_CONTEXT_IS_DESTROYED;
  rn_context_note_loss(context, status);
  if (status == REIN_ERROR_CONTEXT_IS_DESTROYED) RN_TELL_ATTACHMENTS(context, after_reset);
}

rein_status rn_context_fail_lost(rn_context *context) {
  rein_status status = atomic_load(&context->lost);
  if (status == REIN_ERROR_DEINITIALIZED)
    return RN_FAIL(status, "the driver has shut down, because the process is exiting");
  if (status == REIN_ERROR_CONTEXT_IS_DESTROYED)
    return RN_FAIL(status,
                   "the context was reset on %s, which destroyed everything in it; release the old "
                   "handles and retain the context again",
                   context->device->name);
  return RN_FAIL(status, "%s", context->fault);
}

rein_status rn_context_record_failure(rn_context *context, rein_status status, const char *entry) {
  /* A call that overlaps a reset can fail in any way, and the reset is then the cause. */
  if (rn_context_note_loss(context, status) || rn_context_lost(context))
    status = rn_context_fail_lost(context);
  else
    rn_device_record_failure(context->device, context->raw, status, entry);
  rn_error_set_driver_call(entry);
  return status;
}

rein_status rn_disposal_result(rn_context *context, rein_status status, const char *entry) {
  /* Either way, what was to be freed is gone. */
  if (status != REIN_ERROR_DEINITIALIZED && status != REIN_ERROR_CONTEXT_IS_DESTROYED)
    return rn_context_result(context, status, entry);
  rn_context_note_loss(context, status);
  return REIN_OK;
}

rein_status rn_context_report_fault(rn_context *context) {
  /* Any call that reaches the device would do; this one neither waits nor disturbs a capture. */
  size_t free_bytes, total_bytes;
  return RN_CALL(context, cuMemGetInfo, &free_bytes, &total_bytes);
}

rein_status rn_fail_other_context(const rn_object *object, rn_context *its_context,
                                  rn_context *context) {
  /* After a reset, a mix of old and new objects is the symptom and the reset is the cause. */
  REIN_TRY(rn_context_check(context));
  REIN_TRY(rn_context_check(its_context));
  return RN_FAIL(REIN_ERROR_INVALID_CONTEXT,
                 "%s belongs to another context (on %s) than this work (on %s); create it in the "
                 "same context",
                 rn_object_name(object).text, its_context->device->name, context->device->name);
}
