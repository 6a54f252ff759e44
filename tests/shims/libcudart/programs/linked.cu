// Separate compilation: a function and variables of linked_part.cu, and a kernel that launches one.
#include "show.h"

extern __device__ int offset;
extern __managed__ int calls;
__device__ int shifted(int x);
void launch_elsewhere(int *x);

static __device__ int own = 1;
__global__ void child(int *x) {
  atomicAdd(x, shifted(own));
}
__global__ void parent(int *x) {
  child<<<2, 3>>>(x);
}

int main() {
  int *x = zeroed<int>(1), ten = 10;
  OK(cudaMemcpyToSymbol(offset, &ten, sizeof ten));
  child<<<1, 1>>>(x);
  VALUE(fetch(x));
  launch_elsewhere(x);
  VALUE(fetch(x));
  parent<<<1, 2>>>(x);
  SHOW(cudaDeviceSynchronize());
  VALUE(fetch(x));
  VALUE(calls);
}
