/* profile SCALE.ptx: two launches, of which this profiles only the second, the one of 2 blocks:
 *
 *     ncu --nvtx --nvtx-include measured/ profile scale.ptx
 */
#include <stdio.h>

#include <rein/rein.h>

static rein_status step(const char *name, rein_stream stream, rein_function scale, rein_buffer x,
                        int count) {
  rein_profiler_push(name);
  rein_status status =
      rein_launch(stream, scale, REIN_LAUNCH(.grid = REIN_DIM(count), .block = REIN_DIM(1)),
                  REIN_ARGS(x, 3.0F, count));
  rein_profiler_pop();
  return status;
}

static rein_status run(const char *path, float values[2]) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, scale);
  REIN_SCOPED(rein_buffer, x);
  const size_t bytes = 2 * sizeof *values;
  rein_device device;
  REIN_TRY(rein_device_find(NULL, &device));
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_stream_create(context, REIN_STREAM(.label = "compute"), &stream));
  REIN_TRY(rein_module_load_file(context, path, NULL, &module));
  REIN_TRY(rein_module_function(module, "scale", &scale));
  REIN_TRY(rein_buffer_create_from(stream, values, bytes, REIN_BUFFER(.label = "x"), &x));
  REIN_TRY(step("warm-up", stream, scale, x, 1));
  REIN_TRY(step("measured", stream, scale, x, 2));
  return rein_download(stream, values, x, 0, bytes);
}

int main(int argc, char **argv) {
  float values[] = {1, 1};
  if (argc != 2) {
    fputs("usage: profile SCALE.ptx\n", stderr);
    return 2;
  }
  if (run(argv[1], values) != REIN_OK) fprintf(stderr, "%s\n", rein_last_error()->message);
  printf("%g %g, with %s profiler\n", values[0], values[1], rein_profiler_attached() ? "a" : "no");
  return !(values[0] == 9 && values[1] == 3);
}
