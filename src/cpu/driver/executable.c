/* An executable graph is a snapshot. A queued launch shares it, and an update replaces it. */
#include "base/text.h"
#include "cpu/driver/capture.h"
#include "cpu/driver/graph_launch.h"
#include "cpu/driver/graph_memory.h"
#include "cpu/driver/node.h"
#include "cpu/driver/stream.h"

typedef struct sw_executable {
  rn_sw_object object;
  rn_sw_context *context;
  rn_sw_snapshot *snapshot;
  uint64_t flags;      /* NVIDIA's driver does not report those for an upload and for priority */
  rn_sw_fence *latest; /* the end of its last launch, which the next one waits for */
} sw_executable;

static void destroy_executable(rn_sw_object *object) {
  sw_executable *executable = (sw_executable *)object;
  rn_sw_release(executable->snapshot);
  rn_sw_release(executable->latest);
}

static const rn_sw_class executable_class = {.name = "executable graph",
                                             .bad_handle = REIN_ERROR_INVALID_VALUE,
                                             .destroy = destroy_executable};

#define EXECUTABLE(name, handle)                                                                   \
  RN_SW_FIND(sw_executable, name, handle, &executable_class);                                      \
  REIN_TRY(rn_sw_context_status(name->context))

static rein_status check_steps(const rn_sw_snapshot *snapshot, const rn_sw_context *context) {
  for (size_t i = 0; i < snapshot->count; i++) {
    const rn_sw_step *step = &snapshot->steps[i];
    REIN_TRY(rn_sw_check_runs_in(&step->command, context));
    for (size_t j = 0; j < step->inner_count; j++) {
      const rn_sw_snapshot *inner = step->inner[j];
      REIN_TRY(check_steps(inner, context));
      RN_SW_CHECK(!RN_SW_IS(&step->command, CONDITIONAL) ||
                      !(inner->has_host || inner->event_count || inner->has_stream_value),
                  "a conditional node's body cannot have host nodes, event nodes or stream memory "
                  "operations");
    }
  }
  return REIN_OK;
}

/* `problem` receives an RN_CU_INSTANTIATE value, if there is one for the failure. */
static rein_status check_runnable(const rn_sw_snapshot *snapshot, const rn_sw_context *context,
                                  int *problem) {
  if (snapshot->cyclic) *problem = RN_CU_INSTANTIATE_INVALID_STRUCTURE;
  RN_SW_CHECK(!snapshot->cyclic, "the graph has a cycle");
  for (size_t i = 0; i < snapshot->retained.count; i++) {
    const rn_sw_object *held = snapshot->retained.items[i];
    if (held->type != &rn_sw_condition_class || ((const rn_sw_condition *)held)->has_node) continue;
    *problem = RN_CU_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED;
    return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "one of the graph's conditions has no node");
  }
  return check_steps(snapshot, context);
}

static rein_status make_runnable(const rn_sw_graph *graph, const rn_sw_context *context,
                                 rn_sw_snapshot **snapshot, int *problem) {
  REIN_TRY(rn_sw_snapshot_make(graph, snapshot));
  rein_status status = check_runnable(*snapshot, context, problem);
  if (status != REIN_OK) rn_sw_release(*snapshot);
  return status;
}

static rein_status check_instantiable(const rn_sw_graph *graph, uint64_t flags) {
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_AUTO_FREE_ON_LAUNCH | RN_CU_UPLOAD | RN_CU_DEVICE_LAUNCH |
                                        RN_CU_USE_NODE_PRIORITY));
  if (flags & RN_CU_DEVICE_LAUNCH) return RN_SW_LACKS("graphs that kernels launch");
  const sw_executable *earlier = rn_sw_find(graph->instance, &executable_class);
  if (earlier && (earlier->snapshot->has_conditional || earlier->snapshot->has_memory))
    return RN_SW_FAIL(
        REIN_ERROR_NOT_SUPPORTED,
        "a graph with conditional nodes or memory nodes has one executable at a time");
  if (graph->owner) return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the graph belongs to a node");
  if (graph->captures)
    return RN_SW_FAIL(REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the graph is still being captured");
  return REIN_OK;
}

/* There is nothing to upload, as the graph is in the device's memory already. */
rein_status rn_sw_cuGraphInstantiateWithParams(rn_cu_executable *executable, rn_cu_graph graph,
                                               rn_cu_instantiation *params) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(params);
  params->error_node = NULL;
  params->result = RN_CU_INSTANTIATE_ERROR;
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(executable);
  RN_SW_GRAPH(source, graph);
  REIN_TRY(check_instantiable(source, params->flags));
  if (params->flags & RN_CU_UPLOAD) {
    RN_SW_STREAM(queue, params->upload_stream);
  }
  rn_sw_snapshot *snapshot;
  REIN_TRY(make_runnable(source, context, &snapshot, &params->result));
  sw_executable *self = rn_sw_new(&executable_class, sizeof *self);
  if (!self) {
    rn_sw_release(snapshot);
    return rn_sw_fail_memory();
  }
  self->context = context;
  self->snapshot = snapshot;
  self->flags = params->flags & RN_CU_AUTO_FREE_ON_LAUNCH;
  *executable = source->instance = rn_sw_open_handle(self, &context->owned);
  params->result = RN_CU_INSTANTIATE_SUCCESS;
  return REIN_OK;
}

