#include "cpu/driver/graph_launch.h"

#include "cpu/driver/event.h"

/* The queued work holds the only reference. */
typedef struct rn_sw_graph_launch {
  rn_sw_object object;
  rn_sw_snapshot *snapshot;
  rn_sw_fence *records[]; /* for its event nodes, in the order that they run */
} rn_sw_graph_launch;

/* A launch that was cut short still passes its events, so that nobody waits for ever. */
static void destroy_launch(rn_sw_object *object) {
  rn_sw_graph_launch *launch = (rn_sw_graph_launch *)object;
  for (size_t i = 0; i < launch->snapshot->record_count && launch->records[i]; i++) {
    rn_sw_fence_pass(launch->records[i]);
    rn_sw_release(launch->records[i]);
  }
  rn_sw_release(launch->snapshot);
}

static const rn_sw_class launch_class = {.name = "graph launch", .destroy = destroy_launch};

static _Atomic uint32_t *condition_at(uint64_t address) {
  return (_Atomic uint32_t *)address;
}

static rein_status run_steps(const rn_sw_snapshot *snapshot, rn_sw_run *run);

static rein_status run_conditional(const rn_sw_step *step, rn_sw_run *run) {
  while (*condition_at(step->command.conditional.condition) && !*run->cancelled) {
    REIN_TRY(run_steps(step->inner, run));
    if (!step->command.conditional.loops) break;
  }
  return REIN_OK;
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
      REIN_TRY(step->inner ? run_steps(step->inner, run) : rn_sw_run_command(&step->command, run));
  }
  return REIN_OK;
}

static rein_status run_launch(const rn_sw_command *command, rn_sw_run *run) {
  run->records = command->graph_launch->records;
  return run_steps(command->graph_launch->snapshot, run);
}

static const rn_sw_command_type launch_type = {
    .name = "graph launch", .node_type = RN_SW_NOT_A_NODE, .run = run_launch};

/* An event is pending from the launch on. No conditional body has one, so the order is known. */
static void hand_out_records(const rn_sw_snapshot *snapshot, rn_sw_fence ***records) {
  for (size_t i = 0; snapshot->record_count && i < snapshot->count; i++) {
    const rn_sw_step *step = &snapshot->steps[snapshot->order[i]];
    if (step->inner) hand_out_records(step->inner, records);
    if (RN_SW_IS(&step->command, EVENT_RECORD))
      rn_sw_record_launched(&step->command, *(*records)++);
  }
}

static rein_status enqueue(rn_sw_graph_launch *launch, rn_sw_stream *stream, rn_sw_fence *after,
                           rn_sw_fence *done) {
  for (size_t i = 0; i < launch->snapshot->record_count; i++)
    if (!(launch->records[i] = rn_sw_new(&rn_sw_fence_class, sizeof(rn_sw_fence))))
      return rn_sw_fail_memory();
  REIN_TRY(
      rn_sw_enqueue(stream, &(rn_sw_work){.command = {.type = &launch_type, .graph_launch = launch},
                                          .after = after,
                                          .signal = done,
                                          .retained = launch}));
  hand_out_records(launch->snapshot, &(rn_sw_fence **){launch->records});
  return REIN_OK;
}

rein_status rn_sw_launch_snapshot(rn_sw_snapshot *snapshot, rn_sw_stream *stream,
                                  rn_sw_fence *after, rn_sw_fence *done) {
  rn_sw_graph_launch *launch =
      rn_sw_new(&launch_class, sizeof *launch + snapshot->record_count * sizeof(rn_sw_fence *));
  if (!launch) return rn_sw_fail_memory();
  launch->snapshot = rn_sw_retain(snapshot);
  rein_status status = enqueue(launch, stream, after, done);
  rn_sw_release(launch);
  return status;
}
