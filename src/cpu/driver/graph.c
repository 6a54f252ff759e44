#include "cpu/driver/graph.h"

#include "cpu/memory/address_space.h"

bool rn_sw_references_add(rn_sw_references *retained, void *object) {
  if (!rn_reserve(&retained->items, &retained->capacity, retained->count + 1, sizeof(void *)))
    return false;
  retained->items[retained->count++] = rn_sw_retain(object);
  return true;
}

void rn_sw_references_clear(rn_sw_references *retained) {
  for (size_t i = 0; i < retained->count; i++)
    rn_sw_release(retained->items[i]);
  rn_free(retained->items);
}

static void destroy_node(rn_sw_object *object) {
  rn_sw_node *node = (rn_sw_node *)object;
  if (node->body) rn_sw_close_handle(node->body);
  rn_sw_release(node->child);
  rn_free(node->command.data);
  rn_free(node->after);
}

static void destroy_graph(rn_sw_object *object) {
  rn_sw_graph *graph = (rn_sw_graph *)object;
  for (size_t i = 0; i < graph->count; i++)
    rn_sw_close_handle(graph->nodes[i]);
  rn_free(graph->nodes);
  rn_sw_references_clear(&graph->retained);
}

static void destroy_condition(rn_sw_object *object) {
  rn_cpu_memory_free(((rn_sw_condition *)object)->address);
}

const rn_sw_class rn_sw_condition_class = {.name = "condition", .destroy = destroy_condition};
const rn_sw_class rn_sw_graph_class = {
    .name = "graph", .bad_handle = REIN_ERROR_INVALID_VALUE, .destroy = destroy_graph};
const rn_sw_class rn_sw_node_class = {
    .name = "node", .bad_handle = REIN_ERROR_INVALID_VALUE, .destroy = destroy_node};

rn_sw_graph *rn_sw_graph_new(void) {
  rn_sw_graph *graph = rn_sw_new(&rn_sw_graph_class, sizeof *graph);
  if (graph) rn_sw_open_handle(graph, NULL);
  return graph;
}

static rein_status add_edge(rn_cu_node from, rn_sw_node *to) {
  RN_SW_NODE(first, from);
  RN_SW_CHECK(first->graph == to->graph, "the nodes are in different graphs");
  RN_SW_CHECK(first != to, "a node cannot follow itself");
  for (size_t i = 0; first->dependents && i < to->after_count; i++)
    RN_SW_CHECK(to->after[i] != first, "the dependency exists already");
  if (!rn_reserve(&to->after, &to->after_capacity, to->after_count + 1, sizeof(void *)))
    return rn_sw_fail_memory();
  to->after[to->after_count++] = first;
  first->dependents++;
  return REIN_OK;
}

static void remove_last_edge(rn_sw_node *to) {
  to->after[--to->after_count]->dependents--;
}

static void remove_edges_into(rn_sw_node *to) {
  while (to->after_count)
    remove_last_edge(to);
}

static rein_status attach(rn_sw_node *node, const rn_cu_node *after, size_t count) {
  rn_sw_graph *graph = node->graph;
  if (count) RN_SW_REQUIRE(after);
  for (size_t i = 0; i < count; i++)
    REIN_TRY(add_edge(after[i], node));
  if (!rn_reserve(&graph->nodes, &graph->capacity, graph->count + 1, sizeof(void *)))
    return rn_sw_fail_memory();
  node->index = graph->count;
  graph->nodes[graph->count++] = node;
  rn_sw_open_handle(node, NULL);
  return REIN_OK;
}

rein_status rn_sw_graph_add(rn_sw_graph *graph, const rn_cu_node *after, size_t count,
                            const rn_sw_command *command, rn_sw_node **node) {
  rn_sw_node *made = *node = rn_sw_new(&rn_sw_node_class, sizeof *made);
  if (!made) {
    rn_free(command->data);
    return rn_sw_fail_memory();
  }
  made->graph = graph;
  made->command = *command;
  rein_status status = attach(made, after, count);
  if (status == REIN_OK) return REIN_OK;
  remove_edges_into(made);
  rn_sw_release(made);
  return status;
}

rein_status rn_sw_cuGraphCreate(rn_cu_graph *graph, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(graph);
  REIN_TRY(rn_sw_check_flags(flags, 0));
  *graph = rn_sw_handle(rn_sw_graph_new());
  return *graph ? REIN_OK : rn_sw_fail_memory();
}

