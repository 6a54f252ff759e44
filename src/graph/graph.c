/* The life of a graph, and looking into it. */
#include "graph/graph.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"

static rein_status destroy_raw(const rn_topology *topology) {
  if (!topology->raw) return REIN_OK;
  rn_context *context = topology->context;
  RN_ENTER_TO_DISPOSE(context);
  /* A graph does not end with its context, so a driver that carries on must still be told. */
  if (rn_context_lost(context) && context->driver->capabilities.recovers_by_reset)
    return context->driver->cuGraphDestroy(topology->raw);
  return RN_DISPOSE(context, cuGraphDestroy, topology->raw);
}

static rein_status destroy_topology(rn_object *object) {
  rn_topology *topology = (rn_topology *)object;
  rn_context *context = topology->context;
  rein_status status = destroy_raw(topology);
  rn_pointer_map_free(&topology->nodes);
  rn_pointer_map_free(&topology->early_starts);
  rn_free(topology);
  return rn_context_finish(context, status);
}

static const rn_class topology_class = {.destroy = destroy_topology};

static rein_status destroy(rn_object *object) {
  rn_graph *graph = (rn_graph *)object;
  rn_context *context = RN_RETAIN(graph->topology->context);
  rein_status status = RN_RELEASE(graph->topology);
  if (graph->outermost != graph) status = RN_AND_THEN(status, RN_RELEASE(graph->outermost));
  if (graph->exposed) rn_graph_references_stamp(&graph->references, (rn_usage){0}, true);
  rn_graph_references_clear(&graph->references);
  rn_pointer_map_free(&graph->conditions);
  rn_free(graph);
  return rn_context_finish(context, status);
}

static rein_status describe_size(const rn_graph *graph, rn_text *text) {
  rn_context *context = graph->topology->context;
  RN_GRAPH_ENTER(graph);
  size_t nodes, edges;
  REIN_TRY(RN_CALL(context, cuGraphGetNodes, graph->raw, NULL, &nodes));
  REIN_TRY(RN_CALL(context, cuGraphGetEdges, graph->raw, NULL, NULL, &edges));
  rn_text_printf(text, "%zu node%s, %zu edge%s, ", nodes, nodes == 1 ? "" : "s", edges,
                 edges == 1 ? "" : "s");
  return REIN_OK;
}

static void describe(rn_object *object, rn_text *text) {
  const rn_graph *graph = (rn_graph *)object;
  if (graph->outermost != graph) rn_text_printf(text, "a conditional node's body, ");
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  describe_size(graph, text);
  rn_error_undivert(&attempt);
  rn_error_discard(&attempt);
  rn_text_printf(text, "on %s", graph->topology->context->device->name);
}

static const rn_class graph_class = {
    .kind = RN_KIND_graph, .destroy = destroy, .describe = describe};

rein_status rn_graph_new(rn_context *context, rn_graph **graph) {
  static _Atomic uint64_t serials;
  rn_topology *topology = rn_alloc(sizeof *topology);
  rn_graph *self = *graph = topology ? rn_alloc(sizeof *self) : NULL;
  if (!self) {
    rn_free(topology);
    return rn_fail_memory();
  }
  rn_object_init(&topology->object, &topology_class);
  topology->context = RN_RETAIN(context);
  topology->serial = ++serials;
  topology->lock = (rn_mutex)RN_MUTEX_INIT;
  rn_object_init(&self->object, &graph_class);
  self->topology = topology;
  self->outermost = self;
  return REIN_OK;
}

rein_status rn_graph_new_body(rn_graph *parent, rn_graph **body) {
  rn_graph *self = *body = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_object_init(&self->object, &graph_class);
  self->topology = RN_RETAIN(parent->topology);
  self->outermost = RN_RETAIN(parent->outermost);
  return REIN_OK;
}

rein_status rn_graph_require_outermost(const rn_graph *graph, const char *used_as) {
  if (graph->outermost == graph) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "%s is a conditional node's body, and cannot be %s; pass the graph that it is in",
                 RN_NAME(graph), used_as);
}

rein_status rein_graph_create(rein_context context, rein_graph *graph) {
  RN_OUTPUT(graph);
  RN_PIN(context, owner, context);
  RN_OWNED rn_graph *self = NULL;
  RN_ENTER(owner);
  REIN_TRY(rn_graph_new(owner, &self));
  REIN_TRY(RN_CALL(owner, cuGraphCreate, &self->raw, 0));
  self->topology->raw = self->raw;
  return RN_PUBLISH(RN_RETAIN(self), graph);
}

typedef struct node_list {
  rn_cu_node *nodes;
  size_t count;
} node_list;

static void free_list(node_list *list) {
  rn_free(list->nodes);
}

