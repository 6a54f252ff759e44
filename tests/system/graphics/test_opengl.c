/* The objects that OpenGL programs have, through a real OpenGL. */
#include <stdio.h>
#include <stdlib.h>

#include "interop/egl_display.h"
#include "picture.h"

static EGLDisplay display;

typedef struct texture {
  GLenum target, internal_format, order, type;
  picture shape;
} texture;

static GLuint new_texture(const texture *it) {
  const GLsizei levels = (GLsizei)RN_MAX(it->shape.levels, 1), width = (GLsizei)it->shape.width,
                height = (GLsizei)it->shape.height;
  GLuint name;
  glCreateTextures(it->target, 1, &name);
  if (it->target == GL_TEXTURE_3D || it->target == GL_TEXTURE_2D_ARRAY)
    glTextureStorage3D(name, levels, it->internal_format, width, height,
                       (GLsizei)picture_slices(&it->shape));
  else
    glTextureStorage2D(name, levels, it->internal_format, width, height);
  assert_int_equal(glGetError(), GL_NO_ERROR);
  return name;
}

static void upload_level(const texture *it, GLuint name, unsigned level, const void *bytes) {
  const picture shape = picture_level(&it->shape, level);
  const GLsizei width = (GLsizei)shape.width, height = (GLsizei)shape.height;
  if (shape.depth || shape.layers)
    glTextureSubImage3D(name, (GLint)level, 0, 0, 0, width, height, (GLsizei)picture_slices(&shape),
                        it->order, it->type, bytes);
  else
    glTextureSubImage2D(name, (GLint)level, 0, 0, width, height, it->order, it->type, bytes);
  assert_int_equal(glGetError(), GL_NO_ERROR);
}

static void exchange_level(const test_device *on, const texture *it, GLuint name,
                           rein_gl_resource resource, unsigned level) {
  picture shape = picture_level(&it->shape, level);
  const size_t size = picture_bytes(&shape), layers = RN_MAX(shape.layers, 1);
  uint8_t *theirs = malloc(size), *ours = malloc(size);
  paint_bytes(theirs, size, level);
  paint_bytes(ours, size, ~level);
  upload_level(it, name, level, theirs);
  shape.layers = 0;
  for (unsigned layer = 0; layer < layers; layer++) {
    REIN_SCOPED(rein_array, array);
    const size_t start = layer * (size / layers);
    assert_ok(rein_gl_map_array(resource, on->stream, level, layer, &array));
    assert_array_then_replace(on->stream, array, &shape, theirs + start, ours + start);
  }
  assert_ok(rein_gl_unmap(resource, on->stream));
  glGetTextureImage(name, (GLint)level, it->order, it->type, (GLsizei)size, theirs);
  assert_painted(theirs, size, ~level);
  free(theirs);
  free(ours);
}

static void assert_both_see_each_others_pixels(const test_device *on, const texture *it) {
  GLuint name = new_texture(it);
  rein_gl_resource resource;
  rein_array none;
  const unsigned levels = RN_MAX(it->shape.levels, 1), layers = RN_MAX(it->shape.layers, 1);
  assert_ok(rein_gl_register(on->context, REIN_GL(.name = name, .target = it->target), &resource));
  for (unsigned level = 0; level < levels; level++)
    exchange_level(on, it, name, resource, level);
  unsigned lacking = levels; /* the driver gives all of a mipmap's levels, down to one pixel */
  while (levels > 1 && (it->shape.width | it->shape.height | it->shape.depth) >> lacking)
    lacking++;
  assert_fails(rein_gl_map_array(resource, on->stream, lacking, 0, &none), REIN_ERROR_INVALID_VALUE,
               "has no level");
  assert_fails(rein_gl_map_array(resource, on->stream, 0, layers, &none), REIN_ERROR_INVALID_VALUE,
               "has no level");
  assert_ok(rein_gl_resource_release(&resource));
  glDeleteTextures(1, &name);
}

#define RGBA8(target, ...)                                                                         \
  GL_TEXTURE_##target, GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, {                                      \
    REIN_FORMAT_U8, 4, __VA_ARGS__                                                                 \
  }
#define FORMAT(internal, order, type, number, channels)                                            \
  GL_TEXTURE_2D, GL_##internal, GL_##order, GL_##type, {                                           \
    REIN_FORMAT_##number, channels, .width = 37, .height = 21                                      \
  }
