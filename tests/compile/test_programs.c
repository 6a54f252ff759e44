/* Files with host code, which go to nvcc, and what they are called and take. */
#include <stdio.h>

#include "compile/store.h"

#define PROGRAM TEST_SOURCE_DIR "/compile/program.cu"
#define MAIN "int main() {}\n"

static void a_whole_program_runs_unchanged(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVCC);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_buffer, base);
  size_t size;
  assert_ok(rein_module_load_file(source_context, PROGRAM, NULL, &module));
  assert_int_equal(stored_by(module, "lib::put<int, 7>"), 107);
  assert_int_equal(stored_by(module, "hidden"), 5);
  assert_ok(rein_module_global(module, "lib::base", &base));
  assert_ok(rein_buffer_size(base, &size));
  assert_int_equal(size, sizeof(int));

  const test_result *result = RUN_REIN(
      "run", (PROGRAM), "--kernel", "lib::put<int,9>", "--grid=1", "--block=1", "--arg",
      "out:1xi32", "--set", "lib::base=i32:20", "--print=1", "--print=lib::base:i32", "-v");
  assert_exits(result, 0, "compiled by nvcc");
  assert_string_equal(result->out, "29\n20\n");
}

/* Neither name can be recognised in its symbol. */
static void typedefs_and_enumerators_name_instances(void **state) {
  (void)state;
  const char *text =
      "enum class Mode { a, b }; using real = float;\n"
      "template <class T> __device__ T scale = 3;\n"
      "template <class T, Mode mode, int N = 2> static __global__ void t(int *out) {\n"
      "  *out = sizeof(T) * 100 + int(mode) * 10 + N * scale<T>;\n}\n";
  const char *const *names =
      REIN_STRINGS("t<real, Mode::b>", "&scale<real>", "t<char, Mode::a, 1>");
  for (rein_compiler by = REIN_COMPILER_NVRTC; by <= REIN_COMPILER_NVCC; by++) {
    REIN_SCOPED(rein_image, image);
    REIN_SCOPED(rein_library, library);
    REIN_SCOPED(rein_module, module);
    REIN_SCOPED(rein_function, function);
    const char *symbol;
    if (by == REIN_COMPILER_NVCC) SKIP_WITHOUT(RN_TOOL_NVCC);
    assert_ok(try_source("t.cu", text, REIN_COMPILE(.names = names, .compiler = by), &image));
    assert_ok(rein_image_lowered_name(image, names[1], &symbol));
    assert_string_equal(symbol, "_Z5scaleIfE");
    assert_ok(rein_library_create(image, NULL, &library));
    assert_ok(rein_library_function(library, source_context, names[0], &function));
    assert_ok(rein_library_module(library, source_context, &module));
    assert_int_equal(stored_by(module, names[0]), 416);
    assert_int_equal(stored_by(module, names[2]), 103);
    assert_ok(rein_image_release(&image));
    assert_fails(try_source("t.cu", text,
                            REIN_COMPILE(.names = REIN_STRINGS("q<1>"), .compiler = by), &image),
                 REIN_ERROR_INVALID_SOURCE, "has no kernel or variable \"q<1>\": identifier \"q\"");
  }
}

static void the_compiler_can_be_chosen(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVCC);
  const char *text =
      "#ifdef __CUDACC_RTC__\n#define BY 1\n#else\n#define BY 2\n#endif\n" STORES("BY");
  rein_image image;
  for (int round = 0; round < 2; round++) {
    unsetenv("REIN_COMPILER");
    assert_int_equal(stored_by_source("k.cu", text, NULL), 1);
    assert_int_equal(last_compiler, REIN_COMPILER_NVRTC);
    assert_int_equal(stored_by_source("k.cu", STORES("3") MAIN, NULL), 3);
    assert_int_equal(last_compiler, REIN_COMPILER_NVCC);
    assert_int_equal(last_was_cached, round);
    setenv("REIN_COMPILER", "nvcc", 1);
    assert_int_equal(stored_by_source("k.cu", text, NULL), 2);
    assert_int_equal(stored_by_source("k.cu", text, REIN_COMPILE(BY_NVRTC)), 1);
    assert_fails(try_source("k.cu", STORES("3") MAIN, REIN_COMPILE(BY_NVRTC), &image),
                 REIN_ERROR_INVALID_SOURCE, "k.cu(2) has a host function. Let nvcc compile it");
  }
  setenv("REIN_COMPILER", "gcc", 1);
  assert_fails(try_source("k.cu", text, NULL, &image), REIN_ERROR_INVALID_VALUE,
               "REIN_COMPILER: \"gcc\" is no compiler");
  assert_fails(try_source("k.cu", text, REIN_COMPILE(.compiler = 9), &image),
               REIN_ERROR_INVALID_VALUE, "`compiler` is 9");
}

