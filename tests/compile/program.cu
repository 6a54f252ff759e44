// A whole program, as nvcc's users write one.
#include <iostream>
#include <vector>

#include <thrust/complex.h>
#include <thrust/device_vector.h>

namespace lib {
enum class Mode { add, multiply };
using real = float;

__device__ int base = 100;

template <class T, int N> __global__ void put(T *out) { *out = base + N; }

template <class T, Mode mode> __global__ void combine(int *out) {
  const thrust::complex<T> a(3, 1), b(4, 2);
  *out = (mode == Mode::add ? a + b : a * b).real();
}
} // namespace lib

namespace {
__global__ void hidden(int *out) { *out = 5; }
} // namespace

int main() {
  thrust::device_vector<int> values(1);
  lib::put<int, 7><<<1, 1>>>(thrust::raw_pointer_cast(values.data()));
  hidden<<<1, 1>>>(thrust::raw_pointer_cast(values.data()));
  std::vector<int> copy(values.begin(), values.end());
  std::cout << copy[0] << std::endl;
}