static rein_status list_nodes(rn_context *context, rn_cu_graph graph, node_list *list) {
  REIN_TRY(RN_CALL(context, cuGraphGetNodes, graph, NULL, &list->count));
  if (!list->count) return REIN_OK;
  list->nodes = rn_alloc_array(list->count, sizeof(rn_cu_node));
  if (!list->nodes) return rn_fail_memory();
  return RN_CALL(context, cuGraphGetNodes, graph, list->nodes, &list->count);
}

/* Captured nodes, and those that others add, become known when one is first used. */
static rein_status learn_nodes(rn_topology *topology, rn_cu_graph graph) {
  RN_AT_EXIT(free_list) node_list list = {0};
  REIN_TRY(list_nodes(topology->context, graph, &list));
  for (size_t i = 0; i < list.count; i++) {
    rn_pointer_entry *entry = rn_pointer_map_add(&topology->nodes, list.nodes[i]);
    if (!entry) return rn_fail_memory();
    entry->value = graph;
  }
  return REIN_OK;
}

rein_status rn_topology_check_node(rn_topology *topology, rn_cu_graph graph, rein_node node) {
  if (!node.raw) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the node is zero");
  if (node.graph != topology->serial)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the node belongs to another graph");
  if (!rn_pointer_map_find(&topology->nodes, node.raw)) REIN_TRY(learn_nodes(topology, graph));
  const rn_pointer_entry *entry = rn_pointer_map_find(&topology->nodes, node.raw);
  if (entry && entry->value == graph) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "the node is not directly in this graph; a body and the graph around it have "
                 "separate nodes");
}

rein_status rein_graph_nodes(rein_graph graph, rein_node *nodes, size_t capacity, size_t *count) {
  RN_OUTPUT(count);
  if (capacity) RN_REQUIRE(nodes);
  RN_PIN(graph, self, graph);
  RN_GRAPH_ENTER(self);
  RN_AT_EXIT(free_list) node_list list = {0};
  REIN_TRY(list_nodes(self->topology->context, self->raw, &list));
  for (size_t i = 0; i < RN_MIN(capacity, list.count); i++)
    nodes[i] = (rein_node){self->topology->serial, list.nodes[i]};
  *count = list.count;
  return REIN_OK;
}

rein_status rein_graph_node_kind(rein_graph graph, rein_node node, rein_node_kind *kind) {
  RN_OUTPUT(kind);
  RN_PIN(graph, self, graph);
  RN_GRAPH_ENTER(self);
  REIN_TRY(rn_topology_check_node(self->topology, self->raw, node));
  return RN_CALL(self->topology->context, cuGraphNodeGetType, node.raw, kind);
}

rein_status rein_graph_write_dot(rein_graph graph, const char *path) {
  RN_REQUIRE(path);
  RN_PIN(graph, self, graph);
  RN_GRAPH_ENTER(self);
  /* The driver would not say why it cannot write. */
  FILE *file = fopen(path, "ae");
  if (!file) return rn_fail_file("write", path);
  rein_status status = RN_CALL(self->topology->context, cuGraphDebugDotPrint, self->raw, path, 0);
  fclose(file);
  return status;
}

rein_status rein_graph_context(rein_graph graph, rein_context *context) {
  RN_OUTPUT(context);
  RN_PIN(graph, self, graph);
  return rn_context_publish(self->topology->context, context);
}

rein_status rein_graph_raw(rein_graph graph, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(graph, self, graph);
  RN_GRAPH_ENTER(self);
  self->outermost->exposed = true;
  *raw = self->raw;
  return REIN_OK;
}

static rein_status note_priority(rn_topology *topology, rn_cu_node node) {
  int type, priority;
  rn_cu_launch_attribute attribute = {0};
  REIN_TRY(RN_CALL(topology->context, cuGraphNodeGetType, node, &type));
  if (type != RN_CU_GRAPH_NODE_TYPE_KERNEL) return REIN_OK;
  REIN_TRY(RN_CALL(topology->context, cuGraphKernelNodeGetAttribute, node,
                   RN_CU_LAUNCH_ATTRIBUTE_PRIORITY, attribute.value));
  memcpy(&priority, attribute.value, sizeof priority);
  topology->has_priorities |= priority != 0;
  return REIN_OK;
}

rein_status rn_graph_find_priorities(const rn_graph *graph) {
  rn_topology *topology = graph->topology;
  size_t count = 0;
  REIN_TRY(RN_CALL(topology->context, cuGraphGetNodes, graph->raw, NULL, &count));
  if (!count) return REIN_OK;
  rn_cu_node *nodes = rn_alloc_array(count, sizeof(rn_cu_node));
  if (!nodes) return rn_fail_memory();
  rein_status status = RN_CALL(topology->context, cuGraphGetNodes, graph->raw, nodes, &count);
  for (size_t i = 0; status == REIN_OK && i < count && !topology->has_priorities; i++)
    status = note_priority(topology, nodes[i]);
  rn_free(nodes);
  return status;
}
