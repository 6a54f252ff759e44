/* Changes the options of nvcc, ptxas and the host's linker, however they were started.
 *
 * This library is preloaded into each process. If the process is one of those tools, a constructor
 * starts it again with other options, before any of its own code has run. */
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shims/hooks/linker.h"
#include "shims/hooks/nvcc.h"

/* Holds the id of the process whose options have been changed already. */
#define RESTARTED "REIN_EXEC_RESTARTED"

static bool has_restarted(void) {
  const char *id = getenv(RESTARTED);
  return id && strtol(id, NULL, 10) == getpid();
}

/* `first` is one more option, or NULL. */
static _Noreturn void restart(const rn_words *words, char *first) {
  char **list = calloc(words->count + 3, sizeof *list), *program = realpath("/proc/self/exe", NULL);
  if (list && program && setenv(RESTARTED, rn_hook_format("%d", getpid()), 1) == 0) {
    size_t count = 0;
    list[count++] = program_invocation_name;
    if (first) list[count++] = first;
    for (size_t i = 0; i < words->count; i++)
      if (words->at[i].text) list[count++] = words->at[i].text;
    execv(program, list);
  }
  fprintf(stderr, "rein: cannot restart %s: %s\n", program_invocation_name, strerror(errno));
  _exit(1);
}

static void replay(int file, FILE *to) {
  char block[4096];
  off_t offset = 0;
  for (ssize_t size; (size = pread(file, block, sizeof block, offset)) > 0; offset += size)
    fwrite(block, 1, (size_t)size, to);
  fflush(to);
}

/* Runs the tool in a child, and shows what it printed only if it succeeds. */
static bool attempt(const rn_words *words, char *first) {
  int output = rn_hook_scratch_file(), errors = rn_hook_scratch_file(), status = -1;
  signal(SIGCHLD, SIG_DFL); /* If it was ignored, there would be no status to wait for. */
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    restart(words, first);
  }
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status == 0) {
    replay(output, stdout);
    replay(errors, stderr);
  }
  close(output);
  close(errors);
  return status == 0;
}

static void hook_nvcc(rn_words *words) {
  static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
  rn_words flags[RN_COUNT(variables)] = {{0}};
  rn_nvcc_request request = {0};
  rn_nvcc_strip(words, &request);
  for (size_t i = 0; i < RN_COUNT(variables); i++) {
    const char *value = getenv(variables[i]);
    if (value) rn_words_split(value, &flags[i]);
    rn_nvcc_strip(&flags[i], &request);
  }
  /* With no architecture named, nvcc keeps PTX for its oldest. */
  if (request.stays_as_written || !(request.architecture || request.optimises_at_link)) return;
  for (size_t i = 0; i < RN_COUNT(variables); i++)
    if (flags[i].changed) setenv(variables[i], rn_words_join(&flags[i]), 1);
  /* Link-time optimisation leaves no PTX. It implies relocatable code, which has to stay. */
  if (request.optimises_at_link) rn_words_add(words, request.only_lto_ir ? "-dlto" : "-rdc=true");
  char *first = rn_nvcc_target(&request, false), *second = rn_nvcc_target(&request, true);
  if (!second) restart(words, first);
  if (attempt(words, first)) _exit(0);
  restart(words, second);
}

/* With either kind of debugging information, a cubin keeps its PTX. */
static void hook_ptxas(rn_words *words) {
  static const char *const keeps[] = {"-lineinfo", "--generate-line-info", "-g", "--device-debug"};
  for (size_t i = 0; i < words->count; i++)
    for (size_t k = 0; k < RN_COUNT(keeps); k++)
      if (strcmp(words->at[i].text, keeps[k]) == 0) return;
  restart(words, (char[]){"-lineinfo"});
}

static void hook_linker(rn_words *words) {
  Dl_info own;
  char *path = dladdr(RESTARTED, &own) ? realpath(own.dli_fname, NULL) : NULL;
  if (path) rn_linker_redirect(words, dirname(path));
  free(path);
  if (words->changed) restart(words, NULL);
}

static const struct {
  const char *pattern;
  void (*hook)(rn_words *words);
} tools[] = {
    {"nvcc", hook_nvcc},   {"ptxas", hook_ptxas},   {"ld", hook_linker},   {"ld.*", hook_linker},
    {"*-ld", hook_linker}, {"*-ld.*", hook_linker}, {"mold", hook_linker},
};

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor)) static void hook_tool(int count, char **arguments) {
  for (size_t i = 0; i < RN_COUNT(tools); i++) {
    if (fnmatch(tools[i].pattern, program_invocation_short_name, 0) != 0) continue;
    if (has_restarted()) return;
    rn_words words = {0};
    for (int next = 1; next < count; next++)
      rn_words_add(&words, arguments[next]);
    words.changed = false;
    tools[i].hook(&words);
    rn_words_free(&words);
    return;
  }
}
