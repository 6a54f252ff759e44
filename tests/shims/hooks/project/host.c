#include <string.h>

#include <cuda_runtime_api.h>

int main(void) {
  struct cudaDeviceProp device;
  return cudaGetDeviceProperties(&device, 0) != cudaSuccess || !strstr(device.name, "CPU");
}
