/* Asking the driver what has finished on the timelines, and waiting for it. Each function needs the
 * context entered, and none disturbs a capture that rein can know of.
 *
 * A capture hides its stream's earlier work from events, and forbids a wait for the context. A wait
 * that no event can serve therefore falls back on rn_stall(). Success always means that the work
 * has finished, because it is read from the timelines afterwards. */
#ifndef RN_RUNTIME_TRACKING_FENCE_H
#define RN_RUNTIME_TRACKING_FENCE_H

#include "runtime/tracking/tracked_context.h"

/* Finds out what has finished on `timelines` and fences what it can of the rest, without blocking.
 */
rein_status rn_timelines_poll(rn_context *context, uint64_t timelines);

/* Blocks until more is known to have finished on at least one of `timelines`, so that a stream that
 * is held up does not keep the caller from what the others have finished with. */
rein_status rn_timelines_await_any(rn_context *context, uint64_t timelines);

/* Blocks until the work of `usage` has finished. */
rein_status rn_usage_wait(rn_context *context, rn_usage usage);

/* The same before memory goes whatever the outcome: if a fence fails, it waits for everything. */
rein_status rn_usage_wait_regardless(rn_context *context, rn_usage usage);

/* Blocks until all work in the context has finished. It is quickest while no stream captures. */
rein_status rn_wait_for_everything(rn_context *context);

static inline bool rn_has_batches(const rn_context *context) {
  return atomic_load_explicit(&rn_tracker_of(context)->batched_streams, memory_order_relaxed) > 0;
}

/* Submits what batched streams hold, before something that the driver orders after their work: all
 * of them, or those that take turns with the NULL stream. A failure is left for the next function.
 */
void rn_submit_held_work(rn_context *context);
void rn_submit_before_null_stream(rn_context *context);

/* Returns a failure of some batched stream's work that no call has returned yet. */
rein_status rn_take_held_failure(rn_context *context);

/* Asking about these would cut their batches short. */
uint64_t rn_timelines_holding_work(rn_context *context);

/* Destroys the graphs that batched streams have made with a module that is about to change or to
 * go. */
void rn_forget_module(rn_context *context, const rn_object *module);

/* Call it, with the tracker's lock held, just before beginning a capture. */
void rn_await_context_waits(rn_tracker *tracker);

/* Makes later work on `stream` wait for the work of `usage`. */
rein_status rn_usage_precede(rn_context *context, rn_usage usage, rn_cu_stream stream);

/* Whether any stream that rein knows is capturing. The tracker's lock is held. */
bool rn_any_stream_capturing(rn_context *context);

/* Fails if one of its streams is capturing. `action` reads as "waiting for". */
rein_status rn_context_refuse_capture(rn_context *context, const char *action, const char *remedy);

/* The tracker's lock is held for these. Fence a timeline just before its stream starts capturing,
 * since its earlier work cannot be fenced from then on. */
rein_status rn_timeline_fence(rn_context *context, unsigned timeline);
rein_status rn_timeline_open(rn_context *context, rn_tracked_stream *stream);
rein_status rn_timeline_close(rn_context *context, rn_tracked_stream *stream);

rein_status rn_tracker_destroy(rn_context *context);

#endif
