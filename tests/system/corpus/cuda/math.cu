// The math libraries and the intrinsics.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "corpus.cuh"

// The same text serves float and double, through overloading.
template <class T> __device__ T sample(u32 word) { return T(signed_unit(word)); }

template <class T> __device__ void elementary(Results &results, T a, T b) {
  T positive = b + T(1.25);
  results << sin(a * 64) << cos(a * 0x1p40f) << tan(a) << asin(a) << acos(a) << atan2(a, b)
          << exp(a * 8) << exp2(a * 8) << exp10(a) << expm1(a) << log(positive) << log2(positive)
          << log10(positive) << log1p(positive) << pow(positive, a * 4) << sinh(a * 4) << cosh(a)
          << tanh(a * 4) << asinh(a * 8) << acosh(positive + 1) << atanh(a) << cbrt(a)
          << rcbrt(positive) << hypot(a, b) << rsqrt(positive) << sinpi(a * 8) << cospi(b);
}

template <class T> __device__ void special(Results &results, T a, T b) {
  T positive = b + T(1.25);
  results << erf(a * 4) << erfc(a * 4) << erfinv(a) << erfcinv(a + 1) << erfcx(a * 2)
          << normcdf(a * 4) << normcdfinv((a + 1) / 2) << tgamma(positive * 4)
          << lgamma(positive * 8) << j0(a * 16) << j1(a * 16) << y0(positive * 8) << y1(positive)
          << jn(3, a * 8) << cyl_bessel_i0(a * 4);
}

template <class T> __device__ void exact(Results &results, T a, T b, int power) {
  int exponent, quotient;
  T whole;
  results << fmod(a, b) << remainder(a, b) << remquo(a, b, &quotient) << quotient % 8
          << frexp(a, &exponent) << exponent << modf(a, &whole) << whole << ldexp(a, power)
          << nextafter(a, b) << round(a) << rint(a) << floor(a) << llround(a) << ilogb(a) << logb(b)
          << fdim(a, b) << fmax(a, b) << copysign(a, b) << fma(a, b, a) << a / b << sqrt(fabs(a));
}

#define OPERANDS(T) results, sample<T>(x), sample<T>(in[t + 700])
KERNEL(elementary_floats) { elementary(OPERANDS(float)); }
KERNEL(elementary_doubles) { elementary(OPERANDS(double)); }
KERNEL(special_floats) { special(OPERANDS(float)); }
KERNEL(special_doubles) { special(OPERANDS(double)); }

KERNEL(exact_functions) {
  exact(results, ldexpf(signed_unit(x), x % 40), unit(in[t + 1]) + 0.125f, int(t) - 200);
  exact(results, ldexp(double(i64(wide(in, t))), int(x % 64) - 64), 0.001 * in[t + 1], -9 * int(t));
}

KERNEL(fast_floats) {
  float a = signed_unit(x), b = unit(in[t + 700]) + 0.25f;
  results << __sinf(a) << __cosf(a) << __tanf(a) << __expf(a) << __exp10f(a) << __logf(b)
          << __log2f(b) << __powf(b, a) << __fdividef(a, b) << __tanhf(a) << norm3df(a, b, a);
}

#define IN_EACH_MODE(name, ...)                                                                    \
  name##_rn(__VA_ARGS__) << name##_rz(__VA_ARGS__) << name##_ru(__VA_ARGS__)                       \
                         << name##_rd(__VA_ARGS__)

KERNEL(directed_rounding) {
  float a = __uint_as_float(x & ~0x20000000), b = __uint_as_float(in[t + 1] & ~0x20000000);
  double c = __longlong_as_double(wide(in, t) & ~(3ull << 60)), d = double(b) + 1e-9;
  results << IN_EACH_MODE(__fadd, a, b) << IN_EACH_MODE(__fmul, a, b) << IN_EACH_MODE(__fdiv, a, b)
          << IN_EACH_MODE(__fmaf, a, b, a) << IN_EACH_MODE(__frcp, a)
          << IN_EACH_MODE(__fsqrt, fabsf(a)) << IN_EACH_MODE(__dmul, c, d)
          << IN_EACH_MODE(__ddiv, c, d) << IN_EACH_MODE(__dsqrt, fabs(c))
          << IN_EACH_MODE(__fma, c, d, c) << IN_EACH_MODE(__double2float, c)
          << IN_EACH_MODE(__float2uint, a) << IN_EACH_MODE(__double2ll, c)
          << IN_EACH_MODE(__ull2float, wide(in, t)) << IN_EACH_MODE(__float2half, a)
          << IN_EACH_MODE(__float2bfloat16, b) << __saturatef(a) << __frsqrt_rn(fabsf(b));
}

