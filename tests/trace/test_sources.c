/* Where a GPU's times come from. The CPU device stands in for one by having its table wrapped. */
#include <stdlib.h>

#include "runtime/context/context.h"
#include "support/command.h"
#include "trace/driver/traced_driver.h"
#include "trace/traced.h"

#define FAKE_FOLDER TEST_BUILD_DIR "/trace/fake"

static rein_status wrap_driver(rein_context handle) {
  RN_PIN(context, context, handle);
  context->driver = rn_traced_driver(context->driver, &(const char *){0});
  return REIN_OK;
}

static void play_wrapped(const test_device *on) {
  assert_ok(wrap_driver(on->context));
  play_work(on);
}

static const scene scenes[] = {{"wrapped", play_wrapped}, {0}};

/* The CPU device also adds its own account of the work, which this takes out. */
static json_t *gpu_trace(const char *setting) {
  json_t *events = trace_of("wrapped", setting);
  for (size_t i = json_array_size(events); i--;)
    if (strstr(arguments_of(json_array_get(events, i)), "\"cpu:0\"")) json_array_remove(events, i);
  return events;
}

static void events_stand_in_and_say_so(void **state) {
  (void)state;
  json_auto_t *events = gpu_trace("REIN_CUDA_PATH=/nowhere");
  const json_t *kernel = find_event(events, "kernel", "store");
  assert_int_equal(count_events(events, "note", "from events"), 1);
  assert_int_equal(count_events(events, "note", "pip install nvidia-cuda-cupti"), 1);
  assert_int_equal(count_events(events, "kernel", "store"), 202);
  assert_int_equal(count_events(events, "graph", ""), 1);
  assert_contains(arguments_of(kernel), "\"grid\":[2,3,1]");
  assert_contains(arguments_of(find_event(events, "copy", "fill")), "\"bytes\":4000");
  assert_true(number_at(kernel, "dur") > 0);
  assert_true(number_at(kernel, "ts") > number_at(find_event(events, "graph", ""), "ts"));
  assert_true(number_at(kernel, "ts") < number_at(find_event(events, "wait", ""), "ts") + 1e6);

  json_auto_t *asked = gpu_trace("REIN_TRACE_CUPTI=off");
  assert_int_equal(count_events(asked, "note", "REIN_TRACE_CUPTI is off"), 1);
}

static void cuptis_records_are_read(void **state) {
  (void)state;
  if (!test_file_exists(FAKE_FOLDER "/libcupti.so.13")) skip();
  json_auto_t *events = gpu_trace("REIN_CUDA_PATH=" FAKE_FOLDER);
  const json_t *put = find_event(events, "kernel", "lib::put<int, 7>");
  const json_t *early = find_event(events, "kernel", "early");
  assert_string_equal(arguments_of(put),
                      "{\"device\":\"gpu:1\",\"stream\":13,\"grid\":[2,3,4],\"block\":[5,6,7]}");
  assert_true(number_at(put, "dur") == 2.5);
  assert_in_range(number_at(early, "ts") - number_at(put, "ts") + 0.5, 2, 2);
  assert_true(number_at(put, "ts") < number_at(find_event(events, "wait", ""), "ts"));
  assert_string_equal(row_of(events, put), "gpu:1 stream 13");
  assert_string_equal(row_of(events, early), "gpu:1 stream 13: overlapping");
  assert_contains(arguments_of(find_event(events, "copy", "upload")), "13,\"bytes\":11");
  assert_contains(arguments_of(find_event(events, "copy", "download")), "13,\"bytes\":12");
  assert_contains(arguments_of(find_event(events, "copy", "fill")), "13,\"bytes\":13");
  assert_contains(arguments_of(find_event(events, "copy", "copy")), "13,\"bytes\":14");
  assert_int_equal(count_events(events, "note", "1 kernels or copies never finished"), 1);
  assert_int_equal(count_events(events, "note", "5 kernels or copies came too fast"), 1);

  setenv("FAKE_CUPTI_BUSY", "1", 1);
  json_auto_t *beside = gpu_trace("REIN_CUDA_PATH=" FAKE_FOLDER);
  unsetenv("FAKE_CUPTI_BUSY");
  assert_int_equal(count_events(beside, "note", "another profiler"), 1);
  assert_int_equal(count_events(beside, "kernel", "store"), 202);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(events_stand_in_and_say_so),
                                     SCRATCH_TEST(cuptis_records_are_read)};
  play_if_asked(argc, argv, scenes);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
