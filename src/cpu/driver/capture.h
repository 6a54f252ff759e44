/* Stream capture. A check that fails also invalidates the captures that the call would break. */
#ifndef RN_CPU_DRIVER_CAPTURE_H
#define RN_CPU_DRIVER_CAPTURE_H

#include "cpu/driver/queue.h"

typedef struct rn_sw_capture rn_sw_capture;

/* The work of cuStreamBeginCapture, cuStreamEndCapture and cuStreamGetCaptureInfo. `id` and `graph`
 * may be NULL. */
rein_status rn_sw_capture_begin(rn_sw_stream *origin, int mode);
rein_status rn_sw_capture_end(rn_sw_stream *origin, rn_cu_graph *graph);
rein_status rn_sw_capture_query(const rn_sw_stream *stream, int *status, uint64_t *id,
                                rn_cu_graph *graph);

/* For a call that may synchronize, which the thread's capture mode can forbid. */
rein_status rn_sw_check_capture_mode(void);

/* For a call that involves all of a context's streams. */
rein_status rn_sw_check_no_capture_in(const rn_sw_context *context);

/* For work on the legacy stream, which would have to wait for a capturing one. */
rein_status rn_sw_check_implicit_order(const rn_sw_stream *stream);

/* For a call that cannot be captured. */
rein_status rn_sw_check_not_capturing(const rn_sw_stream *stream);

rein_status rn_sw_fail_captured_event(rn_sw_capture *capture);

/* Invalidates the capture and returns `status`. */
rein_status rn_sw_capture_break(rn_sw_capture *capture, rein_status status);

/* Adds a node at the stream's frontier, taking the command's data, on failure too. */
rein_status rn_sw_capture_command(rn_sw_stream *stream, const rn_sw_command *command);

/* Copies the stream's frontier into an empty one. */
rein_status rn_sw_capture_mark(const rn_sw_stream *stream, rn_sw_frontier *mark);

/* Makes the stream's later work follow `mark`, which draws the stream into that capture. */
rein_status rn_sw_capture_join(rn_sw_stream *stream, const rn_sw_frontier *mark);

/* For a stream that is going away. A capture that began on it is abandoned. */
void rn_sw_capture_leave(rn_sw_stream *stream);

void rn_sw_frontier_clear(rn_sw_frontier *frontier);

#endif
