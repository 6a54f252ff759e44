/* Turning FILEs into an image or a module, and an image into the output. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "link.h"
#include "output.h"
#include "terminal.h"

static void show_progress(size_t done, size_t total, const char *name, void *user) {
  (void)name;
  (void)user;
  fprintf(stderr, CLI_CLEAR_LINE "rein: compiled %zu of %zu", done, total);
}

cli_status cli_begin_link(const cli_build *build, rein_linker *linker) {
  rein_jit_desc jit = build->jit;
  if (cli_is_terminal(stderr)) jit.progress = show_progress;
  CLI_TRY_REIN(rein_linker_create(build->context, &jit, linker));
  return CLI_DONE;
}

cli_status cli_complete_link(const cli_build *build, rein_linker *linker, size_t count,
                             rein_image *image) {
  bool shows_progress = cli_is_terminal(stderr);
  if (shows_progress && !build->wants_fatbin) show_progress(0, count, "", NULL);
  rein_status status = build->wants_fatbin ? rein_linker_complete_fatbin(linker, build->targets,
                                                                         build->target_count, image)
                                           : rein_linker_complete(linker, image);
  if (shows_progress) fputs(CLI_CLEAR_LINE, stderr);
  return status == REIN_OK ? CLI_DONE : cli_fail_rein();
}

cli_status cli_link_files(const cli_build *build, const char *const *paths, size_t count,
                          rein_image *image) {
  REIN_SCOPED(rein_linker, linker);
  CLI_TRY(cli_begin_link(build, &linker));
  for (size_t i = 0; i < count; i++)
    CLI_TRY_REIN(rein_linker_add_file(linker, paths[i], &build->source));
  return cli_complete_link(build, &linker, count, image);
}

cli_status cli_read_source(const char *path, rein_image *image, rein_source *source) {
  const void *text;
  *source = (rein_source){.name = path};
  CLI_TRY_REIN(rein_image_read(path, image));
  CLI_TRY_REIN(rein_image_bytes(*image, &text, &source->size));
  source->text = text;
  return CLI_DONE;
}

cli_status cli_print_logs(const cli_build *build, rein_image image) {
  const char *info, *warnings;
  rein_compiler compiler;
  CLI_TRY_REIN(rein_image_compiler(image, &compiler));
  if (compiler && build->jit.verbose) cli_note("compiled by %s", rein_compiler_name(compiler));
  CLI_TRY_REIN(rein_image_info_log(image, &info));
  CLI_TRY_REIN(rein_image_error_log(image, &warnings));
  fputs(info, stderr);
  if (!strstr(info, warnings)) fputs(warnings, stderr);
  return CLI_DONE;
}

/* PTX under another format's extension is still written, since rein tells files by their contents.
 */
static cli_status warn_of_misnamed_ptx(const cli_build *build, rein_image image) {
  const char *extension = strrchr(build->output, '.');
  rein_image_kind kind;
  CLI_TRY_REIN(rein_image_get_kind(image, &kind));
  if (kind == REIN_IMAGE_PTX && extension && strcasecmp(extension, ".cubin") == 0)
    cli_note(
        "warning: \"%s\" will hold PTX, not a cubin; for machine code, give an --arch that the "
        "compiler knows, and no --ptx",
        build->output);
  return CLI_DONE;
}

cli_status cli_finish_build(const cli_build *build, rein_image image) {
  CLI_TRY(cli_print_logs(build, image));
  CLI_TRY(warn_of_misnamed_ptx(build, image));
  for (const char *const *name = build->source.names; *name; name++) {
    const char *symbol;
    CLI_TRY_REIN(rein_image_lowered_name(image, *name, &symbol));
    printf("%s\t%s\n", *name, symbol);
  }
  cli_output output = {.path = build->output};
  CLI_TRY_REIN(rein_image_bytes(image, &output.data, &output.size));
  return cli_write_outputs(&output, 1);
}
