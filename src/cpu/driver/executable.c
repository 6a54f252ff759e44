/* An executable graph is a snapshot. A queued launch shares it, and an update replaces it. */
#include "cpu/driver/capture.h"
#include "cpu/driver/copy.h"
#include "cpu/driver/graph_launch.h"
#include "cpu/driver/launch.h"
#include "cpu/driver/stream.h"

typedef struct sw_executable {
  rn_sw_object object;
  rn_sw_context *context;
  rn_sw_snapshot *snapshot;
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
    REIN_TRY(step->inner ? check_steps(step->inner, context)
                         : rn_sw_check_runs_in(&step->command, context));
    RN_SW_CHECK(!RN_SW_IS(&step->command, CONDITIONAL) || !step->inner ||
                    !(step->inner->has_host || step->inner->record_count),
                "a conditional node's body cannot have host nodes or event nodes");
  }
  return REIN_OK;
}

static rein_status check_runnable(const rn_sw_snapshot *snapshot, const rn_sw_context *context) {
  RN_SW_CHECK(!snapshot->cyclic, "the graph has a cycle");
  for (size_t i = 0; i < snapshot->retained.count; i++) {
    const rn_sw_object *held = snapshot->retained.items[i];
    RN_SW_CHECK(held->type != &rn_sw_condition_class || ((const rn_sw_condition *)held)->has_node,
                "one of the graph's conditions has no node");
  }
  return check_steps(snapshot, context);
}

static rein_status make_runnable(const rn_sw_graph *graph, const rn_sw_context *context,
                                 rn_sw_snapshot **snapshot) {
  RN_SW_CHECK(!graph->borrowed, "the graph belongs to a capture or to a node");
  REIN_TRY(rn_sw_snapshot_make(graph, snapshot));
  rein_status status = check_runnable(*snapshot, context);
  if (status != REIN_OK) rn_sw_release(*snapshot);
  return status;
}

rein_status rn_sw_cuGraphInstantiateWithFlags(rn_cu_executable *executable, rn_cu_graph graph,
                                              unsigned long long flags) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(executable);
  RN_SW_GRAPH(source, graph);
  if (flags & ~(unsigned long long)RN_CU_USE_NODE_PRIORITY)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED,
                      "the CPU device takes no flags here but node priority");
  const sw_executable *earlier = rn_sw_find(source->instance, &executable_class);
  if (earlier && earlier->snapshot->has_conditional)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED,
                      "a graph with conditional nodes has one executable at a time");
  rn_sw_snapshot *snapshot;
  REIN_TRY(make_runnable(source, context, &snapshot));
  sw_executable *self = rn_sw_new(&executable_class, sizeof *self);
  if (!self) {
    rn_sw_release(snapshot);
    return rn_sw_fail_memory();
  }
  self->context = context;
  self->snapshot = snapshot;
  *executable = source->instance = rn_sw_open_handle(self, &context->owned);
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
  RN_SW_NEW(rn_sw_fence, done, &rn_sw_fence_class);
  rein_status status = rn_sw_launch_snapshot(self->snapshot, queue, self->latest, done);
  rn_sw_release(status == REIN_OK ? self->latest : done);
  if (status == REIN_OK) self->latest = done;
  return status;
}

static int compare_snapshots(const rn_sw_snapshot *old, const rn_sw_snapshot *new,
                             rn_cu_node *error_node);

