// Adds `count` numbers to `*total`, with blocks of 128 threads.
extern "C" __global__ void sum(const int *numbers, int count, int *total) {
  __shared__ int parts[128];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  parts[threadIdx.x] = i < count ? numbers[i] : 0;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, parts[0]);
}
