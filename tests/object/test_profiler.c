/* What a profiler hears. A process attaches one once, so the other cases run in new processes. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/command.h"
#include "support/device.h"

static const char *program;

static char *fresh_notes(void) {
  assert_true(rein_profiler_attached());
  char *notes = dlsym(dlopen(TOOL_PATH, RTLD_NOW), "tool_notes");
  assert_non_null(notes);
  *notes = '\0';
  return notes;
}

static void ranges_and_marks_arrive_as_they_are(void **state) {
  (void)state;
  const char *notes = fresh_notes();
  rein_profiler_push("step %s");
  rein_profiler_mark("here");
  rein_profiler_push(NULL);
  rein_profiler_pop();
  rein_profiler_pop();
  assert_string_equal(notes, "push 0 step %s\nmark 0 here\npush 0 \npop 0 \npop 0 \n");
}

/* A real tool would crash on a handle of the CPU device's. */
static void check_named(const test_device *on, const char *notes, const char *kind, void *raw,
                        const char *label) {
  char line[128];
  snprintf(line, sizeof line, "mark 0 %s \"%s\": ", kind, label);
  assert_contains(notes, line);
  snprintf(line, sizeof line, "%s %llx %s\n", kind, (unsigned long long)(uintptr_t)raw, label);
  assert_int_equal(strstr(notes, line) != NULL, on->device.kind == REIN_GPU);
}

static void labels_name_the_drivers_handles(void **state) {
  const test_device *on = *state;
  const char *notes = fresh_notes();
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_event, event);
  void *raw;
  assert_ok(rein_stream_create(on->context, REIN_STREAM(.label = "copies"), &stream));
  assert_ok(rein_stream_raw(stream, &raw));
  check_named(on, notes, "stream", raw, "copies");
  assert_ok(rein_event_create(on->context, REIN_EVENT_DEFAULT, &event));
  assert_ok(rein_event_set_label(event, "ready"));
  assert_ok(rein_event_raw(event, &raw));
  check_named(on, notes, "event", raw, "ready");
  assert_ok(rein_context_set_label(on->context, "main"));
  assert_ok(rein_context_raw(on->context, &raw));
  check_named(on, notes, "context", raw, "main");
}

static void a_buffers_label_comes_with_its_size(void **state) {
  const test_device *on = *state;
  const char *notes = fresh_notes();
  REIN_SCOPED(rein_buffer, buffer);
  assert_ok(rein_buffer_create(on->stream, 48, REIN_BUFFER(.label = "weights"), &buffer));
  assert_contains(notes, "mark 0 buffer \"weights\": 48 bytes of device memory at 0x");
  notes = fresh_notes();
  assert_ok(rein_buffer_set_label(buffer, NULL));
  assert_string_equal(notes, "");
}

static int run_with_no_tool(void) {
  rein_profiler_push("unheard");
  rein_profiler_mark("unheard");
  rein_profiler_pop();
  return rein_profiler_attached() || rein_last_error()->status != REIN_OK;
}

static void no_tool_is_no_failure(void **state) {
  (void)state;
  const test_result *result = RUN("env", "NVTX_INJECTION64_PATH=", "REIN_LOG=debug", program, "-");
  assert_exits(result, 0, "");
  assert_string_equal(result->err, "");
  assert_exits(RUN("env", "NVTX_INJECTION64_PATH=./absent.so", "REIN_LOG=warning", program, "-"), 0,
               "attached no profiler: ./absent.so");
  assert_exits(RUN("env", "NVTX_INJECTION64_PATH=libm.so.6", "REIN_LOG=warning", program, "-"), 0,
               "libm.so.6 is not an NVTX tool");
}

int main(int argc, char **argv) {
  if (argc > 1) return run_with_no_tool();
  program = argv[0];
  setenv("NVTX_INJECTION64_PATH", TOOL_PATH, 1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ranges_and_marks_arrive_as_they_are),
      DEVICE_TEST(labels_name_the_drivers_handles),
      DEVICE_TEST(a_buffers_label_comes_with_its_size),
      cmocka_unit_test(no_tool_is_no_failure),
  };
  return RUN_DEVICE_TESTS(tests);
}
