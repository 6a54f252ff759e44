/* demo FILE...: links the files, times their kernel `saxpy` on the best device, and checks it. */
#include <stdio.h>
#include <stdlib.h>

#include <rein/rein.h>

enum { COUNT = 1 << 20, BLOCK = 256 };
static const float factor = 2.5F;
static float x[COUNT], y[COUNT];

static rein_status link_kernel(rein_context context, char **paths, rein_function *kernel) {
  REIN_SCOPED(rein_linker, linker); /* zeroed here, released at the end of the scope */
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_module, module);
  REIN_TRY(rein_linker_create(context, NULL, &linker));
  for (; *paths; paths++) {
    printf("linking  %s\n", *paths);
    REIN_TRY(rein_linker_add_file(linker, *paths, NULL));
  }
  REIN_TRY(rein_linker_complete(&linker, &image));
  REIN_TRY(rein_module_load_image(context, image, &module));
  return rein_module_function(module, "saxpy", kernel); /* which keeps its module alive */
}

static rein_status time_kernel(rein_context context, rein_function kernel, float *ms) {
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_buffer, device_x);
  REIN_SCOPED(rein_buffer, device_y);
  REIN_SCOPED(rein_event, start);
  REIN_SCOPED(rein_event, stop);
  const rein_launch_desc *shape =
      REIN_LAUNCH(.grid = REIN_DIM((COUNT + BLOCK - 1) / BLOCK), .block = REIN_DIM(BLOCK));

  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(rein_event_create(context, REIN_EVENT_DEFAULT, &start));
  REIN_TRY(rein_event_create(context, REIN_EVENT_DEFAULT, &stop));
  REIN_TRY(rein_buffer_create(stream, sizeof x, NULL, &device_x));
  REIN_TRY(rein_buffer_create(stream, sizeof y, NULL, &device_y));
  REIN_TRY(rein_upload(stream, device_x, 0, x, sizeof x));
  REIN_TRY(rein_upload(stream, device_y, 0, y, sizeof y));

  /* A kernel's first launch pays for its set-up, so spend that on zero elements. */
  REIN_TRY(rein_launch(stream, kernel, shape, REIN_ARGS(factor, device_x, device_y, 0)));
  REIN_TRY(rein_event_record(start, stream));
  REIN_TRY(rein_launch(stream, kernel, shape, REIN_ARGS(factor, device_x, device_y, COUNT)));
  REIN_TRY(rein_event_record(stop, stream));

  REIN_TRY(rein_download(stream, y, device_y, 0, sizeof y));
  return rein_event_elapsed_ms(start, stop, ms);
}

static rein_status run(char **paths) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_function, kernel);
  rein_device device;
  char description[256];
  float ms;
  const char *chosen = getenv("REIN_DEVICE");
  REIN_TRY(rein_device_find(chosen && *chosen ? chosen : "auto", &device));
  REIN_TRY(rein_device_describe(device, description, sizeof description, NULL));
  printf("device   %s\n", description);
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(link_kernel(context, paths, &kernel));
  REIN_TRY(time_kernel(context, kernel, &ms));
  printf("saxpy    %d elements in %.3f ms\n", COUNT, ms);
  return REIN_OK;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fputs("usage: demo FILE...\n", stderr);
    return 2;
  }
  for (int i = 0; i < COUNT; i++) {
    x[i] = (float)i;
    y[i] = 1;
  }
  if (run(argv + 1) != REIN_OK) {
    fprintf(stderr, "demo: %s\n%s", rein_last_error()->message, rein_last_error_log());
    return 1;
  }
  for (int i = 0; i < COUNT; i++) {
    if (y[i] == factor * x[i] + 1) continue; /* exact: every value fits a float */
    fprintf(stderr, "demo: y[%d] is %g, not %g\n", i, y[i], factor * x[i] + 1);
    return 1;
  }
  printf("checked  all %d results are right\n", COUNT);
  return 0;
}
