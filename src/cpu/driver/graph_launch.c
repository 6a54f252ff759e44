#include "cpu/driver/graph_launch.h"

#include "cpu/driver/event.h"

/* The queued work holds the only reference. */
typedef struct rn_sw_graph_launch {
  rn_sw_object object;
  rn_sw_snapshot *snapshot;
  /* Two lists, each in the order that its event nodes run: a new fence for each, and then the fence
   * that each passes or waits for. */
  rn_sw_fence *fences[];
} rn_sw_graph_launch;

static rn_sw_fence **fences_in_use(rn_sw_graph_launch *launch) {
  return launch->fences + launch->snapshot->event_count;
}

/* A launch that was cut short still passes its events, so that nobody waits for ever. */
static void destroy_launch(rn_sw_object *object) {
  rn_sw_graph_launch *launch = (rn_sw_graph_launch *)object;
  for (size_t i = 0; i < launch->snapshot->event_count && launch->fences[i]; i++) {
    rn_sw_fence_pass(launch->fences[i]);
    rn_sw_release(launch->fences[i]);
    rn_sw_release(fences_in_use(launch)[i]);
  }
  rn_sw_release(launch->snapshot);
}

static const rn_sw_class launch_class = {.name = "graph launch", .destroy = destroy_launch};

static _Atomic uint32_t *condition_at(uint64_t address) {
  return (_Atomic uint32_t *)address;
}

static rein_status run_steps(const rn_sw_snapshot *snapshot, rn_sw_run *run);

static rein_status run_conditional(const rn_sw_step *step, rn_sw_run *run) {
  const _Atomic uint32_t *condition = condition_at(step->command.conditional.condition);
  int type = step->command.conditional.type;
  if (type == RN_CU_GRAPH_COND_TYPE_WHILE) {
    while (*condition && !*run->cancelled)
      REIN_TRY(run_steps(step->inner[0], run));
    return REIN_OK;
  }
  uint32_t body = type == RN_CU_GRAPH_COND_TYPE_IF ? !*condition : *condition;
  return body < step->inner_count ? run_steps(step->inner[body], run) : REIN_OK;
}

/* Steps run one after another, each kernel on all cores. */
static rein_status run_steps(const rn_sw_snapshot *snapshot, rn_sw_run *run) {
  for (size_t i = 0; snapshot->has_conditional && i < snapshot->retained.count; i++) {
    const rn_sw_condition *condition = (const rn_sw_condition *)snapshot->retained.items[i];
    if (snapshot->retained.items[i]->type == &rn_sw_condition_class && condition->resets)
      *condition_at(condition->address) = condition->initial;
  }
  for (size_t i = 0; i < snapshot->count && !*run->cancelled; i++) {
    const rn_sw_step *step = &snapshot->steps[snapshot->order[i]];
    if (step->disabled) continue;
    if (RN_SW_IS(&step->command, CONDITIONAL))
      REIN_TRY(run_conditional(step, run));
    else
      REIN_TRY(step->inner ? run_steps(step->inner[0], run)
                           : rn_sw_run_command(&step->command, run));
  }
  return REIN_OK;
}

static rein_status run_launch(const rn_sw_command *command, rn_sw_run *run) {
  run->records = fences_in_use(command->graph_launch);
  return run_steps(command->graph_launch->snapshot, run);
}

static const rn_sw_command_type launch_type = {
    .name = "graph launch", .node_type = RN_SW_NOT_A_NODE, .run = run_launch};

/* An event is pending from the launch on. No conditional body has one, so the order is known. */
static void hand_out_fences(rn_sw_graph_launch *launch, const rn_sw_snapshot *snapshot,
                            size_t *next) {
  for (size_t i = 0; snapshot->event_count && i < snapshot->count; i++) {
    const rn_sw_step *step = &snapshot->steps[snapshot->order[i]];
    if (step->inner) hand_out_fences(launch, step->inner[0], next);
    if (!RN_SW_IS(&step->command, EVENT_RECORD) && !RN_SW_IS(&step->command, WAIT_EVENT)) continue;
    fences_in_use(launch)[*next] = rn_sw_event_launched(&step->command, launch->fences[*next]);
    ++*next;
  }
}

static rein_status enqueue(rn_sw_graph_launch *launch, rn_sw_stream *stream, rn_sw_fence *after,
                           rn_sw_fence *done) {
  for (size_t i = 0; i < launch->snapshot->event_count; i++)
    if (!(launch->fences[i] = rn_sw_new(&rn_sw_fence_class, sizeof(rn_sw_fence))))
      return rn_sw_fail_memory();
  REIN_TRY(
      rn_sw_enqueue(stream, &(rn_sw_work){.command = {.type = &launch_type, .graph_launch = launch},
                                          .after = after,
                                          .signal = done,
                                          .retained = launch}));
  hand_out_fences(launch, launch->snapshot, &(size_t){0});
  return REIN_OK;
}

rein_status rn_sw_launch_snapshot(rn_sw_snapshot *snapshot, rn_sw_stream *stream,
                                  rn_sw_fence *after, rn_sw_fence *done) {
  rn_sw_graph_launch *launch =
      rn_sw_new(&launch_class, sizeof *launch + 2 * snapshot->event_count * sizeof(rn_sw_fence *));
  if (!launch) return rn_sw_fail_memory();
  launch->snapshot = rn_sw_retain(snapshot);
  rein_status status = enqueue(launch, stream, after, done);
  rn_sw_release(launch);
  return status;
}
