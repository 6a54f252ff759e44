#include "runtime/batch/replay.h"

#include "base/alloc.h"

/* Below this, launching a graph saves nothing. */
#define SHORTEST_GRAPH 4
#define MOST_STORED_NODES 4096
#define MOST_GRAPHS_OF_A_SEQUENCE 4

/* Building a node costs more than launching it, so building is rationed: each node adds to a debt
 * that operations pay off. A stream whose graphs never run again thus loses a few percent. */
#define DEBT_FOR_A_NODE 32
#define REPAID_BY_A_PLAIN_OPERATION 1
#define REPAID_BY_A_REPLAYED_OPERATION 8
#define MOST_DEBT ((uint64_t)DEBT_FOR_A_NODE * MOST_STORED_NODES / 2)

struct rn_stored_graph {
  rn_cu_graph graph; /* kept because its nodes name those of the executable */
  rn_cu_executable executable;
  uint64_t last_launch; /* the value of `graph_launches` after it */
  rn_sequence now;      /* what the executable would run */
  rn_cu_node nodes[];
};

static uint64_t hash_of(const rn_sequence *sequence) {
  uint64_t hash = sequence->count;
  for (size_t i = 0; i < sequence->count; i++)
    hash = rn_mix(hash, rn_operation_signature(&sequence->operations[i]));
  return hash;
}

static size_t param_bytes_of(const rn_sequence *sequence) {
  size_t bytes = 0;
  for (size_t i = 0; i < sequence->count; i++)
    bytes += rn_operation_param_bytes(&sequence->operations[i]);
  return bytes;
}

static bool fits(const rn_stored_graph *stored, const rn_sequence *sequence) {
  if (stored->now.count != sequence->count) return false;
  for (size_t i = 0; i < sequence->count; i++)
    if (rn_operation_signature(&stored->now.operations[i]) !=
        rn_operation_signature(&sequence->operations[i]))
      return false;
  return true;
}

/* The driver lets queued launches finish. */
static void destroy(rn_context *context, rn_stored_graph *stored) {
  if (!rn_context_lost(context)) {
    if (stored->executable) context->driver->cuGraphExecDestroy(stored->executable);
    if (stored->graph) context->driver->cuGraphDestroy(stored->graph);
  }
  rn_free(stored->now.operations);
  rn_free(stored->now.params);
  rn_free(stored);
}

static void evict(rn_replays *replays, rn_context *context, size_t index) {
  replays->node_count -= replays->graphs[index]->now.count;
  destroy(context, replays->graphs[index]);
  for (replays->count--; index < replays->count; index++) {
    replays->hashes[index] = replays->hashes[index + 1];
    replays->graphs[index] = replays->graphs[index + 1];
  }
}

static void make_room(rn_replays *replays, rn_context *context, size_t node_count) {
  while (replays->count == RN_MOST_STORED_GRAPHS ||
         replays->node_count + node_count > MOST_STORED_NODES) {
    size_t oldest = 0;
    for (size_t i = 1; i < replays->count; i++)
      if (replays->graphs[i]->last_launch < replays->graphs[oldest]->last_launch) oldest = i;
    evict(replays, context, oldest);
  }
}

/* A caller's dependent launch may count on all but the previous kernel having ended, which is not
 * so if that one overlaps its start. */
static bool starts_early(const rn_operation *earlier, const rn_operation *later) {
  if (earlier->kind != RN_OPERATION_LAUNCH || later->kind != RN_OPERATION_LAUNCH) return false;
  return later->launch.kernel->overlaps_start ||
         (later->dependent && !earlier->launch.kernel->overlaps_start);
}

