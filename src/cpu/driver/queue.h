/* The scheduler. Each piece of work gets the next number as it is queued, and stays in the lists of
 * its stream and its context until it is done. It may start once those lists hold nothing older
 * that it must follow, which gives a stream its order and the legacy stream its implicit waits.
 *
 * A pool of worker threads runs the work, so a stream takes a thread only while it is running. */
#ifndef RN_CPU_DRIVER_QUEUE_H
#define RN_CPU_DRIVER_QUEUE_H

#include "base/environment.h"
#include "cpu/driver/attributes.h"
#include "cpu/driver/command.h"

/* A point in a stream, which is passed when the work that signals it is done. */
typedef struct rn_sw_fence {
  rn_sw_object object;
  bool passed;
  uint64_t time_ns;
  rn_clock *done; /* the work before it; see precedence.h */
} rn_sw_fence;

extern const rn_sw_class rn_sw_fence_class;

/* Notes the time, unless it is passed already. Follow it with rn_sw_advance(). */
void rn_sw_fence_pass(rn_sw_fence *fence);

/* Where a stream or an event stands in a capture: the nodes that later work will depend on. */
typedef struct rn_sw_capture_point {
  struct rn_sw_capture *capture; /* a reference, or NULL */
  rn_cu_node *nodes;
  size_t count, capacity;
} rn_sw_capture_point;

struct rn_sw_stream {
  rn_sw_object object;
  rn_sw_context *context;
  unsigned flags;
  int priority;
  rn_sw_attributes attributes;
  uint32_t serial;    /* for cuStreamGetId */
  const void *thread; /* whose per-thread stream it is, or NULL */

  rn_link work;
  size_t work_count;
  rn_link scheduled; /* among the blocked or the ready streams, or in no list */
  rn_clock *done;    /* its finished work, and all before that */

  rn_sw_capture_point capture_point;
  rn_link capturing; /* among its capture's streams */
};

typedef struct rn_sw_work {
  rn_sw_command command;
  rn_sw_fence *after;  /* optional: it waits for this */
  rn_sw_fence *signal; /* optional: it passes this when it is done */
  void *retained;      /* optional: an object to keep alive until then */

  /* The scheduler sets the rest. */
  rn_sw_stream *stream;
  uint64_t number, queued_in;
  rn_env_snapshot *environment; /* if a worker runs it, who then frees this */
  rn_cpu_position position;
  rn_link in_stream, in_context, in_blocking;
  bool run_by_caller, started;
} rn_sw_work;

/* Queues a copy of `work`, and retains its fences and its object. Takes the command's data, on
 * failure too. It never waits: a call that fills the queue does so as it returns. */
rein_status rn_sw_enqueue(rn_sw_stream *stream, const rn_sw_work *work);

/* Waits for the stream's earlier work, and then runs the command on the calling thread. */
rein_status rn_sw_run_on_caller(rn_sw_stream *stream, const rn_sw_command *command);

/* Whether work queued now would start at once. */
bool rn_sw_stream_idle(const rn_sw_stream *stream);

/* Waits for whatever work queued now would wait for. The lock is let go meanwhile, so the caller's
 * pointers need references to stay valid. */
rein_status rn_sw_stream_wait(rn_sw_stream *stream);

/* Queues work that belongs to no context, such as a user object's destructor. It cannot fail: the
 * caller hands over `work` from rn_alloc(), and has had a success from rn_sw_ensure_worker(). */
void rn_sw_enqueue_detached(rn_sw_work *work);
rein_status rn_sw_ensure_worker(void);

/* Starts whatever has become ready, and wakes the threads in rn_sw_await_progress(). */
void rn_sw_advance(void);
void rn_sw_await_progress(void);

#endif
