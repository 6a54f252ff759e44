/* Threads that compile variants, while the thread that asked for them times others. */
#ifndef RN_MEASURE_TUNING_BUILDERS_H
#define RN_MEASURE_TUNING_BUILDERS_H

#include "measure/tuning/recipe.h"

#define RN_MOST_BUILDERS 64

typedef struct rn_variant_build {
  rn_link link;
  rn_point point;
  enum { RN_BUILD_WAITING, RN_BUILD_RUNNING, RN_BUILD_DONE } state;
  rein_image image; /* zero on failure */
  rn_error_slot failure;
} rn_variant_build;

typedef struct rn_builders {
  const rn_recipe *recipe;
  size_t most_threads, thread_count;
  rn_thread threads[RN_MOST_BUILDERS];
  size_t outstanding; /* asked for, and not yet taken */

  rn_mutex lock; /* guards the rest, and each build's state */
  rn_condition changed;
  rn_link builds; /* in the order asked for */
  bool is_closing;
} rn_builders;

void rn_builders_open(rn_builders *builders, const rn_recipe *recipe);

/* Waits for the compilations under way, and drops the rest. */
void rn_builders_close(rn_builders *builders);

rein_status rn_builders_add(rn_builders *builders, uint64_t number);

/* Waits for any outstanding build, or for the oldest. Free it with rn_variant_build_free(). */
rn_variant_build *rn_builders_take(rn_builders *builders, bool in_order);
void rn_variant_build_free(rn_variant_build **build);

#endif
