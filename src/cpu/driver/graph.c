#include "cpu/driver/graph.h"

#include "cpu/memory/address_space.h"

bool rn_sw_references_add(rn_sw_references *retained, void *object) {
  if (!rn_reserve(&retained->items, &retained->capacity, retained->count + 1, sizeof(void *)))
    return false;
  retained->items[retained->count++] = rn_sw_retain(object);
  return true;
}

bool rn_sw_references_add_all(rn_sw_references *retained, const rn_sw_references *others) {
  for (size_t i = 0; i < others->count; i++)
    if (!rn_sw_references_add(retained, others->items[i])) return false;
  return true;
}

void rn_sw_references_clear(rn_sw_references *retained) {
  for (size_t i = 0; i < retained->count; i++)
    rn_sw_release(retained->items[i]);
  rn_free(retained->items);
}

rein_status rn_sw_bodies_reserve(rn_sw_bodies *bodies, size_t count) {
  *bodies = (rn_sw_bodies){rn_alloc_array(count, sizeof(void *)),
                           rn_alloc_array(count, sizeof(void *)), count};
  if (bodies->graphs && bodies->handles) return REIN_OK;
  bodies->count = 0;
  rn_sw_bodies_clear(bodies);
  return rn_sw_fail_memory();
}

/* A capture can keep a body alive after its node. */
void rn_sw_bodies_clear(rn_sw_bodies *bodies) {
  for (size_t i = 0; i < bodies->count && bodies->graphs[i]; i++) {
    bodies->graphs[i]->owner = NULL;
    rn_sw_close_handle(bodies->graphs[i]);
  }
  rn_free(bodies->graphs);
  rn_free(bodies->handles);
  *bodies = (rn_sw_bodies){0};
}

void rn_sw_node_adopt(rn_sw_node *node, rn_sw_bodies *given) {
  rn_sw_bodies_clear(&node->bodies);
  rn_sw_bodies bodies = node->bodies = *given;
  *given = (rn_sw_bodies){0};
  for (size_t i = 0; i < bodies.count; i++) {
    bodies.graphs[i]->owner = node;
    bodies.handles[i] = rn_sw_handle(bodies.graphs[i]);
    node->graph->has_memory |= bodies.graphs[i]->has_memory;
  }
}

