/* Which variants a problem allows, and the shape that each is launched with. */
#ifndef RN_MEASURE_TUNING_RULES_H
#define RN_MEASURE_TUNING_RULES_H

#include "measure/tuning/space.h"

/* Zero is empty. */
typedef struct rn_rules {
  const rn_space *space;
  rn_strings shape; /* the grid, the block and the shared bytes; "" for one that is not given */
  rn_strings constraints, defines;
  rein_constraint_callback allows;
  rein_shape_callback shapes;
  void *user;
} rn_rules;

/* Free `rules` on failure too. */
rein_status rn_rules_read(const rein_tuner_desc *desc, const char *const *defines,
                          const rn_space *space, rn_rules *rules);
void rn_rules_free(rn_rules *rules);

/* Checks the syntax and the names of every expression, which the rest then count on. */
rein_status rn_rules_check(const rn_rules *rules, const char *problem);

/* A constraint that is undefined, as by a division by zero, does not hold. */
bool rn_rules_allow(const rn_rules *rules, const char *problem, const rein_variant *variant);

rein_status rn_rules_shape(const rn_rules *rules, const char *problem, const rein_variant *variant,
                           rein_launch_desc *shape);

#endif