// Any bit pattern: subnormals, infinities and NaNs among them.
template <class Pair> __device__ void pair_arithmetic(Results &results, const u32 *words) {
  Pair a, b, c;
  memcpy(&a, words, 4), memcpy(&b, words + 300, 4), memcpy(&c, words + 600, 4);
  results << __hadd2_rn(a, b) << __hsub2_sat(a, b) << __hmul2_rn(a, b) << __hfma2(a, b, c)
          << __hfma2_relu(a, b, c) << __hmax2(a, b) << __hmin2_nan(a, b) << __habs2(a) << __hneg2(a)
          << __hgeu2(a, b) << __hlt2_mask(a, b) << __hbne2(a, b) << __hisnan2(a) << h2floor(a)
          << h2rint(a) << __lowhigh2highlow(a) << __hfma(a.x, b.y, c.x) << __hmax(a.x, b.x)
          << float(a.y) << int(b.x) << decltype(a.x)(words[0]) << decltype(a.x)(double(words[1]) / 7e7)
          << __shfl_xor_sync(WHOLE_WARP, a, 3);
}
KERNEL(half_arithmetic) { pair_arithmetic<__half2>(results, in + t); }
KERNEL(bfloat_arithmetic) { pair_arithmetic<__nv_bfloat162>(results, in + t); }

template <class T> __device__ void narrow_functions(Results &results, T a, T b) {
  for (T value : {hsin(a), hcos(a), hexp(a), hexp2(a), hexp10(a), hlog(b), hlog2(b), hlog10(b),
                  hsqrt(b), hrsqrt(b), hrcp(b), __hdiv(a, b), htanh(a), htanh_approx(a)})
    results << float(value);
}
KERNEL(half_functions) {
  narrow_functions<__half>(results, signed_unit(x), unit(x * 9) + 0.5f);
  narrow_functions<__nv_bfloat16>(results, signed_unit(x), unit(x * 9) + 0.5f);
}

KERNEL(eight_bit_floats) {
  float a = ldexpf(signed_unit(x), int(x % 32) - 12);
  __nv_fp8_e4m3 narrow(a);
  __nv_fp8x2_e5m2 pair(make_float2(a, -3 * a));
  results << narrow << pair << float(narrow) << float2(pair);
}

KERNEL(float_atomics) {
  float small = float(int(x % 5) - 2);
  atomicAdd((__half *)out + x % 9, __half(small));
  atomicAdd((__half2 *)out + 8 + x % 4, __floats2half2_rn(small, 1));
  atomicAdd((__nv_bfloat16 *)out + 32 + x % 9, __nv_bfloat16(small));
  atomicAdd((__nv_bfloat162 *)out + 24 + x % 4, __floats2bfloat162_rn(1, small));
  atomicAdd((double *)out + 16, double(x));
  atomicInc(out + 40, 99), atomicDec(out + 41, 99);
}

#define IN_BOTH_WIDTHS(name, ...) name##2(__VA_ARGS__) << name##4(__VA_ARGS__)

KERNEL(packed_integers) {
  u32 y = in[t + 300], z = in[t + 600];
  results << IN_BOTH_WIDTHS(__vabsss, x) << IN_BOTH_WIDTHS(__vnegss, x)
          << IN_BOTH_WIDTHS(__vadd, x, y) << IN_BOTH_WIDTHS(__vaddss, x, y)
          << IN_BOTH_WIDTHS(__vsubus, x, y) << IN_BOTH_WIDTHS(__vavgs, x, y)
          << IN_BOTH_WIDTHS(__vhaddu, x, y) << IN_BOTH_WIDTHS(__vabsdiffs, x, y)
          << IN_BOTH_WIDTHS(__vabsdiffu, x, y) << IN_BOTH_WIDTHS(__vcmpges, x, y)
          << IN_BOTH_WIDTHS(__vsetltu, x, y) << IN_BOTH_WIDTHS(__vmaxs, x, y)
          << IN_BOTH_WIDTHS(__vminu, x, y) << IN_BOTH_WIDTHS(__vsads, x, y)
          << IN_BOTH_WIDTHS(__vsadu, x, y) << __vimax3_s16x2_relu(x, y, z)
          << __viaddmin_s32(x >> 1, int(y) >> 8, z) << __dp4a(int(x), int(y), int(z))
          << __dp2a_hi(x, y, z);
}

KERNEL(integer_intrinsics) {
  u32 y = in[t + 300], z = in[t + 600];
  u64 a = wide(in, t), b = wide(in, t + 9) >> x % 60;
  results << __byte_perm(x, y, z) << __funnelshift_lc(x, y, z % 40) << __funnelshift_r(x, y, z)
          << __mul24(x, y) << __umulhi(x, y) << __mul64hi(a, b) << __sad(x, y, z) << __rhadd(x, y)
          << __brevll(a) << __ffsll(b << x % 64) << __clzll(b) << i64(a) / i64(b | 1) << a % (b | 1);
  unsigned __int128 huge = (unsigned __int128)a << 64 | b;
  results << huge * huge << huge / (b | 1) << __int128(huge) % -1000003 << double(huge)
          << (__int128(huge) >> z % 128);
}
