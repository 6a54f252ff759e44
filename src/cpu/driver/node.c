/* Adding and inspecting each kind of node. */
#include "cpu/driver/copy.h"
#include "cpu/driver/event.h"
#include "cpu/driver/function.h"
#include "cpu/driver/host_function.h"
#include "cpu/driver/launch.h"
#include "cpu/driver/snapshot.h"
#include "cpu/memory/address_space.h"

static void describe_conditional(const rn_sw_command *command, FILE *file) {
  fputs(command->conditional.loops ? "\\nwhile" : "\\nif", file);
}

/* These two have no `run`: the snapshot that holds one runs the snapshot inside it. */
static const rn_sw_command_type child_type = {.name = "graph",
                                              .node_type = RN_CU_GRAPH_NODE_TYPE_GRAPH};
static const rn_sw_command_type conditional_type = {.name = "conditional",
                                                    .node_type = RN_CU_GRAPH_NODE_TYPE_CONDITIONAL,
                                                    .describe = describe_conditional};

/* Where a new node goes, and where its handle does. */
typedef struct place {
  rn_cu_node *handle;
  rn_sw_graph *graph;
  const rn_cu_node *after;
  size_t count;
  rn_sw_node *node; /* once it is added */
} place;

#define PLACE(name)                                                                                \
  RN_SW_REQUIRE(node);                                                                             \
  RN_SW_GRAPH(name##_graph, graph);                                                                \
  place name = {node, name##_graph, after, count, NULL}

static rein_status add(place *where, const rn_sw_command *command) {
  REIN_TRY(rn_sw_graph_add(where->graph, where->after, where->count, command, &where->node));
  *where->handle = rn_sw_handle(where->node);
  return REIN_OK;
}

rein_status rn_sw_cuGraphAddEmptyNode(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                      size_t count) {
  RN_SW_ENTER();
  PLACE(where);
  return add(&where, &(rn_sw_command)RN_SW_EMPTY_COMMAND);
}

rein_status rn_sw_cuGraphAddKernelNode(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                       size_t count, const rn_cu_kernel_node *kernel) {
  RN_SW_ENTER();
  PLACE(where);
  rn_sw_command command;
  REIN_TRY(rn_sw_kernel_command(kernel, &command));
  return add(&where, &command);
}

rein_status rn_sw_cuGraphAddMemcpyNode(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                       size_t count, const rn_cu_copy_3d *copy,
                                       rn_cu_context context) {
  RN_SW_ENTER();
  PLACE(where);
  RN_SW_CONTEXT(owner, context);
  RN_SW_REQUIRE(copy);
  rn_sw_command command;
  REIN_TRY(rn_sw_copy_command(copy, &command));
  return add(&where, &command);
}

rein_status rn_sw_cuGraphAddMemsetNode(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                       size_t count, const rn_cu_fill_node *fill,
                                       rn_cu_context context) {
  RN_SW_ENTER();
  PLACE(where);
  RN_SW_CONTEXT(owner, context);
  RN_SW_REQUIRE(fill);
  rn_sw_command command;
  REIN_TRY(rn_sw_fill_command(fill, &command));
  return add(&where, &command);
}

rein_status rn_sw_cuGraphAddHostNode(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                     size_t count, const rn_cu_host_node *host) {
  RN_SW_ENTER();
  PLACE(where);
  RN_SW_CHECK(host && host->function, "the host function is NULL");
  rn_sw_command command = rn_sw_host_command(host->function, host->user);
  return add(&where, &command);
}

rein_status rn_sw_cuGraphAddEventRecordNode(rn_cu_node *node, rn_cu_graph graph,
                                            const rn_cu_node *after, size_t count,
                                            rn_cu_event event) {
  RN_SW_ENTER();
  PLACE(where);
  rn_sw_command command;
  REIN_TRY(rn_sw_record_command(event, &command));
  return add(&where, &command);
}

rein_status rn_sw_cuGraphAddChildGraphNode(rn_cu_node *node, rn_cu_graph graph,
                                           const rn_cu_node *after, size_t count,
                                           rn_cu_graph child) {
  RN_SW_ENTER();
  PLACE(where);
  RN_SW_GRAPH(source, child);
  rn_sw_snapshot *snapshot;
  REIN_TRY(rn_sw_snapshot_make(source, &snapshot));
  rein_status status =
      snapshot->has_conditional
          ? RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "a child graph cannot have conditional nodes")
          : add(&where, &(rn_sw_command){.type = &child_type});
  if (status == REIN_OK)
    where.node->child = snapshot;
  else
    rn_sw_release(snapshot);
  return status;
}

/* The outermost graph holds every condition, and resets them when it starts. */
static rn_sw_graph *outermost(rn_sw_graph *graph, unsigned *depth) {
  for (*depth = 0; graph->parent; ++*depth)
    graph = graph->parent;
  return graph;
}

rein_status rn_sw_cuGraphConditionalHandleCreate(uint64_t *condition, rn_cu_graph graph,
                                                 rn_cu_context context, unsigned initial,
                                                 unsigned flags) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(condition);
  RN_SW_GRAPH(self, graph);
  RN_SW_CONTEXT(owner, context);
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_GRAPH_COND_ASSIGN_DEFAULT));
  RN_SW_NEW(rn_sw_condition, made, &rn_sw_condition_class);
  made->address = rn_cpu_memory_allocate(NULL, RN_CPU_MEMORY_MODULE, sizeof(uint32_t), 4);
  made->initial = initial;
  made->resets = flags;
  unsigned depth;
  bool held = made->address && rn_sw_references_add(&outermost(self, &depth)->retained, made);
  if (held) *condition = made->address;
  rn_sw_release(made);
  return held ? REIN_OK : rn_sw_fail_memory();
}

