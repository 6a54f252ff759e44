/* Failing the Nth allocation and the Nth driver call, for every N, once and from then on. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/reliability/sweep/calls.h"
#include "system/reliability/sweep/scenarios.h"

/* Threads and tables grow now and then; a leak, every time.
 */
#define RUNS_TO_PROVE_A_LEAK 8

/* One call or one scenario. */
typedef struct subject {
  const char *name;
  rein_status status; /* with no fault */
  const dry_run *known;
  const scenario *scenario;
  bool pooled;
} subject;

static outcome run_call(const dry_run *known, fault_plan plan, rein_error *error) {
  const char *name = known->call->name;
  call_prepare(known);
  planned_fault = plan;
  outcome result = {call_make(known->call, MISTAKE_NONE, 0), NULL, name, name};
  result.struck = planned_fault.struck;
  planned_fault.site = FAULT_NOWHERE;
  *error = *rein_last_error();
  call_finish();
  check_thread_state();
  if (unbalanced_entry())
    fail_msg("%s is unbalanced after %s failed in %s", unbalanced_entry(), result.struck, name);
  return result;
}

/* A fault may be got round, but one that is reported is reported as itself. */
static void check_cause(const subject *tried, fault_plan plan, outcome result,
                        const rein_error *error) {
  if (result.status == tried->status) return;
  bool named = result.struck &&
               (plan.site == FAULT_IN_ALLOCATOR || strcmp(error->driver_call, result.struck) == 0);
  if (result.status == plan.status && named) return;
  if (plan.from_then_on && result.status == LATER_FAULT) return;
  complain("%s: when %s fails in %s, %s gives %s: %s", tried->name, result.struck,
           result.struck_step, result.failed_step, rein_status_name(result.status), error->message);
}

/* Freed regions hold blocks too, which takes too long to rule out before a leak is suspected. */
static long blocks_held(bool exactly) {
  if (exactly) test_flush_freed_regions(wrapped_driver());
  return host_blocks_held();
}

static outcome run_without_leaking(const subject *tried, fault_plan plan) {
  static rein_error error;
  for (unsigned runs = 1;; runs++) {
    long before = blocks_held(runs > 2);
    outcome result = tried->scenario ? run_scenario(tried->scenario, tried->pooled, plan)
                                     : run_call(tried->known, plan, &error);
    if (runs == 1) check_cause(tried, plan, result, tried->scenario ? rein_last_error() : &error);
    if (blocks_held(runs > 2) <= before) return result;
    if (runs < RUNS_TO_PROVE_A_LEAK) continue;
    complain("%s leaks %ld blocks when %s fails in %s", tried->name, host_blocks_held() - before,
             result.struck, result.struck_step);
    return result;
  }
}

/* False once the subject ends before the Nth. */
static bool fail_once_and_from_then_on(const subject *tried, fault_plan plan) {
  outcome once = {0};
  /* Polling makes the Nth call vary a little from run to run, so a difference must persist. */
  for (int runs = 0; runs < 20; runs++) {
    plan.from_then_on = false;
    once = run_without_leaking(tried, plan);
    if (!once.struck) return false;
    plan.from_then_on = true;
    outcome always = run_without_leaking(tried, plan);
    if (once.status == tried->status || once.status == always.status) return true;
    if (once.struck != always.struck || always.status == tried->status) return true;
  }
  complain("%s: a later failure hides that of %s in %s", tried->name, once.struck,
           once.struck_step);
  return true;
}

/* Gives how many faults it placed. */
static long fail_everywhere(const subject *tried) {
  fault_plan plans[] = {{.site = FAULT_IN_ALLOCATOR, .status = REIN_ERROR_OUT_OF_MEMORY},
                        {.site = FAULT_IN_DRIVER, .status = REIN_ERROR_UNKNOWN}};
  long placed = 0;
  for (fault_plan *plan = plans; plan < plans + RN_COUNT(plans); plan++)
    for (plan->nth = 1; fail_once_and_from_then_on(tried, *plan); plan->nth++)
      placed++;
  return placed;
}

static void anything_may_fail_in_any_function(void **state) {
  (void)state;
  long placed = 0;
  for (const call *which = calls; which->name; which++) {
    dry_run known = call_dry_run(which);
    placed += fail_everywhere(&(subject){which->name, known.status, .known = &known});
  }
  print_message("%ld places\n", placed);
  assert_true(placed > 500);
}

static void anything_may_fail_in_a_chain_of_calls_and_its_clean_up(void **state) {
  (void)state;
  long placed = 0;
  for (const scenario *which = scenarios; which->name; which++)
    for (int pooled = 0; pooled <= 1; pooled++)
      placed += fail_everywhere(&(subject){which->name, .scenario = which, .pooled = pooled});
  print_message("%ld places\n", placed);
  assert_true(placed > 500);
}

static void dawdle(void *unused) {
  (void)unused;
  usleep(50000);
}

/* The sweeps find the device busy at an unload only by chance. */
static void a_busy_device_unloads_with_no_memory_to_spare(void **state) {
  (void)state;
  const rn_driver *driver = wrapped_driver();
  rn_cu_module module;
  assert_ok(driver->cuModuleLoadDataEx(&module, PTX, 0, NULL, NULL));
  assert_ok(driver->cuLaunchHostFunc(RN_CU_STREAM_LEGACY, dawdle, NULL));
  planned_fault = (fault_plan){.site = FAULT_IN_ALLOCATOR,
                               .nth = 1,
                               .from_then_on = true,
                               .status = REIN_ERROR_OUT_OF_MEMORY};
  rein_status status = driver->cuModuleUnload(module);
  planned_fault.site = FAULT_NOWHERE;
  assert_int_equal(status, REIN_OK);
  assert_int_equal(driver->cuModuleUnload(module), REIN_ERROR_INVALID_HANDLE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CALLS_TEST(anything_may_fail_in_a_chain_of_calls_and_its_clean_up),
      CALLS_TEST(anything_may_fail_in_any_function),
      cmocka_unit_test(a_busy_device_unloads_with_no_memory_to_spare),
  };
  cmocka_set_test_filter(getenv("TEST_FILTER"));
  return cmocka_run_group_tests(tests, scenarios_setup, scenarios_teardown);
}
