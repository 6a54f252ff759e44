#include "cpu/driver/command.h"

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
  rn_cpu_hold hold;
  rn_cpu_hold_begin(&hold);
  rein_status status = type->run(command, run);
  rn_cpu_hold_end(&hold);
  if (span.start_ns) {
    span.end_ns = rn_now_ns();
    type->trace(command, &span);
  }
  return status;
}
