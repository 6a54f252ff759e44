// Each program prints only what does not depend on the device.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

// Prints a call and its error.
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
// Prints an expression and its value.
#define VALUE(...) printf("%s = %.9g\n", #__VA_ARGS__, (double)(__VA_ARGS__))
// Prints a call only if it fails.
#define OK(...) ok(#__VA_ARGS__, (__VA_ARGS__))

inline void show(const char *call, cudaError_t error) {
  printf("%s -> %s\n", call, cudaGetErrorName(error));
  fflush(stdout);
  cudaGetLastError();
}

inline void ok(const char *call, cudaError_t error) {
  if (error != cudaSuccess) show(call, error);
}

template <class T> T fetch(const T *on_device) {
  T value{};
  OK(cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDefault));
  return value;
}

template <class T> T *zeroed(size_t count) {
  T *memory = nullptr;
  OK(cudaMalloc(&memory, count * sizeof(T)));
  OK(cudaMemset(memory, 0, count * sizeof(T)));
  OK(cudaDeviceSynchronize());
  return memory;
}
