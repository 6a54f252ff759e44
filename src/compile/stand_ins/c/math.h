#pragma once
#include "minimal/math.h"

#include "std.h"

#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN10 2.30258509299404568402
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390

#define M_Ef ((float)M_E)
#define M_LOG2Ef ((float)M_LOG2E)
#define M_LOG10Ef ((float)M_LOG10E)
#define M_LN2f ((float)M_LN2)
#define M_LN10f ((float)M_LN10)
#define M_PIf ((float)M_PI)
#define M_PI_2f ((float)M_PI_2)
#define M_PI_4f ((float)M_PI_4)
#define M_1_PIf ((float)M_1_PI)
#define M_2_PIf ((float)M_2_PI)
#define M_2_SQRTPIf ((float)M_2_SQRTPI)
#define M_SQRT2f ((float)M_SQRT2)
#define M_SQRT1_2f ((float)M_SQRT1_2)

#define HUGE_VALF (1.0f / 0.0f)
#define HUGE_VAL (1.0 / 0.0)
#define HUGE_VALL HUGE_VAL
#define MAXFLOAT 0x1.fffffep127f

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling 0

typedef float float_t;
typedef double double_t;

/* C has macros for these. Their arguments take a conversion of their own, so that any function of
 * the source's with such a name is a better match. */
struct __rein_real {
  double __value, __least_normal;
  template <class _T>
  __device__ __rein_real(_T __x)
      : __value(__x), __least_normal(sizeof(_T) == sizeof(float) ? 0x1p-126 : 0x1p-1022) {}
};
inline __device__ int fpclassify(__rein_real __x) {
  if (__x.__value != __x.__value) return FP_NAN;
  if (__x.__value == 0) return FP_ZERO;
  if (isinf(__x.__value)) return FP_INFINITE;
  return fabs(__x.__value) < __x.__least_normal ? FP_SUBNORMAL : FP_NORMAL;
}
inline __device__ bool isnormal(__rein_real __x) {
  return ::fpclassify(__x) == FP_NORMAL;
}
#define __REIN_COMPARISON(name, answer)                                                            \
  inline __device__ bool name(__rein_real __x, __rein_real __y) {                                  \
    const double __a = __x.__value, __b = __y.__value;                                             \
    return answer;                                                                                 \
  }
__REIN_COMPARISON(isgreater, __a > __b)
__REIN_COMPARISON(isgreaterequal, __a >= __b)
__REIN_COMPARISON(isless, __a < __b)
__REIN_COMPARISON(islessequal, __a <= __b)
__REIN_COMPARISON(islessgreater, (__a < __b || __a > __b))
__REIN_COMPARISON(isunordered, __a != __a || __b != __b)

/* The functions that NVRTC has for float and for double: those with a twin whose name ends in f,
 * and those without. */
// clang-format off
#define __REIN_MATH_FUNCTIONS(X, ALONE)                                                            \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atan2) X(atanh) X(cbrt) X(ceil) X(copysign) X(cos)   \
  X(cosh) X(erf) X(erfc) X(exp) X(exp2) X(expm1) X(fabs) X(fdim) X(floor) X(fma) X(fmax) X(fmin)   \
  X(fmod) X(hypot) X(ilogb) X(lgamma) X(llrint) X(llround) X(log) X(log10) X(log1p) X(log2)        \
  X(logb) X(lrint) X(lround) X(nearbyint) X(nextafter) X(pow) X(remainder) X(rint) X(round)        \
  X(sin) X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc)                                         \
  ALONE(isfinite) ALONE(isinf) ALONE(isnan) ALONE(signbit)
#define __REIN_MIXED_FUNCTIONS(X) X(frexp) X(ldexp) X(modf) X(nan) X(remquo) X(scalbln) X(scalbn)
// clang-format on

/* C++ turns integers, and floats among doubles, into doubles. These lose to an exact overload. */
namespace __rein_promoted {
template <class _T, bool = __is_class(_T)> struct __number {};
template <class _T> struct __number<_T, false> { typedef double __type; };
#define __REIN_PROMOTE(name)                                                                       \
  template <class... _T>                                                                           \
  __device__ auto name(_T... __x)->decltype(::name(                                                \
      static_cast<typename __number<_T>::__type>(__x)...)) {                                       \
    return ::name(static_cast<double>(__x)...);                                                    \
  }
__REIN_MATH_FUNCTIONS(__REIN_PROMOTE, __REIN_PROMOTE)
} // namespace __rein_promoted

namespace __rein_std {
#define __REIN_USE(name) using ::name;
#define __REIN_USE_WITH_TWIN(name) __REIN_USE(name) __REIN_USE(name##f)
#define __REIN_USE_PROMOTED(name) using ::__rein_promoted::name;
__REIN_MATH_FUNCTIONS(__REIN_USE_WITH_TWIN, __REIN_USE)
__REIN_MATH_FUNCTIONS(__REIN_USE_PROMOTED, __REIN_USE_PROMOTED)
__REIN_MIXED_FUNCTIONS(__REIN_USE_WITH_TWIN)
using ::abs;
using ::double_t;
using ::float_t;
using ::fpclassify;
using ::isgreater;
using ::isgreaterequal;
using ::isless;
using ::islessequal;
using ::islessgreater;
using ::isnormal;
using ::isunordered;
} // namespace __rein_std
