/* Compiling and linking for a given target, with no device. */
#include <stdio.h>
#include <sys/stat.h>

#include "compile/apply.h"

#define NO_DEVICE ((rein_context){0})

static rein_image_code code_of(rein_image image) {
  rein_image_code code;
  assert_ok(rein_image_get_code(image, 0, &code));
  return code;
}

static rein_status compile(const char *text, const rein_compile_desc *desc, rein_target target,
                           rein_image *image) {
  return rein_compile(NO_DEVICE, &(rein_source){"k.cu", text, 0}, 1, desc,
                      REIN_JIT(.target = target), image);
}

static void assert_apply_is_typed(rein_image image) {
  rein_image_symbol symbol = {.name = ""};
  size_t index = 0;
  for (; strcmp(symbol.name, "apply") != 0; index++)
    assert_ok(rein_image_get_symbol(image, index, &symbol));
  rein_param_type type;
  assert_ok(rein_image_param(image, index - 1, 0, NULL, NULL, &type));
  assert_int_equal(type, REIN_PARAM_FLOAT);
}

static size_t count_overlap_marks(rein_image *image) {
  size_t count, marks = 0;
  assert_ok(rein_image_symbol_count(*image, &count));
  for (size_t i = 0; i < count; i++) {
    rein_image_symbol symbol;
    assert_ok(rein_image_get_symbol(*image, i, &symbol));
    marks += strstr(symbol.name, "__rein_overlaps_start_") == symbol.name;
  }
  assert_ok(rein_image_release(image));
  return marks;
}

static void overlapping_kernels_stay_marked_in_machine_code(void **state) {
  (void)state;
  const rein_source sources[] = {
      {"a.cu",
       "template <int N> __global__ void t(int *x) { *x = N; }\ntemplate __global__ void t<1>(int "
       "*);\n__global__ void a(int *x) { *x = 2; }",
       0},
      {"b.cu", "__global__ void b(int *x) { *x = 3; }", 0}};
  const struct {
    size_t sources;
    rein_target target;
    uint32_t overlaps;
    size_t marks;
  } cases[] = {{1, 90, 0, 0}, {1, 90, 1, 2}, {2, 90, 0, 0}, {2, 90, 1, 3}, {1, 86, 1, 0}};
  rein_image image;
  for (size_t i = 0; i < RN_COUNT(cases); i++) {
    assert_ok(rein_compile(NO_DEVICE, sources, cases[i].sources, NULL,
                           REIN_JIT(.target = cases[i].target, .overlap_starts = cases[i].overlaps),
                           &image));
    assert_int_equal(code_of(image).kind, REIN_IMAGE_CUBIN);
    assert_int_equal(count_overlap_marks(&image), cases[i].marks);
  }
  const rein_jit_desc *overlapping = REIN_JIT(.target = 90, .overlap_starts = 1);
  assert_ok(rein_compile_ptx(NO_DEVICE, sources, NULL, overlapping, &image));
  assert_int_equal(count_overlap_marks(&image), 2);
  assert_fails(rein_compile(NO_DEVICE, sources, 1,
                            REIN_COMPILE(.options = REIN_STRINGS("--maxrregcount=32")), overlapping,
                            &image),
               REIN_ERROR_NOT_SUPPORTED, "`max_registers`");
  assert_fails(rein_compile(NO_DEVICE, sources, 2, NULL,
                            REIN_JIT(.target = 90, .overlap_starts = 1, .lto = 1), &image),
               REIN_ERROR_NOT_SUPPORTED, "`overlap_starts`");
}

static void a_mark_never_outlives_the_kernel_that_waits(void **state) {
  (void)state;
#define SHARED_KERNEL(target)                                                                      \
  ".version 7.8\n.target " target "\n.address_size 64\n.weak .entry k() { ret; }\n"
  static const char recent[] = SHARED_KERNEL("sm_90"), old[] = SHARED_KERNEL("sm_52"),
                    marked[] =
                        SHARED_KERNEL("sm_90") ".weak .global .u8 __rein_overlaps_start_k;\n";
  const rein_jit_desc *overlapping = REIN_JIT(.target = 90, .overlap_starts = 1);
  rein_image image;
  assert_ok(link_texts(NO_DEVICE, overlapping, REIN_STRINGS(recent, recent), &image));
  assert_int_equal(count_overlap_marks(&image), 1);
  assert_ok(link_texts(NO_DEVICE, overlapping, REIN_STRINGS(recent, old), &image));
  assert_int_equal(count_overlap_marks(&image), 0);
  assert_fails(link_texts(NO_DEVICE, REIN_JIT(.target = 90), REIN_STRINGS(recent, marked), &image),
               REIN_ERROR_LINK_FAILED, "without it in \"a.ptx\"");
}

