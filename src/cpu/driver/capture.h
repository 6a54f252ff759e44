/* Stream capture: a capturing stream adds its commands to a graph, and does not run them. As with
 * NVIDIA's driver, a check here that fails also invalidates the captures that it concerns. */
#ifndef RN_CPU_DRIVER_CAPTURE_H
#define RN_CPU_DRIVER_CAPTURE_H

#include "cpu/driver/graph.h"
#include "cpu/driver/queue.h"

typedef struct rn_sw_capture rn_sw_capture;

/* The work of cuStreamBeginCapture, cuStreamEndCapture and cuStreamGetCaptureInfo. `id` and `graph`
 * may be NULL. A capture without a graph makes its own. */
rein_status rn_sw_capture_begin(rn_sw_stream *origin, int mode, rn_sw_graph *graph,
                                const rn_cu_node *after, size_t count);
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

/* The failure for waiting for, querying or timing an event that was last recorded in `capture`. */
rein_status rn_sw_fail_captured_event(rn_sw_capture *capture);

/* Invalidates the capture and returns `status`. */
rein_status rn_sw_capture_invalidate(rn_sw_capture *capture, rein_status status);

/* Adds a node after the stream's capture point, taking the command's data, on failure too. */
rein_status rn_sw_capture_command(rn_sw_stream *stream, const rn_sw_command *command);

/* The same, for an allocation or a free. */
rein_status rn_sw_capture_memory_node(rn_sw_stream *stream, rn_cu_node_params *params);

/* The stream's later work follows `after`: as well as its capture point, or `instead` of that. */
rein_status rn_sw_capture_follow(rn_sw_stream *stream, const rn_cu_node *after, size_t count,
                                 bool instead);

/* Records an event: copies the stream's capture point into `recorded`, which is empty. */
rein_status rn_sw_capture_record(const rn_sw_stream *stream, rn_sw_capture_point *recorded);

/* Waits for an event: the stream joins that capture, and its later work follows `recorded`. */
rein_status rn_sw_capture_wait(rn_sw_stream *stream, const rn_sw_capture_point *recorded);

/* For a stream that is going away. A capture that began on it is abandoned. */
void rn_sw_capture_leave(rn_sw_stream *stream);

void rn_sw_capture_point_clear(rn_sw_capture_point *point);

#endif
