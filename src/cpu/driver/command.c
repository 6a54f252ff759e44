#include "cpu/driver/command.h"

#include "base/text.h"
#include "cpu/memory/address_space.h"

const rn_sw_command_type rn_sw_empty_type = {.name = "empty",
                                             .node_type = RN_CU_GRAPH_NODE_TYPE_EMPTY};

rein_status rn_sw_check_runs_in(const rn_sw_command *command, const rn_sw_context *context) {
  return command->type->check ? command->type->check(command, context) : REIN_OK;
}

rein_status rn_sw_run_command(const rn_sw_command *command, rn_sw_run *run) {
  const rn_sw_command_type *type = command->type;
  if (!type->run) return REIN_OK;
  if (!type->touches_memory) return type->run(command, run);
  rn_device_span span = {run->stream, .start_ns = type->trace && rn_tracing() ? rn_now_ns() : 0};
  static _Atomic uint64_t steps;
  rn_cpu_position *position = run->position;
  if (position) position->step = ++steps;
  rn_cpu_hold hold;
  rn_cpu_hold_begin(&hold);
  rein_status status = type->run(command, run);
  rn_cpu_hold_end(&hold);
  if (position) rn_clock_advance(&position->after, position->lane, position->step);
  if (span.start_ns) {
    span.end_ns = rn_now_ns();
    type->trace(command, &span);
  }
  return status;
}

rein_status rn_sw_pass_fault(rn_sw_run *run, rein_status status, const rn_cpu_fault *fault) {
  if (status == REIN_OK) return REIN_OK;
  if (!*run->cancelled) rn_cpu_note_fault(fault);
  rn_format(run->fault.text, sizeof run->fault.text, "%s", fault->text);
  run->fault.address = fault->address;
  run->fault.region = fault->region;
  return status;
}
