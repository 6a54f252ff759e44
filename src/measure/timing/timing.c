/* rein_time() and rein_time_compare(): how many samples to take, and what they say. */
#include <math.h>

#include "base/host.h"
#include "measure/timing/sampler.h"
#include "measure/timing/statistics.h"
#include "object/descriptor.h"
#include "object/descriptor_output.h"
#include "runtime/context/failure.h"

#define FEWEST_SAMPLES 3
#define FIRST_LOOK 16

/* Two copies of one kernel can differ by about this much, through where their code and data lie. */
#define LEAST_DIFFERENCE 0.01

typedef struct session {
  rein_timing_desc desc;
  rn_sampler sampler;
  rn_subject subjects[2];
  rn_series times[2], differences;
  size_t count; /* of subjects */
  bool is_steady;
} session;

static void session_close(session *self) {
  rn_sampler_close(&self->sampler);
  rn_series_free(&self->times[0]);
  rn_series_free(&self->times[1]);
  rn_series_free(&self->differences);
}

static rein_status read_number(double *value, const char *name, double fallback) {
  if (!(*value >= 0))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "rein_timing_desc.%s is %g; it must be 0 or more",
                   name, *value);
  if (*value == 0) *value = fallback;
  return REIN_OK;
}

static rein_status read_desc(const rein_timing_desc *given, rein_timing_desc *desc) {
  RN_DESCRIPTOR(rein_timing_desc, read, given);
  *desc = read;
  if (desc->samples > REIN_MAX_SAMPLES)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "rein_timing_desc.samples is %u; the most is %d",
                   desc->samples, REIN_MAX_SAMPLES);
  REIN_TRY(read_number(&desc->precision, "precision", 0.005));
  REIN_TRY(read_number(&desc->budget_ms, "budget_ms", 1000));
  return read_number(&desc->warm_up_ms, "warm_up_ms", 20);
}

static rein_status add_subject(session *self, const rein_work *work) {
  RN_REQUIRE(work);
  RN_DESCRIPTOR(rein_work, read, work);
  if (!!read.function.id + !!read.executable.id + !!read.callback != 1)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "a rein_work needs just one of `function`, `executable` and `callback`");
  if (read.reserved) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "rein_work.reserved must be zero");
  if (read.arg_count > REIN_MAX_ARGS)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "rein_work.arg_count is %zu; the most is %d",
                   read.arg_count, REIN_MAX_ARGS);
  if (read.arg_count) RN_REQUIRE(read.args);
  if (read.buffer_count) RN_REQUIRE(read.buffers);
  self->subjects[self->count++].work = read;
  return REIN_OK;
}

static double ms_since(uint64_t ns) {
  return (double)(rn_now_ns() - ns) / RN_NS_PER_MS;
}

static rein_status warm_up(session *self) {
  uint64_t began = rn_now_ns();
  do {
    for (size_t i = 0; i < self->count; i++)
      REIN_TRY(rn_sampler_run(&self->sampler, &self->subjects[i], &(double){0}));
  } while (ms_since(began) < self->desc.warm_up_ms);
  return REIN_OK;
}

static rein_status sample_each(session *self, size_t first) {
  double us[2] = {0};
  for (size_t turn = 0; turn < self->count; turn++) {
    size_t i = (first + turn) % self->count;
    REIN_TRY(rn_sampler_run(&self->sampler, &self->subjects[i], &us[i]));
    REIN_TRY(rn_series_add(&self->times[i], us[i]));
  }
  return self->count == 2 ? rn_series_add(&self->differences, us[1] - us[0]) : REIN_OK;
}

/* A comparison may also stop once the difference is far larger than its uncertainty. */
static bool is_precise(session *self) {
  double wanted = self->desc.precision * rn_series_median(&self->times[0]), margin;
  if (self->count == 1) return rn_series_is_steady(&self->times[0], fmax(wanted, RN_TICK_US / 2));
  double difference = rn_series_trimmed_mean(&self->differences, &margin);
  return margin <= fmax(fmax(wanted, RN_TICK_US / 4), fabs(difference) / 8);
}

