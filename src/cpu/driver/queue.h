/* Streams and the scheduling of their work. Work is numbered as it is queued, and every implicit
 * order is "nothing older is left in that list". A stream takes a thread only while it runs work.
 */
#ifndef RN_CPU_DRIVER_QUEUE_H
#define RN_CPU_DRIVER_QUEUE_H

#include "cpu/driver/command.h"

/* A point in a stream. */
typedef struct rn_sw_fence {
  rn_sw_object object;
  bool passed;
  uint64_t time_ns;
} rn_sw_fence;

extern const rn_sw_class rn_sw_fence_class;

/* A place in a capture: the nodes that come last. */
typedef struct rn_sw_frontier {
  struct rn_sw_capture *capture; /* a reference, or NULL */
  rn_cu_node *nodes;
  size_t count, capacity;
} rn_sw_frontier;

struct rn_sw_stream {
  rn_sw_object object;
  rn_sw_context *context;
  unsigned flags;
  int priority;
  const void *thread; /* whose per-thread stream it is, or NULL */

  rn_link work;
  rn_link scheduled; /* among the stalled or the ready streams, or in no list */

  rn_sw_frontier frontier;
  rn_link capturing; /* among its capture's streams */
};

typedef struct rn_sw_work {
  rn_sw_command command;
  rn_sw_fence *after, *signal; /* optional references */
  void *kept;                  /* an optional reference that the command needs */

  rn_sw_stream *stream;
  uint64_t number, queued_in;
  rn_link in_stream, in_context, in_blocking;
  bool run_by_caller, started;
} rn_sw_work;

/* Queues a copy of `work`, taking its command's data, on failure too, and references of its own. */
rein_status rn_sw_enqueue(rn_sw_stream *stream, const rn_sw_work *work);

/* Runs the command on the calling thread when its turn comes. */
rein_status rn_sw_run_in_turn(rn_sw_stream *stream, const rn_sw_command *command);

/* Whether work queued now would start at once. */
bool rn_sw_stream_idle(const rn_sw_stream *stream);

/* Waits for whatever work queued now would wait for. The lock is let go meanwhile, so the caller's
 * pointers need references to stay valid. */
rein_status rn_sw_stream_wait(rn_sw_stream *stream);

/* Queues `work` from rn_alloc(), a host function that belongs to no context. It needs an earlier
 * success of rn_sw_ensure_worker(). */
void rn_sw_enqueue_chore(rn_sw_work *work);
rein_status rn_sw_ensure_worker(void);

/* Starts whatever has become ready, and wakes the threads in rn_sw_await_progress(). */
void rn_sw_advance(void);
void rn_sw_await_progress(void);

#endif
