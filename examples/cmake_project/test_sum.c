#include <stdio.h>

#include "kernels.h" /* written by rein_add_kernels() */

enum { COUNT = 1000, BLOCK = 128 };

static rein_status sum(const int *numbers, int *total) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_buffer, in);
  REIN_SCOPED(rein_buffer, out);
  rein_device device;
  REIN_TRY(rein_device_find(NULL, &device));
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(rein_buffer_create_from(stream, numbers, REIN_BYTES(int, COUNT), NULL, &in));
  REIN_TRY(rein_buffer_create_zeroed(stream, sizeof *total, NULL, &out));

  kernels k;
  REIN_TRY(kernels_load(context, &k));
  rein_status status = kernels_sum(
      &k, stream,
      REIN_LAUNCH(.grid = REIN_DIM((COUNT + BLOCK - 1) / BLOCK), .block = REIN_DIM(BLOCK)), in,
      COUNT, out);
  kernels_release(&k);
  REIN_TRY(status);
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
