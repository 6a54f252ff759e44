/* Kernels written for nvcc include the C library's headers, and NVRTC has none. It does have the
 * functions built in (printf, sqrtf, memcpy, assert), so only types and constants are missing. */
#include "compile/includes.h"

/* The types are those of CUDA's <cuda/std/cstdint>, so that both can be included. */
static const char integers[] =
    "#ifndef REIN_STDINT\n#define REIN_STDINT\n"
    "#define REIN_TYPES typedef signed char int8_t; typedef unsigned char uint8_t;"
    " typedef short int16_t; typedef unsigned short uint16_t;"
    " typedef int int32_t; typedef unsigned uint32_t;"
    " typedef long long int64_t, intptr_t, intmax_t;"
    " typedef unsigned long long uint64_t, uintptr_t, uintmax_t;\n"
    "REIN_TYPES namespace std { REIN_TYPES }\n#undef REIN_TYPES\n"
    "#ifndef INT32_MAX\n#pragma nv_diag_suppress 47\n"
    "#define INT8_MAX 127\n#define INT8_MIN (-128)\n#define UINT8_MAX 255\n"
    "#define INT16_MAX 32767\n#define INT16_MIN (-32768)\n#define UINT16_MAX 65535\n"
    "#define INT32_MAX 2147483647\n#define INT32_MIN (-INT32_MAX - 1)\n"
    "#define UINT32_MAX 4294967295U\n#define INT64_MAX 9223372036854775807LL\n"
    "#define INT64_MIN (-INT64_MAX - 1)\n#define UINT64_MAX 18446744073709551615ULL\n"
    "#define SIZE_MAX UINT64_MAX\n#define INT32_C(x) x\n#define UINT32_C(x) x##U\n"
    "#define INT64_C(x) x##LL\n#define UINT64_C(x) x##ULL\n#endif\n#endif\n";

static const char limits[] =
    "#ifndef INT_MAX\n#pragma nv_diag_suppress 47\n"
    "#define CHAR_BIT 8\n#define SCHAR_MAX 127\n#define SCHAR_MIN (-128)\n#define UCHAR_MAX 255\n"
    "#define SHRT_MAX 32767\n#define SHRT_MIN (-32768)\n#define USHRT_MAX 65535\n"
    "#define INT_MAX 2147483647\n#define INT_MIN (-INT_MAX - 1)\n#define UINT_MAX 4294967295U\n"
    "#define LONG_MAX 9223372036854775807L\n#define LONG_MIN (-LONG_MAX - 1)\n"
    "#define ULONG_MAX 18446744073709551615UL\n#define LLONG_MAX 9223372036854775807LL\n"
    "#define LLONG_MIN (-LLONG_MAX - 1)\n#define ULLONG_MAX 18446744073709551615ULL\n#endif\n";

static const char floats[] =
    "#ifndef FLT_MAX\n#pragma nv_diag_suppress 47\n"
    "#define FLT_MAX 0x1.fffffep127f\n#define FLT_MIN 0x1p-126f\n#define FLT_EPSILON 0x1p-23f\n"
    "#define DBL_MAX 0x1.fffffffffffffp1023\n#define DBL_MIN 0x1p-1022\n"
    "#define DBL_EPSILON 0x1p-52\n#endif\n";

static const char mathematics[] =
    "#ifndef M_PI\n#define M_PI 3.14159265358979323846\n#endif\n"
    "#ifndef M_E\n#define M_E 2.7182818284590452354\n#define M_SQRT2 1.41421356237309504880\n"
    "#define M_SQRT1_2 0.70710678118654752440\n#define M_LN2 0.69314718055994530942\n#endif\n"
    "#ifndef INFINITY\n#define INFINITY __int_as_float(0x7f800000)\n#endif\n"
    "#ifndef NAN\n#define NAN __int_as_float(0x7fffffff)\n#endif\n";

static const char sizes[] = "namespace std { using ::size_t; using ::ptrdiff_t; }\n";

/* The real one declares host functions, which NVRTC refuses. */
static const char driver_api[] =
    "#ifndef CUDA_VERSION\n"
    "#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)\n#endif\n";

const char *rn_stand_in_header(const char *name) {
  static const struct {
    const char *c_name, *cxx_name, *text;
  } headers[] = {{"stdint.h", "cstdint", integers}, {"inttypes.h", "cinttypes", integers},
                 {"limits.h", "climits", limits},   {"float.h", "cfloat", floats},
                 {"math.h", "cmath", mathematics},  {"stddef.h", "cstddef", sizes},
                 {"stdio.h", "cstdio", sizes},      {"stdlib.h", "cstdlib", sizes},
                 {"string.h", "cstring", sizes},    {"assert.h", "cassert", "\n"},
                 {"stdbool.h", "cstdbool", "\n"},   {"cuda.h", "cuda.h", driver_api}};
  for (size_t i = 0; i < RN_COUNT(headers); i++)
    if (strcmp(name, headers[i].c_name) == 0 || strcmp(name, headers[i].cxx_name) == 0)
      return headers[i].text;
  return NULL;
}
