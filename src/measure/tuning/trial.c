#include "measure/tuning/trial.h"

#include <math.h>

#include "base/host.h"

#define FEWEST_SAMPLES 3
#define MOST_SAMPLES 15
#define SAMPLING_NS (20 * RN_NS_PER_MS)

/* A variant is dropped if its quickest run is this many times the best median. A GPU repeats itself
 * closely, and a first run may spend up to FIRST_RUN_US there on more than the kernel. On the
 * host's cores it takes more to be sure, and before the fewest samples are in, more than a run can
 * lose to other processes. */
#define CLEARLY_SLOW 1.3
#define FIRST_RUN_US 500
#define NOISY_CLEARLY_SLOW 1.5
#define PREEMPTED_US 50000

/* A finalist is within this of the fastest. */
#define CLOSE 1.15
#define FEWEST_ROUNDS 5
#define MOST_ROUNDS 200
#define PLAY_OFF_NS (150 * RN_NS_PER_MS)

void rn_contender_free(rn_contender *contender) {
  rein_scope_exit(&contender->function);
  rn_series_free(&contender->times);
}

rein_status rn_trials_open(rn_trials *trials, rein_stream stream, const rein_search_desc *desc,
                           const rein_arg *args, size_t count) {
  rn_sampler *sampler = &trials->sampler;
  trials->args = args;
  trials->arg_count = count;
  REIN_TRY(rn_sampler_open(sampler, stream));
  trials->is_noisy = sampler->probes.is_on_host;
  sampler->cold_l2 = desc->cold_l2;
  sampler->timeout_ns = (uint64_t)ceil(desc->timeout_ms * RN_NS_PER_MS);
  return rn_judge_open(&trials->judge, &sampler->probes, &sampler->saved, desc, args, count);
}

void rn_trials_close(rn_trials *trials) {
  while (trials->finalist_count)
    rn_contender_free(&trials->finalists[--trials->finalist_count]);
  rn_judge_free(&trials->judge);
  rn_sampler_close(&trials->sampler);
}

/* A contender may have been moved since its last run. */
static rein_status run(rn_trials *trials, rn_contender *contender, double *us) {
  contender->subject.work = *REIN_WORK(.function = contender->function, .launch = &contender->shape,
                                       .args = trials->args, .arg_count = trials->arg_count);
  return rn_sampler_run(&trials->sampler, &contender->subject, us);
}

static rein_status sample(rn_trials *trials, rn_contender *contender, double *us) {
  REIN_TRY(run(trials, contender, us));
  return rn_series_add(&contender->times, *us);
}

static rein_status judge(rn_trials *trials, rn_contender *contender, const rein_variant *variant) {
  REIN_TRY(rn_judge_check(&trials->judge, variant, contender->function, trials->reason,
                          sizeof trials->reason));
  if (*trials->reason) contender->outcome = REIN_VARIANT_WRONG;
  return REIN_OK;
}

rein_status rn_trials_check(rn_trials *trials, rn_contender *contender,
                            const rein_variant *variant) {
  REIN_TRY(rn_saved_reset(&trials->sampler.saved, &trials->sampler.probes));
  REIN_TRY(run(trials, contender, &contender->us));
  return judge(trials, contender, variant);
}

static double clearly_slow_us(const rn_trials *trials, size_t samples, double best_us) {
  if (!trials->is_noisy) return CLEARLY_SLOW * best_us + 1;
  return NOISY_CLEARLY_SLOW * best_us + (samples < FEWEST_SAMPLES ? PREEMPTED_US : 1);
}

rein_status rn_trials_time(rn_trials *trials, rn_contender *contender, const rein_variant *variant,
                           double best_us) {
  const rn_series *times = &contender->times;
  double least = INFINITY, us;
  bool is_hopeless = !trials->is_noisy && contender->us > CLEARLY_SLOW * best_us + FIRST_RUN_US;
  contender->outcome = is_hopeless ? REIN_VARIANT_DROPPED : REIN_VARIANT_TIMED;
  if (is_hopeless) return rn_series_add(&contender->times, contender->us);
  for (uint64_t began = rn_now_ns();
       times->count < FEWEST_SAMPLES ||
       (times->count < MOST_SAMPLES && rn_now_ns() - began < SAMPLING_NS);) {
    REIN_TRY(sample(trials, contender, &us));
    least = fmin(least, us);
    if (least <= clearly_slow_us(trials, times->count, best_us)) continue;
    contender->outcome = REIN_VARIANT_DROPPED;
    break;
  }
  contender->us = rn_series_median(&contender->times);
  REIN_TRY(rn_saved_scan(&trials->sampler.saved, &trials->sampler.probes));
  return judge(trials, contender, variant);
}

void rn_trials_shortlist(rn_trials *trials, rn_contender *contender) {
  rn_contender *finalists = trials->finalists;
  size_t place = trials->finalist_count++;
  for (; place > 0 && finalists[place - 1].us > contender->us; place--)
    finalists[place] = finalists[place - 1];
  finalists[place] = *contender;
  *contender = (rn_contender){0};
  while (trials->finalist_count > RN_MOST_FINALISTS ||
         finalists[trials->finalist_count - 1].us > CLOSE * finalists[0].us + RN_TICK_US)
    rn_contender_free(&finalists[--trials->finalist_count]);
}

rein_status rn_trials_play_off(rn_trials *trials, const rn_contender **culprit) {
  rn_contender *finalists = trials->finalists;
  size_t count = trials->finalist_count;
  *culprit = NULL;
  REIN_TRY(rn_saved_reset(&trials->sampler.saved, &trials->sampler.probes));
  for (size_t i = 0; i < count; i++) {
    rn_series_free(&finalists[i].times);
    finalists[i].subject.has_run = false;
  }
  uint64_t began = rn_now_ns();
  for (size_t round = 0; round <= FEWEST_ROUNDS ||
                         (count > 1 && round <= MOST_ROUNDS && rn_now_ns() - began < PLAY_OFF_NS);
       round++)
    for (size_t turn = 0; turn < count; turn++) {
      rn_contender *next = &finalists[(round + turn) % count];
      *culprit = next;
      REIN_TRY((round ? sample : run)(trials, next, &(double){0}));
    }
  for (size_t i = 0; i < count; i++)
    finalists[i].us = rn_series_median(&finalists[i].times);
  return REIN_OK;
}
