#include "measure/timing/sampler.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/host.h"
#include "measure/timing/gate.h"
#include "measure/timing/statistics.h"
#include "measure/timing/throttle.h"
#include "runtime/stream.h"

#define LEAST_PATIENCE_NS (100 * RN_NS_PER_MS)
#define CLOCKS_PERIOD_NS (20 * RN_NS_PER_MS)
#define CALIBRATION_SAMPLES 31
#define CALIBRATION_CHAIN 16

static rein_status queue_work(const rein_work *work, rein_stream stream) {
  if (work->function.id)
    return rein_launch(stream, work->function, work->launch, work->args, work->arg_count);
  if (work->executable.id) return rein_executable_launch(work->executable, stream);
  RN_AT_EXIT(rn_error_discard) rn_error_slot own;
  rn_error_divert(&own);
  rein_status status = work->callback(stream, work->user);
  rn_error_undivert(&own);
  if (status == REIN_OK) return REIN_OK;
  if (status == own.record.status) return rn_error_adopt(&own);
  return RN_FAIL(status, "the callback that was being timed returned %s", rein_status_name(status));
}

static rein_status queue_between_events(const rn_sampler *sampler, const rein_work *work) {
  rein_stream stream = sampler->probes.stream;
  REIN_TRY(rein_event_record(sampler->start, stream));
  REIN_TRY(queue_work(work, stream));
  return rein_event_record(sampler->stop, stream);
}

static rein_status wait_for_run(const rn_sampler *sampler) {
  for (uint64_t began = rn_now_ns(); sampler->timeout_ns;) {
    bool done;
    REIN_TRY(rein_event_query(sampler->stop, &done));
    if (done) break;
    uint64_t waited = rn_now_ns() - began;
    if (waited > sampler->timeout_ns)
      return RN_FAIL(REIN_ERROR_LAUNCH_TIMEOUT, "it was still running after %" PRIu64 " ms",
                     sampler->timeout_ns / RN_NS_PER_MS);
    rn_sleep_ns(RN_MIN(waited / 8, RN_NS_PER_MS));
  }
  return rein_stream_synchronize(sampler->probes.stream);
}

/* `*is_held` says whether to hold the stream, and then whether that lasted. */
static rein_status run_once(rn_sampler *sampler, rn_subject *subject, bool *is_held, double *us) {
  rn_gate gate;
  float ms;
  REIN_TRY(rn_saved_restore(&sampler->saved, &sampler->probes, !sampler->cold_l2));
  if (sampler->cold_l2) REIN_TRY(rn_probes_clear_l2(&sampler->probes));
  if (*is_held)
    REIN_TRY(
        rn_gate_shut(&gate, sampler->probes.stream, LEAST_PATIENCE_NS + 2 * subject->queueing_ns));
  uint64_t began = rn_now_ns();
  rein_status status = queue_between_events(sampler, &subject->work);
  if (!subject->has_run) subject->queueing_ns = rn_now_ns() - began;
  *is_held = *is_held && rn_gate_open(&gate);
  REIN_TRY(status);
  REIN_TRY(wait_for_run(sampler));
  REIN_TRY(rein_event_elapsed_ms(sampler->start, sampler->stop, &ms));
  *us = fmax(1000.0 * ms - rn_sampler_overhead(sampler, subject), RN_TICK_US);
  return REIN_OK;
}

static void watch_clocks(rn_sampler *sampler) {
  if (rn_now_ns() < sampler->clocks_due_ns) return;
  sampler->flags |= rn_throttle_read(sampler->gpu);
  sampler->clocks_due_ns = rn_now_ns() + CLOCKS_PERIOD_NS;
}

rein_status rn_sampler_run(rn_sampler *sampler, rn_subject *subject, double *us) {
  if (!subject->has_run) {
    REIN_TRY(run_once(sampler, subject, &(bool){false}, us));
    subject->has_run = true;
    *us = fmax(*us - (double)subject->queueing_ns / 1000, 0);
    return rn_saved_note_changes(&sampler->saved, &sampler->probes);
  }
  /* A gate that gives way once may only have met a busy host. */
  bool is_held = false;
  for (int attempt = 0; attempt < 2 && !is_held && !subject->cannot_be_held; attempt++) {
    is_held = true;
    REIN_TRY(run_once(sampler, subject, &is_held, us));
  }
  if (!is_held) {
    subject->cannot_be_held = true;
    sampler->flags |= REIN_TIMING_INCLUDES_HOST;
    REIN_TRY(run_once(sampler, subject, &is_held, us));
  }
  watch_clocks(sampler);
  return REIN_OK;
}

