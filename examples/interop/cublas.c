/* cublas SCALE.ptx: rein, cuBLAS and the CUDA runtime take turns on one stream and share memory. */
#include <stdio.h>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <rein/rein.h>

enum { COUNT = 256 };

/* y += x with cuBLAS, and then y to the host with the runtime. */
static bool add_and_fetch(cudaStream_t stream, const float *x, float *y, float *host) {
  const float one = 1;
  cublasHandle_t blas;
  if (cublasCreate(&blas) != CUBLAS_STATUS_SUCCESS) return false;
  bool done = cublasSetStream(blas, stream) == CUBLAS_STATUS_SUCCESS &&
              cublasSaxpy(blas, COUNT, &one, x, 1, y, 1) == CUBLAS_STATUS_SUCCESS &&
              !cudaMemcpyAsync(host, y, COUNT * sizeof *y, cudaMemcpyDeviceToHost, stream) &&
              !cudaStreamSynchronize(stream);
  return cublasDestroy(blas) == CUBLAS_STATUS_SUCCESS && done;
}

/* values = 2 * values + values, where rein owns x and the runtime owns y. */
static rein_status triple(rein_context context, const char *path, float *y_memory, float *values) {
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, scale);
  REIN_SCOPED(rein_buffer, x);
  REIN_SCOPED(rein_buffer, y);
  const size_t bytes = COUNT * sizeof *values;
  void *raw_stream;
  uint64_t x_address;
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(rein_module_load_file(context, path, NULL, &module));
  REIN_TRY(rein_module_function(module, "scale", &scale));
  REIN_TRY(rein_buffer_create_from(stream, values, bytes, NULL, &x));
  REIN_TRY(rein_buffer_wrap(context, (uintptr_t)y_memory, bytes, &y));
  REIN_TRY(rein_copy(stream, y, 0, x, 0, bytes));
  REIN_TRY(rein_launch(stream, scale, REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(COUNT)),
                       REIN_ARGS(y, 2.0F, COUNT)));

  REIN_TRY(rein_stream_raw(stream, &raw_stream));
  REIN_TRY(rein_buffer_raw(x, &x_address));
  if (!add_and_fetch(raw_stream, (const float *)(uintptr_t)x_address, y_memory, values))
    fprintf(stderr, "cuBLAS or the runtime failed: %s\n", cudaGetErrorString(cudaGetLastError()));
  return REIN_OK;
}

static rein_status run(const char *path, float *values) {
  REIN_SCOPED(rein_context, context);
  rein_device device;
  void *y_memory;
  REIN_TRY(rein_device_find("gpu", &device));
  REIN_TRY(rein_context_open(device, &context)); /* those two work in the current context */
  cudaError_t error = cudaMalloc(&y_memory, COUNT * sizeof *values);
  if (error) fprintf(stderr, "cudaMalloc: %s\n", cudaGetErrorString(error));
  rein_status status = error ? REIN_OK : triple(context, path, y_memory, values);
  if (!error) cudaFree(y_memory);
  REIN_TRY(rein_context_close());
  return status;
}

int main(int argc, char **argv) {
  float values[COUNT];
  int right = 0;
  if (argc != 2) {
    fputs("usage: cublas SCALE.ptx\n", stderr);
    return 2;
  }
  for (int i = 0; i < COUNT; i++)
    values[i] = (float)(i + 1);
  if (run(argv[1], values) != REIN_OK) fprintf(stderr, "%s\n", rein_last_error()->message);
  for (int i = 0; i < COUNT; i++)
    right += values[i] == (float)(3 * (i + 1));
  printf("%d of %d results are right\n", right, COUNT);
  return right != COUNT;
}