rein_status rn_sw_cuGraphDestroy(rn_cu_graph graph) {
  RN_SW_ENTER();
  RN_SW_GRAPH(self, graph);
  RN_SW_CHECK(!self->borrowed, "the graph belongs to a capture or to a node");
  rn_sw_close_handle(self);
  return REIN_OK;
}

rein_status rn_sw_cuGraphAddDependencies(rn_cu_graph graph, const rn_cu_node *from,
                                         const rn_cu_node *to, size_t count) {
  RN_SW_ENTER();
  RN_SW_GRAPH(self, graph);
  RN_SW_CHECK(!count || (from && to), "a list of nodes is NULL");
  for (size_t i = 0; i < count; i++) {
    rn_sw_node *last = rn_sw_find(to[i], &rn_sw_node_class);
    rein_status status = last && last->graph == self
                             ? add_edge(from[i], last)
                             : RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "the node is not in the graph");
    if (status == REIN_OK) continue;
    while (i--)
      remove_last_edge(rn_sw_find(to[i], &rn_sw_node_class));
    return status;
  }
  return REIN_OK;
}

rein_status rn_sw_check_edges(const rn_cu_edge *edges, size_t count) {
  static const rn_cu_edge ordinary;
  for (size_t i = 0; edges && i < count; i++)
    if (memcmp(&edges[i], &ordinary, sizeof ordinary) != 0)
      return RN_SW_LACKS("programmatic dependencies");
  return REIN_OK;
}

rein_status rn_sw_cuGraphAddDependencies_v2(rn_cu_graph graph, const rn_cu_node *from,
                                            const rn_cu_node *to, const rn_cu_edge *edges,
                                            size_t count) {
  REIN_TRY(rn_sw_check_edges(edges, count));
  return rn_sw_cuGraphAddDependencies(graph, from, to, count);
}

rein_status rn_sw_cuGraphGetNodes(rn_cu_graph graph, rn_cu_node *nodes, size_t *count) {
  RN_SW_ENTER();
  RN_SW_GRAPH(self, graph);
  RN_SW_REQUIRE(count);
  for (size_t i = 0; nodes && i < *count; i++)
    nodes[i] = i < self->count ? rn_sw_handle(self->nodes[i]) : NULL;
  *count = nodes ? RN_MIN(*count, self->count) : self->count;
  return REIN_OK;
}

rein_status rn_sw_cuGraphGetEdges(rn_cu_graph graph, rn_cu_node *from, rn_cu_node *to,
                                  size_t *count) {
  RN_SW_ENTER();
  RN_SW_GRAPH(self, graph);
  RN_SW_REQUIRE(count);
  RN_SW_CHECK(!from == !to, "only one of the two lists is NULL");
  size_t room = from ? *count : 0, edges = 0;
  for (size_t i = 0; i < self->count; i++) {
    const rn_sw_node *node = self->nodes[i];
    for (size_t j = 0; j < node->after_count; j++, edges++) {
      if (edges >= room) continue;
      from[edges] = rn_sw_handle(node->after[j]);
      to[edges] = rn_sw_handle(node);
    }
  }
  for (size_t i = edges; i < room; i++)
    from[i] = to[i] = NULL;
  *count = from ? RN_MIN(room, edges) : edges;
  return REIN_OK;
}

rein_status rn_sw_cuGraphGetEdges_v2(rn_cu_graph graph, rn_cu_node *from, rn_cu_node *to,
                                     rn_cu_edge *edges, size_t *count) {
  RN_SW_CHECK(from || !edges, "the kinds of edges are given only with their nodes");
  REIN_TRY(rn_sw_cuGraphGetEdges(graph, from, to, count));
  if (edges) memset(edges, 0, *count * sizeof *edges);
  return REIN_OK;
}

static void remove_edge(rn_sw_node *from, rn_sw_node *to) {
  size_t kept = 0;
  for (size_t i = 0; i < to->after_count; i++)
    if (to->after[i] != from) to->after[kept++] = to->after[i];
  to->after_count = kept;
}

rein_status rn_sw_cuGraphDestroyNode(rn_cu_node node) {
  RN_SW_ENTER();
  RN_SW_NODE(self, node);
  rn_sw_graph *graph = self->graph;
  remove_edges_into(self);
  for (size_t i = 0; self->dependents && i < graph->count; i++)
    remove_edge(self, graph->nodes[i]);
  graph->count--;
  for (size_t i = self->index; i < graph->count; i++) {
    graph->nodes[i] = graph->nodes[i + 1];
    graph->nodes[i]->index = i;
  }
  rn_sw_close_handle(self);
  return REIN_OK;
}