/* Makes node `index` follow the one before it. */
static rein_status add_edge(rn_context *context, const rn_stored_graph *stored, size_t index) {
  const rn_cu_node *from = &stored->nodes[index - 1], *to = &stored->nodes[index];
  if (!starts_early(&stored->now.operations[index - 1], &stored->now.operations[index]) ||
      !context->driver->cuGraphAddDependencies_v2)
    return RN_CALL(context, cuGraphAddDependencies, stored->graph, from, to, 1);
  rn_cu_edge edge = {.from_port = RN_CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                     .type = RN_CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
  return RN_CALL(context, cuGraphAddDependencies_v2, stored->graph, from, to, &edge, 1);
}

static rein_status instantiate(rn_context *context, rn_stored_graph *stored) {
  rn_cu_graph graph;
  REIN_TRY(RN_CALL(context, cuGraphCreate, &graph, 0));
  stored->graph = graph;
  unsigned char *params = stored->now.params;
  for (size_t i = 0; i < stored->now.count; i++) {
    const rn_operation *operation = &stored->now.operations[i];
    REIN_TRY(rn_operation_add_node(context, operation, params, graph, &stored->nodes[i]));
    if (i > 0) REIN_TRY(add_edge(context, stored, i));
    params += rn_operation_param_bytes(operation);
  }
  rn_cu_executable executable;
  REIN_TRY(RN_CALL(context, cuGraphInstantiateWithFlags, &executable, graph, 0));
  stored->executable = executable;
  return REIN_OK;
}

/* Stores the new graph last. */
static bool build(rn_replays *replays, rn_context *context, const rn_sequence *sequence,
                  uint64_t hash) {
  size_t count = sequence->count;
  replays->building_debt += DEBT_FOR_A_NODE * count;
  rn_stored_graph *stored = rn_alloc(sizeof *stored + count * sizeof(rn_cu_node));
  if (!stored) return false;
  stored->now = (rn_sequence){rn_memdup(sequence->operations, count * sizeof(rn_operation)), count,
                              rn_memdup(sequence->params, param_bytes_of(sequence))};
  if (!stored->now.operations || !stored->now.params || instantiate(context, stored) != REIN_OK) {
    destroy(context, stored);
    return false;
  }
  make_room(replays, context, count);
  replays->hashes[replays->count] = hash;
  replays->graphs[replays->count++] = stored;
  replays->node_count += count;
  replays->graphs_built++;
  return true;
}

/* A fill or a copy always differs: its address may be that of other memory by now, and the driver's
 * node refers to the allocation. */
static bool differs(const rn_operation *old, const rn_operation *wanted, const void *old_params,
                    const void *wanted_params) {
  return wanted->kind != RN_OPERATION_LAUNCH ||
         memcmp(old_params, wanted_params, rn_operation_param_bytes(wanted)) != 0 ||
         memcmp(old->launch.grid, wanted->launch.grid, sizeof wanted->launch.grid) != 0 ||
         memcmp(old->launch.block, wanted->launch.block, sizeof wanted->launch.block) != 0 ||
         old->launch.shared_bytes != wanted->launch.shared_bytes;
}

static rein_status patch(rn_context *context, rn_stored_graph *stored,
                         const rn_sequence *sequence) {
  size_t offset = 0;
  for (size_t i = 0; i < sequence->count; i++) {
    const rn_operation *wanted = &sequence->operations[i];
    unsigned char *params = sequence->params + offset;
    if (differs(&stored->now.operations[i], wanted, stored->now.params + offset, params))
      REIN_TRY(
          rn_operation_patch_node(context, wanted, params, stored->executable, stored->nodes[i]));
    offset += rn_operation_param_bytes(wanted);
  }
  memcpy(stored->now.operations, sequence->operations, sequence->count * sizeof(rn_operation));
  memcpy(stored->now.params, sequence->params, offset);
  return REIN_OK;
}

/* The first graph of the sequence that this step has not launched, or else the one that it launched
 * first. `*matches` counts those that it has launched. */
static size_t find(const rn_replays *replays, const rn_sequence *sequence, uint64_t hash,
                   size_t *matches) {
  size_t found = SIZE_MAX;
  *matches = 0;
  for (size_t i = 0; i < replays->count; i++) {
    if (replays->hashes[i] != hash || !fits(replays->graphs[i], sequence)) continue;
    uint64_t last_launch = replays->graphs[i]->last_launch;
    if (last_launch <= replays->step_began) {
      *matches = 0;
      return i;
    }
    if (++*matches == 1 || last_launch < replays->graphs[found]->last_launch) found = i;
  }
  return found;
}

/* Notes the sequence if it is new. */
static bool was_seen(rn_replays *replays, uint64_t hash) {
  for (size_t i = 0; i < RN_MIN(replays->seen_count, RN_REMEMBERED_SEQUENCES); i++)
    if (replays->seen[i] == hash) return true;
  replays->seen[replays->seen_count++ % RN_REMEMBERED_SEQUENCES] = hash;
  return false;
}

static bool may_build(const rn_replays *replays) {
  return replays->building_debt < MOST_DEBT;
}

static bool try_to_replay(rn_replays *replays, rn_context *context, const rn_sequence *sequence,
                          rn_cu_stream stream) {
  RN_DIVERTED(attempt);
  uint64_t hash = hash_of(sequence);
  size_t matches, index = find(replays, sequence, hash, &matches);
  bool wants_new = index == SIZE_MAX ? was_seen(replays, hash)
                                     : matches > 0 && matches < MOST_GRAPHS_OF_A_SEQUENCE;
  bool is_new = wants_new && may_build(replays) && build(replays, context, sequence, hash);
  if (is_new) index = replays->count - 1;
  if (index == SIZE_MAX) return false;

  rn_stored_graph *stored = replays->graphs[index];
  if ((!is_new && patch(context, stored, sequence) != REIN_OK) ||
      RN_CALL(context, cuGraphLaunch, stored->executable, stream) != REIN_OK) {
    evict(replays, context, index); /* it may be half patched */
    return false;
  }
  stored->last_launch = ++replays->graph_launches;
  return true;
}

bool rn_replay(rn_replays *replays, rn_context *context, const rn_sequence *sequence,
               rn_cu_stream stream) {
  bool replayed =
      sequence->count >= SHORTEST_GRAPH && try_to_replay(replays, context, sequence, stream);
  uint64_t repaid =
      sequence->count * (replayed ? REPAID_BY_A_REPLAYED_OPERATION : REPAID_BY_A_PLAIN_OPERATION);
  replays->building_debt -= RN_MIN(repaid, replays->building_debt);
  return replayed;
}

static bool uses_module(const rn_stored_graph *stored, const rn_object *module) {
  for (size_t i = 0; i < stored->now.count; i++) {
    const rn_operation *operation = &stored->now.operations[i];
    if (operation->kind == RN_OPERATION_LAUNCH && operation->launch.kernel->module == module)
      return true;
  }
  return false;
}

void rn_replays_forget(rn_replays *replays, rn_context *context, const rn_object *module) {
  for (size_t i = replays->count; i > 0; i--)
    if (!module || uses_module(replays->graphs[i - 1], module)) evict(replays, context, i - 1);
}
