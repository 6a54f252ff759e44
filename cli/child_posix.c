#include "child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <rein/profiler.h>

#define SIGNAL_STATUS 128

static cli_status start_child(pid_t *child) {
  fflush(NULL);
  signal(SIGCHLD, SIG_DFL); /* If it was ignored, there would be no status to wait for. */
  if ((*child = fork()) < 0) return cli_fail("cannot start a process: %s", strerror(errno));
#ifdef __linux__
  if (*child == 0) prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
  return CLI_DONE;
}

static int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
}

cli_status cli_in_child(cli_status (*work)(const void *job, void *state), const void *job,
                        void *state, size_t state_size) {
  void *shared = mmap(NULL, state_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return cli_fail_memory();
  memcpy(shared, state, state_size);
  pid_t child;
  int status = (int)start_child(&child);
  if (child == 0) exit((int)work(job, shared));
  if (child > 0) status = wait_for(child);
  memcpy(state, shared, state_size);
  munmap(shared, state_size);
  if (status <= SIGNAL_STATUS) return (cli_status)status;
  return cli_fail("the process that did the work ended: %s", strsignal(status - SIGNAL_STATUS));
}

void cli_abandon_child(void) {
  rein_profiler_flush();
  fflush(NULL);
  _exit(CLI_DONE);
}

cli_status cli_become(const char *const *words) {
  signal(SIGXFSZ, SIG_DFL);
  execvp(words[0], (char *const *)words);
  int cause = errno;
  cli_note("cannot run '%s': %s", words[0], strerror(cause));
  return cause == ENOENT ? CLI_NO_SUCH_PROGRAM : CLI_CANNOT_EXECUTE;
}

cli_status cli_run_program(const char *const *words, const char *variable, const char *value,
                           bool prints_to_stderr, int *exit_status) {
  pid_t child;
  if (setenv(variable, value, 1) != 0) return cli_fail_memory();
  CLI_TRY(start_child(&child));
  if (child == 0) {
    if (prints_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
    _exit((int)cli_become(words));
  }
  void (*on_interrupt)(int) = signal(SIGINT, SIG_IGN);
  *exit_status = wait_for(child);
  signal(SIGINT, on_interrupt);
  return CLI_DONE;
}

/* The path is absolute, since a child may change its folder. */
cli_status cli_make_scratch_folder(char path[PATH_MAX]) {
  const char *home = getenv("TMPDIR");
  if (!home || *home != '/') home = "/tmp";
  snprintf(path, PATH_MAX, "%s/rein-XXXXXX", home);
  return mkdtemp(path) ? CLI_DONE : cli_fail("cannot write in '%s': %s", home, strerror(errno));
}
