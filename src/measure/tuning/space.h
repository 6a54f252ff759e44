/* A tuner's parameters. Each combination of their values has a number, in which the last parameter
 * changes fastest. */
#ifndef RN_MEASURE_TUNING_SPACE_H
#define RN_MEASURE_TUNING_SPACE_H

#include <rein/tuner.h>

#include "base/arena.h"
#include "base/key.h"
#include "image/span.h"

#define RN_MOST_VALUES 1024
#define RN_MOST_VALUE_SIZE 128

typedef struct rn_tuned_param {
  size_t count;
  const char **texts;
  int64_t *values;
  bool is_integer; /* in all its values */
  uint64_t stride; /* between the numbers of combinations that differ by one step of it */
} rn_tuned_param;

/* Zero is empty. */
typedef struct rn_space {
  size_t count;
  const char *names[REIN_MAX_TUNED_PARAMS];
  rn_tuned_param params[REIN_MAX_TUNED_PARAMS];
  uint64_t size;
  rn_key key;
  rn_arena arena;
} rn_space;

/* Reads rein_tuner_desc.params. Free `space` on failure too. */
rein_status rn_space_read(const char *const *params, rn_space *space);
void rn_space_free(rn_space *space);

/* The parameter's place, or `space->count`. */
size_t rn_space_find_param(const rn_space *space, rn_span name);

/* Which of its values a parameter has in a combination. */
static inline size_t rn_space_step(const rn_space *space, uint64_t number, size_t param) {
  return (size_t)(number / space->params[param].stride % space->params[param].count);
}

/* The number of the combination that has this name, in whatever order that lists the parameters.
 * False if there is none. */
bool rn_space_find(const rn_space *space, const char *name, uint64_t *number);

/* One combination, with room for what `variant` points to. */
typedef struct rn_point {
  rein_variant variant;
  uint64_t number;
  const char *texts[REIN_MAX_TUNED_PARAMS];
  int64_t values[REIN_MAX_TUNED_PARAMS];
  char name[REIN_MAX_TUNED_PARAMS * (2 * RN_MOST_VALUE_SIZE + 2)];
} rn_point;
void rn_space_point(const rn_space *space, uint64_t number, rn_point *point);

#endif