static void destroy_node(rn_sw_object *object) {
  rn_sw_node *node = (rn_sw_node *)object;
  rn_sw_bodies_clear(&node->bodies);
  rn_free(node->arguments);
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

rein_status rn_sw_check_independent(const rn_sw_graph *graph) {
  RN_SW_CHECK(!graph->owner && !graph->captures, "the graph belongs to a capture or to a node");
  return REIN_OK;
}

rein_status rn_sw_check_depth(const rn_sw_graph *graph, unsigned levels) {
  for (; graph->owner; graph = graph->owner->graph)
    levels++;
  RN_SW_CHECK(levels <= RN_SW_NESTING_LIMIT, "graphs nest at most %d deep", RN_SW_NESTING_LIMIT);
  return REIN_OK;
}

rein_status rn_sw_add_edge(rn_cu_node from, rn_sw_node *to) {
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

/* The place of `from` among the nodes that `to` depends on, or their count. */
static size_t find_edge(const rn_sw_node *from, const rn_sw_node *to) {
  size_t index = 0;
  while (index < to->after_count && to->after[index] != from)
    index++;
  return index;
}

bool rn_sw_has_edge(const rn_sw_node *from, const rn_sw_node *to) {
  return find_edge(from, to) < to->after_count;
}

void rn_sw_remove_edge(rn_sw_node *from, rn_sw_node *to) {
  size_t index = find_edge(from, to);
  if (index == to->after_count) return;
  memmove(to->after + index, to->after + index + 1, (--to->after_count - index) * sizeof(void *));
  from->dependents--;
}

static void remove_edges(rn_sw_node *node) {
  while (node->after_count)
    node->after[--node->after_count]->dependents--;
  for (size_t i = 0; node->dependents; i++)
    rn_sw_remove_edge(node, node->graph->nodes[i]);
}

rein_status rn_sw_check_edges(const rn_cu_edge *edges, size_t count) {
  static const rn_cu_edge ordinary;
  for (size_t i = 0; edges && i < count; i++)
    if (memcmp(&edges[i], &ordinary, sizeof ordinary) != 0)
      return RN_SW_LACKS("programmatic dependencies");
  return REIN_OK;
}

static rein_status attach(rn_sw_node *node, const rn_cu_node *after, size_t count) {
  rn_sw_graph *graph = node->graph;
  if (count) RN_SW_REQUIRE(after);
  for (size_t i = 0; i < count; i++)
    REIN_TRY(rn_sw_add_edge(after[i], node));
  if (!rn_reserve(&graph->nodes, &graph->capacity, graph->count + 1, sizeof(void *)))
    return rn_sw_fail_memory();
  node->index = graph->count;
  graph->nodes[graph->count++] = node;
  rn_sw_open_handle(node, NULL);
  return REIN_OK;
}

rein_status rn_sw_graph_add(rn_sw_place *place, const rn_sw_command *command) {
  rn_sw_node *made = place->node = rn_sw_new(&rn_sw_node_class, sizeof *made);
  if (!made) {
    rn_free(command->data);
    return rn_sw_fail_memory();
  }
  made->graph = place->graph;
  made->command = *command;
  rein_status status = attach(made, place->after, place->count);
  if (status == REIN_OK) return REIN_OK;
  remove_edges(made);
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
  REIN_TRY(rn_sw_check_independent(self));
  rn_sw_close_handle(self);
  return REIN_OK;
}

rein_status rn_sw_cuGraphDestroyNode(rn_cu_node node) {
  RN_SW_ENTER();
  RN_SW_NODE(self, node);
  rn_sw_graph *graph = self->graph;
  if (graph->has_memory)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "a graph with memory nodes cannot lose a node");
  remove_edges(self);
  graph->count--;
  for (size_t i = self->index; i < graph->count; i++) {
    graph->nodes[i] = graph->nodes[i + 1];
    graph->nodes[i]->index = i;
  }
  rn_sw_close_handle(self);
  return REIN_OK;
}

static rein_status clone_node(rn_sw_graph *clone, const rn_sw_node *original) {
  if (RN_SW_IS(&original->command, CONDITIONAL))
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED,
                      "a graph with conditional nodes cannot be copied, as a clone or as a child");
  rn_sw_command command = original->command;
  if (command.data && !(command.data = rn_memdup(command.data, command.data_size)))
    return rn_sw_fail_memory();
  rn_sw_place place = {.graph = clone};
  REIN_TRY(rn_sw_graph_add(&place, &command));
  place.node->original = rn_sw_handle(original);
  place.node->given = original->given;
  place.node->attributes = original->attributes;
  if (!original->bodies.count) return REIN_OK;
  RN_AT_EXIT(rn_sw_bodies_clear) rn_sw_bodies child = {0};
  REIN_TRY(rn_sw_bodies_reserve(&child, 1));
  REIN_TRY(rn_sw_graph_clone(original->bodies.graphs[0], child.graphs));
  rn_sw_node_adopt(place.node, &child);
  return REIN_OK;
}

static rein_status fill_clone(rn_sw_graph *clone, const rn_sw_graph *graph) {
  if (!rn_sw_references_add_all(&clone->retained, &graph->retained)) return rn_sw_fail_memory();
  for (size_t i = 0; i < graph->count; i++)
    REIN_TRY(clone_node(clone, graph->nodes[i]));
  for (size_t i = 0; i < graph->count; i++) {
    const rn_sw_node *node = graph->nodes[i];
    for (size_t j = 0; j < node->after_count; j++)
      REIN_TRY(rn_sw_add_edge(rn_sw_handle(clone->nodes[node->after[j]->index]), clone->nodes[i]));
  }
  return REIN_OK;
}

rein_status rn_sw_graph_clone(const rn_sw_graph *graph, rn_sw_graph **clone) {
  if (graph->has_memory)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED,
                      "a graph with memory nodes cannot be copied, as a clone or as a child");
  rn_sw_graph *made = rn_sw_graph_new();
  if (!made) return rn_sw_fail_memory();
  rein_status status = fill_clone(made, graph);
  if (status == REIN_OK)
    *clone = made;
  else
    rn_sw_close_handle(made);
  return status;
}

rein_status rn_sw_cuGraphClone(rn_cu_graph *clone, rn_cu_graph graph) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(clone);
  RN_SW_GRAPH(self, graph);
  rn_sw_graph *made;
  REIN_TRY(rn_sw_graph_clone(self, &made));
  *clone = rn_sw_handle(made);
  return REIN_OK;
}

rein_status rn_sw_cuGraphNodeFindInClone(rn_cu_node *found, rn_cu_node node, rn_cu_graph clone) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(found);
  RN_SW_NODE(original, node);
  RN_SW_GRAPH(self, clone);
  for (size_t i = 0; i < self->count; i++) {
    /* It has the same index, unless a node was destroyed since. */
    const rn_sw_node *candidate = self->nodes[(original->index + i) % self->count];
    if (candidate->original != node) continue;
    *found = rn_sw_handle(candidate);
    return REIN_OK;
  }
  return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "the graph has no clone of the node");
}
