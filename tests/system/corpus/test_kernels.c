/* corpus_kernels [PREFIX]: holds the CPU device to a GPU on every build of the kernels in cases.tsv
 * whose file starts with PREFIX. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "answers.h"
#include "runner.h"
#include "support/command.h"

static const char *const builds[] = {"nvcc",        "debug",  "nvrtc", "clang",
                                     "clang-debug", "triton", "ptx"};
enum { BUILDS = sizeof builds / sizeof *builds, MAX_KERNELS = 256 };

typedef struct corpus_case {
  const corpus_kernel *kernel;
  const char *build;
  char name[3 * CORPUS_FIELD];
} corpus_case;

static corpus_runner cpu, gpu;
static bool has_gpu, compared_any;

static void run_on(corpus_runner *runner, const corpus_case *c, corpus_output *output) {
  rein_status status = corpus_run(runner, c->kernel, c->build, output);
  if (status == REIN_ERROR_NO_COMPILER) skip();
  assert_ok(status);

  const char *folder = getenv("REIN_RECORD");
  if (!folder) return;
  char path[CORPUS_PATH];
  snprintf(path, sizeof path, "%s/%s.%s.%s", folder, c->kernel->name, c->build,
           runner == &gpu ? "gpu" : "cpu");
  test_write_file(path, output, sizeof *output);
  if (runner == &gpu && corpus_build_position(c->kernel, c->build) == 0)
    corpus_record_answer(c->kernel, output, folder);
}

static void matches_the_gpu(void **state) {
  const corpus_case *c = *state;
  corpus_output found, expected;
  if (has_gpu) run_on(&gpu, c, &expected);
  run_on(&cpu, c, &found);
  if (has_gpu) corpus_check_outputs(c->kernel, &found, &expected, "the GPU");
  if (!corpus_check_answer(c->kernel, &found) && !has_gpu) skip();
  compared_any = true;
}

static void find_devices(void) {
  assert_ok(rein_device_find("cpu", &cpu.device));
  rein_status status = rein_device_find("gpu", &gpu.device);
  const char *required = getenv("REIN_REQUIRE_GPU");
  if (required && strcmp(required, "1") == 0) assert_ok(status);
  has_gpu = status == REIN_OK;
}

int main(int argc, char **argv) {
  const char *prefix = argc > 1 ? argv[1] : "";
  static corpus_kernel kernels[MAX_KERNELS];
  static corpus_case cases[MAX_KERNELS * BUILDS];
  static struct CMUnitTest tests[MAX_KERNELS * BUILDS];
  setenv("REIN_CPU_TIME_LIMIT", "60", 0);
  find_devices();
  size_t kernel_count = corpus_read_kernels(kernels, MAX_KERNELS), count = 0;
  for (const char *const *build = builds; build < builds + BUILDS; build++)
    for (const corpus_kernel *kernel = kernels; kernel < kernels + kernel_count; kernel++) {
      if (corpus_build_position(kernel, *build) < 0 ||
          strncmp(kernel->file, prefix, strlen(prefix)) != 0)
        continue;
      corpus_case *c = &cases[count];
      *c = (corpus_case){.kernel = kernel, .build = *build};
      snprintf(c->name, sizeof c->name, "%.63s:%s:%.63s", kernel->file, *build, kernel->name);
      tests[count++] = (struct CMUnitTest){c->name, matches_the_gpu, NULL, NULL, c};
    }
  cmocka_set_test_filter(getenv("TEST_FILTER"));
  int failures = _cmocka_run_group_tests("corpus", tests, count, NULL, NULL);
  corpus_runner_close(&cpu);
  corpus_runner_close(&gpu);
  return failures ? EXIT_FAILURE : compared_any ? EXIT_SUCCESS : TEST_SKIPPED;
}