rein_status rn_sw_cuGraphInstantiateWithFlags(rn_cu_executable *executable, rn_cu_graph graph,
                                              unsigned long long flags) {
  RN_SW_CHECK(!(flags & RN_CU_UPLOAD), "an upload needs a stream, which this call does not take");
  return rn_sw_cuGraphInstantiateWithParams(executable, graph,
                                            &(rn_cu_instantiation){.flags = flags});
}

rein_status rn_sw_cuGraphInstantiate(rn_cu_executable *executable, rn_cu_graph graph,
                                     rn_cu_node *error_node, char *log, size_t log_size) {
  rein_status status = rn_sw_cuGraphInstantiateWithFlags(executable, graph, 0);
  rn_cu_detail detail;
  if (error_node) *error_node = NULL;
  if (log && log_size)
    rn_format(log, log_size, "%s", rn_sw_explanation(status, &detail) ? detail.text : "");
  return status;
}

rein_status rn_sw_cuGraphUpload(rn_cu_executable executable, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  EXECUTABLE(self, executable);
  return rn_sw_check_not_capturing(queue);
}

rein_status rn_sw_cuGraphExecGetFlags(rn_cu_executable executable, uint64_t *flags) {
  RN_SW_ENTER();
  EXECUTABLE(self, executable);
  RN_SW_REQUIRE(flags);
  *flags = self->flags;
  return REIN_OK;
}

rein_status rn_sw_cuGraphExecDestroy(rn_cu_executable executable) {
  RN_SW_ENTER();
  RN_SW_FIND(sw_executable, self, executable, &executable_class);
  rein_status status = rn_sw_context_status(self->context);
  rn_sw_close_handle(self);
  return status;
}

rein_status rn_sw_cuGraphLaunch(rn_cu_executable executable, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  EXECUTABLE(self, executable);
  REIN_TRY(rn_sw_check_not_capturing(queue));
  REIN_TRY(check_steps(self->snapshot, queue->context));
  REIN_TRY(rn_sw_check_graph_memory(self->snapshot, self->flags & RN_CU_AUTO_FREE_ON_LAUNCH));
  RN_SW_NEW(rn_sw_fence, done, &rn_sw_fence_class);
  rein_status status = rn_sw_launch_snapshot(self->snapshot, queue, self->latest, done);
  rn_sw_release(status == REIN_OK ? self->latest : done);
  REIN_TRY(status);
  self->latest = done;
  rn_sw_graph_memory_launched(self->snapshot);
  return REIN_OK;
}

static int compare_snapshots(const rn_sw_snapshot *old, const rn_sw_snapshot *new,
                             rn_cu_node *error_node);

static int compare_steps(const rn_sw_step *old, const rn_sw_step *new, rn_cu_node *error_node) {
  const rn_sw_command *was = &old->command, *is = &new->command;
  *error_node = new->origin;
  if (old->after_count != new->after_count ||
      memcmp(old->after, new->after, old->after_count * sizeof *old->after) != 0)
    return RN_CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
  if (was->type->node_type != is->type->node_type)
    return RN_CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
  if (RN_SW_IS(is, KERNEL) && was->kernel.launch.cooperative != is->kernel.launch.cooperative)
    return RN_CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
  if (old->inner_count != new->inner_count ||
      (RN_SW_IS(is, CONDITIONAL) && was->conditional.type != is->conditional.type))
    return RN_CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
  int result = RN_CU_GRAPH_EXEC_UPDATE_SUCCESS;
  for (size_t i = 0; i < new->inner_count &&result == RN_CU_GRAPH_EXEC_UPDATE_SUCCESS; i++)
    result = compare_snapshots(old->inner[i], new->inner[i], error_node);
  return result;
}

