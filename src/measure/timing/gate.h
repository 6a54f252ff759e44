/* Holding a stream while the host queues work behind it, so that the work then runs with no gaps.
 *
 * The gate is a host function that sleeps. Unlike a wait on the device, that can give up: the work
 * may itself wait for the stream, or fill the driver's queue. */
#ifndef RN_MEASURE_TIMING_GATE_H
#define RN_MEASURE_TIMING_GATE_H

#include <rein/stream.h>

#include "base/list.h"

typedef struct rn_gate {
  rn_link link;
  uintptr_t ticket;
  uint64_t deadline_ns;
} rn_gate;

/* Unless this fails, rn_gate_open() must follow. */
rein_status rn_gate_shut(rn_gate *gate, rein_stream stream, uint64_t patience_ns);

/* False if it has given way by itself. */
bool rn_gate_open(rn_gate *gate);

#endif