#define TEXTURES(X)                                                                                \
  X(a_screen, RGBA8(2D, .width = 1920, .height = 1080))                                            \
  X(one_row, RGBA8(2D, .width = 256, .height = 1))                                                 \
  X(a_rectangle, RGBA8(RECTANGLE, .width = 301, .height = 77))                                     \
  X(a_mipmap, RGBA8(2D, .width = 300, .height = 70, .levels = 9))                                  \
  X(a_volume, RGBA8(3D, .width = 33, .height = 20, .depth = 9, .levels = 6))                       \
  X(layers, RGBA8(2D_ARRAY, .width = 50, .height = 30, .layers = 5, .levels = 3))                  \
  X(a_cube, RGBA8(CUBE_MAP, .width = 64, .height = 64, .layers = 6, .levels = 7))                  \
  X(r8, FORMAT(R8, RED, UNSIGNED_BYTE, U8, 1))                                                     \
  X(rg16, FORMAT(RG16, RG, UNSIGNED_SHORT, U16, 2))                                                \
  X(srgb8_alpha8, FORMAT(SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, U8, 4))                                \
  X(rgba16f, FORMAT(RGBA16F, RGBA, HALF_FLOAT, F16, 4))                                            \
  X(r32f, FORMAT(R32F, RED, FLOAT, F32, 1))                                                        \
  X(rgba32f, FORMAT(RGBA32F, RGBA, FLOAT, F32, 4))                                                 \
  X(r32ui, FORMAT(R32UI, RED_INTEGER, UNSIGNED_INT, U32, 1))                                       \
  X(rg16i, FORMAT(RG16I, RG_INTEGER, SHORT, I16, 2))

#define DEFINE(name, ...)                                                                          \
  static void shares_##name(void **state) {                                                        \
    assert_both_see_each_others_pixels(*state, &(texture){__VA_ARGS__});                           \
  }
TEXTURES(DEFINE)

/* As older programs make one: with no immutable storage, and a filter that wants levels it lacks.
 */
static void a_kernel_samples_a_texture_from_glTexImage2D(void **state) {
  const test_device *on = *state;
  GLuint name;
  glGenTextures(1, &name);
  glBindTexture(GL_TEXTURE_2D, name);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 2, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE,
               (uint8_t[]){0, 0, 0, 0, 255, 102, 0, 255});
  HOLD(rein_function, fetch, load_kernel(on->context, "textures.ptx", "fetch_2d"));
  HOLD(rein_buffer, out, new_cleared(on->stream, 16, NULL));
  rein_gl_resource resource;
  rein_array array;
  rein_texture sampled;
  float channels[4];
  assert_ok(rein_gl_register(
      on->context, REIN_GL(.flags = REIN_GL_READ_ONLY, .name = name, .target = GL_TEXTURE_2D),
      &resource));
  assert_ok(rein_gl_map_array(resource, on->stream, 0, 0, &array));
  assert_ok(rein_texture_create(
      REIN_TEXTURE(.flags = REIN_TEXTURE_NORMALIZED_VALUES | REIN_TEXTURE_INTERPOLATE,
                   .array = array),
      &sampled));
  assert_ok(rein_launch(on->stream, fetch, ONE_THREAD, REIN_ARGS(sampled, out, 1.0F, 0.5F)));
  assert_ok(rein_texture_release(&sampled));
  assert_ok(rein_array_release(&array));
  assert_ok(rein_gl_unmap(resource, on->stream));
  assert_ok(rein_download(on->stream, channels, out, 0, sizeof channels));
  assert_float_equal(channels[0], 0.5F, 0.01F);
  assert_float_equal(channels[1], 0.2F, 0.01F);
  assert_ok(rein_gl_resource_release(&resource));
  glDeleteTextures(1, &name);
}

static void a_kernel_changes_what_was_rendered(void **state) {
  const test_device *on = *state;
  GLuint target, frame;
  glCreateRenderbuffers(1, &target);
  glNamedRenderbufferStorage(target, GL_R32F, 40, 30);
  glCreateFramebuffers(1, &frame);
  glNamedFramebufferRenderbuffer(frame, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, target);
  glBindFramebuffer(GL_FRAMEBUFFER, frame);
  HOLD(rein_function, twice, load_kernel(on->context, "textures.ptx", "double_surface"));
  rein_gl_resource resource;
  assert_ok(rein_gl_register(
      on->context, REIN_GL(.flags = REIN_GL_SURFACE, .name = target, .target = GL_RENDERBUFFER),
      &resource));
  for (int number = 1; number <= 100; number++) {
    rein_array array;
    rein_surface surface;
    float corner;
    glClearBufferfv(GL_COLOR, 0, (float[4]){(float)number});
    assert_ok(rein_gl_map_array(resource, on->stream, 0, 0, &array));
    assert_ok(rein_surface_create(array, &surface));
    assert_ok(rein_launch(on->stream, twice,
                          REIN_LAUNCH(.grid = REIN_DIM(30), .block = REIN_DIM(40)),
                          REIN_ARGS(surface)));
    assert_ok(rein_surface_release(&surface));
    assert_ok(rein_array_release(&array));
    assert_ok(rein_gl_unmap(resource, on->stream));
    glReadPixels(39, 29, 1, 1, GL_RED, GL_FLOAT, &corner);
    assert_float_equal(corner, (float)(2 * number), 0);
  }
  assert_ok(rein_gl_resource_release(&resource));
  glDeleteFramebuffers(1, &frame);
  glDeleteRenderbuffers(1, &target);
}

static GLuint new_word(void) {
  GLuint name;
  glCreateBuffers(1, &name);
  glNamedBufferData(name, 4, &(uint32_t){0}, GL_DYNAMIC_DRAW);
  return name;
}

static uint32_t word_of(GLuint name) {
  uint32_t word;
  glGetNamedBufferSubData(name, 0, sizeof word, &word);
  return word;
}

