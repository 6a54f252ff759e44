/* The frames that frame.ptx draws, for the examples of Vulkan and OpenGL. */
#ifndef FRAME_H
#define FRAME_H

#include <stdio.h>

#include <rein/rein.h>

/* SKIPPED is the exit status of a machine that lacks what the example needs. */
enum { WIDTH = 256, HEIGHT = 192, FRAME_BYTES = 4 * WIDTH * HEIGHT, FRAMES = 4, SKIPPED = 77 };

typedef struct painter {
  rein_context context;
  rein_stream stream;
  rein_function on_surface, in_buffer;
} painter;

static inline rein_status painter_open(painter *self, rein_device device, const char *path) {
  REIN_SCOPED(rein_module, module);
  REIN_TRY(rein_primary_retain(device, &self->context));
  REIN_TRY(rein_stream_create(self->context, NULL, &self->stream));
  REIN_TRY(rein_module_load_file(self->context, path, NULL, &module));
  REIN_TRY(rein_module_function(module, "draw_on_surface", &self->on_surface));
  return rein_module_function(module, "draw_in_buffer", &self->in_buffer);
}

static inline void painter_close(painter *self) {
  rein_scope_exit(&self->in_buffer);
  rein_scope_exit(&self->on_surface);
  rein_scope_exit(&self->stream);
  rein_scope_exit(&self->context);
}

/* Queues the drawing of a frame in an image, and of the same one in a buffer. */
static inline rein_status paint(const painter *self, rein_array image, rein_buffer buffer,
                                unsigned number) {
  const rein_launch_desc *rows = REIN_LAUNCH(.grid = REIN_DIM(HEIGHT), .block = REIN_DIM(WIDTH));
  REIN_SCOPED(rein_surface, surface);
  REIN_TRY(rein_surface_create(image, &surface));
  REIN_TRY(rein_launch(self->stream, self->on_surface, rows, REIN_ARGS(surface, number)));
  return rein_launch(self->stream, self->in_buffer, rows, REIN_ARGS(buffer, number));
}

static inline bool is_frame(const unsigned char *bytes, unsigned number, const char *place) {
  unsigned right = 0;
  for (unsigned y = 0; y < HEIGHT; y++)
    for (unsigned x = 0; x < WIDTH; x++, bytes += 4)
      right +=
          bytes[0] == x && bytes[1] == y && bytes[2] == (x + y + number) % 256 && bytes[3] == 255;
  printf("frame %u, in the %s: %u of %d pixels are right\n", number, place, right, WIDTH * HEIGHT);
  return right == WIDTH * HEIGHT;
}

#endif
