/* CUDA C, compiled at run time and run. */
#include "compile/apply.h"

static const rein_source templated = {
    "templated.cu",
    "#include <stdint.h>\n#include <stdio.h>\n#include <cuda_fp16.h>\n"
    "#include \"steps.h\"\n#include <scale.cu>\n"
    "namespace math { template <class T> __global__ void fill(T *x, T value) { *x = value; } }\n"
    "extern \"C\" __global__ void apply(float a, float *x, int32_t n) {\n"
    "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "  if (i < n) x[i] = a * scale(x[i]) + int(sizeof(__half)) * STEP * step(i);\n}\n",
    0};

static void defines_headers_and_names_all_apply(void **state) {
  const test_device *on = *state;
  const rein_source headers[] = {{"steps.h", "__device__ int step(int i) { return i % 4 + 1; }", 0},
                                 {0}};
  const rein_compile_desc *desc =
      REIN_COMPILE(.defines = REIN_STRINGS("STEP=5"), .include_folders = REIN_STRINGS(FIXTURE("")),
                   .headers = headers, .names = REIN_STRINGS("math::fill<float>"),
                   .options = REIN_STRINGS("--std=c++17"));
  for (int round = 0; round < 2; round++) {
    REIN_SCOPED(rein_module, module);
    REIN_SCOPED(rein_function, fill);
    REIN_SCOPED(rein_image, image);
    const char *symbol;
    rein_image_kind kind;
    assert_ok(rein_compile(on->context, &templated, 1, desc, NULL, &image));
    assert_ok(rein_image_get_kind(image, &kind));
    assert_int_equal(kind, runs_machine_code(on) ? REIN_IMAGE_CUBIN : REIN_IMAGE_PTX);
    assert_fails(rein_image_lowered_name(image, "fill", &symbol), REIN_ERROR_NOT_FOUND, "`names`");
    assert_ok(rein_image_lowered_name(image, "math::fill<float>", &symbol));
    assert_ok(rein_module_load_image(on->context, image, &module));
    assert_ok(rein_module_function(module, symbol, &fill));
    assert_module_applies(on, module, true);
  }
}

static void several_sources_link_with_and_without_lto(void **state) {
  const test_device *on = *state;
  const char *const *paths = REIN_STRINGS(FIXTURE("caller.cu"), FIXTURE("scale.cu"));
  rein_image image;
  EACH_ROUTE(jit) {
    assert_ok(link_files(on->context, jit, paths, &image));
    assert_image_applies(on, &image, true);
  }
  SKIP_WITHOUT(RN_TOOL_NVJITLINK);
  assert_ok(link_files(on->context, REIN_JIT(.lto = 1), paths, &image));
  assert_image_applies(on, &image, true);
  assert_ok(link_files(on->context, REIN_JIT(.debug_info = 1), paths, &image));
  assert_image_applies(on, &image, true);
}

static rein_image compile_file(const test_device *on, const char *path, bool relocatable) {
  rein_image image;
  char *text = test_read_file(path, NULL);
  assert_ok(rein_compile(on->context, &(rein_source){path, text, 0}, 1,
                         REIN_COMPILE(.relocatable = relocatable), NULL, &image));
  free(text);
  return image;
}

static void relocatable_code_links_later_or_loads_by_itself(void **state) {
  const test_device *on = *state;
  rein_image image = compile_file(on, FIXTURE("whole.cu"), true);
  assert_image_applies(on, &image, true);

  rein_linker linker;
  image = compile_file(on, FIXTURE("caller.cu"), true);
  assert_ok(rein_linker_create(on->context, NULL, &linker));
  assert_ok(rein_linker_add_image(linker, image, NULL));
  assert_ok(rein_image_release(&image));
  assert_ok(rein_linker_add_ptx(linker, scale_ptx, strlen(scale_ptx), NULL));
  assert_ok(rein_linker_complete(&linker, &image));
  assert_image_applies(on, &image, true);
}

static void a_device_side_launch_needs_no_option(void **state) {
  const test_device *on = *state;
  SKIP_WITHOUT(RN_TOOL_DEVICE_RUNTIME);
  rein_image image = compile_file(on, FIXTURE("nested.cu"), false);
  assert_image_applies(on, &image, true);
  if (!runs_machine_code(on)) return;
  SKIP_WITHOUT(RN_TOOL_NVJITLINK);
  assert_ok(link_files(on->context, REIN_JIT(.lto = 1),
                       REIN_STRINGS(FIXTURE("nested.cu"), FIXTURE("scale.cu")), &image));
  assert_image_applies(on, &image, true);
}

static void errors_end_the_search(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_module, module);
  rein_function function;
  const rein_source sources[] = {{"good.cu", "__global__ void mangled(int) {}", 0},
                                 {"bad.cu", "\n\n__global__ void k() { first; second; }", 0}};
  assert_fails(rein_compile(on->context, sources, 2, NULL, NULL, &image), REIN_ERROR_INVALID_SOURCE,
               "bad.cu(3): error: identifier \"first\" is undefined");
  assert_contains(rein_last_error_log(), "\"second\" is undefined");
  assert_fails(link_files(on->context, NULL, REIN_STRINGS(FIXTURE("caller.cu")), &image),
               REIN_ERROR_UNDEFINED_SYMBOL, "caller.cu");
  assert_ok(rein_compile(on->context, sources, 1, NULL, NULL, &image));
  assert_ok(rein_module_load_image(on->context, image, &module));
  assert_fails(rein_module_function(module, "mangle", &function), REIN_ERROR_NOT_FOUND,
               "its kernels: mangled");
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(defines_headers_and_names_all_apply),
                                     DEVICE_TEST(several_sources_link_with_and_without_lto),
                                     DEVICE_TEST(relocatable_code_links_later_or_loads_by_itself),
                                     DEVICE_TEST(a_device_side_launch_needs_no_option),
                                     DEVICE_TEST(errors_end_the_search)};
  use_empty_cache();
  return has_tool(RN_TOOL_NVRTC) ? RUN_DEVICE_TESTS(tests) : TEST_SKIPPED;
}
