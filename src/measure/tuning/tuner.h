/* The object behind rein_tuner. */
#ifndef RN_MEASURE_TUNING_TUNER_H
#define RN_MEASURE_TUNING_TUNER_H

#include <limits.h>

#include "measure/tuning/recipe.h"
#include "measure/tuning/results.h"
#include "measure/tuning/rules.h"

typedef struct rn_tuner {
  rn_object object;
  rn_space space;
  rn_recipe recipe;
  rn_rules rules;
  char path[PATH_MAX]; /* of its file, or "" */
  bool is_path_given;

  rn_mutex searching; /* held to change `results` or to list them */
  rn_results results;
} rn_tuner;

/* Makes NULL "", and refuses one that is too long. */
rein_status rn_problem_check(const char **problem);

/* `searching` is held for the rest. Only trouble with a file that the caller gave is a failure. */

/* Applies the file's records of one problem, or of all if that is NULL. */
rein_status rn_tuner_read_file(rn_tuner *tuner, const char *problem);

/* Adds a record of the tuner's code to its file. One that forgets takes the place of what it
 * forgets, so that the file does not grow with every retuning. */
rein_status rn_tuner_store(rn_tuner *tuner, rn_record record);

/* The same, and applies it. */
rein_status rn_tuner_add(rn_tuner *tuner, rn_record record);

#endif