/* Each look is a chance to stop by luck, and costs a sort, so they come ever more seldom. */
static rein_status sample(session *self) {
  const rein_timing_desc *desc = &self->desc;
  uint64_t began = rn_now_ns(), seed = began;
  for (size_t taken = 1, look = FIRST_LOOK;; taken++) {
    REIN_TRY(sample_each(self, rn_random(&seed) % 2));
    bool is_last = desc->samples ? taken == desc->samples
                                 : taken == REIN_MAX_SAMPLES || (taken >= FEWEST_SAMPLES &&
                                                                 ms_since(began) > desc->budget_ms);
    if (!is_last && (desc->samples || taken < look)) continue;
    self->is_steady = is_precise(self);
    if (is_last || self->is_steady) return REIN_OK;
    look += look / 2;
  }
}

static rein_status measure(session *self, rein_stream stream) {
  rn_sampler *sampler = &self->sampler;
  REIN_TRY(rn_sampler_open(sampler, stream));
  sampler->cold_l2 = self->desc.cold_l2;
  for (size_t i = 0; i < self->count && !self->desc.no_restore; i++)
    REIN_TRY(rn_saved_add_work(&sampler->saved, &sampler->probes, &self->subjects[i].work));
  REIN_TRY(rn_saved_take(&sampler->saved, &sampler->probes, false));
  rein_status status = warm_up(self);
  if (status == REIN_OK) status = sample(self);
  if (!self->is_steady) sampler->flags |= REIN_TIMING_UNSTEADY;
  return RN_AND_THEN(status, rn_saved_reset(&sampler->saved, &sampler->probes));
}

static double per_second(uint64_t amount, double us) {
  return 1e6 * (double)amount / us;
}

rein_status rein_time(rein_stream stream, const rein_work *work, const rein_timing_desc *desc,
                      rein_timing *timing) {
  REIN_TRY(RN_DESCRIPTOR_OUTPUT(timing, NULL));
  RN_AT_EXIT(session_close) session self = {0};
  REIN_TRY(read_desc(desc, &self.desc));
  REIN_TRY(add_subject(&self, work));
  REIN_TRY(measure(&self, stream));
  rein_timing result = {.flags = self.sampler.flags,
                        .overhead_us = rn_sampler_overhead(&self.sampler, self.subjects)};
  rn_series_summarize(self.times, &result);
  result.bytes_per_second = per_second(self.subjects->work.bytes, result.median_us);
  result.operations_per_second = per_second(self.subjects->work.operations, result.median_us);
  return RN_DESCRIPTOR_OUTPUT(timing, &result);
}

rein_status rein_time_compare(rein_stream stream, const rein_work *baseline,
                              const rein_work *candidate, const rein_timing_desc *desc,
                              rein_comparison *comparison) {
  REIN_TRY(RN_DESCRIPTOR_OUTPUT(comparison, NULL));
  RN_AT_EXIT(session_close) session self = {0};
  REIN_TRY(read_desc(desc, &self.desc));
  REIN_TRY(add_subject(&self, baseline));
  REIN_TRY(add_subject(&self, candidate));
  REIN_TRY(measure(&self, stream));
  rein_comparison result = {.flags = self.sampler.flags,
                            .samples = (uint32_t)self.differences.count,
                            .baseline_us = rn_series_median(&self.times[0]),
                            .candidate_us = rn_series_median(&self.times[1])};
  double margin, difference = rn_series_trimmed_mean(&self.differences, &margin);
  double base = result.baseline_us;
  result.ratio = fmax(1 + difference / base, 0);
  result.low_ratio = fmax(result.ratio - margin / base, 0);
  result.high_ratio = result.ratio + margin / base;
  if (fabs(difference) > fmax(margin, fmax(LEAST_DIFFERENCE * base, RN_TICK_US / 2)))
    result.verdict = difference < 0 ? REIN_FASTER : REIN_SLOWER;
  return RN_DESCRIPTOR_OUTPUT(comparison, &result);
}
