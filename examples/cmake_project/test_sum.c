#include <stdio.h>

#include <rein/rein.h>

#include "sum_ptx.h" /* written by rein_embed() */

enum { COUNT = 1000, BLOCK = 128 };

static rein_status sum(const int *numbers, int *total) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, in);
  REIN_SCOPED(rein_buffer, out);
  rein_device device;
  REIN_TRY(rein_device_find(NULL, &device));
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(rein_module_load(context, sum_ptx, sum_ptx_size, NULL, &module));
  REIN_TRY(rein_module_function(module, "sum", &kernel));
  REIN_TRY(rein_buffer_create_from(stream, numbers, COUNT * sizeof *numbers, NULL, &in));
  REIN_TRY(rein_buffer_create_from(stream, total, sizeof *total, NULL, &out));
  REIN_TRY(rein_launch(
      stream, kernel,
      REIN_LAUNCH(.grid = REIN_DIM((COUNT + BLOCK - 1) / BLOCK), .block = REIN_DIM(BLOCK)),
      REIN_ARGS(in, COUNT, out)));
  return rein_download(stream, total, out, 0, sizeof *total);
}

int main(void) {
  int numbers[COUNT], total = 0;
  for (int i = 0; i < COUNT; i++)
    numbers[i] = i + 1;
  if (sum(numbers, &total) != REIN_OK) {
    fprintf(stderr, "%s\n", rein_last_error()->message);
    return 1;
  }
  printf("%d\n", total);
  return total != COUNT * (COUNT + 1) / 2;
}
