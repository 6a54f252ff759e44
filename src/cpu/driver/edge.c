/* A graph's edges, and the lists of nodes that follow from them. */
#include "cpu/driver/graph.h"

rein_status rn_sw_cuGraphAddDependencies(rn_cu_graph graph, const rn_cu_node *from,
                                         const rn_cu_node *to, size_t count) {
  RN_SW_ENTER();
  RN_SW_GRAPH(self, graph);
  RN_SW_CHECK(!count || (from && to), "a list of nodes is NULL");
  for (size_t i = 0; i < count; i++) {
    rn_sw_node *last = rn_sw_find(to[i], &rn_sw_node_class);
    rein_status status = last && last->graph == self
                             ? rn_sw_add_edge(from[i], last)
                             : RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "the node is not in the graph");
    if (status == REIN_OK) continue;
    while (i--)
      rn_sw_remove_edge(rn_sw_find(from[i], &rn_sw_node_class),
                        rn_sw_find(to[i], &rn_sw_node_class));
    return status;
  }
  return REIN_OK;
}

rein_status rn_sw_cuGraphAddDependencies_v2(rn_cu_graph graph, const rn_cu_node *from,
                                            const rn_cu_node *to, const rn_cu_edge *edges,
                                            size_t count) {
  REIN_TRY(rn_sw_check_edges(edges, count));
  return rn_sw_cuGraphAddDependencies(graph, from, to, count);
}

rein_status rn_sw_cuGraphRemoveDependencies(rn_cu_graph graph, const rn_cu_node *from,
                                            const rn_cu_node *to, size_t count) {
  RN_SW_ENTER();
  RN_SW_GRAPH(self, graph);
  RN_SW_CHECK(!count || (from && to), "a list of nodes is NULL");
  if (count && self->has_memory)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "a graph with memory nodes cannot lose an edge");
  for (size_t i = 0; i < count; i++) {
    RN_SW_NODE(first, from[i]);
    RN_SW_NODE(last, to[i]);
    RN_SW_CHECK(last->graph == self && rn_sw_has_edge(first, last),
                "the graph has no such dependency");
  }
  for (size_t i = 0; i < count; i++)
    rn_sw_remove_edge(rn_sw_find(from[i], &rn_sw_node_class), rn_sw_find(to[i], &rn_sw_node_class));
  return REIN_OK;
}

rein_status rn_sw_cuGraphRemoveDependencies_v2(rn_cu_graph graph, const rn_cu_node *from,
                                               const rn_cu_node *to, const rn_cu_edge *edges,
                                               size_t count) {
  REIN_TRY(rn_sw_check_edges(edges, count));
  return rn_sw_cuGraphRemoveDependencies(graph, from, to, count);
}

/* A caller's list of nodes. Without room, it is only counted. */
typedef struct node_list {
  rn_cu_node *nodes;
  size_t room, count;
} node_list;

#define NODE_LIST(name, nodes, count)                                                              \
  RN_SW_REQUIRE(count);                                                                            \
  node_list name = {nodes, (nodes) ? *(count) : 0, 0}

static void append(node_list *list, const rn_sw_node *node) {
  if (list->count < list->room) list->nodes[list->count] = rn_sw_handle(node);
  list->count++;
}

static rein_status finish(const node_list *list, size_t *count) {
  for (size_t i = list->count; i < list->room; i++)
    list->nodes[i] = NULL;
  *count = list->nodes ? RN_MIN(list->room, list->count) : list->count;
  return REIN_OK;
}

static rein_status list_nodes(rn_cu_graph graph, bool roots_only, rn_cu_node *nodes,
                              size_t *count) {
  RN_SW_ENTER();
  RN_SW_GRAPH(self, graph);
  NODE_LIST(list, nodes, count);
  for (size_t i = 0; i < self->count; i++)
    if (!roots_only || !self->nodes[i]->after_count) append(&list, self->nodes[i]);
  return finish(&list, count);
}

rein_status rn_sw_cuGraphGetNodes(rn_cu_graph graph, rn_cu_node *nodes, size_t *count) {
  return list_nodes(graph, false, nodes, count);
}

rein_status rn_sw_cuGraphGetRootNodes(rn_cu_graph graph, rn_cu_node *nodes, size_t *count) {
  return list_nodes(graph, true, nodes, count);
}

rein_status rn_sw_cuGraphNodeGetDependencies(rn_cu_node node, rn_cu_node *nodes, size_t *count) {
  RN_SW_ENTER();
  RN_SW_NODE(self, node);
  NODE_LIST(list, nodes, count);
  for (size_t i = 0; i < self->after_count; i++)
    append(&list, self->after[i]);
  return finish(&list, count);
}

rein_status rn_sw_cuGraphNodeGetDependentNodes(rn_cu_node node, rn_cu_node *nodes, size_t *count) {
  RN_SW_ENTER();
  RN_SW_NODE(self, node);
  NODE_LIST(list, nodes, count);
  for (size_t i = 0; list.count < self->dependents; i++) {
    const rn_sw_node *other = self->graph->nodes[i];
    if (rn_sw_has_edge(self, other)) append(&list, other);
  }
  return finish(&list, count);
}

rein_status rn_sw_cuGraphGetEdges(rn_cu_graph graph, rn_cu_node *from, rn_cu_node *to,
                                  size_t *count) {
  RN_SW_ENTER();
  RN_SW_GRAPH(self, graph);
  RN_SW_CHECK(!from == !to, "only one of the two lists is NULL");
  NODE_LIST(starts, from, count);
  NODE_LIST(ends, to, count);
  for (size_t i = 0; i < self->count; i++)
    for (size_t j = 0; j < self->nodes[i]->after_count; j++) {
      append(&starts, self->nodes[i]->after[j]);
      append(&ends, self->nodes[i]);
    }
  REIN_TRY(finish(&starts, count));
  return finish(&ends, count);
}

/* Every edge is an ordinary one. `listed` is the outcome of listing their nodes. */
static rein_status describe_edges(rein_status listed, const rn_cu_node *nodes, rn_cu_edge *edges,
                                  const size_t *count) {
  REIN_TRY(listed);
  RN_SW_CHECK(nodes || !edges, "the kinds of edges are given only with their nodes");
  if (edges) memset(edges, 0, *count * sizeof *edges);
  return REIN_OK;
}

rein_status rn_sw_cuGraphGetEdges_v2(rn_cu_graph graph, rn_cu_node *from, rn_cu_node *to,
                                     rn_cu_edge *edges, size_t *count) {
  return describe_edges(rn_sw_cuGraphGetEdges(graph, from, to, count), from, edges, count);
}

rein_status rn_sw_cuGraphNodeGetDependencies_v2(rn_cu_node node, rn_cu_node *nodes,
                                                rn_cu_edge *edges, size_t *count) {
  return describe_edges(rn_sw_cuGraphNodeGetDependencies(node, nodes, count), nodes, edges, count);
}

rein_status rn_sw_cuGraphNodeGetDependentNodes_v2(rn_cu_node node, rn_cu_node *nodes,
                                                  rn_cu_edge *edges, size_t *count) {
  return describe_edges(rn_sw_cuGraphNodeGetDependentNodes(node, nodes, count), nodes, edges,
                        count);
}
