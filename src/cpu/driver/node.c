/* Adding and changing a node of any kind. The calls for each kind are in node_kinds.c. */
#include "cpu/driver/node.h"

#include "cpu/driver/conditional.h"
#include "cpu/driver/copy.h"
#include "cpu/driver/event.h"
#include "cpu/driver/graph_memory.h"
#include "cpu/driver/host_function.h"
#include "cpu/driver/launch.h"
#include "cpu/driver/library.h"
#include "cpu/driver/memory_operation.h"

/* It has no `run`: the snapshot that holds it runs the snapshot inside it. */
static const rn_sw_command_type child_type = {.name = "graph",
                                              .node_type = RN_CU_GRAPH_NODE_TYPE_GRAPH};

static rein_status check_context(rn_cu_context handle) {
  RN_SW_CONTEXT(context, handle);
  return REIN_OK;
}

static rein_status kernel_command(rn_cu_kernel_node kernel, rn_sw_command *command) {
  if (!kernel.function) {
    RN_SW_CHECK(kernel.library_kernel, "the node has neither a function nor a kernel");
    RN_SW_CONTEXT(context, kernel.context);
    RN_SW_FUNCTION(function, kernel.library_kernel, context);
    kernel.function = rn_sw_handle(function);
  }
  return rn_sw_kernel_command(&kernel, command);
}

rein_status rn_sw_node_command(const rn_cu_node_params *params, rn_sw_command *command) {
  switch (params->type) {
  case RN_CU_GRAPH_NODE_TYPE_KERNEL: return kernel_command(params->kernel, command);
  case RN_CU_GRAPH_NODE_TYPE_MEMCPY:
    REIN_TRY(check_context(params->copy.context));
    return rn_sw_copy_command(&params->copy.params, command);
  case RN_CU_GRAPH_NODE_TYPE_MEMSET:
    REIN_TRY(check_context(params->fill.context));
    return rn_sw_fill_command(&params->fill.params, command);
  case RN_CU_GRAPH_NODE_TYPE_HOST:
    RN_SW_CHECK(params->host.function, "the host function is NULL");
    *command = rn_sw_host_command(params->host.function, params->host.user);
    return REIN_OK;
  case RN_CU_GRAPH_NODE_TYPE_EMPTY: *command = (rn_sw_command)RN_SW_EMPTY_COMMAND; return REIN_OK;
  case RN_CU_GRAPH_NODE_TYPE_WAIT_EVENT: return rn_sw_wait_command(params->event, command);
  case RN_CU_GRAPH_NODE_TYPE_EVENT_RECORD: return rn_sw_record_command(params->event, command);
  case RN_CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return rn_sw_batch_command(&params->batch, command);
  case RN_CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
  case RN_CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT: return RN_SW_LACKS("external semaphores");
  case RN_CU_GRAPH_NODE_TYPE_MEM_ALLOC:
  case RN_CU_GRAPH_NODE_TYPE_MEM_FREE:
  case RN_CU_GRAPH_NODE_TYPE_CONDITIONAL:
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED,
                      "a memory node or a conditional node cannot be changed");
  default: return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "there is no node type %d", params->type);
  }
}

rein_status rn_sw_changed_command(const rn_sw_command *old, const rn_cu_node_params *params,
                                  rn_sw_command *command) {
  RN_SW_CHECK(old->type->node_type == params->type, "the node is of another kind");
  REIN_TRY(rn_sw_node_command(params, command));
  if (!RN_SW_IS(old, KERNEL)) return REIN_OK;
  int cooperative = old->kernel.launch.cooperative;
  command->kernel.priority = old->kernel.priority;
  rein_status status =
      rn_sw_set_launch_attribute(command, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative);
  if (status != REIN_OK) rn_free(command->data);
  return status;
}

/* How many levels of graphs this one is, with those inside it. */
static unsigned levels_of(const rn_sw_graph *graph) {
  unsigned inside = 0;
  for (size_t i = 0; i < graph->count; i++)
    for (size_t j = 0; j < graph->nodes[i]->bodies.count; j++) {
      unsigned levels = levels_of(graph->nodes[i]->bodies.graphs[j]);
      inside = RN_MAX(inside, levels);
    }
  return inside + 1;
}

