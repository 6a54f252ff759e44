// A kernel's fault is sticky. Each kind runs in a process of its own.
#include <cassert>
#include <sys/wait.h>
#include <unistd.h>

#include "show.h"

__global__ void fail(int kind, int *good) {
  if (kind == 0) *(volatile int *)nullptr = 1;
  if (kind == 1) *(volatile int *)((char *)good + 2) = 1;
  if (kind == 2) __trap();
  assert(kind != 3);
}

static void run(int kind) {
  int *good = zeroed<int>(4), value;
  fail<<<1, 1>>>(kind, good);
  SHOW(cudaDeviceSynchronize());
  if (kind) return;
  VALUE(cudaDeviceSynchronize());
  VALUE(cudaGetLastError());
  VALUE(cudaGetLastError());
  VALUE(cudaPeekAtLastError());
  SHOW(cudaMemcpy(&value, good, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMalloc(&good, 4));
  SHOW(cudaStreamQuery(0));
  fail<<<1, 1>>>(-1, good);
  SHOW(cudaGetLastError());
  SHOW(cudaGetDevice(&value));
  SHOW(cudaGetDeviceCount(&value));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  SHOW(cudaDeviceReset());
}

int main() {
  for (int kind = 0; kind < 4; kind++) {
    if (fork() == 0) {
      run(kind);
      return 0;
    }
    int status;
    wait(&status);
    if (status) return 1;
  }
}