double rn_sampler_overhead(const rn_sampler *sampler, const rn_subject *subject) {
  return subject->work.executable.id ? sampler->graph_overhead_us : sampler->launch_overhead_us;
}

#define ONE_THREAD REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1))

static rein_status median_time(rn_sampler *sampler, const rein_work *work, double *us) {
  RN_AT_EXIT(rn_series_free) rn_series series = {0};
  rn_subject subject = {.work = *work};
  REIN_TRY(rn_sampler_run(sampler, &subject, us));
  while (series.count < CALIBRATION_SAMPLES) {
    REIN_TRY(rn_sampler_run(sampler, &subject, us));
    REIN_TRY(rn_series_add(&series, *us));
  }
  *us = rn_series_median(&series);
  return REIN_OK;
}

static rein_status time_empty_chain(rn_sampler *sampler, int length, double *us) {
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  rein_node last = {0};
  REIN_TRY(rein_graph_create(sampler->probes.context, &graph));
  for (int i = 0; i < length; i++)
    REIN_TRY(rein_graph_add_kernel(graph, &last, 1, sampler->probes.empty, ONE_THREAD, REIN_NO_ARGS,
                                   &last));
  REIN_TRY(rein_graph_instantiate(graph, &executable));
  return median_time(sampler, REIN_WORK(.executable = executable), us);
}

/* Two events around a kernel read about 2 us more than the kernel takes. An empty kernel shows how
 * much, once its own time is known, and that is what one more of them adds to a graph. */
static rein_status measure_overheads(rn_sampler *sampler, double *launch_us, double *graph_us) {
  double chain_us;
  REIN_TRY(median_time(sampler, REIN_WORK(.function = sampler->probes.empty, .launch = ONE_THREAD),
                       launch_us));
  REIN_TRY(time_empty_chain(sampler, 1, graph_us));
  REIN_TRY(time_empty_chain(sampler, 1 + CALIBRATION_CHAIN, &chain_us));
  double empty_us = fmax(chain_us - *graph_us, 0) / CALIBRATION_CHAIN;
  *launch_us = fmax(*launch_us - empty_us, DBL_MIN); /* since 0 means not measured */
  *graph_us = fmax(*graph_us - empty_us, 0);
  return REIN_OK;
}

/* Once for each device, so that all of a process's results can be set side by side. */
static rein_status calibrate(rn_sampler *sampler, rn_device *device) {
  double launch_us = device->launch_overhead_us, graph_us = device->graph_overhead_us;
  if (launch_us == 0 && sampler->probes.empty.id) {
    REIN_TRY(measure_overheads(sampler, &launch_us, &graph_us));
    device->graph_overhead_us = graph_us;
    device->launch_overhead_us = launch_us;
  }
  sampler->launch_overhead_us = launch_us;
  sampler->graph_overhead_us = graph_us;
  sampler->flags = 0;
  sampler->clocks_due_ns = 0;
  return REIN_OK;
}

rein_status rn_sampler_open(rn_sampler *sampler, rein_stream stream) {
  RN_PIN(stream, queue, stream);
  REIN_TRY(rn_probes_open(&sampler->probes, stream));
  REIN_TRY(rein_event_create(sampler->probes.context, REIN_EVENT_DEFAULT, &sampler->start));
  REIN_TRY(rein_event_create(sampler->probes.context, REIN_EVENT_DEFAULT, &sampler->stop));
  if (queue->context->driver->capabilities.runs_machine_code)
    sampler->gpu = rn_throttle_find(sampler->probes.device);
  return calibrate(sampler, queue->context->device);
}

void rn_sampler_close(rn_sampler *sampler) {
  rn_saved_free(&sampler->saved);
  rein_scope_exit(&sampler->start);
  rein_scope_exit(&sampler->stop);
  rn_probes_close(&sampler->probes);
}
