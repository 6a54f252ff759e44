/* The graphs that a batched stream has made of sequences that it has seen. They hold no reference:
 * every address in one is patched before it runs again, and it goes before its kernels' module. */
#ifndef RN_RUNTIME_BATCH_REPLAY_H
#define RN_RUNTIME_BATCH_REPLAY_H

#include "runtime/batch/operation.h"

#define RN_MOST_STORED_GRAPHS 128
#define RN_REMEMBERED_SEQUENCES 256

typedef struct rn_stored_graph rn_stored_graph;

/* Zero is empty. Its owner provides the locking. */
typedef struct rn_replays {
  /* In the order of their making. The hashes lie apart so that a search reads few cache lines. */
  uint64_t hashes[RN_MOST_STORED_GRAPHS];
  rn_stored_graph *graphs[RN_MOST_STORED_GRAPHS];
  size_t count, node_count;

  uint64_t seen[RN_REMEMBERED_SEQUENCES]; /* a ring of the hashes of sequences with no graph */
  size_t seen_count;

  uint64_t building_debt; /* see may_build() */
  uint64_t graphs_built, graph_launches;
  uint64_t step_began; /* `graph_launches` when the step began */
} rn_replays;

/* The context is entered, or lost, for all of these. */

/* Launches the sequence as a graph if it is familiar. Otherwise, or if the driver refuses anything,
 * it is false and has queued nothing. It records no failure. */
bool rn_replay(rn_replays *replays, rn_context *context, const rn_sequence *sequence,
               rn_cu_stream stream);

/* A step is the work between two flushes. Where a sequence recurs within one, as a model's layers
 * do, each place gets a graph of its own, so that little is left to patch in the next step. */
static inline void rn_replays_end_step(rn_replays *replays) {
  replays->step_began = replays->graph_launches;
}

/* Destroys the graphs that have a kernel of `module`, or all of them if that is NULL. */
void rn_replays_forget(rn_replays *replays, rn_context *context, const rn_object *module);

#endif
