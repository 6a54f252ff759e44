/* Child processes, and the scratch files through which they report. */
#ifndef CLI_CHILD_H
#define CLI_CHILD_H

#include <limits.h>

#include "report.h"

/* Calls `work` in a process of its own, which gets a copy of this one's memory, and brings back
 * what it leaves in `state`. This process must not have used rein. On Windows it is a plain call.
 */
cli_status cli_in_child(cli_status (*work)(const void *job, void *state), const void *job,
                        void *state, size_t state_size);

/* For `work` whose device will never finish: it succeeds at once, with no clean-up. On Windows it
 * returns. */
void cli_abandon_child(void);

/* Becomes the program `words[0]`. It returns only on failure. */
cli_status cli_become(const char *const *words);

/* Runs a program with one more environment variable, and gives its exit status as a shell does.
 * Ctrl-C meanwhile ends only the program. */
cli_status cli_run_program(const char *const *words, const char *variable, const char *value,
                           bool prints_to_stderr, int *exit_status);

/* A new folder, for this user alone. */
cli_status cli_make_scratch_folder(char path[PATH_MAX]);

#endif
