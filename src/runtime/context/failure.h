/* Calling the driver in a context: its statuses become messages, and the fault or the reset that
 * ended the context is kept, for every later call to report. */
#ifndef RN_RUNTIME_CONTEXT_FAILURE_H
#define RN_RUNTIME_CONTEXT_FAILURE_H

#include "runtime/context/context.h"

/* Calls the driver and records a failure, with the back end's detail. A kernel fault is kept, and
 * every later call reports it. */
#define RN_CALL(context, entry, ...)                                                               \
  rn_context_result(context, (context)->driver->entry(__VA_ARGS__), #entry)

/* The same for freeing. It succeeds if the context is lost or the driver has shut down. */
#define RN_DISPOSE(context, entry, ...)                                                            \
  (rn_context_lost(context)                                                                        \
       ? REIN_OK                                                                                   \
       : rn_disposal_result(context, (context)->driver->entry(__VA_ARGS__), #entry))

RN_COLD rein_status rn_context_record_failure(rn_context *context, rein_status status,
                                              const char *entry);
rein_status rn_disposal_result(rn_context *context, rein_status status, const char *entry);

static inline rein_status rn_context_result(rn_context *context, rein_status status,
                                            const char *entry) {
  return RN_LIKELY(status == REIN_OK) ? REIN_OK : rn_context_record_failure(context, status, entry);
}

/* Turns a query's NOT_READY into `*done` = false. */
static inline rein_status rn_query_result(rn_context *context, rein_status status,
                                          const char *entry, bool *done) {
  *done = status == REIN_OK;
  return status == REIN_ERROR_NOT_READY ? REIN_OK : rn_context_result(context, status, entry);
}
#define RN_QUERY(context, entry, raw, done)                                                        \
  rn_query_result(context, (context)->driver->entry(raw), #entry, done)

/* For clean-up in several steps, all of which must run: the earlier failure, if there was one,
 * whose record `step` then leaves alone. */
#define RN_AND_THEN(earlier, step)                                                                 \
  __extension__({                                                                                  \
    rein_status first_ = (earlier);                                                                \
    if (first_ == REIN_OK) {                                                                       \
      first_ = (step);                                                                             \
    } else {                                                                                       \
      RN_DIVERTED(later_);                                                                         \
      (void)(step);                                                                                \
    }                                                                                              \
    first_;                                                                                        \
  })

/* Marks the context as lost, if `status` means that. True if it does. */
bool rn_context_note_loss(rn_context *context, rein_status status);

/* Records why a lost context is lost. */
RN_COLD rein_status rn_context_fail_lost(rn_context *context);

/* Asks the driver whether the context was reset or faulted, and notes it. Records no failure. */
RN_COLD void rn_context_note_probe(rn_context *context, rein_status status);
RN_INLINE void rn_context_probe(rn_context *context) {
  if (context->origin == RN_ORIGIN_PRIVATE || rn_context_lost(context)) return;
  unsigned long long id;
  rein_status status = context->driver->cuCtxGetId(context->raw, &id);
  if (status != REIN_OK || id != context->id) rn_context_note_probe(context, status);
}

/* Fails if the context is unusable, without entering it. */
RN_INLINE rein_status rn_context_check(rn_context *context) {
  if (RN_UNLIKELY(rn_in_callback)) return rn_fail_in_callback();
  rn_context_probe(context);
  return RN_UNLIKELY(rn_context_lost(context)) ? rn_context_fail_lost(context) : REIN_OK;
}

/* Reports a kernel fault that the driver knows of and rein does not yet. The context is entered. */
rein_status rn_context_report_fault(rn_context *context);

/* Fails unless `object`, which is in `its_context`, can be used in `context`. */
RN_COLD rein_status rn_fail_other_context(const rn_object *object, rn_context *its_context,
                                          rn_context *context);
static inline rein_status rn_same_context(const rn_object *object, rn_context *its_context,
                                          rn_context *context) {
  return RN_LIKELY(its_context == context) ? REIN_OK
                                           : rn_fail_other_context(object, its_context, context);
}

#endif
