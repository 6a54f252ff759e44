/* Running the command in 4 GB of address space, and measuring what it costs. */
#ifndef TEST_LIMITS_CHILD_H
#define TEST_LIMITS_CHILD_H

#include "support/command.h"

typedef struct child_result {
  test_result result;
  double seconds; /* of processor time, which a busy machine does not stretch */
  double megabytes;
} child_result;

/* A sanitizer needs more address space than that, and costs time and memory of its own. */
extern const bool is_sanitized;

/* `prepare`, which may be NULL, runs in the new process first; if it fails, the test is skipped.
 * The result lasts until the next run. */
const child_result *run_child(bool (*prepare)(void), const char *const *words);
#define RUN_CHILD(prepare, ...)                                                                    \
  run_child(prepare, (const char *const[]){TEST_REIN, __VA_ARGS__, NULL})

#define RUN_ONE_THREAD "--device", "cpu", "--kernel", "k", "--grid", "1", "--block", "1"

#endif
