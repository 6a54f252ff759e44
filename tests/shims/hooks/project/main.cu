#include <cstdio>

__device__ int scale(int x);

__global__ void fill(int *out) {
#ifdef __CUDA_ARCH__
  out[threadIdx.x] = scale(threadIdx.x) + __CUDA_ARCH__;
#endif
}

int main() {
  int *device, host[32] = {0};
  cudaMalloc(&device, sizeof host);
  fill<<<1, 32>>>(device);
  cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
  std::printf("%s: %d\n", cudaGetErrorName(cudaGetLastError()), host[31]);
  return host[31] != 3 * 31 + 800;
}
