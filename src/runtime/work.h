/* The steps around each piece of work that is queued on a stream. */
#ifndef RN_RUNTIME_WORK_H
#define RN_RUNTIME_WORK_H

#include "runtime/batch/batch.h"
#include "runtime/stream.h"
#include "runtime/tracking/recording.h"

/* To queue work: begin, claim each resource, call the driver, then stamp each resource. */
typedef struct rn_work {
  rn_scope scope;
  rn_stream *stream;
  rn_recording recording;
} rn_work;

/* Declares `name`, with the stream's context entered to the end of the block, and with nothing
 * held by a batched stream: the caller may use the raw one. */
#define RN_WORK(name, stream)                                                                      \
  RN_WORK_ADMITTED(name, stream);                                                                  \
  REIN_TRY(rn_scope_activate(&name.scope))

/* The same, but the context may be only admitted. Call the driver with RN_SUBMIT. */
#define RN_WORK_ADMITTED(name, stream)                                                             \
  RN_WORK_UNFLUSHED(name, stream);                                                                 \
  REIN_TRY(rn_work_flush(&name))

/* The same for work that a batched stream may hold. Go on with rn_work_hold() or rn_work_flush().
 */
#define RN_WORK_UNFLUSHED(name, stream)                                                            \
  RN_AT_EXIT(rn_work_end) rn_work name;                                                            \
  REIN_TRY(rn_work_begin(&name, stream))

rein_status rn_work_find_capture(rn_work *work);
rein_status rn_work_begin_special(rn_work *work);

RN_INLINE rein_status rn_work_begin(rn_work *work, rn_stream *stream) {
  rn_context *context = stream->context;
  work->stream = stream;
  work->recording = (rn_recording){0};
  REIN_TRY(rn_scope_admit(&work->scope, context));
  if (RN_UNLIKELY(rn_stream_is_special(stream))) REIN_TRY(rn_work_begin_special(work));
  return RN_UNLIKELY(rn_stream_may_capture(stream)) ? rn_work_find_capture(work) : REIN_OK;
}

static inline rein_status rn_work_flush(rn_work *work) {
  rn_batch *batch = work->stream->tracked.batch;
  return RN_LIKELY(!batch) ? REIN_OK : rn_batch_flush(batch, &work->scope);
}

/* The same, but a failure is left for a later call, such as rn_work_wait(). It enters the context.
 */
rein_status rn_work_submit_held(rn_work *work);

/* Returns the failure that was left so, since it came first, or else `status`. */
rein_status rn_work_first_failure(rn_work *work, rein_status status);

/* A capture must see each piece of work as it comes. */
static inline bool rn_work_can_hold(const rn_work *work) {
  return work->stream->tracked.batch && !work->recording.active;
}

/* Takes the place of the call to the driver, between claiming and stamping. */
static inline rein_status rn_work_hold(rn_work *work, const rn_operation *operation,
                                       void *const *params) {
  return rn_batch_hold(work->stream->tracked.batch, &work->scope, operation, params);
}

static inline void rn_work_end(rn_work *work) {
  rn_scope_end(&work->scope);
}

/* Drivers take a launch's context from its stream, but do not promise to. So try without the cost
 * of making the context current, and do it properly if the driver objects. */
#define RN_SUBMIT(work, entry, ...)                                                                \
  rn_context_result((work)->stream->context, __extension__({                                       \
                      const rn_driver *driver_ = (work)->stream->context->driver;                  \
                      rein_status status_ = driver_->entry(__VA_ARGS__);                           \
                      RN_UNLIKELY(status_ != REIN_OK) && rn_work_rebind(work, status_)             \
                          ? driver_->entry(__VA_ARGS__)                                            \
                          : status_;                                                               \
                    }),                                                                            \
                    #entry)
bool rn_work_rebind(rn_work *work, rein_status status);

/* Fails if the stream is capturing, before `call` would break the capture. */
RN_COLD rein_status rn_work_fail_capturing(const rn_work *work, const char *call,
                                           const char *remedy);
static inline rein_status rn_work_refuse_capture(const rn_work *work, const char *call,
                                                 const char *remedy) {
  return RN_LIKELY(!work->recording.active) ? REIN_OK : rn_work_fail_capturing(work, call, remedy);
}

rein_status rn_work_claim_slowly(rn_work *work, rn_resource *const *resources, size_t count);

/* The resources are in the stream's context. A capture keeps them alive; otherwise the stream is
 * made to wait for what an earlier owner of their memory has queued on another. */
static inline rein_status rn_work_claim_all(rn_work *work, rn_resource *const *resources,
                                            size_t count) {
  uint64_t inherited = 0;
  for (size_t i = 0; i < count; i++)
    inherited |= resources[i]->inherited.timelines;
  /* Streams that share the context's timeline are not in order with each other. */
  uint64_t in_order = RN_TIMELINE_BIT(work->stream->tracked.timeline) & ~RN_CONTEXT_TIMELINE_BIT;
  bool simple = !work->recording.active && !(inherited & ~in_order);
  return RN_LIKELY(simple) ? REIN_OK : rn_work_claim_slowly(work, resources, count);
}

static inline rein_status rn_work_claim(rn_work *work, rn_resource *resource) {
  return rn_work_claim_all(work, &resource, 1);
}

static inline void rn_work_stamp_all(const rn_work *work, rn_resource *const *resources,
                                     size_t count) {
  if (work->recording.active) return;
  unsigned timeline = work->stream->tracked.timeline;
  rn_usage usage = {RN_TIMELINE_BIT(timeline),
                    rn_timeline_note_use(rn_tracker_of(work->stream->context), timeline)};
  for (size_t i = 0; i < count; i++)
    rn_resource_stamp(resources[i], usage);
}

static inline void rn_work_stamp(const rn_work *work, rn_resource *resource) {
  rn_work_stamp_all(work, &resource, 1);
}

/* Waits for the stream's work, or asks whether it has finished. The stream is not capturing. A
 * failure of held work is returned after the wait, since the caller may go on to free what is in
 * use. */
rein_status rn_work_wait(rn_work *work);
rein_status rn_work_query(rn_work *work, bool *done);

#endif
