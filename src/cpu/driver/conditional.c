#include "cpu/driver/conditional.h"

#include "cpu/memory/address_space.h"

static void describe_conditional(const rn_sw_command *command, FILE *file) {
  static const char *const names[] = {[RN_CU_GRAPH_COND_TYPE_IF] = "if",
                                      [RN_CU_GRAPH_COND_TYPE_WHILE] = "while",
                                      [RN_CU_GRAPH_COND_TYPE_SWITCH] = "switch"};
  fprintf(file, "\\n%s", names[command->conditional.type]);
}

/* It has no `run`: the snapshot that holds it runs the snapshots inside it. */
static const rn_sw_command_type conditional_type = {.name = "conditional",
                                                    .node_type = RN_CU_GRAPH_NODE_TYPE_CONDITIONAL,
                                                    .describe = describe_conditional};

/* The outermost graph holds every condition, and resets them when it starts. */
static rn_sw_references *conditions_of(rn_sw_graph *graph) {
  while (graph->owner)
    graph = graph->owner->graph;
  return &graph->retained;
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
  bool held = made->address && rn_sw_references_add(conditions_of(self), made);
  if (held) *condition = made->address;
  rn_sw_release(made);
  return held ? REIN_OK : rn_sw_fail_memory();
}

static rein_status find_unused_condition(rn_sw_graph *graph, uint64_t address,
                                         rn_sw_condition **condition) {
  const rn_sw_references *retained = conditions_of(graph);
  for (size_t i = retained->count; i--;) {
    if (retained->items[i]->type != &rn_sw_condition_class) continue;
    *condition = (rn_sw_condition *)retained->items[i];
    if ((*condition)->address == address && !(*condition)->has_node) return REIN_OK;
  }
  return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "the condition is not an unused one of this graph");
}

static unsigned most_bodies(int type) {
  switch (type) {
  case RN_CU_GRAPH_COND_TYPE_IF: return 2;
  case RN_CU_GRAPH_COND_TYPE_WHILE: return 1;
  case RN_CU_GRAPH_COND_TYPE_SWITCH: return 1 << 20;
  default: return 0;
  }
}

rein_status rn_sw_add_conditional(rn_sw_place *place, rn_cu_conditional_node *conditional) {
  RN_SW_CHECK(conditional->body_count && conditional->body_count <= most_bodies(conditional->type),
              "a conditional node of type %d cannot have %u bodies", conditional->type,
              conditional->body_count);
  REIN_TRY(rn_sw_check_depth(place->graph, 1));
  rn_sw_condition *condition;
  REIN_TRY(find_unused_condition(place->graph, conditional->condition, &condition));
  RN_AT_EXIT(rn_sw_bodies_clear) rn_sw_bodies bodies = {0};
  REIN_TRY(rn_sw_bodies_reserve(&bodies, conditional->body_count));
  for (size_t i = 0; i < bodies.count; i++)
    if (!(bodies.graphs[i] = rn_sw_graph_new())) return rn_sw_fail_memory();
  REIN_TRY(rn_sw_graph_add(
      place, &(rn_sw_command){.type = &conditional_type,
                              .conditional = {condition->address, conditional->type}}));
  condition->has_node = true;
  rn_sw_node_adopt(place->node, &bodies);
  conditional->bodies = place->node->bodies.handles;
  return REIN_OK;
}
