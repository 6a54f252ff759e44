/* Reading the options of the commands that build code. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "device.h"
#include "link.h"
#include "output.h"

/* Writes the option's values and a NULL at `*room`, and moves it on. */
static const char *const *take_list(const cli_arguments *arguments, const char *name,
                                    const char ***room) {
  const char **list = *room;
  size_t count = cli_count(arguments, name);
  for (size_t i = 0; i < count; i++)
    list[i] = cli_value_at(arguments, name, i);
  *room += count + 1;
  return list;
}

static cli_status read_source_options(const cli_arguments *arguments, cli_build *build) {
  enum { LIST_COUNT = 4 };
  const char **room = build->lists = calloc(arguments->given_count + LIST_COUNT, sizeof *room);
  if (!room) return cli_fail_memory();
  build->jit.struct_size = sizeof build->jit;
  build->source.struct_size = sizeof build->source;
  build->source.defines = take_list(arguments, "define", &room);
  build->source.include_folders = take_list(arguments, "include", &room);
  build->source.names = take_list(arguments, "name", &room);
  build->source.options = take_list(arguments, "nvrtc", &room);
  build->source.no_pch = arguments->operand_count == 1; /* a lone source cannot reuse one */

  const char *compiler = cli_value(arguments, "compiler");
  if (compiler && rein_compiler_parse(compiler, &build->source.compiler) != REIN_OK)
    return cli_usage("--compiler: %s", rein_last_error()->message);
  return CLI_DONE;
}

static cli_status read_targets(const cli_arguments *arguments, cli_build *build) {
  build->target_count = cli_count(arguments, "arch");
  if (build->target_count > REIN_FATBIN_TARGET_LIMIT)
    return cli_usage("--arch is given more than %d times", REIN_FATBIN_TARGET_LIMIT);
  for (size_t i = 0; i < build->target_count; i++)
    if (rein_target_parse(cli_value_at(arguments, "arch", i), &build->targets[i]) != REIN_OK)
      return cli_usage("--arch: %s", rein_last_error()->message);
  build->jit.target = build->targets[0];
  return CLI_DONE;
}

static cli_status read_jit_options(const cli_arguments *arguments, rein_jit_desc *jit) {
  uint64_t level = 4, registers = 0, jobs = 0;
  CLI_TRY(cli_unsigned_value(arguments, "optimize", 4, &level));
  CLI_TRY(cli_unsigned_value(arguments, "max-registers", 255, &registers));
  CLI_TRY(cli_unsigned_value(arguments, "jobs", UINT16_MAX, &jobs));
  jit->optimization = REIN_OPTIMIZE_O0 + (int32_t)level;
  jit->max_registers = (uint32_t)registers;
  jit->threads = (uint32_t)jobs;
  jit->lto = cli_count(arguments, "lto") > 0;
  jit->overlap_starts = cli_count(arguments, "overlap-starts") > 0;
  jit->debug_info = cli_count(arguments, "debug") > 0;
  jit->line_info = cli_count(arguments, "line-info") > 0;
  jit->verbose = cli_count(arguments, "verbose") > 0;
  jit->no_cache = cli_count(arguments, "no-cache") > 0;
  if (cli_count(arguments, "prefer-ptx")) jit->prefer = REIN_PREFER_PTX;
  if (cli_count(arguments, "driver-linker")) jit->route = REIN_ROUTE_DRIVER;
  return CLI_DONE;
}

cli_status cli_read_code_options(const cli_arguments *arguments, cli_build *build) {
  CLI_TRY(read_source_options(arguments, build));
  CLI_TRY(read_targets(arguments, build));
  return read_jit_options(arguments, &build->jit);
}

static cli_status choose_format(const cli_arguments *arguments, cli_build *build) {
  const char *dot = strrchr(build->output, '.'), *extension = dot ? dot : "";
  bool is_ptx = cli_count(arguments, "ptx");
  if (build->target_count > 1 &&
      (is_ptx || strcasecmp(extension, ".ptx") == 0 || strcasecmp(extension, ".cubin") == 0))
    return cli_usage("PTX or a cubin is for one --arch; for several, write a .fatbin");
  build->wants_fatbin =
      build->target_count > 1 || (!is_ptx && strcasecmp(extension, ".fatbin") == 0);
  return CLI_DONE;
}

cli_status cli_read_build_options(const cli_arguments *arguments, cli_build *build) {
  CLI_TRY(cli_read_code_options(arguments, build));
  build->output = cli_value(arguments, "output");
  CLI_TRY(choose_format(arguments, build));
  CLI_TRY(cli_check_outputs(&(cli_output){.path = build->output}, 1));
  return cli_read_build_device(arguments, build);
}

cli_status cli_read_build_device(const cli_arguments *arguments, cli_build *build) {
  if (build->jit.target && !cli_count(arguments, "device")) return CLI_DONE;
  rein_device device;
  CLI_TRY(cli_find_device(arguments, &device));
  CLI_TRY_REIN(rein_primary_retain(device, &build->context));
  return CLI_DONE;
}

void cli_build_free(cli_build *build) {
  free(build->lists);
  rein_scope_exit(&build->context);
}
