#include "cpu/driver/plan.h"

static void destroy_plan(rn_sw_object *object) {
  rn_sw_plan *plan = (rn_sw_plan *)object;
  for (size_t i = 0; i < plan->count; i++) {
    rn_free(plan->steps[i].command.data);
    rn_free(plan->steps[i].after);
    rn_sw_release(plan->steps[i].inner);
  }
  rn_free(plan->steps);
  rn_free(plan->order);
  rn_sw_holdings_clear(&plan->holdings);
}

static const rn_sw_class plan_class = {.name = "plan", .destroy = destroy_plan};

static rein_status allocate(rn_sw_plan *plan, size_t count, const rn_sw_holdings *holdings) {
  plan->steps = rn_alloc_array(count + 1, sizeof *plan->steps);
  plan->order = rn_alloc_array(count + 1, sizeof *plan->order);
  if (!plan->steps || !plan->order) return rn_sw_fail_memory();
  plan->count = count;
  for (size_t i = 0; i < holdings->count; i++)
    if (!rn_sw_hold(&plan->holdings, holdings->items[i])) return rn_sw_fail_memory();
  return REIN_OK;
}

/* Sets everything but the values in `after`, from a step whose memory stays its own. */
static rein_status set_step(rn_sw_plan *plan, size_t index, const rn_sw_step *model) {
  rn_sw_step *step = &plan->steps[index];
  const rn_sw_command *command = &model->command;
  *step = *model;
  step->command.data = command->data ? rn_memdup(command->data, command->data_size) : NULL;
  step->after = rn_alloc_array(model->after_count + 1, sizeof *step->after);
  const rn_sw_plan *inner = rn_sw_retain(model->inner);
  if (!step->after || (command->data && !step->command.data)) return rn_sw_fail_memory();

  plan->has_conditional |= RN_SW_IS(command, CONDITIONAL);
  plan->has_host |= RN_SW_IS(command, HOST);
  if (!inner) return REIN_OK;
  RN_SW_CHECK(inner->depth < RN_SW_NESTING_LIMIT, "graphs nest at most %d deep",
              RN_SW_NESTING_LIMIT);
  plan->depth = RN_MAX(plan->depth, inner->depth + 1);
  plan->cyclic |= inner->cyclic;
  plan->has_host |= inner->has_host;
  return REIN_OK;
}

static rein_status add_step(rn_sw_plan *plan, const rn_sw_node *node) {
  rn_sw_plan *body = NULL;
  if (node->body) REIN_TRY(rn_sw_plan_make(node->body, &body));
  rein_status status = set_step(plan, node->index,
                                &(rn_sw_step){.command = node->command,
                                              .origin = rn_sw_handle(node),
                                              .inner = body ? body : node->child,
                                              .after_count = node->after_count});
  rn_sw_release(body);
  for (size_t i = 0; status == REIN_OK && i < node->after_count; i++)
    plan->steps[node->index].after[i] = node->after[i]->index;
  return status;
}

/* Fills `order` from the back: a step is placed once all of its followers are. */
static rein_status sort_steps(rn_sw_plan *plan, const rn_sw_graph *graph) {
  size_t *followers = rn_alloc_array(plan->count + 1, sizeof *followers), front = plan->count;
  if (!followers) return rn_sw_fail_memory();
  for (size_t i = plan->count; i--;) {
    followers[i] = graph->nodes[i]->followers;
    if (!followers[i]) plan->order[--front] = i;
  }
  for (size_t next = plan->count; next > front;) {
    const rn_sw_step *step = &plan->steps[plan->order[--next]];
    for (size_t i = step->after_count; i--;)
      if (!--followers[step->after[i]]) plan->order[--front] = step->after[i];
  }
  plan->cyclic |= front > 0;
  rn_free(followers);
  return REIN_OK;
}

static rein_status fill_from_graph(rn_sw_plan *plan, const rn_sw_graph *graph) {
  REIN_TRY(allocate(plan, graph->count, &graph->holdings));
  for (size_t i = 0; i < graph->count; i++)
    REIN_TRY(add_step(plan, graph->nodes[i]));
  return sort_steps(plan, graph);
}

rein_status rn_sw_plan_make(const rn_sw_graph *graph, rn_sw_plan **plan) {
  RN_SW_NEW(rn_sw_plan, made, &plan_class);
  rein_status status = fill_from_graph(made, graph);
  if (status == REIN_OK)
    *plan = made;
  else
    rn_sw_release(made);
  return status;
}

static rein_status fill_from_plan(rn_sw_plan *plan, const rn_sw_plan *model) {
  REIN_TRY(allocate(plan, model->count, &model->holdings));
  for (size_t i = 0; i < model->count; i++) {
    const rn_sw_step *step = &model->steps[i];
    REIN_TRY(set_step(plan, i, step));
    memcpy(plan->steps[i].after, step->after, step->after_count * sizeof *step->after);
    plan->order[i] = model->order[i];
  }
  return REIN_OK;
}

rein_status rn_sw_plan_unshare(rn_sw_plan **plan) {
  if ((*plan)->object.references == 1) return REIN_OK;
  RN_SW_NEW(rn_sw_plan, copy, &plan_class);
  rein_status status = fill_from_plan(copy, *plan);
  rn_sw_release(status == REIN_OK ? *plan : copy);
  if (status == REIN_OK) *plan = copy;
  return status;
}

static _Atomic uint32_t *condition_at(uint64_t address) {
  return (_Atomic uint32_t *)address;
}

static rein_status run_steps(const rn_sw_plan *plan, rn_sw_run *run);

static rein_status run_conditional(const rn_sw_step *step, rn_sw_run *run) {
  while (*condition_at(step->command.conditional.condition) && !*run->cancelled) {
    REIN_TRY(run_steps(step->inner, run));
    if (!step->command.conditional.loops) break;
  }
  return REIN_OK;
}

/* Steps run one after another, each kernel on all cores. */
static rein_status run_steps(const rn_sw_plan *plan, rn_sw_run *run) {
  for (size_t i = 0; plan->has_conditional && i < plan->holdings.count; i++) {
    const rn_sw_condition *condition = (const rn_sw_condition *)plan->holdings.items[i];
    if (plan->holdings.items[i]->type == &rn_sw_condition_class && condition->resets)
      *condition_at(condition->address) = condition->initial;
  }
  for (size_t i = 0; i < plan->count && !*run->cancelled; i++) {
    const rn_sw_step *step = &plan->steps[plan->order[i]];
    if (step->disabled) continue;
    if (RN_SW_IS(&step->command, CONDITIONAL))
      REIN_TRY(run_conditional(step, run));
    else
      REIN_TRY(step->inner ? run_steps(step->inner, run) : rn_sw_run_command(&step->command, run));
  }
  return REIN_OK;
}

static rein_status run_launch(const rn_sw_command *command, rn_sw_run *run) {
  return run_steps(command->plan, run);
}

static const rn_sw_command_type launch_type = {
    .name = "graph launch", .node_type = RN_SW_NOT_A_NODE, .run = run_launch};

rn_sw_command rn_sw_plan_command(const rn_sw_plan *plan) {
  return (rn_sw_command){.type = &launch_type, .plan = plan};
}
