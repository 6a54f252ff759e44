/* A copy of a graph at one moment, with its nodes sorted for running. An executable graph is one,
 * and so is each graph inside it. */
#ifndef RN_CPU_DRIVER_SNAPSHOT_H
#define RN_CPU_DRIVER_SNAPSHOT_H

#include "cpu/driver/graph.h"

/* The copy of one node. */
typedef struct rn_sw_step {
  rn_sw_command command;
  rn_cu_node origin;
  rn_sw_snapshot **inner; /* the child or the bodies */
  size_t inner_count;
  size_t *after, after_count; /* indices of the steps that it depends on */
  bool disabled;
} rn_sw_step;

/* It never changes while more than one reference is held. */
struct rn_sw_snapshot {
  rn_sw_object object;
  rn_sw_step *steps; /* in the order of the graph's nodes */
  size_t count;
  size_t *order; /* their indices, in the order that they run */
  rn_sw_references retained;
  size_t event_count; /* of event nodes, here and in inner snapshots */
  bool cyclic, has_conditional, has_host, has_memory, has_stream_value; /* likewise */
};

rein_status rn_sw_snapshot_make(const rn_sw_graph *graph, rn_sw_snapshot **snapshot);

/* Replaces a shared snapshot with a copy that may be changed. */
rein_status rn_sw_snapshot_unshare(rn_sw_snapshot **snapshot);

#endif
