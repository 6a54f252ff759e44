/* Instantiating, launching and updating graphs. */
#include "graph/executable.h"

#include "base/alloc.h"
#include "graph/nodes.h"
#include "runtime/device/feature.h"
#include "runtime/work.h"

/* What rein_executable_set_kernel() last gave a node. */
typedef struct override {
  rn_graph_references references;
  bool has_empty_grid; /* for which the node is disabled */
} override;

typedef struct contents {
  rn_graph_references references;
  rn_pointer_map overrides; /* by node */
} contents;

typedef struct rn_executable {
  union {
    rn_object object;
    rn_resource resource; /* only to collect the stamps of its launches */
  };
  rn_cu_executable raw;
  rn_topology *origin;
  rn_graph_references
      origin_modules; /* the nodes of `origin` name their kernels, whatever updates come */

  rn_mutex lock; /* guards the rest, and the driver's object, which is not thread-safe */
  contents now;
  rn_pointer_map turned_off; /* by node; the value is not NULL while the caller has it off */
  bool exposed;
} rn_executable;

static void clear_contents(contents *old) {
  rn_graph_references_clear(&old->references);
  RN_POINTER_MAP_EACH(entry, &old->overrides) {
    override *change = entry->value;
    if (change) rn_graph_references_clear(&change->references);
    rn_free(change);
  }
  rn_pointer_map_free(&old->overrides);
}

/* Before letting go of resources: they must outlast the launches so far. */
static void pass_usage_to(rn_executable *executable, const rn_graph_references *references) {
  rn_graph_references_stamp(references, rn_resource_usage(&executable->resource),
                            executable->exposed);
}

static void pass_usage_to_all(rn_executable *executable) {
  pass_usage_to(executable, &executable->now.references);
  RN_POINTER_MAP_EACH(entry, &executable->now.overrides) {
    const override *change = entry->value;
    if (change) pass_usage_to(executable, &change->references);
  }
}

/* The driver lets queued launches finish. */
static rein_status destroy_raw(const rn_executable *executable) {
  if (!executable->raw) return REIN_OK;
  RN_ENTER_TO_DISPOSE(executable->resource.context);
  return RN_DISPOSE(executable->resource.context, cuGraphExecDestroy, executable->raw);
}

static rein_status destroy(rn_object *object) {
  rn_executable *executable = (rn_executable *)object;
  rn_context *context = executable->resource.context;
  rein_status status = destroy_raw(executable);
  status = RN_AND_THEN(status, RN_RELEASE(executable->origin));
  pass_usage_to_all(executable);
  clear_contents(&executable->now);
  rn_graph_references_clear(&executable->origin_modules);
  rn_pointer_map_free(&executable->turned_off);
  rn_free(executable);
  return rn_context_finish(context, status);
}

static void describe(rn_object *object, rn_text *text) {
  rn_executable *executable = (rn_executable *)object;
  rn_text_printf(text, "%s, on %s",
                 atomic_load(&executable->resource.timelines) ? "launched" : "not launched",
                 executable->resource.context->device->name);
}

static const rn_class executable_class = {.kind = RN_KIND_executable,
                                          .destroy = destroy,
                                          .describe = describe,
                                          .settle = rn_resource_settle};

static rein_status check_complete(const rn_graph *graph) {
  REIN_TRY(rn_graph_require_outermost(graph, "run alone"));
  RN_POINTER_MAP_EACH(condition, &graph->conditions) {
    if (condition->value && !graph->exposed)
      return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                     "%s has a condition with no node; pass it to rein_graph_add_if, "
                     "rein_graph_add_while or rein_graph_add_switch",
                     RN_NAME(graph));
  }
  return REIN_OK;
}

