/* Windows cannot swap two files, so a failure among the last renames leaves the earlier ones done.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

#include "output.h"

typedef struct target {
  char path[PATH_MAX];
  char staged[PATH_MAX + 32]; /* the temporary file, or "" */
} target;

static cli_status fail_to_write(const cli_output *output, int cause) {
  return cli_fail("cannot write '%s': %s", output->path, strerror(cause));
}

static cli_status stage(const cli_output *output, size_t size, target *to) {
  struct stat existing;
  if (!_fullpath(to->path, output->path, sizeof to->path))
    return fail_to_write(output, ENAMETOOLONG);
  if (stat(to->path, &existing) == 0 &&
      (S_ISDIR(existing.st_mode) || !(existing.st_mode & S_IWRITE)))
    return fail_to_write(output, S_ISDIR(existing.st_mode) ? EISDIR : EACCES);
  snprintf(to->staged, sizeof to->staged, "%s.rein-%lu", to->path, GetCurrentProcessId());
  FILE *file = fopen(to->staged, "wb");
  if (!file) return fail_to_write(output, errno);
  bool whole = size == 0 || fwrite(output->data, size, 1, file) == 1;
  return fclose(file) == 0 && whole ? CLI_DONE : fail_to_write(output, errno);
}

static cli_status stage_all(const cli_output *outputs, size_t count, bool for_real,
                            target *targets) {
  for (size_t i = 0; i < count; i++) {
    CLI_TRY(stage(&outputs[i], for_real ? outputs[i].size : 0, &targets[i]));
    for (size_t j = 0; j < i; j++)
      if (_stricmp(targets[i].path, targets[j].path) == 0)
        return cli_usage("the outputs '%s' and '%s' are the same file", outputs[j].path,
                         outputs[i].path);
  }
  for (size_t i = 0; for_real && i < count; i++)
    if (!MoveFileExA(targets[i].staged, targets[i].path, MOVEFILE_REPLACE_EXISTING))
      return fail_to_write(&outputs[i], EACCES);
  return CLI_DONE;
}

static cli_status write_all(const cli_output *outputs, size_t count, bool for_real) {
  target *targets = calloc(count + 1, sizeof *targets);
  if (!targets) return cli_fail_memory();
  cli_status status = stage_all(outputs, count, for_real, targets);
  for (size_t i = 0; i < count; i++)
    if (targets[i].staged[0]) remove(targets[i].staged);
  free(targets);
  return status;
}

cli_status cli_check_outputs(const cli_output *outputs, size_t count) {
  return write_all(outputs, count, false);
}

cli_status cli_write_outputs(const cli_output *outputs, size_t count) {
  return write_all(outputs, count, true);
}
