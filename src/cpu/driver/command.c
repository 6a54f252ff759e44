#include "cpu/driver/command.h"

#include "cpu/address_space.h"

static rein_status run_on_host(const rn_sw_command *command, const rn_sw_run *run) {
  rn_sw_in_host_function = true;
  if (command->kind == RN_SW_CALLBACK)
    command->host.callback(command->host.stream, run->earlier, command->host.user);
  else
    command->host.function(command->host.user);
  rn_sw_in_host_function = false;
  return REIN_OK;
}

static rein_status run_holding_memory(rein_status (*action)(const rn_sw_command *, rn_sw_run *),
                                      const rn_sw_command *command, rn_sw_run *run) {
  rn_cpu_hold hold;
  rn_cpu_hold_begin(&hold);
  rein_status status = action(command, run);
  rn_cpu_hold_end(&hold);
  return status;
}

rein_status rn_sw_run_command(const rn_sw_command *command, rn_sw_run *run) {
  switch (command->kind) {
  case RN_SW_KERNEL: return run_holding_memory(rn_sw_run_kernel, command, run);
  case RN_SW_COPY: return run_holding_memory(rn_sw_run_copy, command, run);
  case RN_SW_FILL: return run_holding_memory(rn_sw_run_fill, command, run);
  case RN_SW_HOST:
  case RN_SW_CALLBACK: return run_on_host(command, run);
  case RN_SW_PLAN: return rn_sw_run_plan(command->plan, run);
  default: return REIN_OK;
  }
}
