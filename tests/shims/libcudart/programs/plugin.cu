// A shared library with a static runtime of its own, which a program loads after a reset.
#include <dlfcn.h>

#include "show.h"

#ifdef PLUGIN
static __device__ int runs;
__global__ void count(int *x) {
  *x += 10 + runs++;
}

extern "C" cudaError_t run(int *x) {
  count<<<1, 1>>>(x);
  return cudaDeviceSynchronize();
}

extern "C" cudaError_t start() {
  return cudaFree(nullptr);
}
#else
int main(int, char **arguments) {
  OK(cudaFree(nullptr));
  OK(cudaDeviceReset());
  void *library = dlopen(arguments[1], RTLD_NOW);
  auto start = (cudaError_t(*)())dlsym(library, "start");
  auto run = (cudaError_t(*)(int *))dlsym(library, "run");
  SHOW(start());
  int *x = zeroed<int>(1);
  SHOW(run(x));
  SHOW(run(x));
  dlclose(library);
  VALUE(fetch(x));
}
#endif
