/* tune [N]: finds the fastest tiling of product.cu for N by N matrices, and then times it. A second
 * run finds the answer stored. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <rein/rein.h>

#include "product_cu.h"

static rein_status make_matrix(rein_stream stream, int n, int seed, rein_buffer *matrix) {
  size_t count = (size_t)n * (size_t)n;
  float *values = malloc(count * sizeof *values);
  if (!values) return REIN_ERROR_OUT_OF_MEMORY;
  for (size_t i = 0; i < count; i++)
    values[i] = (float)((i * 7919 + (size_t)seed) % 201) / 100 - 1;
  rein_status status =
      rein_buffer_create_from(stream, values, count * sizeof *values, NULL, matrix);
  free(values);
  return status;
}

static rein_status make_tuner(rein_context context, rein_tuner *tuner) {
  const rein_source source = {"product.cu", product_cu, product_cu_size};
  return rein_tuner_create(
      context,
      REIN_TUNER(.source = &source, .kernel = "product",
                 .params = REIN_STRINGS("BX=16,32", "BY=8,16", "TX=1,4", "TY=1,4,8", "DEPTH=16"),
                 .constraints = REIN_STRINGS("TX <= TY"),
                 .grid = "cdiv(N, BX * TX), cdiv(N, BY * TY)", .block = "BX, BY"),
      tuner);
}

static rein_status tune_and_time(rein_context context, rein_stream stream, int n) {
  REIN_SCOPED(rein_buffer, a);
  REIN_SCOPED(rein_buffer, b);
  REIN_SCOPED(rein_buffer, c);
  REIN_SCOPED(rein_tuner, tuner);
  REIN_SCOPED(rein_function, best);
  rein_search_result found = REIN_SEARCH_RESULT_INIT;
  rein_launch_desc shape = {.struct_size = sizeof shape};
  rein_timing time = REIN_TIMING_INIT;
  char problem[32];
  snprintf(problem, sizeof problem, "N=%d", n);
  REIN_TRY(make_matrix(stream, n, 1, &a));
  REIN_TRY(make_matrix(stream, n, 2, &b));
  REIN_TRY(make_matrix(stream, n, 3, &c));

  REIN_TRY(make_tuner(context, &tuner));
  REIN_TRY(rein_tuner_search(tuner, stream, problem, REIN_ARGS(a, b, c, n), NULL, &found));
  printf("%s is the fastest; %" PRIu64 " variants were timed\n", found.best->name, found.timed);

  REIN_TRY(rein_tuner_function(tuner, problem, &best, &shape));
  REIN_TRY(rein_time(stream,
                     REIN_WORK(.function = best, .launch = &shape, .args = REIN_ARGS(a, b, c, n),
                               .operations = 2 * (uint64_t)n * (uint64_t)n * (uint64_t)n),
                     NULL, &time));
  printf("%.1f us (%.1f to %.1f), %.1f GFLOP/s\n", time.median_us, time.low_us, time.high_us,
         time.operations_per_second / 1e9);
  return REIN_OK;
}

static rein_status run(int n) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  rein_device device;
  REIN_TRY(rein_device_find(NULL, &device));
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  return tune_and_time(context, stream, n ? n : device.kind == REIN_GPU ? 2048 : 128);
}

int main(int argc, char **argv) {
  long n = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  if (argc > 2 || (argc > 1 && (n < 1 || n > 32768))) {
    fputs("usage: tune [N], with N up to 32768\n", stderr);
    return 2;
  }
  if (run((int)n) == REIN_OK) return 0;
  fprintf(stderr, "tune: %s\n", rein_last_error()->message);
  return 1;
}
