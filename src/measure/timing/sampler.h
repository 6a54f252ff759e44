/* Timing one run of some work: restore the buffers, prepare L2, shut the gate, queue the work
 * between two events, open the gate, and wait. */
#ifndef RN_MEASURE_TIMING_SAMPLER_H
#define RN_MEASURE_TIMING_SAMPLER_H

#include "measure/timing/saved.h"

/* The step of the event clock on recent GPUs. No time is less, and no estimate is asked to be
 * finer. */
#define RN_TICK_US 0.032

/* Work, and what its runs so far have shown. Start it as `{work}`. */
typedef struct rn_subject {
  rein_work work;
  bool has_run, cannot_be_held;
  uint64_t queueing_ns; /* of its first run, on the host */
} rn_subject;

/* Zero is empty. Set the first two after opening it, and fill `saved`. */
typedef struct rn_sampler {
  bool cold_l2;
  uint64_t timeout_ns; /* for one run, or 0. After that the stream may never finish. */

  rn_probes probes;
  rn_saved saved;
  rein_event start, stop;
  double launch_overhead_us, graph_overhead_us;
  void *gpu; /* for throttle.h */
  uint64_t clocks_due_ns;
  rein_timing_flags flags; /* of all samples so far */
} rn_sampler;

/* Close it on failure too. */
rein_status rn_sampler_open(rn_sampler *sampler, rein_stream stream);
void rn_sampler_close(rn_sampler *sampler);

/* Runs the work once, and leaves its results in the buffers. A subject's first run only shows what
 * it changes: that is not held, so its time is given less all of the host's, and is no sample. Past
 * the timeout it is REIN_ERROR_LAUNCH_TIMEOUT. */
rein_status rn_sampler_run(rn_sampler *sampler, rn_subject *subject, double *us);

double rn_sampler_overhead(const rn_sampler *sampler, const rn_subject *subject);

#endif
