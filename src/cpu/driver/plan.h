/* A copy of a graph at one moment, with its nodes sorted for running. An executable graph is one,
 * and so is the inside of a child graph node. */
#ifndef RN_CPU_DRIVER_PLAN_H
#define RN_CPU_DRIVER_PLAN_H

#include "cpu/driver/graph.h"

typedef struct rn_sw_step {
  rn_sw_command command;
  rn_cu_node origin;
  rn_sw_plan *inner; /* the child or the body */
  size_t *after, after_count;
  bool disabled;
} rn_sw_step;

/* It never changes while more than one reference is held. */
struct rn_sw_plan {
  rn_sw_object object;
  rn_sw_step *steps; /* in the order of the graph's nodes */
  size_t count;
  size_t *order; /* in which to run them */
  rn_sw_holdings holdings;
  unsigned depth;
  bool cyclic, has_conditional, has_host; /* here or in any inner plan */
};

rein_status rn_sw_plan_make(const rn_sw_graph *graph, rn_sw_plan **plan);

/* Replaces a shared plan with a copy that may be changed. */
rein_status rn_sw_plan_unshare(rn_sw_plan **plan);

/* The command that runs it. The caller keeps it alive for that long. */
rn_sw_command rn_sw_plan_command(const rn_sw_plan *plan);

#endif
