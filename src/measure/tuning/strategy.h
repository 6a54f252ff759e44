/* The order in which variants are tried: as they are numbered, or guided by the times so far. */
#ifndef RN_MEASURE_TUNING_STRATEGY_H
#define RN_MEASURE_TUNING_STRATEGY_H

#include "base/pointer_map.h"
#include "measure/tuning/space.h"

typedef struct rn_trial {
  uint64_t number;
  double us; /* INFINITY for a failure */
} rn_trial;

/* Set the first five, and leave the rest zero. */
typedef struct rn_strategy {
  const rn_space *space;
  bool is_guided;
  bool (*allows)(void *user, uint64_t number);
  void *user;
  uint64_t seed;

  rn_pointer_map taken; /* the numbers that were given out or noted, plus 1 */
  rn_trial *trials;     /* fastest first */
  size_t trial_count, trial_capacity;
  uint64_t walked; /* how far the walk through the whole space has come */
  size_t noted;
  size_t given;      /* by rn_strategy_next() */
  bool is_exhausted; /* every variant that is allowed has been taken */
} rn_strategy;

/* Notes a time, of a variant that was given out or not. */
rein_status rn_strategy_note(rn_strategy *strategy, uint64_t number, double us);

/* Marks a variant as given out. */
rein_status rn_strategy_take(rn_strategy *strategy, uint64_t number);

/* Gives out one that is allowed and not taken. `*found` is false if there is none, or if none is
 * among the next million. */
rein_status rn_strategy_next(rn_strategy *strategy, uint64_t *number, bool *found);

/* Whether every variant that is allowed has had its time noted. */
bool rn_strategy_has_noted_all(rn_strategy *strategy);

void rn_strategy_free(rn_strategy *strategy);

#endif
