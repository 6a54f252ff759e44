/* Ordinary device code through NVRTC alone. This machine's C library is the measure. */
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>
#include <wchar.h>

#include "compile/source/stand_ins.h"
#include "compile/store.h"

static void assert_stores_7(const char *text) {
  assert_int_equal(stored_by_source("k.cu", text, REIN_COMPILE(BY_NVRTC)), 7);
}

static void assert_compiles_in_silence(const char *text) {
  REIN_SCOPED(rein_image, image);
  const char *log;
  assert_stores_7(text);
  assert_ok(try_source("k.cu", text, REIN_COMPILE(BY_NVRTC), &image));
  assert_ok(rein_image_error_log(image, &log));
  assert_string_equal(log, "");
}

static void include_each_c_header(rn_text *text) {
  for (const rn_stand_in *each = rn_stand_ins; each->path; each++)
    if (strncmp(each->path, "c/", 2) == 0) rn_text_printf(text, "#include <%s>\n", each->path + 2);
}

// clang-format off
#define SIZED(X, lead, end) X(lead##8##end) X(lead##16##end) X(lead##32##end) X(lead##64##end)
#define RANGES(X, kind) SIZED(X, INT##kind, _MIN) SIZED(X, INT##kind, _MAX) SIZED(X, UINT##kind, _MAX)
#define REALS(X, end) X(FLT_##end) X(DBL_##end)
#define CONSTANTS(X)                                                                               \
  RANGES(X, ) RANGES(X, _LEAST) RANGES(X, _FAST) X(INTPTR_MIN) X(INTPTR_MAX) X(UINTPTR_MAX)        \
  X(INTMAX_MIN) X(INTMAX_MAX) X(UINTMAX_MAX) X(PTRDIFF_MIN) X(PTRDIFF_MAX) X(SIZE_MAX) X(WINT_MAX) \
  X(CHAR_BIT) X(SCHAR_MIN) X(SCHAR_MAX) X(UCHAR_MAX) X(SHRT_MIN) X(SHRT_MAX) X(USHRT_MAX)          \
  X(INT_MIN) X(INT_MAX) X(UINT_MAX) X(LONG_MIN) X(LONG_MAX) X(ULONG_MAX) X(LLONG_MIN) X(LLONG_MAX) \
  X(ULLONG_MAX) X(MB_LEN_MAX) REALS(X, MIN) REALS(X, MAX) REALS(X, EPSILON) REALS(X, TRUE_MIN)     \
  REALS(X, DIG) REALS(X, MANT_DIG) REALS(X, DECIMAL_DIG) REALS(X, MIN_EXP) REALS(X, MAX_EXP)       \
  REALS(X, MIN_10_EXP) REALS(X, MAX_10_EXP) X(FLT_RADIX) X(M_E) X(M_LOG2E) X(M_LOG10E) X(M_LN2)    \
  X(M_LN10) X(M_PI) X(M_PI_2) X(M_PI_4) X(M_1_PI) X(M_2_PI) X(M_2_SQRTPI) X(M_SQRT2) X(M_SQRT1_2)  \
  X(FP_NAN) X(FP_INFINITE) X(FP_ZERO) X(FP_SUBNORMAL) X(FP_NORMAL) X(EXIT_FAILURE) X(RAND_MAX)     \
  X(EOF) X(SEEK_END) X(EDOM) X(ERANGE) X(CLOCKS_PER_SEC) X(INT64_C(1)) X(UINT32_C(1)) X(UINT8_C(1))
#define TYPES(X)                                                                                   \
  SIZED(X, int, _t) SIZED(X, uint, _t) SIZED(X, int_least, _t) SIZED(X, uint_least, _t)            \
  SIZED(X, int_fast, _t) SIZED(X, uint_fast, _t) X(intptr_t) X(uintmax_t) X(size_t) X(ptrdiff_t)   \
  X(time_t) X(float_t) X(double_t) X(wint_t)
// clang-format on