static rein_status find_unused_condition(rn_sw_graph *graph, uint64_t address,
                                         rn_sw_condition **condition) {
  unsigned depth;
  const rn_sw_references *retained = &outermost(graph, &depth)->retained;
  RN_SW_CHECK(depth < RN_SW_NESTING_LIMIT, "graphs nest at most %d deep", RN_SW_NESTING_LIMIT);
  for (size_t i = retained->count; i--;) {
    if (retained->items[i]->type != &rn_sw_condition_class) continue;
    *condition = (rn_sw_condition *)retained->items[i];
    if ((*condition)->address == address && !(*condition)->has_node) return REIN_OK;
  }
  return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "the condition is not an unused one of this graph");
}

rein_status rn_sw_cuGraphAddNode(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                 size_t count, rn_cu_conditional_node *conditional) {
  RN_SW_ENTER();
  PLACE(where);
  RN_SW_REQUIRE(conditional);
  bool loops = conditional->type == RN_CU_GRAPH_COND_TYPE_WHILE;
  if (conditional->node_type != RN_CU_GRAPH_NODE_TYPE_CONDITIONAL || conditional->body_count != 1 ||
      (!loops && conditional->type != RN_CU_GRAPH_COND_TYPE_IF))
    return RN_SW_FAIL(
        REIN_ERROR_NOT_SUPPORTED,
        "the CPU device's cuGraphAddNode adds IF and WHILE nodes with one body alone");
  rn_sw_condition *condition;
  REIN_TRY(find_unused_condition(where.graph, conditional->condition, &condition));
  rn_sw_graph *body = rn_sw_graph_new();
  if (!body) return rn_sw_fail_memory();
  rein_status status = add(&where, &(rn_sw_command){.type = &conditional_type,
                                                    .conditional = {condition->address, loops}});
  if (status != REIN_OK) {
    rn_sw_close_handle(body);
    return status;
  }
  condition->has_node = body->borrowed = true;
  body->parent = where.graph;
  where.node->body = body;
  where.node->body_handle = rn_sw_handle(body);
  conditional->bodies = &where.node->body_handle;
  return REIN_OK;
}

rein_status rn_sw_cuGraphAddNode_v2(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                    const rn_cu_edge *edges, size_t count,
                                    rn_cu_conditional_node *conditional) {
  REIN_TRY(rn_sw_check_edges(edges, count));
  return rn_sw_cuGraphAddNode(node, graph, after, count, conditional);
}

rein_status rn_sw_cuGraphNodeGetType(rn_cu_node node, int *type) {
  RN_SW_ENTER();
  RN_SW_NODE(self, node);
  RN_SW_REQUIRE(type);
  *type = self->command.type->node_type;
  return REIN_OK;
}

#define KERNEL_NODE(name, handle)                                                                  \
  RN_SW_NODE(name, handle);                                                                        \
  RN_SW_CHECK(RN_SW_IS(&name->command, KERNEL), "the node is not a kernel")

rein_status rn_sw_cuGraphKernelNodeGetAttribute(rn_cu_node node, int attribute, void *value) {
  RN_SW_ENTER();
  KERNEL_NODE(self, node);
  RN_SW_REQUIRE(value);
  if (attribute != RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE &&
      attribute != RN_CU_LAUNCH_ATTRIBUTE_PRIORITY)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device lacks node attribute %d",
                      attribute);
  int answer = attribute == RN_CU_LAUNCH_ATTRIBUTE_PRIORITY
                   ? self->command.kernel.priority
                   : self->command.kernel.launch.cooperative;
  memcpy(value, &answer, sizeof answer);
  return REIN_OK;
}

rein_status rn_sw_cuGraphKernelNodeSetAttribute(rn_cu_node node, int attribute, const void *value) {
  RN_SW_ENTER();
  KERNEL_NODE(self, node);
  RN_SW_REQUIRE(value);
  RN_SW_FIND(rn_sw_function, still_loaded, self->command.kernel.function, &rn_sw_function_class);
  return rn_sw_set_launch_attribute(&self->command, attribute, value);
}
