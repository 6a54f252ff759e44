/* Every way to load a module. */
#include <stdio.h>

#include "compile/apply.h"

static void assert_loads(const test_device *on, const char *data, size_t size,
                         const rein_jit_desc *jit) {
  REIN_SCOPED(rein_module, module);
  assert_ok(rein_module_load(on->context, data, size, jit, &module));
  assert_module_applies(on, module, true);
}

static void ptx_loads_with_or_without_its_nul(void **state) {
  const test_device *on = *state;
  size_t size = strlen(whole_ptx);
  char *unterminated = malloc(size + 4);
  memcpy(unterminated, whole_ptx, size + 1);
  memset(unterminated + size, '}', 4);
  assert_loads(on, unterminated, size, NULL);
  assert_loads(on, unterminated, size - 1, NULL);
  assert_loads(on, whole_ptx, size + 1, NULL);
  free(unterminated);

  REIN_SCOPED(rein_module, module);
  assert_ok(rein_module_load_ptx(on->context, whole_ptx, &module));
  assert_module_applies(on, module, true);
}

static void saved_and_old_text_loads(void **state) {
  const test_device *on = *state;
  const char *saved = replaced(whole_ptx, ".version 7.0\n",
                               "\xef\xbb\xbf// Gr\xc3\xb6\xc3\x9f"
                               "e\r\n.version 7.0\r\n");
  assert_loads(on, saved, strlen(saved), NULL);
  const char *old = replaced(whole_ptx, "7.0\n.target sm_52", "3.2\n.target sm_20");
  assert_loads(on, old, strlen(old), NULL);
}

static void every_packing_loads_from_a_file(void **state) {
  const test_device *on = *state;
  const char *paths[] = {FIXTURE("whole.plain.fatbin"), FIXTURE("whole.zstd.fatbin"),
                         FIXTURE("whole.lz4.fatbin")};
  if (on->driver->capabilities.ptx_version < 90 || target_of(on) < 80) skip();
  for (size_t i = 0; i < 2 * RN_COUNT(paths); i++) {
    REIN_SCOPED(rein_module, module);
    char label[PATH_MAX];
    const rein_jit_desc *jit = REIN_JIT(.prefer = i % 2 ? REIN_PREFER_PTX : REIN_PREFER_BINARY);
    assert_ok(rein_module_load_file(on->context, paths[i / 2], jit, &module));
    assert_module_applies(on, module, true);
    assert_ok(rein_module_label(module, label, sizeof label, NULL));
    assert_string_equal(label, paths[i / 2]);
  }
}

static void typed_options_reach_the_driver(void **state) {
  const test_device *on = *state;
  assert_loads(on, whole_ptx, strlen(whole_ptx),
               REIN_JIT(.max_registers = 32, .optimization = REIN_OPTIMIZE_O1, .line_info = 1,
                        .verbose = 1, .target = target_of(on)));
  assert_loads(on, whole_ptx, strlen(whole_ptx), REIN_JIT(.debug_info = 1));
  rein_module module;
  assert_fails(rein_module_load(on->context, whole_ptx, 9, REIN_JIT(.optimization = 6), &module),
               REIN_ERROR_INVALID_VALUE, "`optimization` is 6");
}

static void raw_options_are_written_back(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_module, module);
  const int32_t options[] = {RN_CU_JIT_WALL_TIME, RN_CU_JIT_MAX_REGISTERS};
  void *values[] = {(void *)UINTPTR_MAX, (void *)32};
  assert_ok(
      rein_module_load_raw(on->context, whole_ptx, strlen(whole_ptx), 2, options, values, &module));
  assert_module_applies(on, module, true);
  float milliseconds;
  memcpy(&milliseconds, values, sizeof milliseconds);
  assert_true(milliseconds >= 0);
}

