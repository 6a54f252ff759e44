/* How a tuner's variants are built: its code, and what each parameter is to that code. */
#ifndef RN_MEASURE_TUNING_RECIPE_H
#define RN_MEASURE_TUNING_RECIPE_H

#include "compile/common/input.h"
#include "measure/tuning/space.h"
#include "runtime/context/context.h"

/* Zero is empty. It never changes, so any thread may compile from it. */
typedef struct rn_recipe {
  rn_context *context; /* a reference */
  const rn_space *space;
  rn_input input;
  rein_jit_desc jit;
  char *kernel;
  uint64_t template_params; /* a bit for each that `kernel` names */
  rein_prepare_callback prepare;
  void *user;
  /* Of the code, the device's model and the compiler. No path is in it, so that results can ship.
   * It is empty if the code includes a header that rein cannot follow. */
  rn_key key;
} rn_recipe;

/* Free `recipe` on failure too. */
rein_status rn_recipe_read(const rein_tuner_desc *desc, rn_context *context, const rn_space *space,
                           rn_recipe *recipe);
void rn_recipe_free(rn_recipe *recipe);

rein_status rn_recipe_compile(const rn_recipe *recipe, const rein_variant *variant,
                              rein_image *image);

/* `*is_users_failure` says whether a failure came from the `prepare` callback. */
rein_status rn_recipe_load(const rn_recipe *recipe, const rein_variant *variant, rein_image image,
                           rein_function *function, bool *is_users_failure);

#endif