static void constants_and_types_are_the_c_librarys(void **state) {
  (void)state;
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  include_each_c_header(&text);
#define CONSTANT(name)                                                                             \
  rn_text_printf(&text, "static_assert(double(%s) == %a && sizeof(%s) == %zu, \"\");\n", #name,    \
                 (double)(name), #name, sizeof(__typeof__(name)));
  CONSTANTS(CONSTANT)
#define TYPE(name)                                                                                 \
  rn_text_printf(&text, "static_assert(sizeof(%s) == %zu && (std::%s(-1) > 0) == %d, \"\");\n",    \
                 #name, sizeof(name), #name, (name)-1 > 0);
  TYPES(TYPE)
  rn_text_printf(
      &text, "#if INT64_MAX < INT32_MAX || FLT_MANT_DIG != 24 || UINT64_C(1) != 1\n"
             "#error\n#endif\n"
             "struct S { char a; double b; };\n"
             "static_assert(offsetof(S, b) == 8 && CHAR_MAX == 127 + 128 * (char(-1) > 0), \"\");\n"
             "static_assert(sizeof(PRIx64) == 4 && sizeof(PRId32) == 2, \"\");\n" STORES("7"));
  assert_compiles_in_silence(text.data);
}

static void infinity_and_nan_are_constants(void **state) {
  (void)state;
  assert_compiles_in_silence(
      "#include <cmath>\n__constant__ float low = -INFINITY, none = NAN;\n"
      "constexpr double high = HUGE_VAL;\nstatic_assert(HUGE_VALF > 1e38f, \"\");\n" STORES(
          "(low < 0 && std::isinf(low)) + 2 * (std::isnan(none) && !std::signbit(none)) + "
          "4 * (std::fpclassify(high) == FP_INFINITE && std::fpclassify(1e-40f) == FP_SUBNORMAL)"));
}

static void the_c_functions_are_in_std_with_their_overloads(void **state) {
  (void)state;
#define BODY(std)                                                                                  \
  "static_assert(sizeof(" std "sqrt(1.f)) == 4 && sizeof(" std "sqrt(1)) == 8, \"\");\n"           \
  "static_assert(sizeof(" std "pow(1.f, 2.)) == 8 && sizeof(" std                                  \
  "fmax(1.f, 2.f)) == 4, \"\");\n" STORES(std "sqrt(9) + " std "abs(-1) + " std                    \
                                              "fmax(1, 2.f) + " std "floorf(1.5f)")
  assert_compiles_in_silence("#include <cmath>\n#include <cstdlib>\n" BODY("std::"));
  assert_compiles_in_silence("#include <math.h>\nusing namespace std;\n" BODY(""));
  assert_compiles_in_silence(BODY("std::"));
  assert_compiles_in_silence(BODY(""));
}

static void what_nvcc_includes_unasked_is_there(void **state) {
  (void)state;
  assert_compiles_in_silence(STORES("INFINITY > 0 && M_PI > 3 && INT_MAX > EOF ? uint(7) : 0"));
  assert_compiles_in_silence(STORES("uint8_t(7) + sizeof(uint64_t) - sizeof(std::int64_t)"));
  assert_compiles_in_silence("#include <stdint.h>\n" STORES("min(int64_t(7), 9L)"));
  assert_compiles_in_silence(
      "typedef unsigned long long uint64_t;\n" STORES("INT_MAX & uint64_t(7)"));
  assert_compiles_in_silence(STORES(
      "std::is_same<int, int>::value * std::max(3, std::numeric_limits<signed char>::digits)"));
}

static void the_cxx_headers_work_beside_libcudacxx_in_either_order(void **state) {
  (void)state;
  static const char *const names[] = {"type_traits", "limits",  "utility",   "array",   "tuple",
                                      "complex",     "cstdint", "cmath",     "climits", "cfloat",
                                      "cstddef",     "ctime",   "functional"};
  static const char *const folders[] = {"", "cuda/std/", ""};
  for (size_t order = 0; order < 2; order++) {
    RN_AT_EXIT(rn_text_free) rn_text text = {0};
    for (size_t i = 0; i < 2 * RN_COUNT(names); i++)
      rn_text_printf(&text, "#include <%s%s>\n", folders[order + i / RN_COUNT(names)],
                     names[i % RN_COUNT(names)]);
    include_each_c_header(&text);
    rn_text_printf(
        &text, "#include <algorithm>\n#include <new>\n#include <initializer_list>\n"
               "struct Fixed {};\nnamespace std {\n"
               "template <> struct numeric_limits<Fixed> { static constexpr int digits = 1; };\n}\n"
               "static_assert(std::is_same<std::int64_t, cuda::std::int64_t>::value, \"\");\n"
               "static_assert(std::is_same<int_fast16_t, cuda::std::int_fast16_t>::value, \"\");\n"
               "static_assert(std::tuple_size<std::tuple<int, char>>::value == 2, \"\");\n"
               "__device__ int sum() {\n"
               "  std::array<int, 2> a = {1, 2};\n  auto [x, y] = std::make_tuple(a[0], "
               "std::move(a[1]));\n"
               "  std::swap(x, y);\n  std::complex<float> z(3, 4);\n"
               "  return std::abs(z) + std::sqrt(z * z).imag() / 3.9f + std::min(x, y) * "
               "std::sqrt(1.f) +\n"
               "         std::numeric_limits<Fixed>::digits - (std::numeric_limits<float>::max() < "
               "INFINITY);\n"
               "}\n" STORES("sum()"));
    assert_compiles_in_silence(text.data);
  }
}

static void a_source_may_define_these_names_itself(void **state) {
  (void)state;
  static const char *const sources[] = {
      "typedef unsigned long uint64_t; typedef int uint;\nconstexpr int INT_MAX = 3, INFINITY = "
      "4;\n" STORES("INT_MAX + INFINITY"),
      "#ifndef M_PI\n#define M_PI 7\n#endif\n" STORES("M_PI"),
      "#define M_PI_2 7\n#define FLT_DIG 0\n#include <math.h>\n#include <float.h>\n" STORES(
          "M_PI_2 + FLT_DIG"),
      "#include <math.h>\n#include <stdlib.h>\n#include <stdint.h>\n#include <stdio.h>\n"
      "constexpr int M_PI_2 = 3; enum { EXIT_SUCCESS = 1 }; typedef char int_fast16_t; struct FILE "
      "{};\n" STORES("M_PI_2 + EXIT_SUCCESS + int(M_PI) * sizeof(int_fast16_t)"),
      "#include <cmath>\nnamespace std { __device__ float sqrt(float) { return 4; } }\n"
      "__device__ bool isnormal(float) { return true; }\n" STORES(
          "std::sqrt(1.f) + 3 * isnormal(0.f)"),
      "#include <cstdint>\n#include <cmath>\n"
      "namespace std { template <class T> struct numeric_limits { enum { digits = 7 }; }; "
      "}\n" STORES("std::numeric_limits<int>::digits"),
      "#include <math.h>\n__device__ int fpclassify(double) { return 7; }\n" STORES(
          "fpclassify(1.f)"),
      "#define A 1\n#define B 2\n#define T 4\n#define number 0\n#include <cmath>\n" STORES(
          "A + B + T * std::sqrt(1) * isless(1, 2.f)"),
      "#include <stdint.h>\n__device__ uint64_t total;\n" STORES("7 + atomicAdd(&total, 1)")};
  for (size_t i = 0; i < RN_COUNT(sources); i++)
    assert_compiles_in_silence(sources[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SOURCE_TEST(constants_and_types_are_the_c_librarys),
      SOURCE_TEST(infinity_and_nan_are_constants),
      SOURCE_TEST(the_c_functions_are_in_std_with_their_overloads),
      SOURCE_TEST(what_nvcc_includes_unasked_is_there),
      SOURCE_TEST(the_cxx_headers_work_beside_libcudacxx_in_either_order),
      SOURCE_TEST(a_source_may_define_these_names_itself)};
  return RUN_SOURCE_TESTS(tests);
}
