/* rein compile */
#include <string.h>

#include "link.h"

static bool wants_ptx(const cli_arguments *arguments) {
  const char *extension = strrchr(cli_value(arguments, "output"), '.');
  return cli_count(arguments, "ptx") || (extension && strcmp(extension, ".ptx") == 0);
}

static cli_status compile_one(const cli_build *build, const char *path, bool to_ptx,
                              rein_image *image) {
  REIN_SCOPED(rein_image, file);
  rein_source source;
  CLI_TRY(cli_read_source(path, &file, &source));
  CLI_TRY_REIN(to_ptx
                   ? rein_compile_ptx(build->context, &source, &build->source, &build->jit, image)
                   : rein_compile(build->context, &source, 1, &build->source, &build->jit, image));
  return CLI_DONE;
}

static cli_status run(const cli_arguments *arguments) {
  CLI_SCOPED_BUILD(build);
  REIN_SCOPED(rein_image, image);
  size_t count = arguments->operand_count;
  bool relocatable = cli_count(arguments, "relocatable");
  if (count > 1 && (relocatable || cli_count(arguments, "ptx")))
    return cli_usage("--relocatable and --ptx take one FILE, as several are linked");
  CLI_TRY(cli_read_build_options(arguments, &build));
  build.source.relocatable = relocatable;
  CLI_TRY(count == 1 && !build.wants_fatbin
              ? compile_one(&build, *arguments->operands, wants_ptx(arguments), &image)
              : cli_link_files(&build, arguments->operands, count, &image));
  return cli_finish_build(&build, image);
}

static const cli_option options[] = {
    CLI_BUILD_OPTIONS,
    {"ptx", .help = "write PTX, as an OUT that ends in .ptx also asks"},
    {"relocatable", .help = "write code for a later link", .letter = 'c'},
    {0}};

const cli_command cli_compile_command = {
    .name = "compile",
    .summary = "compile CUDA C, with NVRTC or nvcc",
    .details =
        "OUT is a cubin, or PTX if the device is the CPU. Several FILEs are linked.\n"
        "With several --arch, or an OUT that ends in .fatbin, it is a fatbin that has PTX too.\n",
    .operands = "FILE.cu...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = options,
    .example = "rein compile blur.cu -o blur.ptx --arch sm_80 -D RADIUS=3",
    .run = run};
