#include <rein/rein.h>
#include <string.h>

rein_status saxpy(const char *ptx, float a, const float *x, float *y, int n, float *ms) {
  REIN_SCOPED(rein_context, ctx);     /* zeroed here, released at the end of the scope */
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_linker, linker);
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, dx);
  REIN_SCOPED(rein_buffer, dy);
  REIN_SCOPED(rein_event, start);
  REIN_SCOPED(rein_event, stop);
  size_t bytes = (size_t)n * sizeof *x;
  rein_device device;

  REIN_TRY(rein_device_find(NULL, &device));          /* NULL: $REIN_DEVICE, else "gpu" */
  REIN_TRY(rein_primary_retain(device, &ctx));
  REIN_TRY(rein_stream_create(ctx, NULL, &stream));   /* a NULL descriptor means defaults */

  REIN_TRY(rein_linker_create(ctx, REIN_LINKER(.line_info = 1), &linker));
  REIN_TRY(rein_linker_add_ptx(linker, ptx, strlen(ptx), "saxpy.ptx"));
  REIN_TRY(rein_linker_complete(&linker, &image));    /* consumes the linker */
  REIN_TRY(rein_module_load_image(ctx, image, &module));
  REIN_TRY(rein_module_function(module, "saxpy", &kernel));

  REIN_TRY(rein_buffer_create(stream, bytes, NULL, &dx));
  REIN_TRY(rein_buffer_create(stream, bytes, NULL, &dy));
  REIN_TRY(rein_upload(stream, dx, 0, x, bytes));
  REIN_TRY(rein_upload(stream, dy, 0, y, bytes));

  REIN_TRY(rein_event_create(ctx, REIN_EVENT_DEFAULT, &start));
  REIN_TRY(rein_event_create(ctx, REIN_EVENT_DEFAULT, &stop));
  REIN_TRY(rein_event_record(start, stream));
  REIN_TRY(rein_launch(stream, kernel,
                       REIN_LAUNCH(.grid = REIN_DIM((n + 255) / 256), .block = REIN_DIM(256)),
                       REIN_ARGS(a, dx, dy, n)));
  REIN_TRY(rein_event_record(stop, stream));

  REIN_TRY(rein_download(stream, y, dy, 0, bytes));   /* y is filled when this returns */
  return rein_event_elapsed_ms(start, stop, ms);
}
