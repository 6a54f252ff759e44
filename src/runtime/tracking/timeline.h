/* Knowing when queued work has finished with a resource, at almost no cost to a launch.
 *
 * Each stream has a timeline, and the context has an epoch that goes up before every wait or fence.
 * After queueing work, the caller stamps each resource with the timeline and the current epoch. A
 * wait that began in epoch E therefore covers every stamp up to E on its timeline. Nothing is
 * recorded on the device until somebody needs an answer. */
#ifndef RN_RUNTIME_TRACKING_TIMELINE_H
#define RN_RUNTIME_TRACKING_TIMELINE_H

#include <stdatomic.h>

#include "base/list.h"
#include "base/thread.h"
#include "driver/abi.h"

typedef struct rn_context rn_context;
typedef struct rn_stream rn_stream;

#define RN_TIMELINE_COUNT 64
#define RN_TIMELINE_BIT(timeline) (UINT64_C(1) << (timeline))

/* Stands for all work in the context: unseen uses, and streams with no timeline of their own. */
#define RN_CONTEXT_TIMELINE (RN_TIMELINE_COUNT - 1)
#define RN_CONTEXT_TIMELINE_BIT RN_TIMELINE_BIT(RN_CONTEXT_TIMELINE)

/* Takes the lowest timeline out of a set that is not empty. */
static inline unsigned rn_take_timeline(uint64_t *timelines) {
  unsigned timeline = (unsigned)__builtin_ctzll(*timelines);
  *timelines &= *timelines - 1;
  return timeline;
}

/* The work queued on `timelines` up to `epoch`. Zero is no work. */
typedef struct rn_usage {
  uint64_t timelines, epoch;
} rn_usage;

typedef struct rn_timeline {
  _Alignas(RN_CACHE_LINE) _Atomic uint64_t last_use;
  _Atomic uint64_t done;
  rn_stream *stream; /* once that is gone, the timeline is reused when its work has finished */
  bool has_unseen_work;
  rn_cu_event fence;
  uint64_t fence_epoch; /* the fence is pending while this is above `done` */
} rn_timeline;

typedef struct rn_tracker {
  _Alignas(RN_CACHE_LINE) _Atomic uint64_t epoch;
  /* Captures that rein began and has not ended. Change it, and begin them, with `lock` held. */
  _Alignas(RN_CACHE_LINE) atomic_uint captures;
  /* Guards the timelines and `streams`. Holding it keeps rein from putting a stream into a capture,
   * so that a fence is never captured by accident. */
  _Alignas(RN_CACHE_LINE) rn_mutex lock;
  rn_link streams;
  unsigned context_waits; /* threads in cuCtxSynchronize, which a new capture would be broken by */
  rn_condition context_wait_ended;
  rn_timeline timelines[RN_TIMELINE_COUNT];
} rn_tracker;

static inline void rn_raise(_Atomic uint64_t *value, uint64_t to) {
  uint64_t seen = atomic_load_explicit(value, memory_order_relaxed);
  while (RN_UNLIKELY(seen < to) && !atomic_compare_exchange_weak(value, &seen, to)) {
  }
}

/* Notes work just queued on `timeline`, and returns the epoch to stamp its resources with. */
static inline uint64_t rn_timeline_note_use(rn_tracker *tracker, unsigned timeline) {
  uint64_t epoch = atomic_load(&tracker->epoch);
  rn_raise(&tracker->timelines[timeline].last_use, epoch);
  return epoch;
}

/* The latest epoch whose work on the timeline is known to have finished. */
uint64_t rn_timeline_done(const rn_tracker *tracker, unsigned timeline);

/* The timelines of `usage` not yet known to have finished. Calls no driver and takes no lock. */
uint64_t rn_usage_pending(const rn_tracker *tracker, rn_usage usage);

/* Around a wait of the caller's own: begin before it, and finish if it succeeded. */
uint64_t rn_wait_begin(rn_tracker *tracker);
void rn_wait_finish(rn_tracker *tracker, unsigned timeline, uint64_t epoch);

void rn_tracker_init(rn_tracker *tracker);

/* The rest need the context entered. None of them disturbs a capture that rein can know of.
 *
 * A capture hides its stream's earlier work from events, and forbids a wait for the context. A wait
 * that no event can serve therefore falls back on rn_stall(). Success always means that the work
 * has finished, because it is read from the timelines afterwards. */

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

/* Call it, with the tracker's lock held, just before beginning a capture. */
void rn_await_context_waits(rn_tracker *tracker);

/* Makes later work on `stream` wait for the work of `usage`. */
rein_status rn_usage_precede(rn_context *context, rn_usage usage, rn_cu_stream stream);

/* Whether any stream that rein knows is capturing. The tracker's lock is held. */
bool rn_any_stream_capturing(rn_context *context);

/* The tracker's lock is held for these. Fence a timeline just before its stream starts capturing,
 * since its earlier work cannot be fenced from then on. */
rein_status rn_timeline_fence(rn_context *context, unsigned timeline);
rein_status rn_timeline_open(rn_context *context, rn_stream *stream);
rein_status rn_timeline_close(rn_context *context, const rn_stream *stream);

/* All the work that rein has queued so far. */
static inline rn_usage rn_all_work(void) {
  return (rn_usage){UINT64_MAX, UINT64_MAX};
}

rein_status rn_tracker_destroy(rn_context *context);

#endif
