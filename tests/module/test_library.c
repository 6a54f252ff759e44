#include <string.h>

#include "launch/probe.h"

static rein_library new_library(void) {
  REIN_SCOPED(rein_image, image);
  rein_library library;
  assert_ok(rein_image_read(PROBE_FOLDER "portable.ptx", &image));
  assert_ok(rein_library_create(image, NULL, &library));
  return library;
}

static uint32_t run_tick(rein_context context, rein_function kernel) {
  REIN_SCOPED(rein_stream, stream);
  uint32_t words[PROBE_WORDS];
  assert_ok(rein_stream_create(context, NULL, &stream));
  assert_ok(
      probe_run(stream, kernel, REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1)), words));
  return words[0];
}

static uint32_t tick(rein_library library, rein_context context) {
  REIN_SCOPED(rein_function, kernel);
  assert_ok(rein_library_function(library, context, "tick", &kernel));
  return run_tick(context, kernel);
}

static void each_context_has_its_own_variables(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_library, library);
  library = new_library();
  assert_int_equal(tick(library, on->context), 1);
  rein_device devices[] = {on->device, on->device};
  assert_ok(rein_device_find("cpu", &devices[1]));
  for (int i = 0; i < 2; i++) {
    REIN_SCOPED(rein_context, other);
    assert_ok(rein_context_create(devices[i], 0, &other));
    assert_int_equal(tick(library, other), 1);
    assert_int_equal(tick(library, other), 2);
  }
  assert_int_equal(tick(library, on->context), 2);
}

static void a_function_outlives_its_library(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_function, kernel);
  rein_library library = new_library();
  assert_fails(rein_library_function(library, on->context, "tock", &kernel), REIN_ERROR_NOT_FOUND,
               "tick");
  assert_ok(rein_library_function(library, on->context, "tick", &kernel));
  assert_ok(rein_library_release(&library));
  assert_ok(rein_context_synchronize(on->context));
  assert_int_equal(run_tick(on->context, kernel), 1);
}

static void bad_code_fails_at_first_use_with_its_log(void **state) {
  const test_device *on = *state;
  static const char ptx[] = TEST_PTX_HEADER ".entry bad() {\n  add.u32 %nothing, 1, 2;\n}\n";
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_library, library);
  REIN_SCOPED(rein_module, module);
  assert_ok(rein_image_create(ptx, strlen(ptx), "bad.ptx", &image));
  assert_ok(rein_library_create(image, NULL, &library));
  assert_fails(rein_library_module(library, on->context, &module), REIN_ERROR_INVALID_PTX,
               "bad.ptx");
  assert_contains(rein_last_error()->log, "%nothing");
}

static void a_module_lists_its_kernels(void **state) {
  const test_device *on = *state;
  static const char *const expected[] = {"count", "tick", "place", "allocate"};
  REIN_SCOPED(rein_library, library);
  REIN_SCOPED(rein_module, module);
  library = new_library();
  assert_ok(rein_library_module(library, on->context, &module));
  size_t count;
  const char *name;
  assert_ok(rein_module_kernel_count(module, &count));
  assert_int_equal(count, 4);
  for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
    assert_ok(rein_module_kernel_name(module, i, &name));
    assert_string_equal(name, expected[i]);
  }
  assert_fails(rein_module_kernel_name(module, 4, &name), REIN_ERROR_INVALID_VALUE, "4 kernels");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(each_context_has_its_own_variables),
      DEVICE_TEST(a_function_outlives_its_library),
      DEVICE_TEST(bad_code_fails_at_first_use_with_its_log),
      DEVICE_TEST(a_module_lists_its_kernels),
  };
  return RUN_DEVICE_TESTS(tests);
}
