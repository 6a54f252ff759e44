/* rein link */
#include "link.h"

static cli_status run(const cli_arguments *arguments) {
  CLI_SCOPED_BUILD(build);
  REIN_SCOPED(rein_image, image);
  CLI_TRY(cli_read_build_options(arguments, &build));
  CLI_TRY(cli_link_files(&build, arguments->operands, arguments->operand_count, &image));
  return cli_finish_build(&build, image);
}

static const cli_option options[] = {CLI_BUILD_OPTIONS, CLI_LINK_OPTIONS, {0}};

const cli_command cli_link_command = {
    .name = "link",
    .summary = "link kernel files into one that loads",
    .details =
        "A FILE is PTX, CUDA C, a cubin, a fatbin, an object or a device library.\n"
        "OUT is a cubin, or PTX if the device is the CPU.\n"
        "With several --arch, or an OUT that ends in .fatbin, it is a fatbin that has PTX too.\n",
    .operands = "FILE...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = options,
    .example = "rein link kernel.ptx helpers.cu -o app.cubin --arch sm_90",
    .run = run};
