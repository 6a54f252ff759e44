#include <dlfcn.h>

#include "runtime/context/context.h"
#include "support/command.h"
#include "support/suite.h"

static rein_status do_nothing(rein_stream stream, void *user) {
  (void)stream, (void)user;
  return REIN_OK;
}

static rein_timing_flags clock_flags(rein_stream stream) {
  rein_timing time = REIN_TIMING_INIT;
  assert_ok(rein_time(stream, REIN_WORK(.callback = do_nothing), REIN_TIMING(.samples = 3), &time));
  return time.flags & ~(rein_timing_flags)REIN_TIMING_UNSTEADY;
}

static rein_status swap_driver(rein_context handle, const rn_driver *driver) {
  RN_PIN(context, context, handle);
  context->driver = driver;
  return REIN_OK;
}

static void nvml_knows_a_gpu_and_not_the_cpu_device(void **state) {
  const test_device *on = *state;
  assert_int_equal(clock_flags(on->stream) & REIN_TIMING_CLOCKS_UNKNOWN,
                   on->device.kind == REIN_GPU ? 0 : REIN_TIMING_CLOCKS_UNKNOWN);
}

/* The loader takes a library of that name for the one that is asked for later. */
static void each_cause_is_reported(void **state) {
  const test_device *on = *state;
  if (on->device.kind == REIN_GPU) skip();
  unsigned long long *reasons = dlsym(dlopen(FAKE_NVML, RTLD_NOW), "fake_reasons");
  assert_non_null(reasons);
  const struct {
    unsigned long long reasons;
    rein_timing_flags flags;
  } cases[] = {{0x1 | 0x2, 0},
               {0x4, REIN_TIMING_POWER_THROTTLED},
               {0x20, REIN_TIMING_HEAT_THROTTLED},
               {0x8 | 0x40, REIN_TIMING_HARDWARE_THROTTLED | REIN_TIMING_HEAT_THROTTLED}};
  rn_driver posing = *on->driver;
  posing.capabilities.runs_machine_code = true;
  assert_ok(swap_driver(on->context, &posing));
  for (size_t i = 0; i < RN_COUNT(cases); i++) {
    *reasons = cases[i].reasons;
    assert_int_equal(clock_flags(on->stream), cases[i].flags);
  }
  assert_ok(swap_driver(on->context, on->driver));
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(nvml_knows_a_gpu_and_not_the_cpu_device),
                                     DEVICE_TEST(each_cause_is_reported)};
  return RUN_DEVICE_TESTS(tests);
}
