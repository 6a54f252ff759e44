/* rein-compile-worker: the library starts it, as toolkit/helper.h describes.
 *
 * It forks. The child compiles, or becomes nvcc. The parent only watches: it tells the library how
 * the child died, and when the library goes away it kills the child and removes its files. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "compile/worker/program/serve.h"
#include "compile/worker/protocol.h"
#include "toolkit/helper.h"

#define CHANNEL STDIN_FILENO
#define CANNOT_EXECUTE 127

/* Holding on to a pipe of the host's would keep its reader waiting. */
static void close_inherited_files(void) {
  DIR *files = opendir("/proc/self/fd");
  for (const struct dirent *item; files && (item = readdir(files));) {
    int file = (int)strtol(item->d_name, NULL, 10);
    if (file > STDERR_FILENO && file != dirfd(files)) close(file);
  }
  if (files) closedir(files);
}

/* A crash leaves no core file, and if memory runs out, the compiler goes before the host does. */
static void prepare_to_be_killed(pid_t watcher) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != watcher) _exit(EXIT_FAILURE);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  FILE *score = fopen("/proc/self/oom_score_adj", "we");
  if (!score) return;
  fputs("1000", score);
  fclose(score);
}

static _Noreturn void become(char **words) {
  dup2(CHANNEL, STDOUT_FILENO);
  dup2(CHANNEL, STDERR_FILENO);
  execv(words[0], words);
  dprintf(CHANNEL, RN_HELPER_CANNOT_RUN "%s: %s\n", words[0], strerror(errno));
  _exit(CANNOT_EXECUTE);
}

/* Waits for a signal or for the library to go, and returns whether the child has ended. */
static bool await_child(pid_t child, int signals, int host, int *status) {
  struct pollfd events[] = {{signals, POLLIN, 0}, {CHANNEL, POLLRDHUP, 0}, {host, POLLIN, 0}};
  struct signalfd_siginfo got;
  while (poll(events, RN_COUNT(events), -1) > 0 && !events[1].revents && !events[2].revents &&
         read(signals, &got, sizeof got) == sizeof got && got.ssi_signo == SIGCHLD)
    if (child && waitpid(child, status, WNOHANG) == child) return true;
  return false;
}

static void report_ending(int status, bool serves) {
  int signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (serves)
    rn_answer_send(CHANNEL, (rn_answer){.kind = RN_ANSWER_DIED, .signal = signal_number}, NULL);
  else if (signal_number)
    dprintf(CHANNEL, "error: the compiler " RN_HELPER_DIED " %d\n", signal_number);
  shutdown(CHANNEL, SHUT_WR);
}

int main(int count, char **words) {
  bool serves = count == 3 && strcmp(words[2], RN_HELPER_SERVE) == 0;
  if (!serves && (count < 4 || strcmp(words[2], RN_HELPER_RUN) != 0)) {
    fputs(RN_HELPER_NAME " is a part of rein, which starts it when it compiles\n", stderr);
    return 2;
  }
  char scratch[PATH_MAX];
  sigset_t watched;
  close_inherited_files();
  if (serves)
    rn_scratch_name(scratch);
  else if (!getcwd(scratch, sizeof scratch) || !rn_channel_send(CHANNEL, "", 1))
    return EXIT_FAILURE;
  sigfillset(&watched);
  sigprocmask(SIG_SETMASK, &watched, NULL);
  sigdelset(&watched, SIGPIPE);
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  pid_t watcher = getpid(), child = fork();
  if (child < 0) return EXIT_FAILURE;
  if (child == 0) {
    prepare_to_be_killed(watcher);
    if (!serves) become(words + 3);
    rn_worker_serve(CHANNEL, scratch);
    _exit(EXIT_SUCCESS);
  }
  setpgid(child, child);

  /* A child of the host that never ran another program still holds the channel open. */
  int host = rn_process_open((uint32_t)strtoul(words[1], NULL, 10));
  int signals = signalfd(-1, &watched, SFD_CLOEXEC), status;
  bool has_ended = await_child(child, signals, host, &status);
  kill(-child, SIGKILL);
  while (waitpid(-child, NULL, 0) > 0) {
  }
  if (has_ended) report_ending(status, serves);
  /* The library reads nvcc's files before it hangs up. */
  if (has_ended && !serves) await_child(0, signals, host, &status);
  rn_scratch_remove(scratch);
  shutdown(CHANNEL, SHUT_RDWR);
  _exit(EXIT_SUCCESS);
}
