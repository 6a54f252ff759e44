#include "memory/rows.h"

enum { COLUMNS = 20, ROWS = 10, PITCH = 4 * COLUMNS, TILE_COLUMNS = 8, TILE_ROWS = 4 };
#define MATRIX                                                                                     \
  REIN_TENSOR_MAP(.format = REIN_FORMAT_U32, .rank = 2, .shape = {COLUMNS, ROWS},                  \
                  .box = {TILE_COLUMNS, TILE_ROWS})

static void a_tile_past_the_edge_is_padded_with_zeros(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_function, marker);
  REIN_SCOPED(rein_function, load);
  REIN_SCOPED(rein_buffer, matrix);
  REIN_SCOPED(rein_buffer, out);
  REIN_SCOPED(rein_tensor_map, map);
  matrix = new_cleared(on->stream, ROWS * PITCH, NULL);
  if (!test_supports(on, REIN_FEATURE_TENSOR_MAPS)) {
    assert_fails(rein_tensor_map_create(matrix, MATRIX, &map), REIN_ERROR_NOT_SUPPORTED, "sm_90");
    return;
  }
  uint32_t tile[TILE_ROWS][TILE_COLUMNS];
  marker = new_marker(on->context);
  load = load_kernel(on->context, "tiles.ptx", "load_tile");
  mark_rows(on->stream, marker, matrix, PITCH, COLUMNS, ROWS);
  assert_ok(rein_tensor_map_create(matrix, MATRIX, &map));
  assert_ok(rein_buffer_release(&matrix));
  out = new_cleared(on->stream, sizeof tile, NULL);
  assert_fails(rein_launch(on->stream, load, ONE_THREAD, REIN_ARGS(map, map, 0, 0, 0)),
               REIN_ERROR_ARGUMENT_MISMATCH, "tensor map");
  assert_ok(rein_launch(on->stream, load, ONE_THREAD, REIN_ARGS(out, map, 16, 7, sizeof tile)));
  assert_ok(rein_download(on->stream, tile, out, 0, sizeof tile));
  for (unsigned y = 7; y < 7 + TILE_ROWS; y++)
    for (unsigned x = 16; x < 16 + TILE_COLUMNS; x++)
      assert_int_equal(tile[y - 7][x - 16], x < COLUMNS && y < ROWS ? MARK(x, y) : 0);
}

static void each_broken_rule_is_named(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, matrix);
  REIN_SCOPED(rein_tensor_map, map);
  matrix = new_cleared(on->stream, ROWS * PITCH, NULL);
  rein_tensor_map_desc desc;
#define assert_refuses(change, status, words)                                                      \
  desc = *MATRIX;                                                                                  \
  desc.change;                                                                                     \
  assert_fails(rein_tensor_map_create(matrix, &desc, &map), REIN_ERROR_##status, words)
  assert_refuses(rank = 6, INVALID_VALUE, "`rank`");
  assert_refuses(shape[2] = 1, INVALID_VALUE, "dimension 2");
  assert_refuses(shape[0] = 19, INVALID_VALUE, "strides[1]");
  assert_refuses(shape[1] = ROWS + 1, OUT_OF_BOUNDS, "");
  assert_refuses(box[0] = 3, INVALID_VALUE, "multiple of 16");
  assert_refuses(box[1] = 257, INVALID_VALUE, "box[1]");
  assert_refuses(steps[1] = 9, INVALID_VALUE, "steps[1]");
  assert_refuses(swizzle_bytes = 48, INVALID_VALUE, "swizzle_bytes");
  assert_refuses(flags = REIN_TENSOR_MAP_FILL_NAN, INVALID_VALUE, "floats");
}

/* For a 3 x 3 filter, with a pixel of padding on the left and right, and none above or below. The
 * two axes differ so that a test can tell them apart. */
