#include "cpu/driver/snapshot.h"

static void destroy_snapshot(rn_sw_object *object) {
  rn_sw_snapshot *snapshot = (rn_sw_snapshot *)object;
  for (size_t i = 0; i < snapshot->count; i++) {
    rn_free(snapshot->steps[i].command.data);
    rn_free(snapshot->steps[i].after);
    for (size_t j = 0; j < snapshot->steps[i].inner_count; j++)
      rn_sw_release(snapshot->steps[i].inner[j]);
    rn_free(snapshot->steps[i].inner);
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
  return rn_sw_references_add_all(&snapshot->retained, retained) ? REIN_OK : rn_sw_fail_memory();
}

/* Makes a deep copy of `model`, except that the caller fills in `after` and adds to `inner`. */
static rein_status set_step(rn_sw_snapshot *snapshot, size_t index, const rn_sw_step *model) {
  rn_sw_step *step = &snapshot->steps[index];
  const rn_sw_command *command = &model->command;
  *step = *model;
  step->command.data = command->data ? rn_memdup(command->data, command->data_size) : NULL;
  step->after = rn_alloc_array(model->after_count + 1, sizeof *step->after);
  step->inner = model->inner_count ? rn_alloc_array(model->inner_count, sizeof(void *)) : NULL;
  step->inner_count = 0;
  if (!step->after || (command->data && !step->command.data) ||
      (model->inner_count && !step->inner))
    return rn_sw_fail_memory();

  snapshot->has_conditional |= RN_SW_IS(command, CONDITIONAL);
  snapshot->has_host |= RN_SW_IS(command, HOST);
  snapshot->has_stream_value |= RN_SW_IS(command, BATCH_MEM_OP);
  snapshot->has_memory |= RN_SW_IS(command, MEM_ALLOC) || RN_SW_IS(command, MEM_FREE);
  snapshot->event_count += RN_SW_IS(command, EVENT_RECORD) || RN_SW_IS(command, WAIT_EVENT);
  return REIN_OK;
}

/* Takes over a reference to `inner`. */
static void add_inner(rn_sw_snapshot *snapshot, rn_sw_step *step, rn_sw_snapshot *inner) {
  step->inner[step->inner_count++] = inner;
  snapshot->cyclic |= inner->cyclic;
  snapshot->has_conditional |= inner->has_conditional;
  snapshot->has_host |= inner->has_host;
  snapshot->has_stream_value |= inner->has_stream_value;
  snapshot->has_memory |= inner->has_memory;
  snapshot->event_count += inner->event_count;
}

static rein_status add_step(rn_sw_snapshot *snapshot, const rn_sw_node *node) {
  REIN_TRY(set_step(snapshot, node->index,
                    &(rn_sw_step){.command = node->command,
                                  .origin = rn_sw_handle(node),
                                  .inner_count = node->bodies.count,
                                  .after_count = node->after_count}));
  rn_sw_step *step = &snapshot->steps[node->index];
  for (size_t i = 0; i < node->after_count; i++)
    step->after[i] = node->after[i]->index;
  for (size_t i = 0; i < node->bodies.count; i++) {
    rn_sw_snapshot *inner;
    REIN_TRY(rn_sw_snapshot_make(node->bodies.graphs[i], &inner));
    add_inner(snapshot, step, inner);
  }
  return REIN_OK;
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
    for (size_t j = 0; j < step->inner_count; j++)
      add_inner(snapshot, &snapshot->steps[i], rn_sw_retain(step->inner[j]));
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