static void a_failure_always_carries_the_log(void **state) {
  const test_device *on = *state;
  const char *broken = replaced(whole_ptx, "add.f32 %f, %f, %f;", "add.f32 %f, %f, %absent;");
  rein_module module;
  assert_fails(rein_module_load_ptx(on->context, broken, &module), REIN_ERROR_INVALID_PTX,
               "line 7");
  assert_contains(rein_last_error_log(), "%absent");
  assert_string_equal(rein_last_error()->driver_call, "cuModuleLoadDataEx");
  assert_int_equal(module.id, 0);

  char log[512] = "";
  const int32_t options[] = {RN_CU_JIT_ERROR_LOG_BUFFER, RN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)sizeof log};
  for (size_t count = 0; count <= 2; count += 2) {
    assert_fails(
        rein_module_load_raw(on->context, broken, strlen(broken), count, options, values, &module),
        REIN_ERROR_INVALID_PTX, "line 7");
    assert_contains(rein_last_error_log(), "%absent");
  }
  assert_contains(log, "%absent");
  assert_fails(rein_module_load_raw(on->context, broken, 9, 1, options, values, &module),
               REIN_ERROR_INVALID_VALUE, "both a buffer");
  assert_fails(rein_module_load_ptx(on->context, "no such thing", &module), REIN_ERROR_INVALID_PTX,
               "");
  assert_true(*rein_last_error_log());
}

static void ptx_that_is_too_new_gives_both_versions(void **state) {
  const test_device *on = *state;
  rein_module module;
  char words[96];
  int highest = on->driver->capabilities.ptx_version;
  sprintf(words, "is PTX 42.0, but the driver reads up to PTX %d.%d; update", highest / 10,
          highest % 10);
  assert_fails(rein_module_load_ptx(on->context, replaced(whole_ptx, "7.0", "42.0"), &module),
               REIN_ERROR_UNSUPPORTED_PTX_VERSION, words);
  if (!runs_machine_code(on)) return;
  sprintf(words, "PTX for sm_990, which cannot run on sm_%d; build it", target_of(on));
  assert_fails(rein_module_load_ptx(on->context, replaced(whole_ptx, "sm_52", "sm_990"), &module),
               REIN_ERROR_INVALID_PTX, words);
}

static void what_cannot_load_says_what_to_do(void **state) {
  const test_device *on = *state;
  rein_module module;
  const char source[] = "__global__ void k() {}";
  assert_fails(rein_module_load(on->context, source, sizeof source, NULL, &module),
               REIN_ERROR_INVALID_IMAGE,
               "is CUDA C source, not compiled code; call rein_module_load_source");
  assert_fails(rein_module_load_ptx(on->context, caller_ptx, &module), REIN_ERROR_UNDEFINED_SYMBOL,
               "link it with");
  assert_fails(rein_module_load_file(on->context, FIXTURE("absent"), NULL, &module),
               REIN_ERROR_FILE_NOT_FOUND, "absent");
  assert_fails(rein_module_load(on->context, "", 0, NULL, &module), REIN_ERROR_INVALID_VALUE,
               "empty");
  assert_fails(rein_module_load_ptx((rein_context){0}, whole_ptx, &module),
               REIN_ERROR_INVALID_HANDLE, "");

  size_t size;
  char *cubin = test_read_file(FIXTURE("whole.sm_90.cubin"), &size);
  assert_fails(rein_module_load(on->context, cubin, size / 2, NULL, &module),
               REIN_ERROR_INVALID_IMAGE, "truncated");
  if (!runs_machine_code(on))
    assert_fails(rein_module_load(on->context, cubin, size, NULL, &module),
                 REIN_ERROR_NO_BINARY_FOR_GPU, "nvcc -ptx");
  free(cubin);
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(ptx_loads_with_or_without_its_nul),
                                     DEVICE_TEST(saved_and_old_text_loads),
                                     DEVICE_TEST(every_packing_loads_from_a_file),
                                     DEVICE_TEST(typed_options_reach_the_driver),
                                     DEVICE_TEST(raw_options_are_written_back),
                                     DEVICE_TEST(a_failure_always_carries_the_log),
                                     DEVICE_TEST(ptx_that_is_too_new_gives_both_versions),
                                     DEVICE_TEST(what_cannot_load_says_what_to_do)};
  use_empty_cache();
  return RUN_DEVICE_TESTS(tests);
}