enum {
  CHANNELS = 4,
  WIDTH = 5,
  HEIGHT = 4,
  IMAGES = 2,
  PIXELS = 16,
  ALL_PIXELS = WIDTH * HEIGHT * IMAGES
};
#define CONVOLUTION                                                                                \
  REIN_TENSOR_MAP(.flags = REIN_TENSOR_MAP_IM2COL, .format = REIN_FORMAT_U32, .rank = 4,           \
                  .shape = {CHANNELS, WIDTH, HEIGHT, IMAGES}, .box = {CHANNELS, PIXELS},           \
                  .lower_corner = {-1, 0}, .upper_corner = {-1, -2})

static void an_im2col_tile_is_one_tap_of_each_output_pixel(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_tensor_map, map);
  HOLD(rein_buffer, images, new_cleared(on->stream, ALL_PIXELS * CHANNELS * 4, NULL));
  if (!test_supports(on, REIN_FEATURE_TENSOR_MAPS)) {
    assert_fails(rein_tensor_map_create(images, CONVOLUTION, &map), REIN_ERROR_NOT_SUPPORTED,
                 "sm_90");
    return;
  }
  uint32_t tile[PIXELS][CHANNELS];
  HOLD(rein_function, marker, new_marker(on->context));
  HOLD(rein_function, load, load_kernel(on->context, "columns.ptx", "load_column"));
  HOLD(rein_buffer, out, new_cleared(on->stream, sizeof tile, NULL));
  mark_rows(on->stream, marker, images, CHANNELS * 4, CHANNELS, ALL_PIXELS);
  assert_ok(rein_tensor_map_create(images, CONVOLUTION, &map));
  for (int tap = 0; tap < 9; tap++) {
    assert_ok(
        rein_launch(on->stream, load, ONE_THREAD, REIN_ARGS(out, map, -1, 0, tap % 3, tap / 3)));
    assert_ok(rein_download(on->stream, tile, out, 0, sizeof tile));
    for (int pixel = 0; pixel < PIXELS; pixel++) {
      int x = pixel % WIDTH - 1 + tap % 3, row = pixel / WIDTH;
      int y = row % (HEIGHT - 2) + tap / 3, image = row / (HEIGHT - 2);
      for (int channel = 0; channel < CHANNELS; channel++)
        assert_int_equal(tile[pixel][channel],
                         x >= 0 && x < WIDTH ? MARK(channel, (image * HEIGHT + y) * WIDTH + x) : 0);
    }
  }
}

static void each_broken_rule_of_im2col_is_named(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, images, new_cleared(on->stream, ALL_PIXELS * CHANNELS * 4, NULL));
  rein_tensor_map map;
  rein_tensor_map_desc desc;
#define assert_im2col_refuses(change, words)                                                       \
  desc = *CONVOLUTION;                                                                             \
  desc.change;                                                                                     \
  assert_fails(rein_tensor_map_create(images, &desc, &map), REIN_ERROR_INVALID_VALUE, words)
  assert_im2col_refuses(rank = 2, "3 to 5");
  assert_im2col_refuses(box[1] = 1025, "1 to 1024");
  assert_im2col_refuses(box[2] = 1, "only channels and pixels");
  assert_im2col_refuses(lower_corner[0] = -129, "-128 to 127");
  assert_im2col_refuses(upper_corner[1] = 128, "-128 to 127");
  assert_im2col_refuses(upper_corner[1] = -HEIGHT, "leave none");
  assert_im2col_refuses(lower_corner[2] = 1, "corner 2");
  desc = *MATRIX;
  desc.upper_corner[0] = 1;
  assert_fails(rein_tensor_map_create(images, &desc, &map), REIN_ERROR_INVALID_VALUE,
               "REIN_TENSOR_MAP_IM2COL");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_tile_past_the_edge_is_padded_with_zeros),
      DEVICE_TEST(each_broken_rule_is_named),
      DEVICE_TEST(an_im2col_tile_is_one_tap_of_each_output_pixel),
      DEVICE_TEST(each_broken_rule_of_im2col_is_named),
  };
  return RUN_DEVICE_TESTS(tests);
}
