/* Finding the compiler libraries. Empty files stand in for them, as finding does not open them. */
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "compile/apply.h"

#define PIP_12 "pip[12]/lib/python3.11/site-packages/nvidia/"
#define PIP_13 "pip13/lib/python3.13/site-packages/nvidia/cu13/"
#define CONDA "conda/targets/x86_64-linux/"

static const char *absolute(const char *path) {
  static char whole[2 * PATH_MAX];
  assert_non_null(getcwd(whole, PATH_MAX));
  sprintf(strchr(whole, '\0'), "/%s", path);
  return whole;
}

static int lay_out(void **state) {
  static const char *const files[] = {PIP_12 "cuda_nvrtc/lib/libnvrtc.so.12",
                                      PIP_12 "nvjitlink/lib/libnvJitLink.so.12",
                                      PIP_12 "cuda_runtime/lib/libcudadevrt.a",
                                      PIP_12 "cuda_runtime/include/cuda_runtime.h",
                                      PIP_12 "cuda_nvcc/include/crt/host_defines.h",
                                      PIP_13 "lib/libnvrtc.so.13",
                                      PIP_13 "include/cuda_runtime.h",
                                      PIP_13 "include/cccl/cuda/std/cstdint",
                                      "conda/lib/libnvrtc.so.12",
                                      CONDA "include/cuda_runtime.h",
                                      "toolkit/lib64/libnvrtc.so.13",
                                      "toolkit/include/cuda_runtime.h",
                                      "./libnvrtc.so.13"};
  int result = test_scratch_enter(state);
  for (size_t i = 0; i < RN_COUNT(files); i++) {
    char *folder = strndup(files[i], (size_t)(strrchr(files[i], '/') - files[i]));
    assert_ok(rn_folder_create(folder));
    test_write_text(files[i], "");
    free(folder);
  }
  const char *variables[] = {"REIN_CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX",
                             "CUDA_HOME",      "CUDA_PATH",   "LD_LIBRARY_PATH"};
  for (size_t i = 0; i < RN_COUNT(variables); i++)
    unsetenv(variables[i]);
  return result;
}
#define LAYOUT_TEST(test) cmocka_unit_test_setup_teardown(test, lay_out, test_scratch_leave)

static void each_layout_is_found_with_its_headers(void **state) {
  (void)state;
  const struct {
    const char *variable, *root, *library, *headers[2];
  } layouts[] = {
      {"VIRTUAL_ENV",
       "pip[12]",
       PIP_12 "cuda_nvrtc/lib/libnvrtc.so.12",
       {PIP_12 "cuda_runtime/include", PIP_12 "cuda_nvcc/include"}},
      {"VIRTUAL_ENV",
       "pip13",
       PIP_13 "lib/libnvrtc.so.13",
       {PIP_13 "include", PIP_13 "include/cccl"}},
      {"CONDA_PREFIX", "conda", "conda/lib/libnvrtc.so.12", {CONDA "include"}},
      {"CUDA_HOME", "toolkit", "toolkit/lib64/libnvrtc.so.13", {"toolkit/include"}},
      {"LD_LIBRARY_PATH", "toolkit/lib64", "toolkit/lib64/libnvrtc.so.13", {"toolkit/include"}},
      {"REIN_CUDA_PATH", "conda", "conda/lib/libnvrtc.so.12", {CONDA "include"}}};
  for (size_t i = 0; i < RN_COUNT(layouts); i++) {
    rn_tool tool;
    RN_AT_EXIT(rn_header_folders_free) rn_header_folders folders = {0};
    setenv(layouts[i].variable, absolute(layouts[i].root), 1);
    assert_ok(rn_tool_find(RN_TOOL_NVRTC, 13000, NULL, &tool));
    assert_string_equal(tool.path, absolute(layouts[i].library));
    assert_ok(rn_header_folders_find(&tool, &folders));
    const char *found = rn_text_string(&folders.list);
    for (size_t j = 0; j < 2 && layouts[i].headers[j]; j++, found += strlen(found) + 1)
      assert_string_equal(found, absolute(layouts[i].headers[j]));
    unsetenv(layouts[i].variable);
  }
}

