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

static rein_array_desc desc_of(rein_array array) {
  rein_array_desc desc = {.struct_size = sizeof desc};
  assert_ok(rein_array_get_desc(array, &desc));
  return desc;
}

/* 8 x 4 floats, 4 x 2, 2 x 1 and 1 x 1. All of level i is 10 * (i + 1). */
static rein_array new_pyramid(const test_device *on) {
  rein_array pyramid;
  assert_ok(rein_array_create(on->context,
                              REIN_ARRAY(.flags = REIN_ARRAY_SURFACE, .format = REIN_FORMAT_F32,
                                         .size = REIN_DIM(8, 4), .levels = REIN_ALL_LEVELS),
                              &pyramid));
  assert_int_equal(desc_of(pyramid).levels, 4);
  for (uint32_t i = 0; i < 4; i++) {
    REIN_SCOPED(rein_array, level);
    float values[8 * 4];
    for (size_t j = 0; j < RN_COUNT(values); j++)
      values[j] = (float)(10 * (i + 1));
    assert_ok(rein_array_level(pyramid, i, &level));
    rein_dim size = desc_of(level).size;
    assert_int_equal(size.x, 8 >> i);
    assert_int_equal(size.y, RN_MAX(4 >> i, 1));
    assert_ok(rein_copy_box(on->stream, REIN_PLACE(.array = level), REIN_PLACE(.host = values),
                            REIN_DIM(4 * size.x, size.y)));
  }
  return pyramid;
}

static void a_fetch_picks_or_blends_mipmap_levels(void **state) {
  const test_device *on = *state;
  HOLD(rein_array, pyramid, new_pyramid(on));
#define assert_level_reads(level, expected, more_flags, ...)                                       \
  assert_reads(on, "fetch_level",                                                                  \
               REIN_TEXTURE(.flags = REIN_TEXTURE_NORMALIZED_COORDINATES | (more_flags),           \
                            .array = pyramid, __VA_ARGS__),                                        \
               expected, 0.5F, 0.5F, level)
  assert_level_reads(0.0F, 10, 0, );
  assert_level_reads(1.25F, 20, 0, );
  assert_level_reads(9.0F, 40, 0, );
  assert_level_reads(1.25F, 22.5F, REIN_TEXTURE_INTERPOLATE_LEVELS, );
  assert_level_reads(1.0F, 30, 0, .level_bias = 1);
  assert_level_reads(0.0F, 20, 0, .min_level = 1);
  assert_level_reads(3.0F, 30, 0, .max_level = 2);
}

static void a_level_has_a_surface_and_keeps_its_array(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, twice, load_kernel(on->context, "textures.ptx", "double_surface"));
  HOLD(rein_array, pyramid, new_pyramid(on));
  REIN_SCOPED(rein_array, level);
  REIN_SCOPED(rein_surface, surface);
  assert_ok(rein_array_level(pyramid, 1, &level));
  assert_ok(rein_surface_create(level, &surface));
  assert_ok(rein_launch(on->stream, twice, REIN_LAUNCH(.grid = REIN_DIM(2), .block = REIN_DIM(4)),
                        REIN_ARGS(surface)));
  assert_level_reads(1.0F, 40, 0, );
  assert_level_reads(0.0F, 10, 0, );
  assert_ok(rein_surface_release(&surface));
  assert_ok(rein_array_release(&pyramid));
  assert_ok(rein_context_synchronize(on->context));
  assert_reads(on, "fetch_2d", REIN_TEXTURE(.array = level), 40, 3.5F, 1.5F);
  assert_fails(rein_copy_box(on->stream, REIN_PLACE(.host = (float[8]){0}),
                             REIN_PLACE(.array = level), REIN_DIM(32)),
               REIN_ERROR_OUT_OF_BOUNDS, "has 16");
}

static void levels_halve_every_dimension_but_the_layers(void **state) {
  const test_device *on = *state;
  const struct {
    rein_array_flags flags;
    rein_dim size, second;
    uint32_t levels;
  } cases[] = {{0, REIN_DIM(5), REIN_DIM(2), 3},
               {0, REIN_DIM(3, 1, 9), REIN_DIM(1, 1, 4), 4},
               {REIN_ARRAY_LAYERED, REIN_DIM(4, 9), REIN_DIM(2, 9), 3},
               {REIN_ARRAY_LAYERED, REIN_DIM(2, 7, 9), REIN_DIM(1, 3, 9), 3}};
  for (size_t i = 0; i < RN_COUNT(cases); i++) {
    REIN_SCOPED(rein_array, array);
    REIN_SCOPED(rein_array, level);
    assert_ok(rein_array_create(on->context,
                                REIN_ARRAY(.flags = cases[i].flags, .format = REIN_FORMAT_U8,
                                           .channels = 4, .size = cases[i].size,
                                           .levels = REIN_ALL_LEVELS),
                                &array));
    assert_int_equal(desc_of(array).levels, cases[i].levels);
    assert_ok(rein_array_level(array, 1, &level));
    rein_array_desc second = desc_of(level);
    assert_memory_equal(&second.size, &cases[i].second, sizeof second.size);
    assert_int_equal(second.format, REIN_FORMAT_U8);
    assert_int_equal(second.channels, 4);
  }
}

static void the_rules_of_mipmaps_are_named(void **state) {
  const test_device *on = *state;
  const rein_status invalid = REIN_ERROR_INVALID_VALUE;
  const rein_texture_flags normalized = REIN_TEXTURE_NORMALIZED_COORDINATES;
  HOLD(rein_array, pyramid, new_pyramid(on));
  rein_array array;
  rein_texture texture;
  assert_fails(rein_array_create(
                   on->context,
                   REIN_ARRAY(.format = REIN_FORMAT_U8, .size = REIN_DIM(8), .levels = 5), &array),
               invalid, "at most 4");
  assert_fails(
      rein_array_create(on->context,
                        REIN_ARRAY(.format = REIN_FORMAT_U8, .size = REIN_DIM(65536), .levels = 2),
                        &array),
      invalid, "the array's width");
  assert_fails(rein_array_level(pyramid, 4, &array), REIN_ERROR_OUT_OF_BOUNDS, "its last is 3");
  assert_fails(rein_texture_create(REIN_TEXTURE(.array = pyramid), &texture), invalid,
               "NORMALIZED_COORDINATES");
  assert_fails(rein_texture_create(REIN_TEXTURE(.flags = normalized, .array = pyramid,
                                                .min_level = 2, .max_level = 1),
                                   &texture),
               invalid, "`min_level`");
  assert_fails(
      rein_texture_create(REIN_TEXTURE(.flags = normalized, .array = pyramid, .max_anisotropy = 17),
                          &texture),
      invalid, "`max_anisotropy`");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_texture_samples_as_it_is_told),
      DEVICE_TEST(arrays_have_volumes_and_layers),
      DEVICE_TEST(a_texture_reads_a_buffer),
      DEVICE_TEST(a_kernel_writes_through_a_surface),
      DEVICE_TEST(descriptors_are_checked),
      DEVICE_TEST(a_fetch_picks_or_blends_mipmap_levels),
      DEVICE_TEST(a_level_has_a_surface_and_keeps_its_array),
      DEVICE_TEST(levels_halve_every_dimension_but_the_layers),
      DEVICE_TEST(the_rules_of_mipmaps_are_named),
  };
  return RUN_DEVICE_TESTS(tests);
}