static int compare_snapshots(const rn_sw_snapshot *old, const rn_sw_snapshot *new,
                             rn_cu_node *error_node) {
  if (old->count != new->count) return RN_CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
  for (size_t i = 0; i < old->count; i++) {
    int result = compare_steps(&old->steps[i], &new->steps[i], error_node);
    if (result != RN_CU_GRAPH_EXEC_UPDATE_SUCCESS) return result;
  }
  *error_node = NULL;
  return RN_CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

/* Callers go on naming its nodes by those of the graph that was instantiated. */
static void inherit(rn_sw_snapshot *new, const rn_sw_snapshot *old) {
  for (size_t i = 0; i < new->count; i++) {
    new->steps[i].origin = old->steps[i].origin;
    new->steps[i].disabled = old->steps[i].disabled;
    for (size_t j = 0; j < new->steps[i].inner_count; j++)
      inherit(new->steps[i].inner[j], old->steps[i].inner[j]);
  }
}

/* Replaces `*snapshot` with one of `graph`, if that has the same structure. */
static rein_status update(rn_sw_snapshot **snapshot, const rn_sw_graph *graph,
                          const rn_sw_context *context, rn_cu_update_result *result) {
  rn_sw_snapshot *new;
  REIN_TRY(make_runnable(graph, context, &new, &(int){0}));
  result->result = compare_snapshots(*snapshot, new, &result->node);
  if (result->result != RN_CU_GRAPH_EXEC_UPDATE_SUCCESS) {
    rn_sw_release(new);
    return RN_SW_FAIL(REIN_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "the graphs differ in their structure");
  }
  inherit(new, *snapshot);
  rn_sw_release(*snapshot);
  *snapshot = new;
  return REIN_OK;
}

rein_status rn_sw_cuGraphExecUpdate(rn_cu_executable executable, rn_cu_graph graph,
                                    rn_cu_update_result *result) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(result);
  *result = (rn_cu_update_result){.result = RN_CU_GRAPH_EXEC_UPDATE_ERROR};
  EXECUTABLE(self, executable);
  RN_SW_GRAPH(source, graph);
  REIN_TRY(rn_sw_check_independent(source));
  return update(&self->snapshot, source, self->context, result);
}

rein_status rn_sw_cuGraphExecUpdate_v1(rn_cu_executable executable, rn_cu_graph graph,
                                       rn_cu_node *error_node, int *result) {
  rn_cu_update_result outcome = {.result = RN_CU_GRAPH_EXEC_UPDATE_ERROR};
  rein_status status = rn_sw_cuGraphExecUpdate(executable, graph, &outcome);
  if (error_node) *error_node = outcome.node;
  if (result) *result = outcome.result;
  return status;
}

/* The step that was made from `node`, at any depth. The caller may change it, as no launch shares
 * the snapshots on the way there. */
static rein_status find_step(sw_executable *executable, const rn_sw_node *node, rn_sw_step **step) {
  rn_sw_snapshot **holder = &executable->snapshot;
  const rn_sw_node *owner = node->graph->owner;
  if (owner) {
    REIN_TRY(find_step(executable, owner, step));
    holder = (*step)->inner;
    for (size_t i = 0; owner->bodies.graphs[i] != node->graph; i++)
      holder++;
  }
  REIN_TRY(rn_sw_snapshot_unshare(holder));
  for (size_t i = 0, count = (*holder)->count; i < count; i++) {
    /* It has the same index, unless a node was destroyed since. */
    *step = &(*holder)->steps[(node->index + i) % count];
    if ((*step)->origin == rn_sw_handle(node)) return REIN_OK;
  }
  return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE,
                    "the node was not in the graph that was instantiated");
}

static rein_status find_switchable(rn_cu_executable executable, rn_cu_node node,
                                   rn_sw_step **step) {
  EXECUTABLE(self, executable);
  RN_SW_NODE(origin, node);
  const rn_sw_command *command = &origin->command;
  RN_SW_CHECK(RN_SW_IS(command, KERNEL) || RN_SW_IS(command, MEMCPY) || RN_SW_IS(command, MEMSET),
              "only a kernel, a copy or a fill can be disabled");
  return find_step(self, origin, step);
}

rein_status rn_sw_cuGraphNodeSetEnabled(rn_cu_executable executable, rn_cu_node node,
                                        unsigned enabled) {
  RN_SW_ENTER();
  rn_sw_step *step;
  REIN_TRY(find_switchable(executable, node, &step));
  step->disabled = !enabled;
  return REIN_OK;
}

rein_status rn_sw_cuGraphNodeGetEnabled(rn_cu_executable executable, rn_cu_node node,
                                        unsigned *enabled) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(enabled);
  rn_sw_step *step;
  REIN_TRY(find_switchable(executable, node, &step));
  *enabled = !step->disabled;
  return REIN_OK;
}

static rein_status update_child(rn_sw_step *step, rn_cu_graph child, const rn_sw_context *context) {
  RN_SW_GRAPH(source, child);
  return update(step->inner, source, context, &(rn_cu_update_result){0});
}

rein_status rn_sw_cuGraphExecNodeSetParams(rn_cu_executable executable, rn_cu_node node,
                                           rn_cu_node_params *params) {
  RN_SW_ENTER();
  EXECUTABLE(self, executable);
  RN_SW_NODE(origin, node);
  RN_SW_REQUIRE(params);
  rn_sw_step *step;
  REIN_TRY(find_step(self, origin, &step));
  if (RN_SW_IS(&step->command, GRAPH) && params->type == RN_CU_GRAPH_NODE_TYPE_GRAPH)
    return update_child(step, params->child.graph, self->context);
  rn_sw_command command;
  REIN_TRY(rn_sw_changed_command(&step->command, params, &command));
  rein_status status = rn_sw_check_runs_in(&command, self->context);
  rn_free(status == REIN_OK ? step->command.data : command.data);
  if (status == REIN_OK) step->command = command;
  return status;
}