static rein_status instantiate(rn_executable *executable, const rn_graph *graph) {
  RN_GRAPH_ENTER(graph);
  REIN_TRY(check_complete(graph));
  REIN_TRY(
      rn_graph_references_merge(&executable->now.references, &graph->references, RN_KIND_NONE));
  REIN_TRY(
      rn_graph_references_merge(&executable->origin_modules, &graph->references, RN_KIND_module));
  REIN_TRY(rn_graph_find_priorities(graph));
  /* The flag would make a graph with no priorities of its own ignore its stream's. Driver 580
   * takes it, but leaves it out of what cuGraphExecGetFlags reports. */
  unsigned flags = graph->topology->has_priorities ? RN_CU_USE_NODE_PRIORITY : 0;
  rn_cu_executable raw;
  rein_status status =
      RN_CALL(executable->resource.context, cuGraphInstantiateWithFlags, &raw, graph->raw, flags);
  if (status == REIN_OK) {
    executable->raw = raw;
    return REIN_OK;
  }
  rn_error_prefix("cannot instantiate %s: ", RN_NAME(graph));
  if (status == REIN_ERROR_INVALID_VALUE)
    rn_error_append("; look for a cycle of dependencies, or a callback, an event or a stream value "
                    "in a conditional node's body");
  if (status == REIN_ERROR_NOT_SUPPORTED && graph->conditions.count)
    rn_error_append("; release its earlier executable first");
  return status;
}

rein_status rein_graph_instantiate(rein_graph graph, rein_executable *executable) {
  RN_OUTPUT(executable);
  RN_PIN(graph, source, graph);
  RN_OWNED rn_executable *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_resource_init(&self->resource, &executable_class, source->topology->context);
  self->origin = RN_RETAIN(source->topology);
  self->lock = (rn_mutex)RN_MUTEX_INIT;
  REIN_TRY(instantiate(self, source));
  return RN_PUBLISH(RN_RETAIN(self), executable);
}

rein_status rein_executable_launch(rein_executable executable, rein_stream stream) {
  RN_PIN(executable, self, executable);
  RN_PIN(stream, queue, stream);
  REIN_TRY(rn_same_context(&self->object, self->resource.context, queue->context));
  RN_WORK_ADMITTED(work, queue);
  REIN_TRY(
      rn_work_refuse_capture(&work, "launching an executable",
                             "end the capture, and join the graphs with rein_graph_add_child"));
  RN_LOCKED(&self->lock);
  REIN_TRY(RN_SUBMIT(&work, cuGraphLaunch, self->raw, queue->raw));
  rn_work_stamp(&work, &self->resource);
  return REIN_OK;
}

rein_status rn_executable_buffers(rein_executable executable, rn_graph_references *buffers) {
  RN_PIN(executable, self, executable);
  RN_LOCKED(&self->lock);
  RN_POINTER_MAP_EACH(entry, &self->now.overrides) {
    const override *change = entry->value;
    if (change) REIN_TRY(rn_graph_references_merge(buffers, &change->references, RN_KIND_buffer));
  }
  return rn_graph_references_merge(buffers, &self->now.references, RN_KIND_buffer);
}

static const char *update_obstacle(int result) {
  switch (result) {
  case RN_CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED:
    return "the number of nodes or their dependencies differ";
  case RN_CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED: return "a node is of another kind";
  case RN_CU_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED:
  case RN_CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE:
    return "a kernel cannot take the place of the earlier one";
  case RN_CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED:
    return "a kernel's attributes differ, such as its priority or whether it is cooperative";
  default: return "a node changed in a way that the driver cannot update";
  }
}

static rein_status update_raw(rn_executable *executable, const rn_graph *graph,
                              rn_graph_references *references) {
  RN_LOCKED(&graph->topology->lock);
  REIN_TRY(check_complete(graph));
  REIN_TRY(rn_graph_references_merge(references, &graph->references, RN_KIND_NONE));
  rn_cu_update_result outcome = {0};
  rein_status status = RN_CALL(executable->resource.context, cuGraphExecUpdate, executable->raw,
                               graph->raw, &outcome);
  if (status != REIN_ERROR_GRAPH_EXEC_UPDATE_FAILURE) return status;
  rn_error_set(status, "cannot update %s from %s: %s; instantiate the graph instead",
               RN_NAME(executable), RN_NAME(graph), update_obstacle(outcome.result));
  rn_error_set_driver_call("cuGraphExecUpdate");
  return status;
}

