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

/** The driver's CUstream, valid while the stream lives. */
REIN_CHECKED rein_status rein_stream_raw(rein_stream stream, void **raw);

#endif
