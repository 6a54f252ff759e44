#pragma once
#include "minimal/quiet.h"

#define __REIN_INTEGERS                                                                            \
  typedef signed char int8_t;                                                                      \
  typedef unsigned char uint8_t;                                                                   \
  typedef short int16_t;                                                                           \
  typedef unsigned short uint16_t;                                                                 \
  typedef int int32_t;                                                                             \
  typedef unsigned uint32_t;                                                                       \
  typedef __REIN_INT64 int64_t, intptr_t, intmax_t;                                                \
  typedef unsigned __REIN_INT64 uint64_t, uintptr_t, uintmax_t;
__REIN_INTEGERS
namespace std {
__REIN_INTEGERS
}

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX __REIN_INT64_C(9223372036854775807)
#define UINT64_MAX __REIN_INT64_C(18446744073709551615U)
#define SIZE_MAX UINT64_MAX

#define INT32_C(x) x
#define UINT32_C(x) x##U
#define INT64_C(x) __REIN_INT64_C(x)
#define UINT64_C(x) __REIN_INT64_C(x##U)