static rein_status set_empty_grid(rn_executable *executable, rn_cu_node node, override *change,
                                  bool is_empty) {
  if (change->has_empty_grid == is_empty) return REIN_OK;
  const rn_pointer_entry *off = rn_pointer_map_find(&executable->turned_off, node);
  if (!off || !off->value)
    REIN_TRY(RN_CALL(executable->resource.context, cuGraphNodeSetEnabled, executable->raw, node,
                     !is_empty));
  change->has_empty_grid = is_empty;
  return REIN_OK;
}

rein_status rein_executable_update(rein_executable executable, rein_graph graph) {
  RN_PIN(executable, self, executable);
  RN_PIN(graph, source, graph);
  REIN_TRY(rn_same_context(&source->object, source->topology->context, self->resource.context));
  RN_AT_EXIT(clear_contents) contents other = {0};
  RN_ENTER(self->resource.context);
  RN_LOCKED(&self->lock);
  REIN_TRY(update_raw(self, source, &other.references));
  pass_usage_to_all(self);
  contents old = self->now;
  self->now = other;
  other = old;
  /* The driver's update leaves disabled nodes so. */
  RN_POINTER_MAP_EACH(entry, &old.overrides) {
    if (entry->value) REIN_TRY(set_empty_grid(self, entry->key, entry->value, false));
  }
  return REIN_OK;
}

static rein_status check_same_cluster(rn_context *context, rn_cu_node node, const rn_shape *shape) {
  if (!rn_device_has(context->device, REIN_FEATURE_CLUSTER_LAUNCH)) return REIN_OK;
  rn_cu_launch_attribute attribute = {0};
  REIN_TRY(RN_CALL(context, cuGraphKernelNodeGetAttribute, node,
                   RN_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, attribute.value));
  unsigned was[3];
  memcpy(was, attribute.value, sizeof was);
  bool asked = rn_shape_attribute(shape, RN_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  if (!memcmp(was, shape->cluster, sizeof was) || (!asked && was[0] * was[1] * was[2] <= 1))
    return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "the node's cluster is %u x %u x %u, and that cannot change", was[0], was[1],
                 was[2]);
}

/* The topology of the executable's origin is locked. */
static rein_status find_node_type(rn_executable *executable, rein_node node, int *type) {
  rn_topology *origin = executable->origin;
  rein_status status = rn_topology_check_node(origin, origin->raw, node);
  if (status != REIN_OK) {
    rn_error_prefix("%s takes nodes of the graph that it was made from: ", RN_NAME(executable));
    return status;
  }
  return RN_CALL(origin->context, cuGraphNodeGetType, node.raw, type);
}

static rein_status check_kernel_node(rn_executable *executable, rein_node node,
                                     const rn_shape *shape) {
  rn_topology *origin = executable->origin;
  int type;
  REIN_TRY(find_node_type(executable, node, &type));
  if (type != RN_CU_GRAPH_NODE_TYPE_KERNEL)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the node is not a kernel; change it with rein_executable_update");
  rn_cu_launch_attribute was = {0};
  REIN_TRY(RN_CALL(origin->context, cuGraphKernelNodeGetAttribute, node.raw,
                   RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, was.value));
  bool cooperative = rn_shape_attribute(shape, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  if (((uint32_t)was.value[0] != 0) == cooperative)
    return check_same_cluster(origin->context, node.raw, shape);
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the node is %scooperative, and that cannot change",
                 cooperative ? "not " : "");
}

