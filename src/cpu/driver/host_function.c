#include "cpu/driver/host_function.h"

#include "cpu/driver/capture.h"
#include "cpu/driver/precedence.h"
#include "cpu/driver/stream.h"

static rein_status run_on_host(const rn_sw_command *command, rn_sw_run *run) {
  rn_sw_note_signal(run, true);
  rn_sw_in_host_function = true;
  if (command->host.callback)
    command->host.callback(command->host.stream, run->earlier_failure, command->host.user);
  else
    command->host.function(command->host.user);
  rn_sw_in_host_function = false;
  return REIN_OK;
}

static const rn_sw_command_type host_type = {
    .name = "host", .node_type = RN_CU_GRAPH_NODE_TYPE_HOST, .run = run_on_host};

/* Unlike a host function, a callback is always called, and is told of its context's fault. */
static const rn_sw_command_type callback_type = {.name = "callback",
                                                 .node_type = RN_SW_NOT_A_NODE,
                                                 .run = run_on_host,
                                                 .runs_after_fault = true};

rn_sw_command rn_sw_host_command(rn_cu_host_function function, void *user) {
  return (rn_sw_command){.type = &host_type, .host = {.function = function, .user = user}};
}

rein_status rn_sw_cuLaunchHostFunc(rn_cu_stream stream, rn_cu_host_function function, void *user) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  RN_SW_REQUIRE(function);
  rn_sw_command command = rn_sw_host_command(function, user);
  return rn_sw_submit(queue, &command);
}

rein_status rn_sw_cuStreamAddCallback(rn_cu_stream stream, rn_cu_stream_callback callback,
                                      void *user, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  RN_SW_REQUIRE(callback);
  REIN_TRY(rn_sw_check_flags(flags, 0));
  REIN_TRY(rn_sw_check_not_capturing(queue));
  rn_sw_command command = {.type = &callback_type,
                           .host = {.callback = callback, .stream = stream, .user = user}};
  return rn_sw_submit(queue, &command);
}
