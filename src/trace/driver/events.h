/* Device times without CUPTI: an event before and after each piece of work that rein queues. They
 * include a few microseconds of the launch, and cannot see inside a graph. */
#ifndef RN_TRACE_DRIVER_EVENTS_H
#define RN_TRACE_DRIVER_EVENTS_H

#include "driver/driver.h"

/* Makes the entries of `traced` that queue work record events around those of `real`. */
void rn_trace_events_start(const rn_driver *real, rn_driver *traced);

/* Adds finished work to the trace. It never waits. */
void rn_trace_events_collect(bool is_last);

#endif
