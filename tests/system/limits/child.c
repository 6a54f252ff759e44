#include "child.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUT_PATH ".stdout"
#define ERR_PATH ".stderr"

#ifdef SANITIZED
const bool is_sanitized = true;
#else
const bool is_sanitized = false;
#endif

static bool redirect(int descriptor, const char *path) {
  return dup2(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), descriptor) >= 0;
}

#define CAP(resource, most) (setrlimit(resource, &(struct rlimit){most, most}) == 0)

static _Noreturn void become(bool (*prepare)(void), const char *const *words) {
  if (!redirect(STDOUT_FILENO, OUT_PATH) || !redirect(STDERR_FILENO, ERR_PATH)) _exit(126);
  if (!CAP(RLIMIT_CORE, 0) || !CAP(RLIMIT_CPU, 60) ||
      (!is_sanitized && !CAP(RLIMIT_AS, 4000000000)) || (prepare && !prepare()))
    _exit(TEST_SKIPPED);
  execv(words[0], (char *const *)words);
  _exit(127);
}

static double seconds_of(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

const child_result *run_child(bool (*prepare)(void), const char *const *words) {
  static child_result child;
  int status;
  struct rusage usage;
  pid_t id = fork();
  if (id == 0) become(prepare, words);
  assert_true(id > 0);
  assert_int_equal(wait4(id, &status, 0, &usage), id);
  free(child.result.out);
  free(child.result.err);
  child.result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  child.result.out = test_read_file(OUT_PATH, &child.result.out_size);
  child.result.err = test_read_file(ERR_PATH, NULL);
  child.seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  child.megabytes = (double)usage.ru_maxrss / 1024;
  if (child.result.status == TEST_SKIPPED) skip();
  return &child;
}
