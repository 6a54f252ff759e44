/* The scope that every call into the driver runs in, and that a reset waits for. */
#ifndef RN_RUNTIME_CONTEXT_SCOPE_H
#define RN_RUNTIME_CONTEXT_SCOPE_H

#include "runtime/context/failure.h"

typedef struct rn_scope {
  rn_context *context;
  rn_hazard *hazard; /* which a reset waits for */
  bool pushed, active, waited;
  int capture_mode;
} rn_scope;

/* To the end of the block: the context is current, cannot be reset by rein, and the thread is in
 * relaxed capture mode so that no call of ours breaks another stream's capture. Returns the failure
 * if the context is unusable. Pin handles before this, so that they are unpinned after it. */
#define RN_ENTER(context)                                                                          \
  RN_AT_EXIT(rn_scope_end) rn_scope scope_;                                                        \
  REIN_TRY(rn_scope_begin(&scope_, context))

/* The same for clean-up: it never returns, since RN_DISPOSE skips the driver if need be. */
#define RN_ENTER_TO_DISPOSE(context)                                                               \
  RN_AT_EXIT(rn_scope_end) rn_scope scope_;                                                        \
  rn_scope_begin_disposal(&scope_, context)

rein_status rn_scope_begin(rn_scope *scope, rn_context *context);
void rn_scope_begin_disposal(rn_scope *scope, rn_context *context);
void rn_scope_end_fully(rn_scope *scope);

RN_INLINE void rn_scope_end(rn_scope *scope) {
  if (scope->hazard && !(scope->pushed | scope->active | scope->waited))
    rn_hazard_clear(scope->hazard);
  else
    rn_scope_end_fully(scope);
}

/* The thread's share of all contexts' `counted_scopes`. */
extern _Thread_local unsigned rn_own_counted_scopes;

/* Comes before `lost` is read, so that either this thread sees a reset or the reset waits for it.
 */
RN_INLINE void rn_scope_announce(rn_scope *scope, rn_context *context) {
  *scope = (rn_scope){.context = context, .hazard = rn_hazard_set(context)};
  if (RN_LIKELY(scope->hazard)) return;
  atomic_fetch_add(&context->counted_scopes, 1);
  rn_own_counted_scopes++;
}

/* rn_scope_begin() in two steps, for hot paths that can often do without the second: admitting
 * checks the context and holds off a reset; activating, which may be repeated, does the rest. */
RN_INLINE rein_status rn_scope_admit(rn_scope *scope, rn_context *context) {
  rn_scope_announce(scope, context);
  return rn_context_check(context);
}
rein_status rn_scope_activate(rn_scope *scope);

/* For try_release: a reset leaves no work to wait for and no failure to report. Always false in a
 * callback, which cannot wait for the reset. */
bool rn_context_was_reset(rn_context *context);

/* Marks the context as reset and `resetting`, and waits for the calls inside it to leave. */
void rn_context_drain(rn_context *context);

/* If a reset is under way, waits until the context's work has stopped. No lock is held. */
void rn_context_await_reset(rn_context *context);

#endif