static void work_on_a_batched_stream_falls_between_mapping_and_unmapping(void **state) {
  const test_device *on = *state;
  GLuint name = new_word();
  HOLD(rein_function, marker, new_marker(on->context));
  REIN_SCOPED(rein_stream, batched);
  rein_gl_resource resource;
  assert_ok(rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_BATCHED), &batched));
  assert_ok(rein_gl_register(on->context, REIN_GL(.name = name), &resource));
  for (uint32_t frame = 0; frame < 20; frame++) {
    const rein_stream mapping = frame % 2 ? on->stream : batched;
    rein_buffer buffer;
    glNamedBufferSubData(name, 0, 4, &(uint32_t){1000 * frame});
    assert_ok(rein_gl_map_buffer(resource, mapping, &buffer));
    test_gate_open_after(test_gate_shut(batched), 5);
    for (int i = 0; i < 50; i++)
      mark_rows(batched, marker, buffer, 0, 1, 1);
    assert_ok(rein_buffer_release(&buffer));
    assert_ok(rein_gl_unmap(resource, mapping));
    assert_int_equal(word_of(name), 1000 * frame + 50 * MARK(0, 0));
  }
  assert_ok(rein_gl_resource_release(&resource));
  glDeleteBuffers(1, &name);
}

static void the_last_release_unmaps(void **state) {
  const test_device *on = *state;
  GLuint name = new_word();
  rein_gl_resource resource;
  rein_buffer buffer;
  assert_ok(rein_gl_register(on->context, REIN_GL(.name = name), &resource));
  assert_ok(rein_gl_map_buffer(resource, on->stream, &buffer));
  assert_ok(rein_gl_resource_release(&resource));
  assert_ok(rein_fill(on->stream, buffer, 0, &(uint32_t){77}, 4, 4));
  assert_ok(rein_buffer_release(&buffer));
  assert_int_equal(word_of(name), 77);
  glDeleteBuffers(1, &name);
}

#define assert_refuses(object, its_target, status, words)                                          \
  assert_fails(rein_gl_register(on->context, REIN_GL(.name = (object), .target = (its_target)),    \
                                &(rein_gl_resource){0}),                                           \
               REIN_ERROR_##status, words)

static void each_refusal_names_its_cause(void **state) {
  const test_device *on = *state;
  static const struct {
    GLenum format;
    const char *words;
  } unusable[] = {{GL_RGBA8_SNORM, "SNORM"},
                  {GL_RGB10_A2, "packed"},
                  {GL_COMPRESSED_RGBA_BPTC_UNORM, "compressed"},
                  {GL_DEPTH_COMPONENT32F, "depth"}};
  GLuint name;
  for (size_t i = 0; i < RN_COUNT(unusable); i++) {
    name = new_texture(&(texture){.target = GL_TEXTURE_2D,
                                  .internal_format = unusable[i].format,
                                  .shape = {.width = 64, .height = 64}});
    assert_refuses(name, GL_TEXTURE_2D, INVALID_VALUE, unusable[i].words);
    glDeleteTextures(1, &name);
  }
  assert_refuses(9999, GL_TEXTURE_2D, INVALID_HANDLE, "texture 9999");
  assert_refuses(9999, 0, INVALID_HANDLE, "none of that name");
  glCreateBuffers(1, &name);
  assert_refuses(name, 0, OUT_OF_MEMORY, "glBufferData");
  glDeleteBuffers(1, &name);
}

static void it_needs_the_context_to_be_current(void **state) {
  const test_device *on = *state;
  GLuint name = new_word();
  EGLContext context = eglGetCurrentContext();
  rein_gl_resource resource;
  assert_ok(rein_gl_register(on->context, REIN_GL(.name = name), &resource));
  assert_true(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT));
  assert_refuses(name, 0, INVALID_VALUE, "must be current");
  assert_fails(rein_gl_map_buffer(resource, on->stream, &(rein_buffer){0}),
               REIN_ERROR_INVALID_GRAPHICS_CONTEXT, "to be current");
  assert_true(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
  assert_ok(rein_gl_resource_release(&resource));
  glDeleteBuffers(1, &name);
}

int main(void) {
#define LIST(name, ...) DEVICE_TEST(shares_##name),
  const struct CMUnitTest tests[] = {
      TEXTURES(LIST) DEVICE_TEST(a_kernel_samples_a_texture_from_glTexImage2D),
      DEVICE_TEST(a_kernel_changes_what_was_rendered),
      DEVICE_TEST(work_on_a_batched_stream_falls_between_mapping_and_unmapping),
      DEVICE_TEST(the_last_release_unmaps),
      DEVICE_TEST(each_refusal_names_its_cause),
      DEVICE_TEST(it_needs_the_context_to_be_current),
  };
  rein_device device = test_find_device();
  if (!(display = find_display(&device))) {
    puts("skipped: EGL has no device that CUDA also has");
    return TEST_SKIPPED;
  }
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  int failures = RUN_DEVICE_TESTS(tests);
  close_display(display);
  return failures;
}
