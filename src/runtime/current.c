/* The calls that change a thread's current context on purpose, and their undos. */
#include "base/alloc.h"
#include "base/process.h"
#include "runtime/tracking/resource.h"

typedef struct change {
  struct change *earlier;
  rn_context *context; /* a reference: a current context stays alive */
  bool pushed;         /* or else opened, in place of `replaced` */
  rn_cu_context replaced;
  size_t repeats; /* further opens that changed nothing, so that a loop of them needs no memory */
} change;

static _Thread_local change *latest;
static _Thread_local rn_exit_hook exit_hook;

static rein_status forget_latest(void) {
  change *undone = latest;
  rn_context *context = undone->context;
  latest = undone->earlier;
  rn_free(undone);
  return RN_RELEASE(context);
}

static void forget_all(void) {
  while (latest && !rn_process_forked())
    RN_QUIETLY(forget_latest());
}

static rein_status make_current(rn_context *context, bool push) {
  REIN_TRY(rn_context_check(context));
  rn_cu_context replaced;
  REIN_TRY(RN_CALL(context, cuCtxGetCurrent, &replaced));
  if (!push && latest && !latest->pushed && latest->context == context &&
      replaced == context->raw) {
    latest->repeats++;
    return REIN_OK;
  }

  change *made = rn_alloc(sizeof *made);
  if (!made) return rn_fail_memory();
  rein_status status = push ? RN_CALL(context, cuCtxPushCurrent, context->raw)
                            : RN_CALL(context, cuCtxSetCurrent, context->raw);
  if (status != REIN_OK) {
    rn_free(made);
    return status;
  }
  *made = (change){
      .earlier = latest, .context = RN_RETAIN(context), .pushed = push, .replaced = replaced};
  latest = made;
  rn_at_thread_exit(&exit_hook, forget_all);
  return REIN_OK;
}

rein_status rein_context_open(rein_device device, rein_context *context) {
  REIN_TRY(rein_primary_retain(device, context));
  RN_PIN(context, self, *context);
  rein_status status = make_current(self, false);
  if (status != REIN_OK) rein_scope_exit(context);
  return status;
}

rein_status rein_context_push(rein_context context) {
  RN_PIN(context, self, context);
  return make_current(self, true);
}

static rein_status check_undo(bool push) {
  static const char *const calls[] = {"rein_context_open", "rein_context_push"};
  REIN_TRY(rn_process_use());
  if (rn_in_callback) return rn_fail_in_callback();
  if (!latest)
    return RN_FAIL(REIN_ERROR_ILLEGAL_STATE, "this thread has no %s to undo", calls[push]);
  if (latest->pushed != push)
    return RN_FAIL(REIN_ERROR_ILLEGAL_STATE,
                   "this thread's latest change was %s, not %s; undo that first", calls[!push],
                   calls[push]);
  return REIN_OK;
}

rein_status rein_context_close(void) {
  REIN_TRY(check_undo(false));
  if (latest->repeats > 0) {
    latest->repeats--;
    return REIN_OK;
  }
  REIN_TRY(RN_CALL(latest->context, cuCtxSetCurrent, latest->replaced));
  return forget_latest();
}

rein_status rein_context_pop(void) {
  REIN_TRY(check_undo(true));
  rn_context *context = latest->context;
  rn_cu_context current;
  REIN_TRY(RN_CALL(context, cuCtxGetCurrent, &current));
  if (current != context->raw)
    return RN_FAIL(
        REIN_ERROR_ILLEGAL_STATE,
        "%s was pushed, but other code has since changed the current context; undo that first",
        RN_NAME(context));
  REIN_TRY(RN_CALL(context, cuCtxPopCurrent, &current));
  return forget_latest();
}
