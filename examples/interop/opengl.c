/* opengl FRAME.ptx: kernels draw in an OpenGL texture and buffer, which OpenGL then reads back. It
 * needs no display, as its context comes from EGL. */
#include <string.h>

#include "egl_display.h"
#include "frame.h"

/* The array and the buffer end here, as they must before the unmapping. */
static rein_status map_and_paint(const painter *with, rein_gl_resource texture,
                                 rein_gl_resource pixels, unsigned number) {
  REIN_SCOPED(rein_array, image);
  REIN_SCOPED(rein_buffer, buffer);
  REIN_TRY(rein_gl_map_array(texture, with->stream, 0, 0, &image));
  REIN_TRY(rein_gl_map_buffer(pixels, with->stream, &buffer));
  return paint(with, image, buffer, number);
}

/* Nothing here waits for the kernels: unmapping makes OpenGL do that. */
static rein_status draw_frames(const painter *with, GLuint texture_name, GLuint buffer_name,
                               unsigned *right) {
  static unsigned char bytes[FRAME_BYTES];
  REIN_SCOPED(rein_gl_resource, texture);
  REIN_SCOPED(rein_gl_resource, pixels);
  REIN_TRY(rein_gl_register(
      with->context,
      REIN_GL(.flags = REIN_GL_SURFACE, .name = texture_name, .target = GL_TEXTURE_2D), &texture));
  REIN_TRY(rein_gl_register(with->context,
                            REIN_GL(.flags = REIN_GL_WRITE_DISCARD, .name = buffer_name), &pixels));
  for (unsigned number = 1; number <= FRAMES; number++) {
    REIN_TRY(map_and_paint(with, texture, pixels, number));
    REIN_TRY(rein_gl_unmap(texture, with->stream));
    REIN_TRY(rein_gl_unmap(pixels, with->stream));
    glGetTextureImage(texture_name, 0, GL_RGBA, GL_UNSIGNED_BYTE, sizeof bytes, bytes);
    *right += is_frame(bytes, number, "texture");
    memset(bytes, 0, sizeof bytes);
    glGetNamedBufferSubData(buffer_name, 0, sizeof bytes, bytes);
    *right += is_frame(bytes, number, "buffer");
  }
  return REIN_OK;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: opengl FRAME.ptx\n", stderr);
    return 2;
  }
  rein_device device;
  EGLDisplay display = find_display(&device);
  if (!display) {
    puts("skipped: EGL has no device that CUDA also has");
    return SKIPPED;
  }
  GLuint texture, buffer;
  glCreateTextures(GL_TEXTURE_2D, 1, &texture);
  glTextureStorage2D(texture, 1, GL_RGBA8, WIDTH, HEIGHT);
  glCreateBuffers(1, &buffer);
  glNamedBufferData(buffer, FRAME_BYTES, NULL, GL_DYNAMIC_COPY);

  painter with = {0};
  unsigned right = 0;
  if (painter_open(&with, device, argv[1]) != REIN_OK ||
      draw_frames(&with, texture, buffer, &right) != REIN_OK)
    fprintf(stderr, "%s\n", rein_last_error()->message);
  painter_close(&with);
  close_display(display);
  return right != 2 * FRAMES;
}
