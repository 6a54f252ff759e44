#include "child.h"

cli_status cli_in_child(cli_status (*work)(const void *job, void *state), const void *job,
                        void *state, size_t state_size) {
  (void)state_size;
  return work(job, state);
}

void cli_abandon_child(void) {}

cli_status cli_become(const char *const *words) {
  return cli_fail("cannot run '%s': rein starts no programs on Windows", words[0]);
}

cli_status cli_run_program(const char *const *words, const char *variable, const char *value,
                           bool prints_to_stderr, int *exit_status) {
  (void)variable, (void)value, (void)prints_to_stderr;
  *exit_status = 0;
  return cli_become(words);
}

cli_status cli_make_scratch_folder(char path[PATH_MAX]) {
  *path = '\0';
  return cli_fail("that takes another process, and rein starts none on Windows");
}
