/* Running programs as a user would, in a scratch folder. */
#ifndef TEST_COMMAND_H
#define TEST_COMMAND_H

#include <stdbool.h>

#include "support/check.h"

#define TEST_REIN (TEST_BUILD_DIR "/../rein")

typedef struct test_result {
  int status; /* the exit status, or 128 plus the signal */
  char *out, *err;
  size_t out_size;
} test_result;

/* Runs a program, found on $PATH, with nothing on stdin. `words` ends with NULL. The result lasts
 * until the next run. */
const test_result *test_run(const char *const *words);
#define RUN(...) test_run((const char *const[]){__VA_ARGS__, NULL})
#define RUN_REIN(...) RUN(TEST_REIN, __VA_ARGS__)

/* The program exited with `status`, and its stderr contains `words`. */
#define assert_exits(result, status, words) check_exit(result, status, words, __FILE__, __LINE__)
void check_exit(const test_result *result, int status, const char *words, const char *file,
                int line);

/* A test that starts in an empty folder, which is removed afterwards. */
#define SCRATCH_TEST(test)                                                                         \
  cmocka_unit_test_setup_teardown(test, test_scratch_enter, test_scratch_leave)
int test_scratch_enter(void **state);
int test_scratch_leave(void **state);

void test_write_file(const char *path, const void *data, size_t size);
void test_write_text(const char *path, const char *text);
bool test_file_exists(const char *path);

/* The file holds exactly these bytes. */
#define assert_file_equal(path, data, size) check_file(path, data, size, __FILE__, __LINE__)
void check_file(const char *path, const void *data, size_t size, const char *file, int line);

#endif
