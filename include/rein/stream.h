/** @file
 * Streams: queues of work that run in order.
 */
#ifndef REIN_STREAM_H
#define REIN_STREAM_H

#include "handle.h"

typedef uint32_t rein_stream_flags;
enum {
  REIN_STREAM_DEFAULT = 0,      /**< Takes turns with the NULL stream, as in CUDA. */
  REIN_STREAM_NON_BLOCKING = 1, /**< Is not ordered with the NULL stream. */
  /** Takes the same calls and gives the same results, at a fraction of a launch's cost where work
   * repeats. It holds launches, fills, and copies between device buffers, and submits them in
   * pieces: as a graph with the new arguments and shapes if it has seen the piece before, and
   * otherwise one by one. The two flags combine.
   *
   * Held work starts when a piece is full (at most 64 operations), at rein_stream_flush(), and at
   * any call that could observe the stream: a wait, query, event, transfer, callback, capture or
   * graph launch on it, work on a NULL stream that it takes turns with, a wait or fence for the
   * context from any thread, rein_stream_raw(), and the release of it or of a wrapped buffer. No
   * thread submits it in the background. So flush before the host does something else for long,
   * polls memory that a kernel writes, or lets another library wait for the device, free memory or
   * use the NULL stream.
   *
   * Arguments are checked at the call. If the driver refuses held work, the stream's next call that
   * queues, flushes or waits gives that failure once, and names the operation; a wait has still
   * waited. Later held work runs. A cooperative, clustered or prioritised launch, one with over 4
   * KiB of arguments, and all work on a stream of a green context go to the driver at once, behind
   * what was held. */
  REIN_STREAM_BATCHED = 0x100,
};

typedef struct rein_stream_desc {
  uint32_t struct_size;
  rein_stream_flags flags;
  const char *label; /**< Copied. */
  int32_t priority;  /**< Lower runs first. Clamped to rein_context_priority_range(). */
  uint32_t reserved; /**< Zero. */
  /** Confines its kernels to a share of the device. It needs REIN_STREAM_NON_BLOCKING. */
  rein_green_context green;
} rein_stream_desc;
#define REIN_STREAM(...) REIN_DESCRIPTOR(rein_stream_desc, __VA_ARGS__)

/** The driver's two special streams, for rein_stream_wrap(). */
#define REIN_RAW_STREAM_LEGACY ((void *)1)
#define REIN_RAW_STREAM_PER_THREAD ((void *)2)

/** Creates a stream. Work that is queued when it is released still runs. */
REIN_CHECKED rein_status rein_stream_create(rein_context context, const rein_stream_desc *desc,
                                            rein_stream *stream);

/** Gives a handle to a CUstream or cudaStream_t of `context`, to NULL, or to a special stream. The
 * stream must outlive the handle, and rein never destroys it. Another context's stream is
 * REIN_ERROR_INVALID_CONTEXT.
 */
REIN_CHECKED rein_status rein_stream_wrap(rein_context context, void *raw, rein_stream *stream);

/** Gives the driver the work that a batched stream holds, without waiting for it to run. It returns
 * a failure of held work that no call has returned yet. It succeeds on any other stream, and during
 * a capture.
 */
REIN_CHECKED rein_status rein_stream_flush(rein_stream stream);

/** What a batched stream has done with its operations: launches, fills and copies that it can hold.
 * Set `struct_size` before the call, as REIN_STREAM_STATS_INIT does. */
typedef struct rein_stream_stats {
  uint32_t struct_size;
  uint32_t reserved;
  uint64_t held;           /**< Not yet submitted. */
  uint64_t replayed;       /**< Submitted as part of a graph. */
  uint64_t plain;          /**< Submitted one by one. */
  uint64_t graph_launches; /**< The pieces that `replayed` went in. */
  uint64_t graphs_built;
  uint64_t graphs_stored; /**< Now: at most 128, with 4,096 nodes in all. */
} rein_stream_stats;
#define REIN_STREAM_STATS_INIT                                                                     \
  { sizeof(rein_stream_stats), 0, 0, 0, 0, 0, 0, 0 }

/** Fills as much of `stats` as its `struct_size` covers: with zeros, unless the stream is batched.
 * It submits nothing. */
REIN_CHECKED rein_status rein_stream_get_stats(rein_stream stream, rein_stream_stats *stats);

/** Whether all queued work has finished. Reports a kernel's fault. On a capturing stream it is
 * REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED.
 */
REIN_CHECKED rein_status rein_stream_query(rein_stream stream, bool *done);

/** Blocks until all queued work has finished. Errors as rein_stream_query(). */
REIN_CHECKED rein_status rein_stream_synchronize(rein_stream stream);

/** Makes later work on the stream wait for the event's latest record. The event may be another
 * context's, but a GPU and the CPU device cannot wait for each other: REIN_ERROR_INVALID_HANDLE. A
 * wait that would break a capture is REIN_ERROR_STREAM_CAPTURE_ISOLATION or _MERGE.
 */
REIN_CHECKED rein_status rein_stream_wait(rein_stream stream, rein_event event);

/** The counterpart of rein_event_record_external(): as rein_stream_wait(), but in a capture it adds
 * a node that waits for the event's latest record as of each launch of the graph. The graph keeps
 * the event alive, so it must be of the stream's context, and one last recorded in a capture is
 * REIN_ERROR_CAPTURED_EVENT.
 */
REIN_CHECKED rein_status rein_stream_wait_external(rein_stream stream, rein_event event);

/** Runs on a driver thread, and holds up its stream until it returns. It may release handles; calls
 * that need the device give REIN_ERROR_NOT_PERMITTED.
 */
typedef void (*rein_host_callback)(void *user);

/** Queues a call to `callback`. It is not called if a kernel has faulted. In a capture it becomes a
 * node, and runs at each launch.
 */
REIN_CHECKED rein_status rein_stream_callback(rein_stream stream, rein_host_callback callback,
                                              void *user);

/** The stream's flags. For a wrapped stream that is capturing, the driver cannot tell:
 * REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED.
 */
REIN_CHECKED rein_status rein_stream_get_flags(rein_stream stream, rein_stream_flags *flags);

/** The priority in force, after clamping. */
REIN_CHECKED rein_status rein_stream_priority(rein_stream stream, int32_t *priority);

/** A new handle to the stream's context. */
REIN_CHECKED rein_status rein_stream_context(rein_stream stream, rein_context *context);

/** The driver's CUstream, valid while the stream lives. This flushes a batched stream, but rein
 * cannot see the handle being used: call rein_stream_flush() before each later use of it, or the
 * work that is held runs after that use.
 */
REIN_CHECKED rein_status rein_stream_raw(rein_stream stream, void **raw);

#endif
