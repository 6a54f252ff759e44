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

/* What the tracker, which holds no handle, knows of a stream. */
typedef struct rn_tracked_stream {
  rn_cu_stream raw;
  struct rn_batch *batch; /* or NULL */
  bool is_non_blocking;   /* known only if it is batched */
  unsigned timeline;
  atomic_bool exposed; /* someone else has `raw`, and may begin a capture on it */
  /* A wrapped stream that was released in a callback awaits its end, but `raw` may be gone. */
  atomic_bool disowned, borrowed;
  rn_link link; /* in the tracker's list */
} rn_tracked_stream;

/* Stops the tracker from using `raw`, and waits for a use that has begun. */
void rn_tracked_stream_disown(rn_tracked_stream *stream);

/* The tracker's lock is held. Declares `name` as `stream`, whose
 * `raw` is valid to the end of the block, or as NULL if `stream` is that or has been disowned. */
#define RN_BORROWED(name, stream)                                                                  \
  RN_AT_EXIT(rn_stream_return) rn_tracked_stream *name = rn_stream_borrow(stream)
rn_tracked_stream *rn_stream_borrow(rn_tracked_stream *stream);
void rn_stream_return(rn_tracked_stream **stream);

typedef struct rn_timeline {
  _Alignas(RN_CACHE_LINE) _Atomic uint64_t last_use;
  _Atomic uint64_t done;
  rn_tracked_stream
      *stream; /* once that is gone, the timeline is reused when its work has finished */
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
  atomic_uint batched_streams; /* among them; it may be read without the lock */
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

/* The epoch that must be done on `timeline` for its work up to `epoch` to have finished. */
static inline uint64_t rn_timeline_needed(const rn_tracker *tracker, unsigned timeline,
                                          uint64_t epoch) {
  uint64_t last_use = atomic_load(&tracker->timelines[timeline].last_use);
  return RN_MIN(epoch, last_use);
}

/* The timelines of `usage` not yet known to have finished. Calls no driver and takes no lock. */
uint64_t rn_usage_pending(const rn_tracker *tracker, rn_usage usage);

/* Around a wait of the caller's own: begin before it, and finish if it succeeded. */
uint64_t rn_wait_begin(rn_tracker *tracker);
void rn_wait_finish(rn_tracker *tracker, unsigned timeline, uint64_t epoch);

void rn_tracker_init(rn_tracker *tracker);

/* All the work that rein has queued so far. */
static inline rn_usage rn_all_work(void) {
  return (rn_usage){UINT64_MAX, UINT64_MAX};
}

#endif