static rein_status check_movable(const rn_sw_graph *child, const rn_sw_graph *parent) {
  REIN_TRY(rn_sw_check_independent(child));
  if (child->has_memory && parent->owner)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "a node's graph cannot be given memory nodes");
  while (parent->owner)
    parent = parent->owner->graph;
  RN_SW_CHECK(parent != child, "a graph cannot be moved into itself");
  return REIN_OK;
}

/* Gives a child to `place->node`, which it first adds if that is NULL. */
static rein_status set_child(rn_sw_place *place, const rn_cu_node_params *params) {
  RN_SW_GRAPH(source, params->child.graph);
  REIN_TRY(
      rn_sw_check_flags((unsigned)params->child.ownership, RN_CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE));
  REIN_TRY(rn_sw_check_depth(place->graph, levels_of(source)));
  bool moves = params->child.ownership;
  RN_AT_EXIT(rn_sw_bodies_clear) rn_sw_bodies child = {0};
  REIN_TRY(rn_sw_bodies_reserve(&child, 1));
  REIN_TRY(moves ? check_movable(source, place->graph) : rn_sw_graph_clone(source, child.graphs));
  if (!place->node) REIN_TRY(rn_sw_graph_add(place, &(rn_sw_command){.type = &child_type}));
  if (moves) child.graphs[0] = source;
  rn_sw_node_adopt(place->node, &child);
  return REIN_OK;
}

static rein_status add(rn_sw_place *place, rn_cu_node_params *params) {
  switch (params->type) {
  case RN_CU_GRAPH_NODE_TYPE_GRAPH: return set_child(place, params);
  case RN_CU_GRAPH_NODE_TYPE_CONDITIONAL: return rn_sw_add_conditional(place, &params->conditional);
  case RN_CU_GRAPH_NODE_TYPE_MEM_ALLOC:
  case RN_CU_GRAPH_NODE_TYPE_MEM_FREE: return rn_sw_add_memory_node(place, params);
  default: break;
  }
  rn_sw_command command;
  REIN_TRY(rn_sw_node_command(params, &command));
  REIN_TRY(rn_sw_graph_add(place, &command));
  place->node->given = *params;
  return REIN_OK;
}

rein_status rn_sw_cuGraphAddNode(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                 size_t count, rn_cu_node_params *params) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(node);
  RN_SW_GRAPH(self, graph);
  RN_SW_REQUIRE(params);
  rn_sw_place place = {self, after, count, NULL};
  REIN_TRY(add(&place, params));
  *node = rn_sw_handle(place.node);
  return REIN_OK;
}

rein_status rn_sw_cuGraphAddNode_v2(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                    const rn_cu_edge *edges, size_t count,
                                    rn_cu_node_params *params) {
  REIN_TRY(rn_sw_check_edges(edges, count));
  return rn_sw_cuGraphAddNode(node, graph, after, count, params);
}

/* Programs go on using the pointers to a kernel's arguments that they got before the change. */
static void replace_command(rn_sw_node *node, rn_sw_command command) {
  void *unused = node->command.data;
  if (RN_SW_IS(&command, KERNEL) && command.data &&
      command.kernel.function == node->command.kernel.function) {
    unused = command.data;
    command.data = memcpy(node->command.data, unused, command.data_size);
  } else {
    rn_free(node->arguments);
    node->arguments = NULL;
  }
  rn_free(unused);
  node->command = command;
}

rein_status rn_sw_cuGraphNodeSetParams(rn_cu_node node, rn_cu_node_params *params) {
  RN_SW_ENTER();
  RN_SW_NODE(self, node);
  RN_SW_REQUIRE(params);
  if (RN_SW_IS(&self->command, GRAPH) && params->type == RN_CU_GRAPH_NODE_TYPE_GRAPH)
    return set_child(&(rn_sw_place){.graph = self->graph, .node = self}, params);
  rn_sw_command command;
  REIN_TRY(rn_sw_changed_command(&self->command, params, &command));
  replace_command(self, command);
  self->given = *params;
  return REIN_OK;
}

rein_status rn_sw_cuGraphNodeGetType(rn_cu_node node, int *type) {
  RN_SW_ENTER();
  RN_SW_NODE(self, node);
  RN_SW_REQUIRE(type);
  *type = self->command.type->node_type;
  return REIN_OK;
}
