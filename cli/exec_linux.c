/* Running a program with the CPU device as its libcuda.so.1. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec.h"

#define DRIVER "/libcuda.so.1"
#define HOOKS "librein-hooks.so"

/* Beside the program in a build folder, or where it is installed. */
static cli_status find_drop_in(char folder[PATH_MAX]) {
  static const char *const places[] = {"drop-in", CLI_DROP_IN_FOLDER};
  char program[PATH_MAX], guess[2 * PATH_MAX];
  if (!realpath("/proc/self/exe", program))
    return cli_fail("cannot find this program: %s", strerror(errno));
  const char *home = dirname(program);
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    snprintf(guess, sizeof guess, "%s/%s" DRIVER, home, places[i]);
    if (access(guess, R_OK) != 0 || !realpath(dirname(guess), folder)) continue;
    if (!strpbrk(folder, ":;$")) return CLI_DONE;
    return cli_fail("the loader cannot search '%s', whose name has a ':', ';' or '$'; move rein",
                    folder);
  }
  return cli_fail("'%s' is missing; build and install rein with its CPU device", guess);
}

static cli_status put_first(const char *variable, const char *item) {
  const char *old = getenv(variable);
  size_t size = strlen(item);
  if (old && strncmp(old, item, size) == 0 && (!old[size] || old[size] == ':')) return CLI_DONE;
  char *value;
  if (asprintf(&value, "%s%s%s", item, old && *old ? ":" : "", old ? old : "") < 0)
    return cli_fail_memory();
  int failed = setenv(variable, value, 1);
  free(value);
  return failed ? cli_fail_memory() : CLI_DONE;
}

cli_status cli_enter_cpu_environment(void) {
  char folder[PATH_MAX], hooks[PATH_MAX + sizeof HOOKS];
  CLI_TRY(find_drop_in(folder));
  snprintf(hooks, sizeof hooks, "%s/" HOOKS, folder);
  if (access(hooks, R_OK) != 0) return cli_fail("'%s' is missing; install rein again", hooks);
  CLI_TRY(put_first("LD_LIBRARY_PATH", folder));
  /* LD_PRELOAD is split at spaces too, but the loader searches for a bare name. */
  CLI_TRY(put_first("LD_PRELOAD", strchr(hooks, ' ') ? HOOKS : hooks));
  return setenv("REIN_LOG", "error", 0) == 0 ? CLI_DONE : cli_fail_memory();
}

/* The path becomes absolute, since a child may change its folder. */
cli_status cli_enter_checks(const char *checks, const char *suppressions, bool keeps_going) {
  static const char variable[] = "REIN_CPU_SUPPRESSIONS";
  char path[PATH_MAX];
  if (!suppressions) suppressions = getenv(variable);
  if (suppressions && *suppressions) {
    if (!realpath(suppressions, path) || access(path, R_OK) != 0)
      return cli_fail("cannot read '%s': %s", suppressions, strerror(errno));
    if (setenv(variable, path, 1) != 0) return cli_fail_memory();
  }
  bool failed = setenv("REIN_CPU_CHECK", checks, 1) != 0 ||
                setenv("REIN_CPU_KEEP_GOING", keeps_going ? "1" : "0", 1) != 0;
  return failed ? cli_fail_memory() : CLI_DONE;
}
