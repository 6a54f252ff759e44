/* Streams, and the steps around each piece of work that is queued on one. */
#ifndef RN_RUNTIME_STREAM_H
#define RN_RUNTIME_STREAM_H

#include <rein/stream.h>

#include "runtime/green.h"
#include "runtime/tracking/recording.h"

struct rn_stream {
  rn_object object;
  rn_context *context;
  rn_cu_stream raw;
  rn_green_context *green; /* or NULL */
  unsigned timeline;
  rein_stream_flags flags; /* unless `foreign` */
  bool foreign;
  atomic_bool exposed; /* someone else has `raw`, and may begin a capture on it */
  /* A wrapped stream that was released in a callback awaits its end, but `raw` may be gone. */
  atomic_bool disowned, borrowed;
  rn_link link; /* in the tracker's list */
};

/* For the tracker, which holds no handle, with its lock held. Declares `name` as `stream`, whose
 * `raw` is valid to the end of the block, or as NULL if `stream` is that or has been disowned. */
#define RN_BORROWED(name, stream)                                                                  \
  RN_AT_EXIT(rn_stream_return) rn_stream *name = rn_stream_borrow(stream)
rn_stream *rn_stream_borrow(rn_stream *stream);
void rn_stream_return(rn_stream **stream);

/* NULL and the two special handles mean a different stream in each context. */
static inline bool rn_stream_is_special(const rn_stream *stream) {
  return (uintptr_t)stream->raw <= (uintptr_t)RN_CU_STREAM_PER_THREAD;
}

static inline bool rn_stream_may_capture(const rn_stream *stream) {
  return atomic_load_explicit(&stream->exposed, memory_order_relaxed) ||
         atomic_load_explicit(&stream->context->tracker.captures, memory_order_relaxed) > 0;
}

static inline void rn_stream_stamp_all(const rn_stream *stream, rn_resource *const *resources,
                                       size_t count) {
  rn_usage usage = {RN_TIMELINE_BIT(stream->timeline),
                    rn_timeline_note_use(&stream->context->tracker, stream->timeline)};
  for (size_t i = 0; i < count; i++)
    rn_resource_stamp(resources[i], usage);
}

/* To queue work: begin, claim each resource, call the driver, then stamp each resource. */
typedef struct rn_work {
  rn_scope scope;
  rn_stream *stream;
  rn_recording recording;
} rn_work;

/* Declares `name`, with the stream's context entered to the end of the block. */
#define RN_WORK(name, stream)                                                                      \
  RN_WORK_ADMITTED(name, stream);                                                                  \
  REIN_TRY(rn_scope_activate(&name.scope))

/* The same, but the context may be only admitted. Call the driver with RN_SUBMIT. */
#define RN_WORK_ADMITTED(name, stream)                                                             \
  RN_AT_EXIT(rn_work_end) rn_work name;                                                            \
  REIN_TRY(rn_work_begin(&name, stream))

rein_status rn_work_find_capture(rn_work *work);

RN_INLINE rein_status rn_work_begin(rn_work *work, rn_stream *stream) {
  rn_context *context = stream->context;
  work->stream = stream;
  work->recording = (rn_recording){0};
  REIN_TRY(rn_scope_admit(&work->scope, context));
  if (RN_UNLIKELY(rn_stream_is_special(stream))) REIN_TRY(rn_scope_activate(&work->scope));
  return RN_UNLIKELY(rn_stream_may_capture(stream)) ? rn_work_find_capture(work) : REIN_OK;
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

rein_status rn_work_claim_slowly(rn_work *work, rn_resource *resource);

/* `resource` is in the stream's context. */
static inline rein_status rn_work_claim(rn_work *work, rn_resource *resource) {
  bool simple = !work->recording.active &&
                !(resource->inherited.timelines & ~RN_TIMELINE_BIT(work->stream->timeline));
  return RN_LIKELY(simple) ? REIN_OK : rn_work_claim_slowly(work, resource);
}

static inline void rn_work_stamp_all(const rn_work *work, rn_resource *const *resources,
                                     size_t count) {
  if (!work->recording.active) rn_stream_stamp_all(work->stream, resources, count);
}

static inline void rn_work_stamp(const rn_work *work, rn_resource *resource) {
  rn_work_stamp_all(work, &resource, 1);
}

/* Waits for the stream's work, or asks whether it has finished. The stream is not capturing. */
rein_status rn_work_wait(rn_work *work);
rein_status rn_work_query(rn_work *work, bool *done);

#endif
