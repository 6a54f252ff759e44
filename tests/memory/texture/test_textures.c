/* Arrays, textures and surfaces. */
#include "memory/rows.h"

enum { WIDTH = 4, HEIGHT = 3, DEPTH = 2, ELEMENTS = WIDTH * HEIGHT * DEPTH };

/* Element i holds the float i. */
static rein_array new_counting(const test_device *on, rein_array_flags flags, rein_dim size,
                               rein_dim box) {
  float values[ELEMENTS];
  for (int i = 0; i < ELEMENTS; i++)
    values[i] = (float)i;
  rein_array array;
  assert_ok(rein_array_create(
      on->context, REIN_ARRAY(.flags = flags, .format = REIN_FORMAT_F32, .size = size), &array));
  assert_ok(rein_copy_box(on->stream, REIN_PLACE(.array = array), REIN_PLACE(.host = values), box));
  return array;
}

/* Runs a fetch_* kernel with the coordinates, and gives the texture up while that is queued. */
static void fetch(const test_device *on, const char *name, const rein_texture_desc *desc,
                  void *channels, const rein_arg *coordinates, size_t count) {
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, out);
  rein_texture texture;
  kernel = load_kernel(on->context, "textures.ptx", name);
  out = new_cleared(on->stream, 16, NULL);
  assert_ok(rein_texture_create(desc, &texture));
  rein_arg args[5] = {REIN_ARG(texture), REIN_ARG(out)};
  memcpy(args + 2, coordinates, count * sizeof *args);
  assert_ok(rein_launch(on->stream, kernel, ONE_THREAD, args, 2 + count));
  assert_ok(rein_texture_release(&texture));
  assert_ok(rein_download(on->stream, channels, out, 0, 16));
}

#define assert_reads(on, name, desc, expected, ...)                                                \
  do {                                                                                             \
    float channels[4];                                                                             \
    fetch(on, name, desc, channels, REIN_ARGS(__VA_ARGS__));                                       \
    assert_float_equal(channels[0], expected, 1e-6F);                                              \
  } while (0)

static void a_texture_samples_as_it_is_told(void **state) {
  const test_device *on = *state;
  assert_true(test_supports(on, REIN_FEATURE_TEXTURES));
  REIN_SCOPED(rein_array, row);
  row = new_counting(on, 0, REIN_DIM(WIDTH), REIN_DIM(4 * WIDTH));
  rein_texture_desc *desc = REIN_TEXTURE(.array = row, .border = {-7});
  assert_reads(on, "fetch_1d", desc, 2, 2.5F);
  assert_reads(on, "fetch_1d", desc, 3, 9.0F);
  desc->edges[0] = REIN_EDGE_BORDER;
  assert_reads(on, "fetch_1d", desc, -7, 9.0F);
  desc->flags = REIN_TEXTURE_INTERPOLATE;
  assert_reads(on, "fetch_1d", desc, 1.25F, 1.75F);
  desc->edges[0] = REIN_EDGE_WRAP;
  REIN_SCOPED(rein_texture, refused);
  assert_fails(rein_texture_create(desc, &refused), REIN_ERROR_INVALID_VALUE,
               "NORMALIZED_COORDINATES");
  desc->flags = REIN_TEXTURE_NORMALIZED_COORDINATES;
  assert_reads(on, "fetch_1d", desc, 1, 1.3F);
  desc->edges[0] = REIN_EDGE_MIRROR;
  assert_reads(on, "fetch_1d", desc, 2, 1.3F);
}

static void arrays_have_volumes_and_layers(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_array, volume);
  REIN_SCOPED(rein_array, planes);
  REIN_SCOPED(rein_array, rows);
  const rein_dim size = REIN_DIM(WIDTH, HEIGHT, DEPTH), box = REIN_DIM(4 * WIDTH, HEIGHT, DEPTH);
  volume = new_counting(on, 0, size, box);
  planes = new_counting(on, REIN_ARRAY_LAYERED, size, box);
  rows = new_counting(on, REIN_ARRAY_LAYERED, REIN_DIM(WIDTH, 5), REIN_DIM(4 * WIDTH, 1, 5));
  assert_reads(on, "fetch_3d", REIN_TEXTURE(.array = volume), 21, 1.5F, 2.5F, 1.5F);
  assert_reads(on, "fetch_2d_layer", REIN_TEXTURE(.array = planes), 19, 3.5F, 1.5F, 1);
  assert_reads(on, "fetch_1d_layer", REIN_TEXTURE(.array = rows), 18, 2.5F, 4);
  assert_fails(rein_copy_box(on->stream, REIN_PLACE(.array = planes, .z = 1),
                             REIN_PLACE(.array = volume), box),
               REIN_ERROR_OUT_OF_BOUNDS, "slices");
  REIN_SCOPED(rein_array, huge);
  assert_fails(rein_array_create(on->context,
                                 REIN_ARRAY(.format = REIN_FORMAT_U8, .size = REIN_DIM(1, 1 << 30)),
                                 &huge),
               REIN_ERROR_INVALID_VALUE, "height");
}

