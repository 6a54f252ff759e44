/* Trying one variant on the device: is it right, and how fast? */
#ifndef RN_MEASURE_TUNING_TRIAL_H
#define RN_MEASURE_TUNING_TRIAL_H

#include "measure/timing/sampler.h"
#include "measure/timing/statistics.h"
#include "measure/tuning/judge.h"

#define RN_MOST_FINALISTS 6

/* A loaded variant. Set the first three, and leave the rest zero. */
typedef struct rn_contender {
  uint64_t number;
  rein_function function; /* owned */
  rein_launch_desc shape;

  rn_subject subject;
  rn_series times;
  rein_variant_outcome outcome;
  double us; /* after its first run alone, that one's */
} rn_contender;

void rn_contender_free(rn_contender *contender);

/* What all trials of a search share. Zero is empty. */
typedef struct rn_trials {
  rn_sampler sampler;
  rn_judge judge;
  const rein_arg *args;
  size_t arg_count;
  bool is_noisy;    /* the device shares its cores with the compilers */
  char reason[512]; /* why the latest contender is wrong */

  /* The fastest so far, in order, with room for one that is on its way in. */
  rn_contender finalists[RN_MOST_FINALISTS + 1];
  size_t finalist_count;
} rn_trials;

/* Close it on failure too. */
rein_status rn_trials_open(rn_trials *trials, rein_stream stream, const rein_search_desc *desc,
                           const rein_arg *args, size_t count);
void rn_trials_close(rn_trials *trials);

/* Runs it once, and sets its outcome to WRONG or else leaves that. A failure is the launch's. */
rein_status rn_trials_check(rn_trials *trials, rn_contender *contender,
                            const rein_variant *variant);

/* Then times one that was right, for less long the further it is behind `best_us`, and checks it
 * again, since a race may be wrong only sometimes. It sets the outcome and the time. */
rein_status rn_trials_time(rn_trials *trials, rn_contender *contender, const rein_variant *variant,
                           double best_us);

/* Takes over a contender that has been timed, if it may yet be the fastest. */
void rn_trials_shortlist(rn_trials *trials, rn_contender *contender);

/* Times the finalists again, by turns, now that no compiler is running. If one fails, `*culprit` is
 * that one. */
rein_status rn_trials_play_off(rn_trials *trials, const rn_contender **culprit);

#endif