static void the_device_runtime_comes_from_beside_the_linker(void **state) {
  (void)state;
  rn_tool linker, runtime;
  setenv("VIRTUAL_ENV", absolute("pip[12]"), 1);
  assert_ok(rn_tool_find(RN_TOOL_NVJITLINK, 0, NULL, &linker));
  unsetenv("VIRTUAL_ENV");
  assert_ok(rn_tool_find(RN_TOOL_DEVICE_RUNTIME, 0, &linker, &runtime));
  assert_contains(runtime.path, "../cuda_runtime/lib/libcudadevrt.a");
}

static void a_library_newer_than_the_driver_is_passed_over(void **state) {
  (void)state;
  rn_tool tool;
  setenv("VIRTUAL_ENV", absolute("pip13"), 1);
  setenv("CONDA_PREFIX", absolute("conda"), 1);
  assert_ok(rn_tool_find(RN_TOOL_NVRTC, 12040, NULL, &tool));
  assert_int_equal(tool.major, 12);
  setenv("REIN_CUDA_PATH", absolute("pip13"), 1);
  assert_fails(rn_tool_find(RN_TOOL_NVRTC, 12040, NULL, &tool), REIN_ERROR_NO_COMPILER,
               "is of CUDA 13, too new for this CUDA 12.4 driver");
  assert_contains(rein_last_error()->message, "pip install nvidia-cuda-nvrtc-cu12");
}

static void the_working_directory_is_never_searched(void **state) {
  (void)state;
  rn_tool tool;
  setenv("LD_LIBRARY_PATH", ":.:toolkit/lib64:", 1);
  setenv("CUDA_HOME", "toolkit", 1);
  if (rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &tool) == REIN_OK) {
    assert_int_equal(tool.path[0], '/');
    assert_null(strstr(tool.path, absolute("")));
  }
  setenv("REIN_CUDA_PATH", ".", 1);
  assert_fails(rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &tool), REIN_ERROR_NO_COMPILER,
               "absolute path");
}

static void a_miss_says_where_it_looked_and_what_to_install(void **state) {
  (void)state;
  rein_image image;
  const rein_jit_desc *jit = REIN_JIT(.target = 90, .no_cache = 1);
  setenv("REIN_CUDA_PATH", absolute("conda"), 1);
  assert_fails(link_texts((rein_context){0}, jit, REIN_STRINGS(whole_ptx), &image),
               REIN_ERROR_NO_COMPILER, "pip install nvidia-nvjitlink");
  assert_contains(rein_last_error()->message, absolute("conda"));
  assert_fails(link_files((rein_context){0}, jit, REIN_STRINGS(FIXTURE("scale.cu")), &image),
               REIN_ERROR_NO_COMPILER, "cannot load");
}

static void replacing_a_library_changes_its_identity(void **state) {
  (void)state;
  rn_tool before, same, after;
  setenv("REIN_CUDA_PATH", absolute("toolkit"), 1);
  assert_ok(rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &before));
  assert_ok(rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &same));
  test_write_text("toolkit/lib64/libnvrtc.so.13", "an update");
  assert_ok(rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &after));
  assert_true(rn_key_equal(before.identity, same.identity));
  assert_false(rn_key_equal(before.identity, after.identity));
}

int main(void) {
  const struct CMUnitTest tests[] = {LAYOUT_TEST(each_layout_is_found_with_its_headers),
                                     LAYOUT_TEST(the_device_runtime_comes_from_beside_the_linker),
                                     LAYOUT_TEST(a_library_newer_than_the_driver_is_passed_over),
                                     LAYOUT_TEST(the_working_directory_is_never_searched),
                                     LAYOUT_TEST(a_miss_says_where_it_looked_and_what_to_install),
                                     LAYOUT_TEST(replacing_a_library_changes_its_identity)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
