/* What a tuner knows: for each problem, the variants' outcomes and the choice among them. It
 * changes only by records, whether they are read or new, so memory and the file cannot disagree. */
#ifndef RN_MEASURE_TUNING_RESULTS_H
#define RN_MEASURE_TUNING_RESULTS_H

#include "base/pointer_map.h"
#include "base/thread.h"
#include "measure/tuning/record.h"
#include "measure/tuning/space.h"

/* It never changes, and lasts as long as the tuner. */
typedef struct rn_result {
  rein_variant variant;
  uint64_t number;
  rn_record record;
} rn_result;

static inline bool rn_result_is_right(const rn_result *result) {
  return result->variant.outcome == REIN_VARIANT_TIMED ||
         result->variant.outcome == REIN_VARIANT_DROPPED;
}

typedef struct rn_problem {
  const char *text;
  rn_pointer_map outcomes; /* an rn_result or NULL for each number, which is kept plus 1 */
  uint64_t settled;        /* a hash of the latest search that this tuner has finished, or 0 */
  bool is_complete;        /* as that search ended */
  rn_record choice;        /* the latest that `best` came from */

  /* These take the lock, since any thread reads them. */
  const rn_result *best;  /* or NULL */
  rein_function function; /* of `best`, once that has been loaded */
  rein_launch_desc shape;
} rn_problem;

/* One thread at a time may change it or list outcomes. Others take `lock` to read a choice. */
typedef struct rn_results {
  const rn_space *space;
  rn_key code;
  rn_rwlock lock;
  rn_map problems;
  rn_arena arena;
} rn_results;

void rn_results_free(rn_results *results);

/* NULL if nothing is known of it. */
static inline rn_problem *rn_results_find(const rn_results *results, const char *problem) {
  return rn_map_get(&results->problems, problem, strlen(problem));
}

/* Finds it, or adds it. */
rein_status rn_results_open(rn_results *results, const char *text, rn_problem **problem);

/* A record of other code, or of a variant that is not in the space, changes nothing. */
rein_status rn_results_apply(rn_results *results, const rn_record *record);

/* Applies those of rn_records_open(), for one problem, or for all if that is NULL. */
rein_status rn_results_apply_lines(rn_results *results, rn_bytes *lines, const char *problem);

/* Writes records that give all that is known. */
void rn_results_write(const rn_results *results, rn_text *text);

/* NULL if it has no outcome. */
const rn_result *rn_problem_outcome(const rn_problem *problem, uint64_t number);

/* Leaves the variant without one, in memory alone. */
void rn_problem_discard(rn_problem *problem, uint64_t number);

/* Gives an array for rn_free(): the right ones, fastest first, and then the rest in order. */
rein_status rn_problem_rank(const rn_problem *problem, const rn_result ***ranked, size_t *count);

#endif
