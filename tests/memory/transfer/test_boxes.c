/* Pitched buffers, and copies in two and three dimensions. */
#include "memory/rows.h"

static void a_kernel_fills_pitched_rows(void **state) {
  const test_device *on = *state;
  enum { WORDS = 130, ROWS = 7 };
  REIN_SCOPED(rein_function, marker);
  REIN_SCOPED(rein_buffer, rows);
  marker = new_marker(on->context);
  REIN_SCOPED(rein_buffer, small); /* so that the rows do not start a block of the pool */
  assert_ok(rein_buffer_create(on->stream, 1, NULL, &small));
  size_t pitch;
  uint32_t host[ROWS][WORDS] = {{0}};
  assert_ok(rein_buffer_create_pitched(on->stream, sizeof *host, ROWS, NULL, &rows, &pitch));
  assert_int_equal(pitch, 1024);
  const rein_place_desc *device = REIN_PLACE(.buffer = rows, .pitch = pitch);
  assert_ok(
      rein_copy_box(on->stream, device, REIN_PLACE(.host = host), REIN_DIM(sizeof *host, ROWS)));
  mark_rows(on->stream, marker, rows, pitch, WORDS, ROWS);
  assert_ok(
      rein_copy_box(on->stream, REIN_PLACE(.host = host), device, REIN_DIM(sizeof *host, ROWS)));
  for (unsigned i = 0; i < ROWS * WORDS; i++)
    assert_int_equal(host[i / WORDS][i % WORDS], MARK(i % WORDS, i / WORDS));
  REIN_SCOPED(rein_buffer, huge);
  assert_fails(rein_buffer_create_pitched(on->stream, SIZE_MAX, 2, NULL, &huge, &pitch),
               REIN_ERROR_INVALID_VALUE, "overflows");
}

enum { SIDE = 12, VOLUME = SIDE * SIDE * SIDE };

static rein_place_desc random_place(uint64_t *seed, const uint64_t size[3]) {
  rein_place_desc place =
      *REIN_PLACE(.pitch = size[0] + test_random(seed) % (SIDE + 1 - size[0]),
                  .slice_rows = size[1] + test_random(seed) % (SIDE + 1 - size[1]));
  place.x = test_random(seed) % (place.pitch + 1 - size[0]);
  place.y = test_random(seed) % (place.slice_rows + 1 - size[1]);
  place.z = test_random(seed) % (SIDE + 1 - size[2]);
  return place;
}

static size_t row_offset(const rein_place_desc *place, uint64_t y, uint64_t z) {
  return ((place->z + z) * place->slice_rows + place->y + y) * place->pitch + place->x;
}

static void random_boxes_move_what_loops_move(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, source);
  REIN_SCOPED(rein_buffer, target);
  uint8_t bytes[VOLUME], expected[VOLUME] = {0}, found[VOLUME];
  uint64_t seed = 1;
  for (size_t i = 0; i < VOLUME; i++)
    bytes[i] = (uint8_t)test_random(&seed);
  source = new_cleared(on->stream, VOLUME, NULL);
  target = new_cleared(on->stream, VOLUME, NULL);
  assert_ok(rein_upload(on->stream, source, 0, bytes, VOLUME));
  for (int round = 0; round < 200; round++) {
    uint64_t size[3];
    for (int axis = 0; axis < 3; axis++)
      size[axis] = 1 + test_random(&seed) % SIDE;
    rein_place_desc to = random_place(&seed, size), from = random_place(&seed, size);
    to.buffer = target;
    if (round % 2)
      from.buffer = source;
    else
      from.host = bytes;
    assert_ok(rein_copy_box(on->stream, &to, &from, REIN_DIM(size[0], size[1], size[2])));
    for (uint64_t z = 0; z < size[2]; z++)
      for (uint64_t y = 0; y < size[1]; y++)
        memcpy(expected + row_offset(&to, y, z), bytes + row_offset(&from, y, z), size[0]);
    assert_ok(rein_download(on->stream, found, target, 0, VOLUME));
    assert_memory_equal(found, expected, VOLUME);
  }
}

static void a_box_must_fit_and_not_overlap(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, image);
  image = new_cleared(on->stream, 64, NULL);
  rein_place_desc *left = REIN_PLACE(.buffer = image, .pitch = 16),
                  *right = REIN_PLACE(.buffer = image, .pitch = 16, .x = 8);
  assert_ok(rein_copy_box(on->stream, left, right, REIN_DIM(8, 4)));
  assert_ok(rein_copy_box(on->stream, left, left, REIN_DIM(8, 0)));
  assert_fails(rein_copy_box(on->stream, left, right, REIN_DIM(9, 4)), REIN_ERROR_OUT_OF_BOUNDS,
               "source");
  assert_fails(rein_copy_box(on->stream, left, right, REIN_DIM(8, 5)), REIN_ERROR_OUT_OF_BOUNDS,
               "destination");
  assert_fails(rein_copy_box(on->stream, left, right, REIN_DIM(8, INT64_MAX, INT64_MAX)),
               REIN_ERROR_OUT_OF_BOUNDS, "");
  right->x = 7;
  assert_fails(rein_copy_box(on->stream, left, right, REIN_DIM(8, 4)), REIN_ERROR_INVALID_VALUE,
               "overlap");
  right->host = left;
  assert_fails(rein_copy_box(on->stream, left, right, REIN_DIM(8, 4)), REIN_ERROR_INVALID_VALUE,
               "exactly one");
}

static void a_box_between_buffers_can_be_captured(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, image);
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  image = new_cleared(on->stream, 16, NULL);
  const rein_place_desc *left = REIN_PLACE(.buffer = image, .pitch = 8);
  uint32_t words[] = {1, 2, 3, 4};
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_fails(rein_copy_box(on->stream, left, REIN_PLACE(.host = words), REIN_DIM(4, 2)),
               REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "pinned");
  assert_ok(rein_copy_box(on->stream, left, REIN_PLACE(.buffer = image, .pitch = 8, .x = 4),
                          REIN_DIM(4, 2)));
  assert_ok(rein_capture_end(&capture, &graph));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_upload(on->stream, image, 0, words, sizeof words));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_ok(rein_download(on->stream, words, image, 0, sizeof words));
  assert_memory_equal(words, ((uint32_t[]){2, 2, 4, 4}), sizeof words);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_kernel_fills_pitched_rows),
      DEVICE_TEST(random_boxes_move_what_loops_move),
      DEVICE_TEST(a_box_must_fit_and_not_overlap),
      DEVICE_TEST(a_box_between_buffers_can_be_captured),
  };
  return RUN_DEVICE_TESTS(tests);
}
