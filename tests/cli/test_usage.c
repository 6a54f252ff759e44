/* What all commands share: help, options, and the choice of a device. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/command.h"
#include "support/device.h"

static const char kernels[] = TEST_SOURCE_DIR "/support/kernels.ptx";
#define RUN_NOTHING TEST_REIN, "run", kernels, "--kernel=nothing", "--grid=1", "--block=1"
#define NO_DRIVER "env", "-u", "REIN_DEVICE", "REIN_DRIVER=/no/such/driver"

static void help_goes_to_stdout_when_asked_for(void **state) {
  (void)state;
  const test_result *result = RUN_REIN("--help");
  assert_exits(result, 0, "");
  assert_contains(result->out, "\n  devices ");
  result = RUN_REIN("run", "some.ptx", "-h");
  assert_exits(result, 0, "");
  assert_contains(result->out, "usage: rein run FILE... --kernel NAME");
  assert_contains(result->out, "inout:PATH:PATH");
  assert_contains(RUN_REIN("--version")->out, "rein 0.");
  result = RUN(TEST_REIN);
  assert_exits(result, 2, "usage: rein");
  assert_string_equal(result->out, "");
}

static void bad_usage_exits_with_2_and_points_to_help(void **state) {
  (void)state;
  assert_exits(RUN_REIN("walk"), 2, "no command 'walk'");
  assert_exits(RUN_REIN("run"), 2, "needs FILE...");
  assert_exits(RUN_REIN("run", kernels, "--grid=1", "--block=1"), 2, "needs --kernel NAME");
  assert_exits(RUN(RUN_NOTHING, "--gird=1"), 2, "no option '--gird=1'");
  assert_exits(RUN(RUN_NOTHING, "-="), 2, "no option '-='");
  assert_exits(RUN(RUN_NOTHING, "--grid=2"), 2, "--grid is given twice");
  assert_exits(RUN(RUN_NOTHING, "--arg"), 2, "--arg needs a value");
  assert_exits(RUN(RUN_NOTHING, "--shared="), 2, "Try 'rein run --help'");
  assert_exits(RUN(RUN_NOTHING, "--device=tpu"), 2, "tpu");
  assert_exits(RUN_REIN("devices", "--json=yes"), 2, "takes no value");
  assert_exits(RUN_REIN("devices", "all"), 2, "unexpected argument 'all'");
}

static void a_mistyped_word_gets_a_suggestion(void **state) {
  (void)state;
  assert_exits(RUN_REIN("docter"), 2, "did you mean 'doctor'");
  assert_exits(RUN_REIN("lnik"), 2, "did you mean 'link'");
  assert_exits(RUN_REIN("dev"), 2, "did you mean 'devices'");
  assert_exits(RUN_REIN("run", "--kernal=k"), 2, "did you mean '--kernel'");
  assert_null(strstr(RUN_REIN("frobnicate")->err, "did you mean"));
}

static void each_command_has_an_example_and_a_place_in_the_manual(void **state) {
  (void)state;
  const char *const names[] = {
#define COMMAND(name) #name,
#include "../../cli/commands.def"
#undef COMMAND
  };
  char *page = test_read_file(TEST_SOURCE_DIR "/../cli/rein.1", NULL), words[64];
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    snprintf(words, sizeof words, "Example:\n  rein %s", names[i]);
    assert_contains(RUN_REIN(names[i], "--help")->out, words);
    assert_contains(page, strstr(words, "rein"));
  }
  free(page);
}

static void doctor_runs_a_kernel_and_says_what_to_mend(void **state) {
  (void)state;
  const test_result *result = RUN_REIN("doctor");
  assert_exits(result, 0, "");
  assert_contains(result->out,
                  test_find_device().kind == REIN_GPU ? "ok      gpu:0" : "ok      cpu:0");
  assert_null(strchr(result->out, '\033'));
  test_write_text("a file", "");
  result = RUN("env", "REIN_DRIVER=/no/\"driver", "REIN_CUDA_PATH=/nowhere",
               "REIN_CACHE_DIR=a file/below", "REIN_DEVICE=gpu", TEST_REIN, "doctor", "--json");
  assert_exits(result, 1, "broken");
  assert_contains(result->out, "{\"check\": \"driver\", \"status\": \"missing\"");
  assert_contains(result->out, "/no/\\\"driver");
  assert_contains(result->out, "{\"check\": \"nvrtc\", \"status\": \"missing\"");
  assert_contains(result->out, "{\"check\": \"default\", \"status\": \"broken\"");
  assert_contains(result->out, "REIN_CACHE_DIR");
}

static void too_many_arguments_are_refused(void **state) {
  (void)state;
  const char *words[REIN_MAX_ARGS + 8] = {RUN_NOTHING};
  for (size_t i = 0; i <= REIN_MAX_ARGS; i++)
    words[6 + i] = "--arg=i32:1";
  assert_exits(test_run(words), 2, "the limit is 256");
}

static void only_auto_chooses_the_cpu_and_says_so(void **state) {
  (void)state;
  assert_exits(RUN(NO_DRIVER, RUN_NOTHING), 0, "using cpu:0");
  assert_exits(RUN(NO_DRIVER, RUN_NOTHING, "--device=gpu"), 1, "/no/such/driver");
  assert_exits(RUN(NO_DRIVER, "REIN_DEVICE=gpu", RUN_NOTHING), 1, "/no/such/driver");
  const test_result *result = RUN(NO_DRIVER, "REIN_DEVICE=gpu", RUN_NOTHING, "--device=cpu");
  assert_exits(result, 0, "");
  assert_string_equal(result->err, "");
  assert_string_equal(result->out, "");
}

static void a_compilers_complaint_gives_the_file_and_line(void **state) {
  (void)state;
  test_write_text("broken.ptx", TEST_PTX_HEADER ".entry k() {\n  mov.u32 %undeclared, 1;\n}\n");
  const test_result *result = RUN_REIN("run", "broken.ptx", "--kernel=k", "--grid=1", "--block=1");
  assert_exits(result, 1, "broken.ptx");
  assert_contains(result->err, "%undeclared");
  assert_contains(result->err, "5");
}

static void devices_lists_the_device_under_test(void **state) {
  (void)state;
  char line[512];
  assert_ok(rein_device_describe(test_find_device(), line, sizeof line, NULL));
  const test_result *result = RUN_REIN("devices");
  assert_exits(result, 0, "");
  assert_contains(result->out, line);
}

static void devices_says_why_there_is_no_gpu(void **state) {
  (void)state;
  const test_result *result = RUN(NO_DRIVER, TEST_REIN, "devices");
  assert_exits(result, 0, "/no/such/driver");
  assert_contains(result->out, "cpu:0");
  result = RUN("env", "REIN_DRIVER=/a \"quoted\"\npath", TEST_REIN, "devices", "--json");
  assert_exits(result, 0, "");
  assert_contains(result->out, "/a \\\"quoted\\\"\\npath");
  assert_contains(result->out, "\"devices\": [{\"device\": \"cpu:0\"");
}

static void a_failed_write_to_stdout_is_a_failure(void **state) {
  (void)state;
  assert_exits(RUN("sh", "-c", "\"$0\" devices >/dev/full", TEST_REIN), 1, "stdout");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(help_goes_to_stdout_when_asked_for),
      SCRATCH_TEST(bad_usage_exits_with_2_and_points_to_help),
      SCRATCH_TEST(a_mistyped_word_gets_a_suggestion),
      SCRATCH_TEST(each_command_has_an_example_and_a_place_in_the_manual),
      SCRATCH_TEST(doctor_runs_a_kernel_and_says_what_to_mend),
      SCRATCH_TEST(too_many_arguments_are_refused),
      SCRATCH_TEST(only_auto_chooses_the_cpu_and_says_so),
      SCRATCH_TEST(a_compilers_complaint_gives_the_file_and_line),
      SCRATCH_TEST(devices_lists_the_device_under_test),
      SCRATCH_TEST(devices_says_why_there_is_no_gpu),
      SCRATCH_TEST(a_failed_write_to_stdout_is_a_failure),
  };
  setenv("REIN_DEVICE", "cpu", 0);
  test_find_device();
  return cmocka_run_group_tests(tests, NULL, NULL);
}
