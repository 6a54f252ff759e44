/* A guided search begins with a random sample. Then it draws candidates, most of them a step or two
 * from a fast variant, and takes the one that the variants around it speak best for. Speed is far
 * from smooth in the parameters, so the model is local and knows only ranks. */
#include "measure/tuning/strategy.h"

#include <math.h>

#include "base/alloc.h"
#include "measure/timing/statistics.h"

#define LONGEST_WALK 1000000
#define RANDOM_START 12
#define RANDOM_EVERY 8 /* so that a search can leave a local best */
#define CANDIDATES 48
#define ELITE 6

/* A prime above any size of space, so that stepping by it visits every number once. */
#define WALK_STEP UINT64_C(0x1fffffffffffffff)

static bool is_taken(const rn_strategy *self, uint64_t number) {
  return rn_pointer_map_find(&self->taken, (void *)(uintptr_t)(number + 1));
}

rein_status rn_strategy_take(rn_strategy *strategy, uint64_t number) {
  return rn_pointer_map_add(&strategy->taken, (void *)(uintptr_t)(number + 1)) ? REIN_OK
                                                                               : rn_fail_memory();
}

rein_status rn_strategy_note(rn_strategy *strategy, uint64_t number, double us) {
  REIN_TRY(rn_strategy_take(strategy, number));
  strategy->noted++;
  if (!strategy->is_guided) return REIN_OK;
  if (!RN_RESERVE(strategy->trials, strategy->trial_capacity, strategy->trial_count + 1))
    return rn_fail_memory();
  size_t place = strategy->trial_count++;
  for (; place > 0 && strategy->trials[place - 1].us > us; place--)
    strategy->trials[place] = strategy->trials[place - 1];
  strategy->trials[place] = (rn_trial){number, us};
  return REIN_OK;
}

static bool is_open(const rn_strategy *self, uint64_t number) {
  return !is_taken(self, number) && self->allows(self->user, number);
}

static uint64_t below(rn_strategy *self, uint64_t limit) {
  return rn_random(&self->seed) % limit;
}

/* Leaves the walk at what it finds, which is then taken. */
static bool walk(rn_strategy *self, uint64_t *number) {
  uint64_t size = self->space->size, end = RN_MIN(size, self->walked + LONGEST_WALK);
  for (; self->walked < end; self->walked++) {
    *number = self->is_guided
                  ? (uint64_t)(__extension__(unsigned __int128) self->walked * WALK_STEP % size)
                  : self->walked;
    if (is_open(self, *number)) return true;
  }
  self->is_exhausted = self->walked == size;
  return false;
}

/* The walk is regular, so it serves only where chance finds nothing. */
static bool draw(rn_strategy *self, uint64_t *number) {
  for (int attempt = 0; attempt < CANDIDATES; attempt++)
    if (is_open(self, *number = below(self, self->space->size))) return true;
  return walk(self, number);
}

static uint64_t change_one(rn_strategy *self, uint64_t number) {
  size_t i = below(self, self->space->count);
  const rn_tuned_param *param = &self->space->params[i];
  size_t from = rn_space_step(self->space, number, i), to = below(self, param->count);
  if (param->is_integer && below(self, 3)) to = from + 2 * below(self, 2) - 1;
  return to < param->count ? number + (to - from) * param->stride : number;
}

static uint64_t near_elite(rn_strategy *self) {
  size_t elite = RN_MIN(self->trial_count, ELITE), first = below(self, elite);
  size_t second = below(self, elite);
  uint64_t number = self->trials[RN_MIN(first, second)].number;
  do {
    number = change_one(self, number);
  } while (below(self, 2));
  return number;
}

/* Integers are taken to be listed in order, so near values count as nearer. */
static double distance(const rn_space *space, uint64_t a, uint64_t b) {
  double sum = 0;
  for (size_t i = 0; i < space->count; i++) {
    double steps = fabs((double)rn_space_step(space, a, i) - (double)rn_space_step(space, b, i));
    if (steps > 0)
      sum += space->params[i].is_integer ? 0.5 + steps / (double)space->params[i].count : 1;
  }
  return sum;
}

/* Lower is better. The logarithm of a rank makes much of the differences among the fastest. */
static double predict(const rn_strategy *self, uint64_t number) {
  double sum = 0, weights = 0;
  for (size_t rank = 0; rank < self->trial_count; rank++) {
    double weight = pow(distance(self->space, number, self->trials[rank].number), -3);
    sum += weight * log((double)rank + 1);
    weights += weight;
  }
  return sum / weights;
}

static bool choose(rn_strategy *self, uint64_t *number) {
  double least = INFINITY;
  if (self->trial_count < RANDOM_START || self->given % RANDOM_EVERY == 0)
    return draw(self, number);
  for (int i = 0; i < CANDIDATES; i++) {
    uint64_t candidate = near_elite(self);
    double predicted = is_open(self, candidate) ? predict(self, candidate) : INFINITY;
    if (predicted >= least) continue;
    least = predicted;
    *number = candidate;
  }
  return least < INFINITY || draw(self, number);
}

rein_status rn_strategy_next(rn_strategy *strategy, uint64_t *number, bool *found) {
  *found = !strategy->is_exhausted &&
           (strategy->is_guided ? choose(strategy, number) : walk(strategy, number));
  strategy->given += *found;
  return *found ? rn_strategy_take(strategy, *number) : REIN_OK;
}

bool rn_strategy_has_noted_all(rn_strategy *strategy) {
  return strategy->noted >= strategy->taken.count && !walk(strategy, &(uint64_t){0}) &&
         strategy->is_exhausted;
}

void rn_strategy_free(rn_strategy *strategy) {
  rn_pointer_map_free(&strategy->taken);
  rn_free(strategy->trials);
}
