/* Several versions of NVIDIA's compilers at once. $REIN_TEST_TOOLKITS is the folder that
 * scripts/toolkits has filled. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "system/machines/machine.h"

#define FIXTURE(name) TEST_SOURCE_DIR "/image/fixtures/" name
#define TWO_SOURCES REIN_STRINGS(FIXTURE("caller.cu"), FIXTURE("scale.cu"))
#define LAUNCHES_FROM_DEVICE REIN_STRINGS(FIXTURE("nested.cu"))

#define NO_DEVICE ((rein_context){0})

static const char *toolkits;
static unsigned fallbacks;

static void count_fallbacks(rein_log_level level, const char *message, void *user) {
  (void)level, (void)user;
  fallbacks += strstr(message, "in place of machine code") != NULL;
}

/* Parts such as "12.6/nvjitlink", in the order in which rein is to find them. */
static void install(const char *const *parts) {
  RN_AT_EXIT(rn_text_free) rn_text path = {0};
  for (; *parts; parts++)
    rn_text_printf(&path, "%s/%s:", toolkits, *parts);
  setenv("REIN_CUDA_PATH", rn_text_string(&path), 1);
}
#define INSTALL(...) install(REIN_STRINGS(__VA_ARGS__))

static rein_status build_image(rein_context context, const char *const *paths,
                               const rein_jit_desc *jit, rein_image *image) {
  REIN_SCOPED(rein_linker, linker);
  fallbacks = 0;
  REIN_TRY(rein_linker_create(context, jit, &linker));
  for (; *paths; paths++)
    REIN_TRY(rein_linker_add_file(linker, *paths, NULL));
  return rein_linker_complete(&linker, image);
}

static rein_status build(rein_context context, const char *const *paths, const rein_jit_desc *jit,
                         rein_image_kind *kind) {
  REIN_SCOPED(rein_image, image);
  REIN_TRY(build_image(context, paths, jit, &image));
  return rein_image_get_kind(image, kind);
}

static void assert_builds(rein_context context, const char *const *paths, const rein_jit_desc *jit,
                          rein_image_kind wanted, unsigned wanted_fallbacks) {
  rein_image_kind kind = REIN_IMAGE_NONE;
  assert_ok(build(context, paths, jit, &kind));
  assert_int_equal(kind, wanted);
  assert_int_equal(fallbacks, wanted_fallbacks);
}
#define assert_cubin(paths, ...)                                                                   \
  assert_builds(NO_DEVICE, paths, REIN_JIT(__VA_ARGS__), REIN_IMAGE_CUBIN, 0)

static void each_version_works_by_itself(void **state) {
  (void)state;
  static const char *const versions[] = {"12.0", "12.6", "12.9", "13"};
  for (size_t i = 0; i < RN_COUNT(versions); i++) {
    char parts[3][32];
    for (size_t part = 0; part < 3; part++)
      snprintf(parts[part], sizeof parts[part], "%s/%s", versions[i],
               REIN_STRINGS("nvrtc", "nvjitlink", "runtime")[part]);
    INSTALL(parts[0], parts[1], parts[2]);
    assert_cubin(TWO_SOURCES, .target = 80);
    assert_cubin(TWO_SOURCES, .target = 90, .lto = 1);
    if (i >= 2) assert_cubin(LAUNCHES_FROM_DEVICE, .target = 90); /* pip's older ones lack it */
  }
}

static void the_target_decides_between_versions(void **state) {
  (void)state;
  INSTALL("13/nvrtc", "13/nvjitlink", "12.6/nvrtc", "12.6/nvjitlink");
  assert_cubin(TWO_SOURCES, .target = 61);
  INSTALL("12.6/nvrtc", "12.6/nvjitlink", "13/nvrtc", "13/nvjitlink");
  assert_cubin(TWO_SOURCES, .target = 120);
  assert_cubin(TWO_SOURCES, .target = 121, .lto = 1);
}

static void the_linker_is_as_new_as_the_compiler(void **state) {
  (void)state;
  INSTALL("13/nvrtc", "12.0/nvjitlink", "12.9/nvjitlink", "13/nvjitlink");
  assert_cubin(TWO_SOURCES, .target = 80, .lto = 1);
  INSTALL("13/nvrtc", "12.9/nvrtc", "12.6/nvjitlink", "12.0/nvrtc");
  assert_cubin(TWO_SOURCES, .target = 80, .lto = 1);
}