static int compare_steps(const rn_sw_step *old, const rn_sw_step *new, rn_cu_node *error_node) {
  const rn_sw_command *was = &old->command, *is = &new->command;
  *error_node = new->origin;
  if (old->after_count != new->after_count ||
      memcmp(old->after, new->after, old->after_count * sizeof *old->after) != 0)
    return RN_CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
  if (was->type != is->type) return RN_CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
  if (RN_SW_IS(is, KERNEL) && was->kernel.launch.cooperative != is->kernel.launch.cooperative)
    return RN_CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
  if (RN_SW_IS(is, CONDITIONAL) && was->conditional.loops != is->conditional.loops)
    return RN_CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
  return new->inner ? compare_snapshots(old->inner, new->inner, error_node)
                    : RN_CU_GRAPH_EXEC_UPDATE_SUCCESS;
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

rein_status rn_sw_cuGraphExecUpdate(rn_cu_executable executable, rn_cu_graph graph,
                                    rn_cu_update_result *result) {
  RN_SW_ENTER();
  EXECUTABLE(self, executable);
  RN_SW_GRAPH(source, graph);
  RN_SW_REQUIRE(result);
  *result = (rn_cu_update_result){0};
  rn_sw_snapshot *snapshot;
  REIN_TRY(make_runnable(source, self->context, &snapshot));
  result->result = compare_snapshots(self->snapshot, snapshot, &result->node);
  if (result->result != RN_CU_GRAPH_EXEC_UPDATE_SUCCESS) {
    rn_sw_release(snapshot);
    return RN_SW_FAIL(REIN_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "the graphs differ in their structure");
  }
  /* Callers go on naming its nodes by those of the graph that was instantiated. */
  for (size_t i = 0; i < snapshot->count; i++) {
    snapshot->steps[i].origin = self->snapshot->steps[i].origin;
    snapshot->steps[i].disabled = self->snapshot->steps[i].disabled;
  }
  rn_sw_release(self->snapshot);
  self->snapshot = snapshot;
  return REIN_OK;
}

static rein_status find_step(const sw_executable *executable, rn_cu_node node, size_t *index) {
  RN_SW_NODE(origin, node);
  *index = origin->index;
  RN_SW_CHECK(*index < executable->snapshot->count &&
                  executable->snapshot->steps[*index].origin == node,
              "the node was not in the graph that was instantiated");
  return REIN_OK;
}

rein_status rn_sw_cuGraphNodeSetEnabled(rn_cu_executable executable, rn_cu_node node,
                                        unsigned enabled) {
  RN_SW_ENTER();
  EXECUTABLE(self, executable);
  size_t index;
  REIN_TRY(find_step(self, node, &index));
  const rn_sw_command *command = &self->snapshot->steps[index].command;
  RN_SW_CHECK(RN_SW_IS(command, KERNEL) || RN_SW_IS(command, MEMCPY) || RN_SW_IS(command, MEMSET),
              "only a kernel, a copy or a fill can be disabled");
  REIN_TRY(rn_sw_snapshot_unshare(&self->snapshot));
  self->snapshot->steps[index].disabled = !enabled;
  return REIN_OK;
}

/* Exchanges `command` for that of the node, which must be of the same kind. */
static rein_status replace_command(sw_executable *executable, rn_cu_node node,
                                   rn_sw_command *command) {
  size_t index;
  REIN_TRY(find_step(executable, node, &index));
  const rn_sw_command *old = &executable->snapshot->steps[index].command;
  RN_SW_CHECK(old->type == command->type, "the node is of another kind");
  REIN_TRY(rn_sw_check_runs_in(command, executable->context));
  if (RN_SW_IS(old, KERNEL)) {
    int cooperative = old->kernel.launch.cooperative;
    REIN_TRY(rn_sw_set_launch_attribute(command, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative));
  }
  REIN_TRY(rn_sw_snapshot_unshare(&executable->snapshot));
  rn_sw_command *slot = &executable->snapshot->steps[index].command, replaced = *slot;
  *slot = *command;
  *command = replaced;
  return REIN_OK;
}

/* It takes over `command`, on failure too. */
static rein_status set_command(sw_executable *executable, rn_cu_node node, rn_sw_command *command) {
  rein_status status = replace_command(executable, node, command);
  rn_free(command->data);
  return status;
}

rein_status rn_sw_cuGraphExecKernelNodeSetParams(rn_cu_executable executable, rn_cu_node node,
                                                 const rn_cu_kernel_node *kernel) {
  RN_SW_ENTER();
  EXECUTABLE(self, executable);
  rn_sw_command command;
  REIN_TRY(rn_sw_kernel_command(kernel, &command));
  return set_command(self, node, &command);
}

rein_status rn_sw_cuGraphExecMemcpyNodeSetParams(rn_cu_executable executable, rn_cu_node node,
                                                 const rn_cu_copy_3d *copy, rn_cu_context context) {
  RN_SW_ENTER();
  EXECUTABLE(self, executable);
  RN_SW_CONTEXT(owner, context);
  RN_SW_REQUIRE(copy);
  rn_sw_command command;
  REIN_TRY(rn_sw_copy_command(copy, &command));
  return set_command(self, node, &command);
}

rein_status rn_sw_cuGraphExecMemsetNodeSetParams(rn_cu_executable executable, rn_cu_node node,
                                                 const rn_cu_fill_node *fill,
                                                 rn_cu_context context) {
  RN_SW_ENTER();
  EXECUTABLE(self, executable);
  RN_SW_CONTEXT(owner, context);
  RN_SW_REQUIRE(fill);
  rn_sw_command command;
  REIN_TRY(rn_sw_fill_command(fill, &command));
  return set_command(self, node, &command);
}
