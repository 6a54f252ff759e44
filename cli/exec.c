/* rein exec */
#include "exec.h"

#include "child.h"
#include "command.h"

static cli_status run(const cli_arguments *arguments) {
  CLI_TRY(cli_enter_cpu_environment());
  return cli_become(arguments->operands);
}

const cli_command cli_exec_command = {
    .name = "exec",
    .summary = "build or run an unchanged CUDA program on the CPU device",
    .details =
        "The program's arguments and exit status pass through, and a kernel's fault is explained\n"
        "on stderr. nvcc, NVRTC and nvJitLink keep PTX for the device, and programs are linked "
        "with\n"
        "rein's CUDA runtime, so build under `rein exec` too.\n",
    .example =
        "rein exec -- sh -c 'cmake -B build && cmake --build build && ctest --test-dir build'",
    .operands = "-- COMMAND...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .ends_at_operand = true,
    .run = run,
};
