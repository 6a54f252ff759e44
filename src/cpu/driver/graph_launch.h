/* Running a snapshot on a stream. */
#ifndef RN_CPU_DRIVER_GRAPH_LAUNCH_H
#define RN_CPU_DRIVER_GRAPH_LAUNCH_H

#include "cpu/driver/queue.h"
#include "cpu/driver/snapshot.h"

/* The launch waits for `after`, which may be NULL, and passes `done`. Its steps have been checked.
 */
rein_status rn_sw_launch_snapshot(rn_sw_snapshot *snapshot, rn_sw_stream *stream,
                                  rn_sw_fence *after, rn_sw_fence *done);

#endif
