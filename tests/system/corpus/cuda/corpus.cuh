// What every kernel of the corpus shares. It needs no toolkit header, so that clang can read it.
#pragma once

#if defined(__clang__) && !defined(__CUDACC__)
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#include <__clang_cuda_builtin_vars.h>
#endif

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

constexpr u32 WORDS = 4096, WHOLE_WARP = ~0u;

// A thread's results. Its k-th word goes to row k of the output, which has one column a thread;
// rows past the end fold into earlier ones, so an approximate kernel must stay within WORDS.
struct Results {
  u32 *out, next, threads;

  __device__ __noinline__ void add(u32 word) {
    u32 &slot = out[next % WORDS];
    slot = slot * 0x9e3779b1u + word;
    next += threads;
  }

  // `value` must have no padding.
  template <class T> __device__ Results &operator<<(const T &value) {
    u32 words[(sizeof(T) + 3) / 4] = {};
    for (u32 i = 0; i < sizeof(T); i++) ((u8 *)words)[i] = ((const u8 *)&value)[i];
    for (u32 word : words) add(word);
    return *this;
  }
};

// The body sees `t`, the thread's index in the grid, and `x`, a random word of its own.
#define KERNEL(name)                                                                               \
  static __device__ __forceinline__ void name##_body(const u32 *, u32 *, int, Results, u32, u32);  \
  extern "C" __global__ void name(const u32 *in, u32 *out, int n) {                                \
    u32 t = blockIdx.x * blockDim.x + threadIdx.x;                                                 \
    name##_body(in, out, n, Results{out, t, gridDim.x * blockDim.x}, t, in[t % WORDS]);            \
  }                                                                                                \
  static __device__ __forceinline__ void name##_body(const u32 *in, u32 *out, int n,               \
                                                     Results results, u32 t, u32 x)

// In [0, 1) and in [-1, 1), with no rounding.
__device__ inline float unit(u32 word) { return float(word >> 8) * 0x1p-24f; }
__device__ inline float signed_unit(u32 word) { return float(int(word) >> 8) * 0x1p-23f; }

__device__ inline u64 wide(const u32 *in, u32 i) { return u64(in[i]) << 32 | in[i + WORDS / 2]; }
