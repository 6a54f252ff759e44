/* rein exec */
#include "exec.h"

#include "command.h"

static cli_status run(const cli_arguments *arguments) {
  return cli_exec_on_cpu(arguments->operands);
}

const cli_command cli_exec_command = {
    .name = "exec",
    .summary = "run a CUDA driver-API program on the CPU device",
    .details =
        "The program's arguments and exit status pass through, and a kernel's fault is explained\n"
        "on stderr. Its kernels must come as PTX. Programs on the CUDA runtime (cudart) do not "
        "work.\n",
    .example = "rein exec -- python3 my_kernels.py",
    .operands = "-- COMMAND...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .ends_at_operand = true,
    .run = run,
};
