/* $REIN_TEST_OPERATIONS and $REIN_TEST_SEED make longer and other runs. */
#include "system/reliability/load_model.h"
#include "system/reliability/model.h"

static void run(const test_device *on, load_plan plan) {
  plan.device = on->device;
  plan.seed = model_setting("REIN_TEST_SEED", 1);
  plan.operations = (unsigned)model_setting("REIN_TEST_OPERATIONS", plan.operations);
  load_model_run(plan);
}

static void work_stays_in_order_beside_other_libraries(void **state) {
  run(*state, (load_plan){.operations = 1500, .threads = 1, .judges_order = true});
}

static void one_thread_can_use_all_of_its_limit(void **state) {
  run(*state, (load_plan){.operations = 1500, .threads = 1, .has_limit = true});
}

static void so_can_six(void **state) {
  run(*state,
      (load_plan){.operations = 700, .threads = 6, .judges_order = true, .has_limit = true});
}

static void released_memory_does_not_pile_up(void **state) {
  run(*state, (load_plan){.operations = 400, .threads = 1, .has_floods = true});
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(work_stays_in_order_beside_other_libraries),
                                     DEVICE_TEST(one_thread_can_use_all_of_its_limit),
                                     DEVICE_TEST(so_can_six),
                                     DEVICE_TEST(released_memory_does_not_pile_up)};
  return RUN_DEVICE_TESTS(tests);
}
