/* y = a * x + y, from a string of CUDA C. */
#include <stdio.h>

#include <rein/rein.h>

static const char source[] =
    "extern \"C\" __global__ void saxpy(float a, const float *x, float *y, int n) {\n"
    "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "  if (i < n) y[i] = a * x[i] + y[i];\n"
    "}\n";

static rein_status saxpy(float a, const float *x, float *y, size_t n) {
  REIN_SCOPED(rein_context, context); /* zeroed here, released at the end of the scope */
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, dx);
  REIN_SCOPED(rein_buffer, dy);
  rein_device device;
  REIN_TRY(rein_device_find(NULL, &device)); /* $REIN_DEVICE, or else the first GPU */
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(rein_module_load_source(context, source, NULL, &module));
  REIN_TRY(rein_module_function(module, "saxpy", &kernel));
  REIN_TRY(rein_buffer_create_from(stream, x, n * sizeof *x, NULL, &dx));
  REIN_TRY(rein_buffer_create_from(stream, y, n * sizeof *y, NULL, &dy));
  REIN_TRY(rein_launch(stream, kernel,
                       REIN_LAUNCH(.grid = REIN_DIM((n + 255) / 256), .block = REIN_DIM(256)),
                       REIN_ARGS(a, dx, dy, n)));
  return rein_download(stream, y, dy, 0, n * sizeof *y);
}

int main(void) {
  float x[] = {1, 2, 3}, y[] = {10, 20, 30};
  if (saxpy(2, x, y, 3) != REIN_OK) {
    fprintf(stderr, "%s\n%s", rein_last_error()->message, rein_last_error_log());
    return 1;
  }
  printf("%g %g %g\n", y[0], y[1], y[2]);
  return !(y[0] == 12 && y[1] == 24 && y[2] == 36);
}
