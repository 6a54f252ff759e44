/* rein exec, and programs on the drop-in driver. */
#include <stdlib.h>
#include <string.h>

#include "support/command.h"
#include "support/device.h"

#define PROGRAM(name) TEST_BUILD_DIR "/shims/libcuda/" name
#define DRIVER TEST_BUILD_DIR "/../drop-in/libcuda.so.1"
static const char kernels[] = TEST_SOURCE_DIR "/support/kernels.ptx";
static const char fatbin[] = TEST_BUILD_DIR "/image/built/whole.lz4.fatbin";
static const char relocatable[] = TEST_BUILD_DIR "/image/built/whole.relocatable.fatbin";

static void arguments_and_the_exit_status_pass_through(void **state) {
  (void)state;
  const test_result *result = RUN_REIN("exec", "--", "sh", "-c", "printf '%s|' \"$@\"; exit 9",
                                       "sh", "a b", "$HOME;", "--help");
  assert_exits(result, 9, "");
  assert_string_equal(result->out, "a b|$HOME;|--help|");
  assert_exits(RUN_REIN("exec", "sh", "-c", "exit 3"), 3, "");
  assert_exits(RUN_REIN("exec", "--", "./absent"), 127, "cannot run './absent'");
  assert_exits(RUN_REIN("exec", "--", "/"), 126, "cannot run '/'");
  assert_exits(RUN_REIN("exec"), 2, "COMMAND");
}

static void rein_never_takes_it_for_a_gpu(void **state) {
  (void)state;
  const test_result *result = RUN_REIN("exec", "--", TEST_REIN, "devices");
  assert_exits(result, 0, "rein's CPU device");
  assert_null(strstr(result->out, "gpu:"));
}

/* With REIN_DEVICE=gpu, the same programs run on NVIDIA's driver, which shows that they are right.
 */
static void unchanged_programs_run(void **state) {
  (void)state;
  const char *const programs[] = {PROGRAM("program"), PROGRAM("program_per_thread")};
  if (!test_file_exists(programs[0])) skip();
  for (size_t i = 0; i < 2; i++) {
    const char *words[] = {
        TEST_REIN,   "exec",  programs[i], kernels, test_file_exists(fatbin) ? fatbin : NULL,
        relocatable, "large", NULL};
    const test_result *result = test_run(test_find_device().kind == REIN_GPU ? words + 2 : words);
    assert_exits(result, 0, "");
    assert_string_equal(result->err, "");
  }
}

static void a_fault_is_explained_and_a_lacking_entry_refuses(void **state) {
  (void)state;
  if (!test_file_exists(PROGRAM("program"))) skip();
  const char *program = PROGRAM("program");
  assert_exits(RUN("env", "STORE_TO_NULL=1", TEST_REIN, "exec", program, kernels), 7,
               "kernel `store`, block (0,0,0)");
}

/* But for the debugger's own hooks, cudbg*, which no program calls. */
static void it_exports_all_that_the_toolkits_stub_does(void **state) {
  (void)state;
  if (!test_file_exists(STUB_LIBRARY)) skip();
  const char *script =
      "names() { nm -D --defined-only \"$1\" | awk '$3 ~ /^cu[A-Z]/ { print $3 }'; }; "
      "names \"$2\" >ours; names \"$1\" | grep -vxFf ours";
  assert_string_equal(RUN("sh", "-c", script, "sh", STUB_LIBRARY, (DRIVER))->out, "");
  const char *ours = RUN("cat", "ours")->out;
  assert_contains(ours, "cuLaunchKernel_ptsz");
  assert_contains(ours, "cuGraphicsGLRegisterBuffer"); /* declared outside cuda.h */
}

int main(void) {
  test_find_device();
  unsetenv("REIN_LOG");
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(arguments_and_the_exit_status_pass_through),
      SCRATCH_TEST(rein_never_takes_it_for_a_gpu),
      SCRATCH_TEST(unchanged_programs_run),
      SCRATCH_TEST(a_fault_is_explained_and_a_lacking_entry_refuses),
      SCRATCH_TEST(it_exports_all_that_the_toolkits_stub_does),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
