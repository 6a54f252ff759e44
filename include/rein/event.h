/** @file
 * Events: marks in a stream, to wait for and to time.
 */
#ifndef REIN_EVENT_H
#define REIN_EVENT_H

#include "handle.h"

typedef uint32_t rein_event_flags;
enum {
  REIN_EVENT_DEFAULT = 0,
  REIN_EVENT_BLOCKING_SYNC = 1,  /**< Waiting sleeps rather than spins. Recording never blocks. */
  REIN_EVENT_DISABLE_TIMING = 2, /**< No time stamp, which makes recording several times cheaper. */
  REIN_EVENT_INTERPROCESS = 4,   /**< Can be shared with another process. Needs DISABLE_TIMING. */
};

/** Creates an event. An unknown flag, or INTERPROCESS with timing, is REIN_ERROR_INVALID_VALUE. */
REIN_CHECKED rein_status rein_event_create(rein_context context, rein_event_flags flags,
                                           rein_event *event);

/** Gives a handle to a CUevent or cudaEvent_t of `context`. The event must outlive the handle, and
 * rein never destroys it.
 */
REIN_CHECKED rein_status rein_event_wrap(rein_context context, void *raw, rein_event *event);

/** Makes the event stand for the work now queued on the stream, in place of any earlier record.
 * Another context's stream is REIN_ERROR_INVALID_HANDLE.
 */
REIN_CHECKED rein_status rein_event_record(rein_event event, rein_stream stream);

/** As rein_event_record(), but in a capture it adds a node that records the event at each launch of
 * the graph, to be waited for and timed from outside. The graph keeps the event alive. Such a
 * record does not let another stream join the capture.
 */
REIN_CHECKED rein_status rein_event_record_external(rein_event event, rein_stream stream);

/** Whether that work has finished; true for an event never recorded. Reports a kernel's fault. An
 * event last recorded in a capture is REIN_ERROR_CAPTURED_EVENT.
 */
REIN_CHECKED rein_status rein_event_query(rein_event event, bool *done);

/** Blocks until that work has finished. Errors as rein_event_query(). */
REIN_CHECKED rein_status rein_event_synchronize(rein_event event);

/** The time from `start` to `stop`, negative if `stop` came first. It does not wait: while either
 * is pending it is REIN_ERROR_NOT_READY. An unrecorded event, an untimed one, or events of two
 * contexts are REIN_ERROR_INVALID_HANDLE, each with its own message.
 */
REIN_CHECKED rein_status rein_event_elapsed_ms(rein_event start, rein_event stop, float *ms);

/** A new handle to the event's context. */
REIN_CHECKED rein_status rein_event_context(rein_event event, rein_context *context);

/** The driver's CUevent, valid while the event lives. */
REIN_CHECKED rein_status rein_event_raw(rein_event event, void **raw);

#endif