/* The CPU device's linker stands in for the driver's, and so the result is PTX. */
static void with_no_such_linker_an_older_one_is_given_ptx(void **state) {
  (void)state;
  INSTALL("13/nvrtc", "12.6/nvjitlink");
  assert_builds(NO_DEVICE, TWO_SOURCES, REIN_JIT(.target = 80), REIN_IMAGE_CUBIN, 1);
  INSTALL("13/nvrtc");
  pose_as_gpu(80, 13000);
  assert_builds(here.context, TWO_SOURCES, NULL, REIN_IMAGE_PTX, 1);
  INSTALL("12.6/nvjitlink");
  assert_builds(here.context, REIN_STRINGS(FIXTURE("caller.o"), FIXTURE("libscale.a")), NULL,
                REIN_IMAGE_PTX, 1);
}

static void the_driver_links_for_a_gpu_that_nvjitlink_does_not_know(void **state) {
  (void)state;
  INSTALL("12.6/nvrtc", "12.6/nvjitlink");
  pose_as_gpu(120, 12080);
  assert_builds(here.context, TWO_SOURCES, NULL, REIN_IMAGE_PTX, 0);
  assert_builds(here.context, TWO_SOURCES, REIN_JIT(.lto = 1), REIN_IMAGE_PTX, 0);
}

static void the_device_runtime_suits_the_linker(void **state) {
  (void)state;
  rein_image_kind kind;
  INSTALL("12.9/nvrtc", "12.9/nvjitlink", "13/runtime", "12.9/runtime");
  assert_cubin(LAUNCHES_FROM_DEVICE, .target = 90);
  INSTALL("12.6/nvrtc", "12.6/nvjitlink", "13/runtime", "13/nvjitlink");
  assert_cubin(LAUNCHES_FROM_DEVICE, .target = 90);
  INSTALL("12.6/nvrtc", "12.6/nvjitlink", "13/runtime");
  assert_fails(build(NO_DEVICE, LAUNCHES_FROM_DEVICE, REIN_JIT(.target = 90), &kind),
               REIN_ERROR_NO_COMPILER, "and the linker of 12.6");
}

static bool builds_alike(const char *const *paths, const rein_jit_desc *jit,
                         const char *const *first, const char *const *second) {
  rein_image images[2] = {0};
  const void *code[2];
  size_t sizes[2];
  for (size_t i = 0; i < 2; i++) {
    install(i ? second : first);
    assert_ok(build_image(NO_DEVICE, paths, jit, &images[i]));
    assert_ok(rein_image_bytes(images[i], &code[i], &sizes[i]));
  }
  bool alike = sizes[0] == sizes[1] && !memcmp(code[0], code[1], sizes[0]);
  for (size_t i = 0; i < 2; i++)
    assert_ok(rein_image_release(&images[i]));
  return alike;
}

static void a_lone_source_that_needs_a_link_gets_a_matching_set(void **state) {
  (void)state;
  assert_true(builds_alike(LAUNCHES_FROM_DEVICE, REIN_JIT(.target = 90),
                           REIN_STRINGS("13/nvrtc", "12.9/nvrtc", "12.9/nvjitlink", "12.9/runtime"),
                           REIN_STRINGS("12.9/nvrtc", "12.9/nvjitlink", "12.9/runtime")));
}

static void a_fallback_is_not_served_once_a_better_linker_is_there(void **state) {
  (void)state;
  unsetenv("REIN_CACHE");
  bool alike = builds_alike(TWO_SOURCES, REIN_JIT(.target = 90, .lto = 1),
                            REIN_STRINGS("13/nvrtc", "12.6/nvjitlink"),
                            REIN_STRINGS("13/nvrtc", "12.6/nvjitlink", "13/nvjitlink"));
  setenv("REIN_CACHE", "off", 1);
  assert_false(alike);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      MACHINE_TEST(each_version_works_by_itself),
      MACHINE_TEST(the_target_decides_between_versions),
      MACHINE_TEST(the_linker_is_as_new_as_the_compiler),
      MACHINE_TEST(with_no_such_linker_an_older_one_is_given_ptx),
      MACHINE_TEST(the_driver_links_for_a_gpu_that_nvjitlink_does_not_know),
      MACHINE_TEST(the_device_runtime_suits_the_linker),
      MACHINE_TEST(a_lone_source_that_needs_a_link_gets_a_matching_set),
      MACHINE_TEST(a_fallback_is_not_served_once_a_better_linker_is_there)};
  if (!(toolkits = getenv("REIN_TEST_TOOLKITS"))) {
    puts("skipped: `.ci/run toolkits` installs the compilers that this needs");
    return TEST_SKIPPED;
  }
  setenv("REIN_CACHE", "off", 1);
  rein_log_set_callback(REIN_LOG_INFO, count_fallbacks, NULL);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
