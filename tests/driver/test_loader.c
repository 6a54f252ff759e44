#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rein/rein.h>

#include "driver/driver.h"
#include "support/command.h"

#define FAKE TEST_BUILD_DIR "/driver/libdriver_fake.so"

/* A process loads its driver once, so each case is the block after this, in a new process. */
#define WITH_DRIVER(path, behaviour, version)                                                      \
  for (bool child = fork_case(path, behaviour, version); child; child = end_case())

static bool end_case(void) {
  exit(EXIT_SUCCESS);
}

static bool fork_case(const char *path, const char *behaviour, const char *version) {
  int status;
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) {
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    setenv("REIN_DRIVER", path, 1);
    setenv("FAKE_DRIVER", behaviour, 1);
    setenv("FAKE_VERSION", version, 1);
    unsetenv("REIN_DEVICE");
    return true;
  }
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  return false;
}

static void assert_no_gpu(rein_status status, const char *words) {
  rein_device device;
  int32_t count = 1;
  assert_fails(rein_device_find(NULL, &device), status, words);
  assert_contains(rein_last_error()->message, "REIN_DEVICE=cpu");
  assert_fails(rein_device_find("gpu:1", &device), status, words);
  assert_fails(rein_device_count(REIN_GPU, &count), status, words);
  assert_int_equal(count, 0);
  assert_ok(rein_device_find("auto", &device));
  assert_int_equal(device.kind, REIN_CPU);
}

static void a_missing_library_is_named(void **state) {
  (void)state;
  WITH_DRIVER("/no/such/libcuda.so.1", "", "13000") {
    assert_no_gpu(REIN_ERROR_NO_DRIVER, "/no/such/libcuda.so.1");
    assert_no_gpu(REIN_ERROR_NO_DRIVER, "REIN_DRIVER");
  }
}

static void other_files_are_not_drivers(void **state) {
  (void)state;
  WITH_DRIVER(TEST_SOURCE_DIR "/driver/fake_driver.c", "", "13000") {
    assert_no_gpu(REIN_ERROR_NO_DRIVER, "fake_driver.c");
  }
  WITH_DRIVER("libm.so.6", "", "13000") {
    assert_no_gpu(REIN_ERROR_NO_DRIVER, "not a CUDA driver");
  }
}

static void the_stub_is_recognised(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "stub", "13000") {
    assert_no_gpu(REIN_ERROR_STUB_LIBRARY, "stub");
    assert_no_gpu(REIN_ERROR_STUB_LIBRARY, FAKE);
  }
}

static void an_old_driver_gives_both_versions(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "", "11080") {
    assert_no_gpu(REIN_ERROR_DRIVER_TOO_OLD, "11.8");
    assert_no_gpu(REIN_ERROR_DRIVER_TOO_OLD, "12.0");
  }
}

static void a_missing_required_entry_is_named(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "cuLinkComplete", "13000") {
    assert_no_gpu(REIN_ERROR_DRIVER_TOO_OLD, "cuLinkComplete");
  }
}

static void a_driver_without_graphics_lacks_only_opengl(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "cuGraphicsGLRegisterImage", "13000") {
    assert_fails(rein_device_require((rein_device){REIN_GPU, 0}, REIN_FEATURE_OPENGL),
                 REIN_ERROR_NOT_SUPPORTED, "cuGraphicsGLRegisterImage");
  }
}

static void a_driver_with_no_device_says_so(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "no device", "13000") {
    setenv("CUDA_VISIBLE_DEVICES", "7", 1);
    assert_no_gpu(REIN_ERROR_NO_DEVICE, "CUDA_VISIBLE_DEVICES");
  }
  WITH_DRIVER(FAKE, "zero devices", "13000") {
    assert_no_gpu(REIN_ERROR_NO_DEVICE, "GPU");
  }
  WITH_DRIVER(FAKE, "mismatch", "13000") {
    assert_no_gpu(REIN_ERROR_SYSTEM_DRIVER_MISMATCH,
                  "kernel module differ in version (status 803); restart");
  }
}

static void a_working_driver_gives_its_devices(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "", "13000") {
    rein_device device;
    int32_t count, raw;
    assert_ok(rein_device_count(REIN_GPU, &count));
    assert_int_equal(count, 2);
    assert_ok(rein_device_find("auto", &device));
    assert_int_equal(device.kind, REIN_GPU);
    assert_ok(rein_device_find("gpu:1", &device));
    assert_ok(rein_device_raw(device, &raw));
    assert_int_equal(raw, 101);
    assert_fails(rein_device_find("gpu:2", &device), REIN_ERROR_INVALID_DEVICE, "gpu:2");
  }
}

static void a_newer_entry_fails_only_its_own_feature(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "", "12000") {
    REIN_SCOPED(rein_context, context);
    assert_ok(rein_context_create((rein_device){REIN_GPU, 0}, 0, &context));
    assert_fails(rein_context_set_flags(context, REIN_CONTEXT_SCHEDULE_SPIN),
                 REIN_ERROR_DRIVER_TOO_OLD, "12.1");
    assert_ok(rein_context_synchronize(context));
  }
}

