/* vulkan FRAME.ptx: kernels draw in a Vulkan image and buffer, which Vulkan then reads back.
 * Semaphores order the two, so the host waits only to check a frame. It needs no display. */
#include <unistd.h>

#include "vulkan_side.h"

/* Vulkan's objects, as rein has them. */
typedef struct imports {
  rein_array image;
  rein_buffer buffer;
  rein_semaphore drawn, read;
} imports;

static rein_status import_all(rein_context context, const vulkan_exports *from, imports *to) {
  REIN_TRY(rein_array_import_external(
      context,
      REIN_EXTERNAL(.flags = REIN_EXTERNAL_DEDICATED, .fd = from->image, .size = from->image_bytes),
      REIN_ARRAY(.flags = REIN_ARRAY_SURFACE, .format = REIN_FORMAT_U8, .channels = 4,
                 .size = REIN_DIM(WIDTH, HEIGHT)),
      &to->image));
  REIN_TRY(
      rein_buffer_import_external(context,
                                  REIN_EXTERNAL(.flags = REIN_EXTERNAL_DEDICATED,
                                                .fd = from->buffer, .size = from->buffer_bytes),
                                  &to->buffer));
  REIN_TRY(rein_semaphore_import(context, REIN_EXTERNAL(.fd = from->drawn), &to->drawn));
  return rein_semaphore_import(
      context, REIN_EXTERNAL(.flags = REIN_EXTERNAL_TIMELINE, .fd = from->read), &to->read);
}

/* The timeline semaphore is the number of the frame that may be drawn next. */
static rein_status queue_frame(const painter *with, const imports *shared, unsigned number) {
  REIN_TRY(rein_stream_wait_semaphore(with->stream, shared->read, number));
  REIN_TRY(paint(with, shared->image, shared->buffer, number));
  return rein_stream_signal_semaphore(with->stream, shared->drawn, 0);
}

static rein_status draw_frames(const painter *with, vulkan_side *vulkan, const imports *shared,
                               unsigned *right) {
  for (unsigned number = 1; number <= FRAMES; number++) {
    REIN_TRY(queue_frame(with, shared, number));
    const unsigned char *bytes = vulkan_read_back(vulkan, number + 1);
    *right += is_frame(bytes, number, "image");
    *right += is_frame(bytes + FRAME_BYTES, number, "buffer");
  }
  return REIN_OK;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: vulkan FRAME.ptx\n", stderr);
    return 2;
  }
  rein_device device;
  vulkan_exports exports;
  vulkan_side *vulkan = vulkan_open(&device, &exports);
  if (!vulkan) {
    puts("skipped: Vulkan has no device that CUDA also has");
    return SKIPPED;
  }
  painter with = {0};
  imports shared = {0};
  unsigned right = 0;
  if (painter_open(&with, device, argv[1]) != REIN_OK ||
      import_all(with.context, &exports, &shared) != REIN_OK ||
      draw_frames(&with, vulkan, &shared, &right) != REIN_OK)
    fprintf(stderr, "%s\n", rein_last_error()->message);

  /* An import leaves the descriptor with its caller. */
  close(exports.image);
  close(exports.buffer);
  close(exports.drawn);
  close(exports.read);
  rein_scope_exit(&shared.image);
  rein_scope_exit(&shared.buffer);
  rein_scope_exit(&shared.drawn);
  rein_scope_exit(&shared.read);
  painter_close(&with);
  vulkan_close(vulkan);
  return right != 2 * FRAMES;
}
