#include "compile/store.h"

#include <stdio.h>

#include "base/file.h"
#include "base/path.h"

rein_context source_context;
rein_compiler last_compiler;
bool last_was_cached;

int32_t stored_by(rein_module module, const char *kernel) {
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_function, function);
  REIN_SCOPED(rein_buffer, buffer);
  int32_t value = -1;
  assert_ok(rein_stream_create(source_context, NULL, &stream));
  assert_ok(rein_module_function(module, kernel, &function));
  assert_ok(rein_buffer_create_from(stream, &value, sizeof value, NULL, &buffer));
  assert_ok(rein_launch(stream, function, ONE_THREAD, REIN_ARGS(buffer)));
  assert_ok(rein_download(stream, &value, buffer, 0, sizeof value));
  return value;
}

rein_status try_source(const char *name, const char *text, const rein_compile_desc *desc,
                       rein_image *image) {
  return rein_compile(source_context, &(rein_source){name, text, 0}, 1, desc, NULL, image);
}

static uint64_t cache_hits(void) {
  rein_cache_stats stats = REIN_CACHE_STATS_INIT;
  assert_ok(rein_cache_get_stats(&stats));
  return stats.process_hits;
}

int32_t stored_by_source(const char *name, const char *text, const rein_compile_desc *desc) {
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_module, module);
  uint64_t hits = cache_hits();
  if (try_source(name, text, desc, &image) != REIN_OK)
    fail_msg("%s\n%s\nin:\n%s", rein_last_error()->message, rein_last_error_log(), text);
  last_was_cached = cache_hits() > hits;
  assert_ok(rein_image_compiler(image, &last_compiler));
  assert_ok(rein_module_load_image(source_context, image, &module));
  return stored_by(module, "k");
}

void hide_nvcc(void) {
  rn_tool nvrtc;
  assert_ok(rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &nvrtc));
  nvrtc.path[rn_path_folder_size(nvrtc.path)] = '\0';
  setenv("REIN_CUDA_PATH", nvrtc.path, 1);
}

void put_file(const char *path, const char *text) {
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "./%.*s.", rn_path_folder_size(path), path);
  assert_ok(rn_folder_create(folder));
  assert_ok(rn_file_write_private(path, text, strlen(text)));
}

static char *given_cuda_path;

int source_test_setup(void **state) {
  char cache[PATH_MAX];
  int result = test_scratch_enter(state);
  snprintf(cache, sizeof cache, "%s/.cache", (char *)*state);
  setenv("REIN_CACHE_DIR", cache, 1);
  for (const char *const *name = REIN_STRINGS("REIN_CUDA_PATH", "REIN_COMPILER", "REIN_STRICT",
                                              "REIN_CACHE", "REIN_COMPILE_WORKERS", "TMPDIR");
       *name; name++)
    unsetenv(*name);
  if (given_cuda_path) setenv("REIN_CUDA_PATH", given_cuda_path, 1);
  return result;
}

int run_source_tests(const struct CMUnitTest *tests, size_t count) {
  if (!has_tool(RN_TOOL_NVRTC)) return TEST_SKIPPED;
  const char *cuda_path = getenv("REIN_CUDA_PATH");
  if (cuda_path) given_cuda_path = strdup(cuda_path);
  if (getenv("TEST_FILTER")) cmocka_set_test_filter(getenv("TEST_FILTER"));
  if (rein_primary_retain(test_find_device(), &source_context) != REIN_OK) return EXIT_FAILURE;
  int failures = _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
  return rein_context_release(&source_context) != REIN_OK || failures;
}
