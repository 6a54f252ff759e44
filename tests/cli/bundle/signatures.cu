// Kernels with every kind of parameter that a bundle takes. Each reports what it was given.
#pragma nv_diag_suppress 177 // nothing here launches them
#include <cstdint>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum Side { left = -1, right = 1 };
enum class Mode : unsigned char { slow = 3, fast = 200 };
enum class Wide : unsigned long long { top = 1ull << 63 };
typedef float real;

struct Span {
  const float *data;
  int count;
};

struct Base {
  short id;
};

struct Scene : Base {
  bool on;
  float4 tint;
  Span spans[2];
  char grid[2][3];
  Mode mode;
  __half bias;
  unsigned low : 3, high : 9;
  union {
    int whole;
    float part;
  };
  struct {
    double x;
  } inner;
  float *out;
};

struct __attribute__((packed)) Packed {
  char tag;
  int *where;
  short value;
};

struct Node {
  Node *next;
  int value;
};

struct Empty {};

template <class T, int N> struct Vector {
  T items[N];
};

__constant__ float weights[4] = {1, 2, 3, 4};
static __device__ int calls;
namespace lib {
__device__ Node head;
}

extern "C" __global__ void scale(real a, float *__restrict__ x, const int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= a * weights[i % 4];
}

__global__ void tick() {
  calls++;
}

__global__ void numbers(double *out, bool b, char c, unsigned char uc, short s, unsigned u, long l,
                        uint64_t big, size_t size, double d, __half h, __nv_bfloat16 bf, Side side,
                        Mode mode, Wide wide) {
  const double got[] = {double(b),    double(c),    double(uc),   double(s),
                        double(u),    double(l),    double(big),  double(size),
                        d,            float(h),     float(bf),    double(side),
                        double(mode), double(wide)};
  for (int i = 0; i < 14; i++)
    out[i] = got[i];
}

__global__ void scene(const __grid_constant__ Scene s) {
  const float got[] = {float(s.id),   float(s.on), s.tint.w,         s.spans[0].data[1],
                       float(!s.spans[1].data),    float(s.grid[1][2]), float(int(s.mode)),
                       s.bias,        float(s.low), float(s.high),   s.part, float(s.inner.x)};
  for (int i = 0; i < 12; i++)
    s.out[i] = got[i];
}

__global__ void odd(Packed p, Empty, __half2 pair, Vector<int, 3> v, int2 xy,
                    const __grid_constant__ Base unused) {
  *p.where = p.tag + p.value + int(__high2float(pair)) + v.items[2] + xy.y;
}

// Names that C, or the generated function, has another use for.
__global__ void load(int *stream, int restrict, int shape, int self, int args, int, int rein_buffer,
                     int signatures, int _Bool) {
  *stream = restrict + shape + self + args + rein_buffer + signatures + _Bool;
}

__global__ void put(int *out, int value) {
  *out = value;
}
__global__ void put(float *out, float value) {
  *out = value;
}

namespace lib {
template <class T, Mode M, int Shift> __global__ void fill(T *out, T value) {
  out[threadIdx.x] = value + int(M) + Shift;
}
namespace {
__global__ void hidden(Node *node) {
  head.value = node->value;
}
} // namespace
} // namespace lib

template <class... Values> __global__ void total(float *out, Values... values) {
  *out = (values + ...);
}

struct Sampler {
  cudaTextureObject_t texture;
  float *out;
};

__global__ void fetch(cudaTextureObject_t texture, Sampler other) {
  *other.out = tex1Dfetch<float>(texture, 1) + tex1Dfetch<float>(other.texture, 2);
}
