#include "cpu/driver/snapshot.h"

static void destroy_snapshot(rn_sw_object *object) {
  rn_sw_snapshot *snapshot = (rn_sw_snapshot *)object;
  for (size_t i = 0; i < snapshot->count; i++) {
    rn_free(snapshot->steps[i].command.data);
    rn_free(snapshot->steps[i].after);
    rn_sw_release(snapshot->steps[i].inner);
  }
  rn_free(snapshot->steps);
  rn_free(snapshot->order);
  rn_sw_references_clear(&snapshot->retained);
}

static const rn_sw_class snapshot_class = {.name = "snapshot", .destroy = destroy_snapshot};

static rein_status allocate(rn_sw_snapshot *snapshot, size_t count,
                            const rn_sw_references *retained) {
  snapshot->steps = rn_alloc_array(count + 1, sizeof *snapshot->steps);
  snapshot->order = rn_alloc_array(count + 1, sizeof *snapshot->order);
  if (!snapshot->steps || !snapshot->order) return rn_sw_fail_memory();
  snapshot->count = count;
  for (size_t i = 0; i < retained->count; i++)
    if (!rn_sw_references_add(&snapshot->retained, retained->items[i])) return rn_sw_fail_memory();
  return REIN_OK;
}

/* Makes a deep copy of `model`, except that the caller fills in `after`. */
static rein_status set_step(rn_sw_snapshot *snapshot, size_t index, const rn_sw_step *model) {
  rn_sw_step *step = &snapshot->steps[index];
  const rn_sw_command *command = &model->command;
  *step = *model;
  step->command.data = command->data ? rn_memdup(command->data, command->data_size) : NULL;
  step->after = rn_alloc_array(model->after_count + 1, sizeof *step->after);
  const rn_sw_snapshot *inner = rn_sw_retain(model->inner);
  if (!step->after || (command->data && !step->command.data)) return rn_sw_fail_memory();

  snapshot->has_conditional |= RN_SW_IS(command, CONDITIONAL);
  snapshot->has_host |= RN_SW_IS(command, HOST);
  snapshot->record_count += RN_SW_IS(command, EVENT_RECORD);
  if (!inner) return REIN_OK;
  RN_SW_CHECK(inner->depth < RN_SW_NESTING_LIMIT, "graphs nest at most %d deep",
              RN_SW_NESTING_LIMIT);
  snapshot->depth = RN_MAX(snapshot->depth, inner->depth + 1);
  snapshot->cyclic |= inner->cyclic;
  snapshot->has_host |= inner->has_host;
  snapshot->record_count += inner->record_count;
  return REIN_OK;
}

static rein_status add_step(rn_sw_snapshot *snapshot, const rn_sw_node *node) {
  rn_sw_snapshot *body = NULL;
  if (node->body) REIN_TRY(rn_sw_snapshot_make(node->body, &body));
  rein_status status = set_step(snapshot, node->index,
                                &(rn_sw_step){.command = node->command,
                                              .origin = rn_sw_handle(node),
                                              .inner = body ? body : node->child,
                                              .after_count = node->after_count});
  rn_sw_release(body);
  for (size_t i = 0; status == REIN_OK && i < node->after_count; i++)
    snapshot->steps[node->index].after[i] = node->after[i]->index;
  return status;
}

/* Fills `order` from the back: a step is placed once all of its dependents are. */
static rein_status sort_steps(rn_sw_snapshot *snapshot, const rn_sw_graph *graph) {
  size_t *dependents = rn_alloc_array(snapshot->count + 1, sizeof *dependents),
         front = snapshot->count;
  if (!dependents) return rn_sw_fail_memory();
  for (size_t i = snapshot->count; i--;) {
    dependents[i] = graph->nodes[i]->dependents;
    if (!dependents[i]) snapshot->order[--front] = i;
  }
  for (size_t next = snapshot->count; next > front;) {
    const rn_sw_step *step = &snapshot->steps[snapshot->order[--next]];
    for (size_t i = step->after_count; i--;)
      if (!--dependents[step->after[i]]) snapshot->order[--front] = step->after[i];
  }
  snapshot->cyclic |= front > 0;
  rn_free(dependents);
  return REIN_OK;
}

static rein_status fill_from_graph(rn_sw_snapshot *snapshot, const rn_sw_graph *graph) {
  REIN_TRY(allocate(snapshot, graph->count, &graph->retained));
  for (size_t i = 0; i < graph->count; i++)
    REIN_TRY(add_step(snapshot, graph->nodes[i]));
  return sort_steps(snapshot, graph);
}

rein_status rn_sw_snapshot_make(const rn_sw_graph *graph, rn_sw_snapshot **snapshot) {
  RN_SW_NEW(rn_sw_snapshot, made, &snapshot_class);
  rein_status status = fill_from_graph(made, graph);
  if (status == REIN_OK)
    *snapshot = made;
  else
    rn_sw_release(made);
  return status;
}

static rein_status fill_from_snapshot(rn_sw_snapshot *snapshot, const rn_sw_snapshot *model) {
  REIN_TRY(allocate(snapshot, model->count, &model->retained));
  for (size_t i = 0; i < model->count; i++) {
    const rn_sw_step *step = &model->steps[i];
    REIN_TRY(set_step(snapshot, i, step));
    memcpy(snapshot->steps[i].after, step->after, step->after_count * sizeof *step->after);
    snapshot->order[i] = model->order[i];
  }
  return REIN_OK;
}

rein_status rn_sw_snapshot_unshare(rn_sw_snapshot **snapshot) {
  if ((*snapshot)->object.references == 1) return REIN_OK;
  RN_SW_NEW(rn_sw_snapshot, copy, &snapshot_class);
  rein_status status = fill_from_snapshot(copy, *snapshot);
  rn_sw_release(status == REIN_OK ? *snapshot : copy);
  if (status == REIN_OK) *snapshot = copy;
  return status;
}