static void each_optional_entry_may_be_missing(void **state) {
  (void)state;
  static const struct {
    const char *name;
    int version;
  } entries[] = {
#define RN_LOADED(name, version, ...) {#name, version},
#include "driver/api.def"
  };
  for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
    const char *name = entries[i].name;
    if (entries[i].version <= RN_OLDEST_DRIVER) continue;
    WITH_DRIVER(FAKE, name, "13000") {
      const rein_device gpu = {REIN_GPU, 0};
      bool in_conditional = strstr(name, "AddNode") || strstr(name, "Conditional");
      bool in_green = strstr(name, "Green") || strstr(name, "Resource");
      assert_fails(rein_device_require(gpu, REIN_FEATURE_GREEN_CONTEXTS),
                   in_green ? REIN_ERROR_NOT_SUPPORTED : REIN_OK, "CUDA 12.5");
      assert_fails(rein_device_require(gpu, REIN_FEATURE_CONDITIONAL_NODES),
                   in_conditional ? REIN_ERROR_NOT_SUPPORTED : REIN_OK, "CUDA 12.3");
    }
  }
}

static void the_cpu_device_needs_no_driver(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "must not be called", "13000") {
    REIN_SCOPED(rein_context, context);
    assert_ok(rein_primary_retain((rein_device){REIN_CPU, 0}, &context));
  }
}

static void releases_succeed_after_the_driver_has_shut_down(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "", "13000") {
    rein_context context;
    rein_event event;
    assert_ok(rein_primary_retain((rein_device){REIN_GPU, 0}, &context));
    assert_ok(rein_event_create(context, 0, &event));
    setenv("FAKE_DRIVER", "shut down", 1);
    assert_ok(rein_event_release(&event));
    assert_ok(rein_context_release(&context));
  }
}

static void no_driver_call_is_made_at_exit(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "", "13000") {
    rein_context context;
    rein_event event;
    assert_ok(rein_context_open((rein_device){REIN_GPU, 0}, &context));
    assert_ok(rein_event_create(context, 0, &event));
    setenv("FAKE_DRIVER", "must not be called", 1);
  }
}

static void the_versioned_name_is_found_and_the_bare_one_ignored(void **state) {
  char search[4096];
  snprintf(search, sizeof search, "LD_LIBRARY_PATH=%s", (const char *)*state);
  unsetenv("REIN_DRIVER");
  assert_int_equal(symlink(FAKE, "libcuda.so"), 0);
  const test_result *result = RUN("env", search, TEST_REIN, "devices");
  assert_exits(result, 0, "");
  assert_null(strstr(result->out, "Fake"));
  assert_int_equal(symlink(FAKE, "libcuda.so.1"), 0);
  result = RUN("env", search, TEST_REIN, "devices");
  assert_exits(result, 0, "");
  assert_contains(result->out, "gpu:1");
  assert_contains(result->out, "Fake");
}

static void a_drivers_text_stays_text_in_json(void **state) {
  (void)state;
  static const char use_fake[] = "REIN_DRIVER=" FAKE;
  const test_result *result = RUN("env", use_fake, TEST_REIN, "devices", "--json");
  assert_exits(result, 0, "");
  assert_contains(result->out, "{\"gpu_error\": null, \"devices\": [");
  assert_contains(result->out,
                  "{\"device\": \"gpu:1\", \"name\": \"Fake \\\"101\\\"\\\\\\t"
                  "\xc3\xa9\xef\xbf\xbd\", \"arch\": \"sm_88\", \"multiprocessors\": 8, "
                  "\"memory_bytes\": 1073741824, \"driver_version\": 13000}, ");
}

static void only_what_the_front_end_calls_is_loaded(void **state) {
  (void)state;
  WITH_DRIVER(FAKE, "cuMemcpy", "12040") {
    const rn_driver *loaded;
    rn_driver whole;
    assert_ok(rn_driver_load(&loaded));
    assert_true(loaded->cuMemcpyAsync && !loaded->cuLaunchKernel && !loaded->cuCtxCreate_v3);
    assert_ok(rn_driver_load_whole(&whole));
    assert_true(whole.cuMemcpyAsync && whole.cuLaunchKernel && whole.cuCtxCreate_v3);
    assert_true(!whole.cuMemcpy && !whole.cuCtxCreate_v4);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_missing_library_is_named),
      SCRATCH_TEST(other_files_are_not_drivers),
      SCRATCH_TEST(the_stub_is_recognised),
      SCRATCH_TEST(an_old_driver_gives_both_versions),
      SCRATCH_TEST(a_missing_required_entry_is_named),
      SCRATCH_TEST(a_driver_without_graphics_lacks_only_opengl),
      SCRATCH_TEST(a_driver_with_no_device_says_so),
      SCRATCH_TEST(a_working_driver_gives_its_devices),
      SCRATCH_TEST(a_newer_entry_fails_only_its_own_feature),
      SCRATCH_TEST(each_optional_entry_may_be_missing),
      SCRATCH_TEST(the_cpu_device_needs_no_driver),
      SCRATCH_TEST(releases_succeed_after_the_driver_has_shut_down),
      SCRATCH_TEST(no_driver_call_is_made_at_exit),
      SCRATCH_TEST(the_versioned_name_is_found_and_the_bare_one_ignored),
      SCRATCH_TEST(a_drivers_text_stays_text_in_json),
      SCRATCH_TEST(only_what_the_front_end_calls_is_loaded),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