static void a_texture_reads_a_buffer(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, pixels);
  size_t pitch;
  static const uint8_t bytes[2][8] = {{1, 2, 3, 4, 5, 6, 7, 8}, {0, 0, 0, 0, 51, 0, 0, 0}};
  assert_ok(rein_buffer_create_pitched(on->stream, 8, 2, NULL, &pixels, &pitch));
  assert_ok(rein_copy_box(on->stream, REIN_PLACE(.buffer = pixels, .pitch = pitch),
                          REIN_PLACE(.host = bytes), REIN_DIM(8, 2)));
  rein_texture_desc *desc =
      REIN_TEXTURE(.buffer = pixels, .format = REIN_FORMAT_U8, .channels = 4, .size = REIN_DIM(2));
  int32_t integers[4];
  fetch(on, "fetch_index", desc, integers, REIN_ARGS(1));
  assert_memory_equal(integers, ((int32_t[]){5, 6, 7, 8}), sizeof integers);
  desc->size = REIN_DIM(2, 2);
  desc->pitch = pitch;
  desc->flags = REIN_TEXTURE_NORMALIZED_VALUES;
  assert_reads(on, "fetch_2d", desc, 0.2F, 1.5F, 1.5F);
}

static void a_kernel_writes_through_a_surface(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_array, plain);
  REIN_SCOPED(rein_array, plane);
  REIN_SCOPED(rein_surface, surface);
  const rein_dim size = REIN_DIM(WIDTH, HEIGHT), box = REIN_DIM(4 * WIDTH, HEIGHT);
  plain = new_counting(on, 0, size, box);
  plane = new_counting(on, REIN_ARRAY_SURFACE, size, box);
  assert_fails(rein_surface_create(plain, &surface), REIN_ERROR_INVALID_VALUE,
               "REIN_ARRAY_SURFACE");
  assert_ok(rein_surface_create(plane, &surface));
  kernel = load_kernel(on->context, "textures.ptx", "double_surface");
  assert_ok(rein_launch(on->stream, kernel,
                        REIN_LAUNCH(.grid = REIN_DIM(HEIGHT), .block = REIN_DIM(WIDTH)),
                        REIN_ARGS(surface)));
  float found[WIDTH * HEIGHT];
  assert_ok(rein_copy_box(on->stream, REIN_PLACE(.host = found), REIN_PLACE(.array = plane), box));
  for (int i = 0; i < WIDTH * HEIGHT; i++)
    assert_float_equal(found[i], (float)(2 * i), 0);
}

static void descriptors_are_checked(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, buffer);
  REIN_SCOPED(rein_array, array);
  REIN_SCOPED(rein_texture, texture);
  buffer = new_cleared(on->stream, 64, NULL);
  const rein_status invalid = REIN_ERROR_INVALID_VALUE;
  assert_fails(rein_array_create(on->context, REIN_ARRAY(.size = REIN_DIM(1)), &array), invalid,
               "REIN_FORMAT_");
  assert_fails(
      rein_array_create(on->context,
                        REIN_ARRAY(.format = REIN_FORMAT_U8, .channels = 3, .size = REIN_DIM(1)),
                        &array),
      invalid, "channels");
  assert_fails(rein_array_create(on->context,
                                 REIN_ARRAY(.format = REIN_FORMAT_U8, .size = REIN_DIM(4, 0)),
                                 &array),
               invalid, "size.y");
  rein_texture_desc *desc =
      REIN_TEXTURE(.buffer = buffer, .format = REIN_FORMAT_U32, .size = REIN_DIM(17));
  assert_fails(rein_texture_create(desc, &texture), REIN_ERROR_OUT_OF_BOUNDS, "");
  desc->size = REIN_DIM(8, 2);
  desc->flags = REIN_TEXTURE_INTERPOLATE;
  assert_fails(rein_texture_create(desc, &texture), invalid, "floats");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_texture_samples_as_it_is_told), DEVICE_TEST(arrays_have_volumes_and_layers),
      DEVICE_TEST(a_texture_reads_a_buffer),        DEVICE_TEST(a_kernel_writes_through_a_surface),
      DEVICE_TEST(descriptors_are_checked),
  };
  return RUN_DEVICE_TESTS(tests);
}