static void ptx_links_to_a_cubin_that_keeps_its_types(void **state) {
  (void)state;
  for (int round = 0; round < 2; round++) {
    REIN_SCOPED(rein_image, image);
    const char *log;
    assert_ok(link_texts(NO_DEVICE, REIN_JIT(.target = 86, .verbose = 1),
                         REIN_STRINGS(caller_ptx, scale_ptx), &image));
    assert_int_equal(code_of(image).kind, REIN_IMAGE_CUBIN);
    assert_int_equal(code_of(image).target, 86);
    assert_apply_is_typed(image);
    assert_ok(rein_image_info_log(image, &log));
    assert_contains(log, "registers");
  }
}

static void specific_ptx_makes_the_target_specific(void **state) {
  (void)state;
  REIN_SCOPED(rein_image, image);
  const char *specific = replaced(scale_ptx, "7.0\n.target sm_52", "8.0\n.target sm_90a");
  assert_ok(
      link_texts(NO_DEVICE, REIN_JIT(.target = 90), REIN_STRINGS(caller_ptx, specific), &image));
  assert_int_equal(code_of(image).target, 90 | REIN_TARGET_SPECIFIC);
}

static void link_errors_name_the_input(void **state) {
  (void)state;
  rein_image image;
  const rein_jit_desc *jit = REIN_JIT(.target = 90);
  assert_fails(link_texts(NO_DEVICE, jit, REIN_STRINGS(caller_ptx), &image),
               REIN_ERROR_UNDEFINED_SYMBOL, "\"a.ptx\", line 4, needs \"_Z5scalef\"");
  assert_fails(link_texts(NO_DEVICE, jit,
                          REIN_STRINGS(caller_ptx, replaced(scale_ptx, "add.", "dda.")), &image),
               REIN_ERROR_INVALID_PTX, "\"b.ptx\" does not compile: line 7: Not a name of any");
  assert_contains(rein_last_error_log(), "ptxas b.ptx, line 7");
  assert_fails(link_texts(NO_DEVICE, jit, REIN_STRINGS(replaced(whole_ptx, "7.0", "42.0")), &image),
               REIN_ERROR_UNSUPPORTED_PTX_VERSION, "PTX 42.0, but nvJitLink reads up to PTX ");
  assert_fails(link_texts(NO_DEVICE, REIN_JIT(.target = 990), REIN_STRINGS(whole_ptx), &image),
               REIN_ERROR_NOT_SUPPORTED, "cannot link for sm_990");
}

static void lto_inlines_across_sources(void **state) {
  (void)state;
  const rein_source sources[] = {
      {"a.cu",
       "__device__ float twice(float);\n"
       "extern \"C\" __global__ void apply(float a, float *x) { *x = twice(a); }",
       0},
      {"b.cu", "__device__ float twice(float x) { return 2 * x; }", 0},
      {"c.cu", "__device__ float twice(float x) { return 3 * x; }", 0}};
  for (uint32_t lto = 0; lto < 2; lto++) {
    REIN_SCOPED(rein_image, image);
    size_t symbols;
    const rein_jit_desc *jit = REIN_JIT(.target = 80, .lto = lto);
    assert_fails(rein_compile(NO_DEVICE, sources, 3, NULL, jit, &image),
                 REIN_ERROR_DUPLICATE_SYMBOL, "_Z5twicef");
    assert_ok(rein_compile(NO_DEVICE, sources, 2, NULL, jit, &image));
    assert_ok(rein_image_symbol_count(image, &symbols));
    assert_int_equal(symbols, lto ? 1 : 2);
    assert_apply_is_typed(image);
  }
}

static void a_device_side_launch_links_its_runtime(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_DEVICE_RUNTIME);
  REIN_SCOPED(rein_image, image);
  assert_ok(
      link_files(NO_DEVICE, REIN_JIT(.target = 90), REIN_STRINGS(FIXTURE("nested.cu")), &image));
  assert_apply_is_typed(image);
}

static void a_target_newer_than_nvrtc_gives_ptx(void **state) {
  (void)state;
  REIN_SCOPED(rein_image, image);
  assert_fails(compile("__global__ void k() {}", NULL, 20, &image), REIN_ERROR_NOT_SUPPORTED,
               "not for sm_20");
  assert_ok(compile("__global__ void k() {}", NULL, 990, &image));
  assert_int_equal(code_of(image).kind, REIN_IMAGE_PTX);
  assert_in_range(code_of(image).target, 90, 989);
}