static void without_nvcc_the_error_says_where_the_host_code_is(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {STORES("1") "\n" MAIN, "k.cu(3) has a host function"},
      {"int counter;\n", "k.cu(1) has a host variable"},
      {"#include \"util.h\"\n", "util.h(2) includes the host's <iostream>"},
      {"#include <sys/time.h>\n", "k.cu(1) includes the host's <sys/time.h>"},
      {"\n#include <thrust/device_vector.h>\n", "k.cu(2) includes <thrust/device_vector.h>"}};
  rein_image image;
  put_file("util.h", "#pragma once\n#include <iostream>\n");
  hide_nvcc();
  for (size_t i = 0; i < RN_COUNT(rows); i++) {
    assert_fails(try_source("k.cu", rows[i][0], NULL, &image), REIN_ERROR_INVALID_SOURCE,
                 rows[i][1]);
    assert_contains(rein_last_error()->message, "has host code");
    assert_contains(rein_last_error()->message, "pip install nvidia-cuda-nvcc");
  }
  assert_fails(try_source("k.cu", STORES("1"), REIN_COMPILE(BY_NVCC), &image),
               REIN_ERROR_NO_COMPILER, "nvcc (nvcc) was not found");
}

static void the_error_is_the_one_that_the_user_must_mend(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVCC);
  rein_image image;
  assert_fails(try_source("k.cu", MAIN STORES("typo"), NULL, &image), REIN_ERROR_INVALID_SOURCE,
               "k.cu(2): error: identifier \"typo\" is undefined");
  assert_fails(try_source("k.cu", STORES("INT_MAX + typo"), NULL, &image),
               REIN_ERROR_INVALID_SOURCE,
               "does not compile: k.cu(1): error: identifier \"typo\" is undefined");
  assert_fails(try_source("k.cu", "#include <vector>\n#include <absent.h>\n", NULL, &image),
               REIN_ERROR_INVALID_SOURCE, "absent.h: No such file or directory; add its folder");
}

/* int64_t is long in one and long long in the other, so the symbols differ until both go to nvcc.
 */
static void a_program_links_with_device_code(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVCC);
  const rein_source sources[] = {
      {"main.cu", "#include <stdint.h>\n__device__ int f(int64_t);\n" STORES("f(6)") MAIN, 0},
      {"f.cu", "#include <stdint.h>\n__device__ int f(int64_t x) { return x + 1; }\n", 0}};
  for (uint32_t lto = 0; lto <= has_tool(RN_TOOL_NVJITLINK); lto++) {
    REIN_SCOPED(rein_image, image);
    REIN_SCOPED(rein_module, module);
    assert_ok(rein_compile(source_context, sources, 2, NULL, REIN_JIT(.lto = lto), &image));
    assert_ok(rein_module_load_image(source_context, image, &module));
    assert_int_equal(stored_by(module, "k"), 7);
  }
}

static void assert_refuses(rein_module module, const char *kernel, const char *words) {
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_function, function);
  REIN_SCOPED(rein_buffer, buffer);
  assert_ok(rein_stream_create(source_context, NULL, &stream));
  assert_ok(rein_buffer_create(stream, 4, NULL, &buffer));
  assert_ok(rein_module_function(module, kernel, &function));
  assert_fails(rein_launch(stream, function, ONE_THREAD, REIN_ARGS(1.0, 1)),
               REIN_ERROR_ARGUMENT_MISMATCH, "it is a double, but the parameter is a pointer (");
  assert_contains(rein_last_error()->message, words);

  /* Enough launches for the handles to turn hot, since those take another way. */
  for (int i = 0; i < 300; i++)
    assert_ok(rein_launch(stream, function, ONE_THREAD, REIN_ARGS(buffer, buffer)));
  assert_ok(rein_function_set_strict(function, true));
  assert_fails(rein_launch(stream, function, ONE_THREAD, REIN_ARGS(buffer, buffer)),
               REIN_ERROR_ARGUMENT_MISMATCH, "argument 2 of 2");
  assert_contains(rein_last_error()->message, "it is a buffer, but the parameter is a");
  assert_ok(rein_launch(stream, function, ONE_THREAD, REIN_ARGS(buffer, 1)));
  assert_ok(rein_launch(stream, function, ONE_THREAD, REIN_ARGS(buffer, rein_arg_address(8))));
}

