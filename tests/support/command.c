#include "support/command.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char *read_and_close(FILE *file, size_t *size) {
  struct stat about;
  assert_int_equal(fstat(fileno(file), &about), 0);
  char *text = calloc((size_t)about.st_size + 1, 1);
  assert_non_null(text);
  assert_int_equal(pread(fileno(file), text, (size_t)about.st_size, 0), about.st_size);
  if (size) *size = (size_t)about.st_size;
  fclose(file);
  return text;
}

static int spawn_and_wait(const char *const *words, FILE *out, FILE *err) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(err), STDERR_FILENO);
  pid_t child;
  int cause = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (cause) fail_msg("cannot run %s: %s", words[0], strerror(cause));
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

const test_result *test_run(const char *const *words) {
  static test_result result;
  FILE *out = tmpfile(), *err = tmpfile();
  assert_true(out && err);
  result.status = spawn_and_wait(words, out, err);
  free(result.out);
  free(result.err);
  result.out = read_and_close(out, &result.out_size);
  result.err = read_and_close(err, NULL);
  return &result;
}

void check_exit(const test_result *result, int status, const char *words, const char *file,
                int line) {
  /* A sanitizer's report exits with 1, as a clean failure does. */
  if (result->status != status || strstr(result->err, "Sanitizer")) {
    print_error("expected exit status %d, got %d\n%s\n", status, result->status, result->err);
    _fail(file, line);
  }
  check_contains(result->err, words, file, line);
}

int test_scratch_enter(void **state) {
  static char folder[sizeof TEST_BUILD_DIR + 32];
  snprintf(folder, sizeof folder, "%s/scratch-XXXXXX", TEST_BUILD_DIR);
  *state = folder;
  return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *where) {
  (void)about, (void)type, (void)where;
  return remove(path);
}

int test_scratch_leave(void **state) {
  return chdir(TEST_BUILD_DIR) || nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void test_write_file(const char *path, const void *data, size_t size) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(data, 1, size, file), size);
  assert_int_equal(fclose(file), 0);
}

void test_write_text(const char *path, const char *text) {
  test_write_file(path, text, strlen(text));
}

bool test_file_exists(const char *path) {
  struct stat about;
  return lstat(path, &about) == 0;
}

void check_file(const char *path, const void *data, size_t size, const char *file, int line) {
  size_t found_size;
  char *found = test_read_file(path, &found_size);
  _assert_int_equal(found_size, size, file, line);
  _assert_memory_equal(found, data, size, file, line);
  free(found);
}