static void the_c_librarys_headers_can_be_included(void **state) {
  (void)state;
  REIN_SCOPED(rein_image, image);
  const char *log;
  assert_ok(
      compile("#include <assert.h>\n#include <cfloat>\n#include <cstdint>\n#include <limits.h>\n"
              "#include <math.h>\n#include <stdio.h>\n#include <string.h>\n#include <cuda.h>\n"
              "#include <cuda_runtime.h>\n"
              "static_assert(sizeof(std::uint64_t) == 8 && INT32_MIN == INT_MIN, \"\");\n"
              "static_assert(UINT64_MAX == ~0ULL && FLT_MAX > 3.4e38f && M_PI > 3.14, \"\");\n"
              "__global__ void k(float *x, uint8_t n) {\n"
              "  assert(n); memcpy(x, x + 1, n); printf(\"%f\", fminf(*x, INFINITY));\n}\n",
              NULL, 80, &image));
  assert_ok(rein_image_error_log(image, &log));
  assert_string_equal(log, "");
}

static void headers_on_disk_are_read_as_people_save_them(void **state) {
  (void)state;
  REIN_SCOPED(rein_image, image);
  assert_int_equal(mkdir("sub", 0700), 0);
  test_write_text("sub/marked.h",
                  "\xef\xbb\xbf#pragma once\r\n#include \"wide.h\"\r\n#include \"z.h\"");
  test_write_file("sub/wide.h", "\xff\xfe#\0d\0e\0f\0i\0n\0e\0 \0W\0 \0007\0\r\0\n\0", 28);
  test_write_text("sub/z.h", "#pragma once\n#include \"../sub/z.h\"\n#include \"./z.h\"\n#include "
                             "\".//z.h\"\nconstexpr int Z = 1;\n");
  assert_ok(
      compile("#include \"sub/marked.h\"\nstatic_assert(W + Z == 8, \"\");", NULL, 80, &image));
}

static void compile_errors_say_what_to_do(void **state) {
  (void)state;
  REIN_SCOPED(rein_image, image);
  assert_fails(compile("#include <absent.h>", NULL, 80, &image), REIN_ERROR_INVALID_SOURCE,
               "add its folder to the include folders");
  assert_fails(compile("int a;", REIN_COMPILE(.options = REIN_STRINGS("--odd")), 80, &image),
               REIN_ERROR_INVALID_VALUE, "--odd");
  assert_fails(
      compile("__global__ void k() {}", REIN_COMPILE(.names = REIN_STRINGS("q")), 80, &image),
      REIN_ERROR_INVALID_SOURCE, "\"q\"");
  assert_fails(compile(whole_ptx, NULL, 80, &image), REIN_ERROR_INVALID_VALUE,
               "is PTX, not CUDA C");
  assert_fails(compile(NULL, NULL, 80, &image), REIN_ERROR_INVALID_VALUE, "NULL");
}

static void warnings_are_kept_with_the_image(void **state) {
  (void)state;
  for (int round = 0; round < 2; round++) {
    REIN_SCOPED(rein_image, image);
    const char *log;
    assert_ok(compile("__global__ void k() { int unused; }", NULL, 80, &image));
    assert_ok(rein_image_error_log(image, &log));
    assert_contains(log, "k.cu(1): warning");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ptx_links_to_a_cubin_that_keeps_its_types),

      cmocka_unit_test(overlapping_kernels_stay_marked_in_machine_code),
      cmocka_unit_test(a_mark_never_outlives_the_kernel_that_waits),
      cmocka_unit_test(specific_ptx_makes_the_target_specific),
      cmocka_unit_test(link_errors_name_the_input),
      cmocka_unit_test(lto_inlines_across_sources),
      cmocka_unit_test(a_device_side_launch_links_its_runtime),
      cmocka_unit_test(a_target_newer_than_nvrtc_gives_ptx),
      cmocka_unit_test(the_c_librarys_headers_can_be_included),
      SCRATCH_TEST(headers_on_disk_are_read_as_people_save_them),
      cmocka_unit_test(compile_errors_say_what_to_do),
      cmocka_unit_test(warnings_are_kept_with_the_image)};
  if (!has_tool(RN_TOOL_NVRTC) || !has_tool(RN_TOOL_NVJITLINK)) return TEST_SKIPPED;
  use_empty_cache();
  return cmocka_run_group_tests(tests, NULL, NULL);
}
