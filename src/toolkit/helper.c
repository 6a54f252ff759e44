#include "toolkit/helper.h"

#include "base/alloc.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/host.h"
#include "base/path.h"
#include "base/thread.h"

#define OVERRIDE "REIN_COMPILE_WORKER"
#define OUTPUT_LIMIT (16 * RN_MIB)

static char own_file[PATH_MAX];

static void find_own_file(void) {
  rn_program_own_file(own_file);
}

/* It looks beside the library or the program, as in a build folder; then in the installed place,
 * relative to the library and to the command; and last under the prefix that was configured. */
rein_status rn_helper_find(char path[PATH_MAX]) {
  static const char *const places[] = {".", "rein", RN_HELPER_FROM_PROGRAMS, RN_HELPER_FOLDER};
  static rn_once_flag once = RN_ONCE_INIT;
  rn_once(&once, find_own_file);
  const char *given = rn_env(OVERRIDE);
  if (given) {
    rn_format(path, PATH_MAX, "%s", given);
    if (rn_path_is_absolute(path) && rn_program_is_trusted(path, path)) return REIN_OK;
    return RN_FAIL(REIN_ERROR_NO_COMPILER,
                   OVERRIDE " is \"%s\", which is not the absolute path of a program", given);
  }
  for (size_t i = 0; *own_file && i < RN_COUNT(places); i++) {
    rn_format(path, PATH_MAX, "%.*s%s/" RN_HELPER_NAME,
              rn_path_is_absolute(places[i]) ? 0 : rn_path_folder_size(own_file), own_file,
              places[i]);
    if (rn_program_is_trusted(path, own_file)) return REIN_OK;
  }
  if (!*own_file) return RN_FAIL(REIN_ERROR_NO_COMPILER, RN_HELPER_NAME " needs Linux, with /proc");
  return RN_FAIL(REIN_ERROR_NO_COMPILER,
                 RN_HELPER_NAME
                 " is not beside \"%s\", so NVRTC runs in this process, and reads one "
                 "source at a time; copy it there, or give its path in " OVERRIDE,
                 own_file);
}

/* The helper's own words come first, unless `mode` is NULL. `words` may be NULL. */
static rein_status start(const char *mode, const rn_strings *words, rn_program_desc desc,
                         rn_program *program) {
  char helper[PATH_MAX], parent[16];
  size_t count = 0, given = words ? words->count : 0;
  if (mode) REIN_TRY(rn_helper_find(helper));
  rn_format(parent, sizeof parent, "%u", rn_process_id());
  const char *own[] = {helper, parent, mode};
  const char **all = rn_alloc_array(RN_COUNT(own) + given + 1, sizeof *all);
  if (!all) return rn_fail_memory();
  for (size_t i = 0; mode && i < RN_COUNT(own); i++)
    all[count++] = own[i];
  for (size_t i = 0; i < given; i++)
    all[count++] = words->items[i];
  desc.words = all;
  rein_status status = rn_program_start(&desc, program);
  rn_free(all);
  return status;
}

rein_status rn_helper_start(rn_program *helper) {
  return start(RN_HELPER_SERVE, NULL, (rn_program_desc){.folder = "/"}, helper);
}

static bool starts_under_helper(const rn_strings *words, rn_program_desc desc,
                                rn_program *program) {
  RN_DIVERTED(attempt);
  char first_byte;
  if (start(RN_HELPER_RUN, words, desc, program) != REIN_OK) return false;
  if (rn_channel_receive(program->channel, &first_byte, 1) && first_byte == '\0') return true;
  rn_program_close(program);
  return false;
}

rein_status rn_helper_run(const rn_strings *words, const char *folder, rn_program *program,
                          rn_text *output) {
  rn_program_desc desc = {.folder = folder, .setting = "TMPDIR=."};
  if (!starts_under_helper(words, desc, program)) {
    desc.captures_output = true;
    REIN_TRY(start(NULL, words, desc, program));
  }
  rn_channel_drain(program->channel, OUTPUT_LIMIT, output);
  return output->failed ? rn_fail_memory() : REIN_OK;
}
