__device__ int offset = 3;
__managed__ int calls;
static __device__ int own = 1000;

__device__ int shifted(int x) {
  atomicAdd(&calls, 1);
  return x + offset;
}

static __global__ void add_own(int *x) {
  *x += own++;
}
void launch_elsewhere(int *x) {
  add_own<<<1, 1>>>(x);
}
