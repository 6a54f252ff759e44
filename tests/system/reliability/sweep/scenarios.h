/* Short programs, each a chain of calls. Each stops at its first failure, and checks its results if
 * it gets to them. */
#ifndef TEST_SCENARIOS_H
#define TEST_SCENARIOS_H

#include "system/reliability/sweep/samples.h"

typedef struct scenario {
  const char *name;
  rein_status (*run)(const test_device *on);
} scenario;

/* Ends with a NULL name. */
extern const scenario scenarios[];

/* What a run came to. */
typedef struct outcome {
  rein_status status;
  const char *struck, *struck_step; /* the planned fault, and the public call that it fell in */
  const char *failed_step;
} outcome;

/* Runs a scenario with `plan` in force, beside another library that holds the primary context and
 * has a context of its own current. Fails the test unless every success left rein_last_error()
 * alone, a failure's record outlasted the clean-up, the driver has everything back, and the thread
 * is as it was. */
outcome run_scenario(const scenario *which, bool pooled, fault_plan plan);

/* The other library, as cmocka's group set-up and teardown. */
int scenarios_setup(void **state);
int scenarios_teardown(void **state);

/* The other library's context is current, alone, and the capture mode is the default. */
void check_thread_state(void);

#endif