static void a_launch_knows_pointers_from_integers(void **state) {
  (void)state;
  const char *text =
      "typedef float *floats; typedef unsigned long long address;\n"
      "#define KERNEL(name, T) extern \"C\" __global__ void name(T *x, long long n) {}\n"
      "extern \"C\" __global__ void __launch_bounds__(32) written(const float *x, /* , */\n"
      "    size_t n) {}\n"
      "extern \"C\" __global__ void named(floats x, address n) {}\n"
      "KERNEL(made, short)\n"
      "namespace out_of_sight { extern \"C\" __global__ void hidden(floats x) {} }\n"
      "#if 0\nextern \"C\" __global__ void either(long x, int *n) {}\n#else\n"
      "extern \"C\" __global__ void either(int *x, long n) {}\n#endif\n"
      "namespace lib { __global__ void cxx(double *, unsigned long) {} }\n";
  for (int round = 0; round < 4; round++) {
    REIN_SCOPED(rein_module, module);
    if (round >= 2) SKIP_WITHOUT(RN_TOOL_NVCC);
    assert_ok(rein_module_load_source(
        source_context, text, round < 2 ? REIN_COMPILE(BY_NVRTC) : REIN_COMPILE(BY_NVCC), &module));
    assert_refuses(module, "written", "(const float *x)");
    assert_refuses(module, "named", "(float*)");
    assert_refuses(module, "made", "(short*)");
    assert_refuses(module, "either", "(int*)");
    assert_refuses(module, "lib::cxx", "kernel \"lib::cxx\"");
  }
}

#define RUN_K(...) RUN_REIN("run", __VA_ARGS__, "--grid=1", "--block=1", "--print=1")

static void assert_prints(const test_result *result, const char *text) {
  assert_exits(result, 0, "");
  assert_string_equal(result->out, text);
}

static void rein_run_takes_options_templates_and_structs(void **state) {
  (void)state;
  put_file("include/twice.h", "#define TWICE(x) (2 * (x))\n");
  put_file("a.cu",
           "#include <twice.h>\nstruct Pair { short a; int b; };\n"
           "__global__ void k(int *out, Pair p, long n) { *out = TWICE(p.a) + p.b + N + n; }\n");
  test_write_file("pair", "\3\0\0\0\x20\0\0\0", 8);
#define A_CU "a.cu", "-DN=100", "-Iinclude", "--kernel=k", "--arg=out:1xi32"
  assert_prints(RUN_K(A_CU, "--arg=bytes:pair", "--arg=i64:1", "-O1", "--line-info", "--no-cache",
                      "--max-registers=32", "--compiler=nvrtc", "--nvrtc=--use_fast_math"),
                "139\n");
  assert_exits(RUN_K(A_CU, "--arg=bytes:a.cu", "--arg=i64:1"), 1, "but the parameter has 8 (Pair)");
  assert_exits(RUN_K(A_CU, "--arg=bytes:pair"), 1, "it is k(int*, Pair, long)");
  assert_exits(RUN_K(A_CU, "--arg=bytes:pair", "--arg=in:pair"), 0, "");
  assert_exits(RUN_K(A_CU, "--arg=bytes:pair", "--arg=in:pair", "--strict"), 1, "integer (long)");
  assert_exits(RUN_K(A_CU, "--compiler=gcc"), 2, "auto, nvrtc or nvcc");
  setenv("REIN_STRICT", "1", 1);
  assert_exits(RUN_K(A_CU, "--arg=bytes:pair", "--arg=in:pair"), 1, "integer (long)");

  put_file("f.cu", "__device__ int f(int x) { return x + 1; }\n");
  put_file("t.cu", "__device__ int f(int);\n"
                   "template <int N> __global__ void t(int *out) { *out = f(N); }\n");
  put_file("o.cu", "template <int N> __global__ void o(int *out) { *out = N; }\n"
                   "template <int N> __global__ void o(int *out, int x) { *out = N + x; }\n");
  assert_prints(RUN_K("f.cu", "t.cu", "--kernel=t<4>", "--arg=out:1xi32"), "5\n");
  assert_prints(RUN_K("o.cu", "--kernel=o<4>(int *, int)", "--arg=out:1xi32", "--arg=i32:2"),
                "6\n");
  assert_exits(RUN_K("f.cu", "t.cu", "--kernel=u<4>", "--arg=out:1xi32"), 1, "no kernel \"u<4>\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SOURCE_TEST(a_whole_program_runs_unchanged),
      SOURCE_TEST(typedefs_and_enumerators_name_instances),
      SOURCE_TEST(the_compiler_can_be_chosen),
      SOURCE_TEST(without_nvcc_the_error_says_where_the_host_code_is),
      SOURCE_TEST(the_error_is_the_one_that_the_user_must_mend),
      SOURCE_TEST(a_program_links_with_device_code),
      SOURCE_TEST(a_launch_knows_pointers_from_integers),
      SOURCE_TEST(rein_run_takes_options_templates_and_structs)};
  return RUN_SOURCE_TESTS(tests);
}
