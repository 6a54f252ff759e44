/* Contexts, and the scope that every call into the driver runs in. */
#ifndef RN_RUNTIME_CONTEXT_CONTEXT_H
#define RN_RUNTIME_CONTEXT_CONTEXT_H

#include <rein/context.h>

#include "object/handle.h"
#include "runtime/device/device.h"
#include "runtime/tracking/resource.h"

typedef enum rn_origin { RN_ORIGIN_PRIMARY, RN_ORIGIN_PRIVATE, RN_ORIGIN_FOREIGN } rn_origin;

/* State that a layer above keeps for each context. It holds no reference to the context. */
typedef struct rn_attachment rn_attachment;
typedef struct rn_attachment_class {
  /* Optional. Frees what a reset leaves behind. */
  void (*after_reset)(rn_attachment *attachment);
  /* Optional. The last stream is ending, and still holds the context. */
  void (*after_last_stream)(rn_attachment *attachment);
  /* Optional. Names the buffer allocated at `base`, for a fault's message. */
  bool (*name_region)(rn_attachment *attachment, rn_cu_address base, rn_name *name);
  /* Optional. Gives back memory that it keeps only for speed. The context is entered. */
  rein_status (*trim)(rn_attachment *attachment);
  /* The context is entered, or lost. */
  rein_status (*destroy)(rn_attachment *attachment);
} rn_attachment_class;
struct rn_attachment {
  const rn_attachment_class *type;
};
typedef enum rn_attachment_id {
  RN_ATTACHMENT_STAGING,
  RN_ATTACHMENT_POOLS,
  RN_ATTACHMENT_COUNT
} rn_attachment_id;

struct rn_context {
  rn_object object;
  rn_link link; /* in the device's list */

  _Alignas(RN_CACHE_LINE) rn_device *device;
  const rn_driver *driver;
  rn_cu_context raw;
  unsigned long long id; /* changes when the driver resets `raw` */
  rn_origin origin;
  _Atomic rein_status lost; /* REIN_OK, CONTEXT_IS_DESTROYED, or the first kernel fault */
  _Atomic(rn_attachment *) attachments[RN_ATTACHMENT_COUNT];

  rn_mutex fault_lock;
  char fault[sizeof((rein_error *)0)->message];
  rn_deferred_frees deferred;
  rn_tracker tracker;
  atomic_size_t stream_count;
  atomic_uint counted_scopes; /* open scopes that could not have a hazard */
  atomic_bool resetting;      /* it is lost already, but the driver may still be running its work */
};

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

/* The clean-up that follows every successful wait. Failures are logged. */
void rn_collect_after_wait(rn_scope *scope);

static inline bool rn_context_lost(const rn_context *context) {
  return atomic_load(&context->lost) != REIN_OK;
}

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

/* A profiler passes the handles that it is told of to NVIDIA's driver, which must know them. */
static inline bool rn_context_is_profilable(const rn_context *context) {
  return context->driver->capabilities.runs_machine_code && !rn_context_lost(context);
}

/* For try_release: a reset leaves no work to wait for and no failure to report. Always false in a
 * callback, which cannot wait for the reset. */
bool rn_context_was_reset(rn_context *context);

/* Reports a kernel fault that the driver knows of and rein does not yet. The context is entered. */
rein_status rn_context_report_fault(rn_context *context);

/* The last step of destroying an object: gives up its reference to the context, and returns the
 * first failure of the two. */
static inline rein_status rn_context_finish(rn_context *context, rein_status status) {
  /* A reset that overlapped the disposal has done its work for it. */
  if (RN_LIKELY(status == REIN_OK) || status == REIN_ERROR_CONTEXT_IS_DESTROYED)
    return RN_RELEASE(context);
  RN_DROP(context);
  return status;
}

rein_status rn_context_synchronize(rn_context *context);

/* Fails if one of its streams is capturing. `action` reads as "waiting for". */
rein_status rn_context_refuse_capture(rn_context *context, const char *action, const char *remedy);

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

/* Marks the context as reset and `resetting`, and waits for the calls inside it to leave. */
void rn_context_drain(rn_context *context);

/* If a reset is under way, waits until the context's work has stopped. No lock is held. */
void rn_context_await_reset(rn_context *context);

/* Calls an optional hook of every attachment. */
#define RN_TELL_ATTACHMENTS(context, hook)                                                         \
  do {                                                                                             \
    for (size_t id_ = 0; id_ < RN_ATTACHMENT_COUNT; id_++) {                                       \
      rn_attachment *attachment_ = atomic_load(&(context)->attachments[id_]);                      \
      if (attachment_ && attachment_->type->hook) attachment_->type->hook(attachment_);            \
    }                                                                                              \
  } while (0)

/* Fails unless `object`, which is in `its_context`, can be used in `context`. */
RN_COLD rein_status rn_fail_other_context(const rn_object *object, rn_context *its_context,
                                          rn_context *context);
static inline rein_status rn_same_context(const rn_object *object, rn_context *its_context,
                                          rn_context *context) {
  return RN_LIKELY(its_context == context) ? REIN_OK
                                           : rn_fail_other_context(object, its_context, context);
}

/* A new reference to the device's primary context. */
rein_status rn_primary_retain(rn_device *device, rn_context **context);

/* Gives the caller a new handle to `context`. */
rein_status rn_context_publish(rn_context *context, rein_context *handle);

/* The attachment `id`; on first use `create` makes it, or returns NULL for want of memory. The
 * loser of a race is destroyed again, so `create` must leave the device alone. */
rein_status rn_context_attachment(rn_context *context, rn_attachment_id id,
                                  rn_attachment *(*create)(rn_context *context),
                                  rn_attachment **attachment);

/* Calls every attachment's `trim`. */
rein_status rn_context_trim_attachments(rn_context *context);

/* The device's lock is held for both, and both give a new reference. Adopting takes over the
 * caller's hold on `raw`, on failure too; finding gives NULL if rein does not know it. */
rein_status rn_context_adopt(rn_device *device, rn_cu_context raw, rn_origin origin,
                             rn_context **context);
rn_context *rn_context_find(rn_device *device, rn_cu_context raw);

/* Waits, with the device's lock held, for other threads to finish ending its primary context. */
void rn_await_closing_contexts(rn_device *device);

/* Checks `flags` and gives the driver's form of them. */
rein_status rn_context_flags_encode(rein_context_flags flags, unsigned *raw);
rein_context_flags rn_context_flags_decode(unsigned raw);

#endif