/* On success, `references` is exchanged for what the node held before. */
static rein_status set_kernel(rn_executable *executable, rein_node node, const rn_shape *shape,
                              const rn_cu_kernel_node *launch, rn_graph_references *references) {
  RN_LOCKED(&executable->origin->lock);
  REIN_TRY(check_kernel_node(executable, node, shape));
  rn_pointer_entry *entry = rn_pointer_map_add(&executable->now.overrides, node.raw);
  if (entry && !entry->value) entry->value = rn_alloc(sizeof(override));
  if (!entry || !entry->value) return rn_fail_memory();
  override *change = entry->value;
  if (!shape->empty) {
    REIN_TRY(RN_CALL(executable->resource.context, cuGraphExecKernelNodeSetParams, executable->raw,
                     node.raw, launch));
    pass_usage_to(executable, &change->references);
    rn_graph_references old = change->references;
    change->references = *references;
    *references = old;
  }
  return set_empty_grid(executable, node.raw, change, shape->empty);
}

rein_status rein_executable_set_kernel(rein_executable executable, rein_node node,
                                       rein_function function, const rein_launch_desc *desc,
                                       const rein_arg *args, size_t count) {
  RN_PIN(executable, self, executable);
  RN_PIN(function, kernel, function);
  rn_context *context = self->resource.context;
  REIN_TRY(rn_same_context(&kernel->object, kernel->module->resource.context, context));
  RN_ARGUMENTS(arguments, kernel, args, count);
  rn_shape shape;
  REIN_TRY(rn_shape_check(kernel, desc, &shape));
  /* Later nodes count on such a node's wait, so it cannot be left out either. */
  if ((!kernel->overlaps_start || shape.empty) &&
      rn_pointer_map_find(&self->origin->early_starts, node.raw))
    return RN_FAIL(
        REIN_ERROR_INVALID_VALUE,
        "the node starts before the one before it has ended, and must wait for that one; give it a "
        "kernel that was built with `overlap_starts`, and a grid that is not empty");
  RN_AT_EXIT(rn_graph_references_clear) rn_graph_references references = {0};
  RN_ENTER(context);
  rn_cu_kernel_node launch;
  REIN_TRY(rn_kernel_node(kernel, &shape, &arguments, &references, &launch));
  RN_LOCKED(&self->lock);
  return set_kernel(self, node, &shape, &launch, &references);
}

static rein_status set_enabled(rn_executable *executable, rein_node node, bool enabled) {
  RN_LOCKED(&executable->origin->lock);
  int type;
  REIN_TRY(find_node_type(executable, node, &type));
  if (type == REIN_NODE_EMPTY) return REIN_OK; /* which is what work of size 0 becomes */
  if (type != REIN_NODE_KERNEL && type != REIN_NODE_MEMCPY && type != REIN_NODE_MEMSET)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "only a kernel, a copy or a fill can be turned off or "
                                             "on; put other work in a conditional node, or "
                                             "change it with rein_executable_update");
  if (!enabled && rn_pointer_map_find(&executable->origin->early_starts, node.raw))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the node starts before the one before it has ended, and later nodes count on "
                   "its wait for that one; "
                   "to turn it off, build its kernel without `overlap_starts`");
  rn_pointer_entry *off = rn_pointer_map_add(&executable->turned_off, node.raw);
  if (!off) return rn_fail_memory();
  const rn_pointer_entry *entry = rn_pointer_map_find(&executable->now.overrides, node.raw);
  const override *change = entry ? entry->value : NULL;
  if (!change || !change->has_empty_grid)
    REIN_TRY(RN_CALL(executable->resource.context, cuGraphNodeSetEnabled, executable->raw, node.raw,
                     enabled));
  off->value = enabled ? NULL : node.raw;
  return REIN_OK;
}

rein_status rein_executable_set_enabled(rein_executable executable, rein_node node, bool enabled) {
  RN_PIN(executable, self, executable);
  RN_ENTER(self->resource.context);
  RN_LOCKED(&self->lock);
  return set_enabled(self, node, enabled);
}

rein_status rein_executable_context(rein_executable executable, rein_context *context) {
  RN_OUTPUT(context);
  RN_PIN(executable, self, executable);
  return rn_context_publish(self->resource.context, context);
}

rein_status rein_executable_raw(rein_executable executable, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(executable, self, executable);
  REIN_TRY(rn_context_check(self->resource.context));
  RN_LOCKED(&self->lock);
  self->exposed = true;
  *raw = self->raw;
  return REIN_OK;
}
