/* Tracing a driver that does not trace itself: a table that wraps its own. Without a trace the
 * wrapper is not there, so it costs nothing. */
#ifndef RN_TRACE_DRIVER_TRACED_DRIVER_H
#define RN_TRACE_DRIVER_TRACED_DRIVER_H

#include "driver/driver.h"

/* Only one driver can be wrapped, so every call gives the first one's table. `*warning` becomes
 * NULL, or why the trace has times from events. */
const rn_driver *rn_traced_driver(const rn_driver *real, const char **warning);

#endif
