#include "runtime/context/scope.h"

#include "runtime/context/stall.h"

_Thread_local unsigned rn_own_counted_scopes;

void rn_context_drain(rn_context *context) {
  atomic_store(&context->resetting, true);
  rn_context_note_loss(context, REIN_ERROR_CONTEXT_IS_DESTROYED);
  rn_hazard_barrier();
  while (rn_hazard_exists(context) || atomic_load(&context->counted_scopes) > 0)
    rn_thread_yield();
}

/* The reset may be waiting for this thread, and the context is whole until it goes ahead. */
static void synchronize_before_reset(rn_context *context) {
  RN_DIVERTED(attempt);
  RN_LOCKED(&context->device->reset_lock);
  if (!atomic_load(&context->resetting)) return;
  RN_AT_EXIT(rn_scope_end) rn_scope scope;
  rn_scope_announce(&scope, context);
  if (rn_scope_activate(&scope) == REIN_OK && rn_stall(context) != REIN_OK)
    context->driver->cuCtxSynchronize();
}

void rn_context_await_reset(rn_context *context) {
  if (!atomic_load(&context->resetting) || rn_in_callback) return;
  if (rn_own_counted_scopes > 0 || rn_hazard_is_own(context)) {
    synchronize_before_reset(context);
    return;
  }
  RN_LOCKED(&context->device->lock); /* which a reset holds throughout */
}

bool rn_context_was_reset(rn_context *context) {
  if (rn_in_callback) return false;
  rn_context_probe(context);
  rein_status lost = atomic_load(&context->lost);
  rn_context_await_reset(context);
  return lost == REIN_ERROR_CONTEXT_IS_DESTROYED || lost == REIN_ERROR_DEINITIALIZED;
}

rein_status rn_scope_activate(rn_scope *scope) {
  if (scope->active) return REIN_OK;
  rn_context *context = scope->context;
  rn_cu_context current;
  REIN_TRY(RN_CALL(context, cuCtxGetCurrent, &current));
  if (current != context->raw) {
    REIN_TRY(RN_CALL(context, cuCtxPushCurrent, context->raw));
    scope->pushed = true;
  }
  scope->capture_mode = RN_CU_STREAM_CAPTURE_MODE_RELAXED;
  REIN_TRY(RN_CALL(context, cuThreadExchangeStreamCaptureMode, &scope->capture_mode));
  scope->active = true;
  return REIN_OK;
}

rein_status rn_scope_begin(rn_scope *scope, rn_context *context) {
  REIN_TRY(rn_scope_admit(scope, context));
  return rn_scope_activate(scope);
}

void rn_scope_begin_disposal(rn_scope *scope, rn_context *context) {
  rn_scope_announce(scope, context);
  rn_context_probe(context);
  if (rn_context_lost(context)) return;
  /* No later call could free what this one cannot, so it tries twice. After that the disposal fails
   * too, and that is the failure to report. */
  RN_DIVERTED(attempt);
  if (rn_scope_activate(scope) != REIN_OK) rn_scope_activate(scope);
}

void rn_scope_end_fully(rn_scope *scope) {
  const rn_driver *driver = scope->context->driver;
  rn_cu_context popped;
  /* These undo calls that succeeded, and fail only once the driver has shut down. */
  if (scope->active) driver->cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
  if (scope->pushed) driver->cuCtxPopCurrent(&popped);
  if (RN_LIKELY(scope->hazard)) {
    rn_hazard_clear(scope->hazard);
  } else {
    atomic_fetch_sub(&scope->context->counted_scopes, 1);
    rn_own_counted_scopes--;
  }
  /* Last, because ending a context takes the lock that a waiting reset holds. */
  if (scope->waited) rn_destroy_postponed();
}
