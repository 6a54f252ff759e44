#include "memory/rows.h"

enum { ROWS = 1100, WORDS = 8, PITCH = 4 * WORDS };

/* Copies the rows in reverse, with an empty copy at the end. */
static void queue_reversal(rein_stream stream, rein_buffer to, rein_buffer from) {
  static rein_copy_item copies[ROWS + 1];
  for (size_t row = 0; row < ROWS; row++)
    copies[row] = (rein_copy_item){to, (ROWS - 1 - row) * PITCH, from, row * PITCH, PITCH};
  copies[ROWS] = (rein_copy_item){to, 0, from, 0, 0};
  assert_ok(rein_copy_batch(stream, copies, ROWS + 1));
}

static void assert_reversed(rein_stream stream, rein_buffer buffer) {
  static uint32_t words[ROWS][WORDS];
  assert_ok(rein_download(stream, words, buffer, 0, sizeof words));
  for (unsigned row = 0; row < ROWS; row++)
    for (unsigned x = 0; x < WORDS; x++)
      assert_int_equal(words[row][x], MARK(x, ROWS - 1 - row));
}

static void a_batch_follows_a_kernel_on_every_kind_of_stream(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_stream, null);
  REIN_SCOPED(rein_stream, batched);
  HOLD(rein_function, marker, new_marker(on->context));
  assert_ok(rein_stream_wrap(on->context, NULL, &null));
  assert_ok(rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_BATCHED), &batched));
  const rein_stream streams[] = {on->stream, null, batched};
  for (size_t i = 0; i < RN_COUNT(streams); i++) {
    for (rein_memory_kind kind = REIN_MEMORY_DEVICE; kind <= REIN_MEMORY_MANAGED; kind++) {
      HOLD(rein_buffer, from, new_cleared(streams[i], ROWS * PITCH, NULL));
      HOLD(rein_buffer, to, new_cleared(streams[i], ROWS * PITCH, REIN_BUFFER(.kind = kind)));
      mark_rows(streams[i], marker, from, PITCH, WORDS, ROWS);
      queue_reversal(streams[i], to, from);
      assert_ok(rein_buffer_release(&from));
      assert_reversed(streams[i], to);
    }
  }
}

static void a_captured_batch_runs_with_its_graph(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, marker, new_marker(on->context));
  HOLD(rein_buffer, from, new_cleared(on->stream, ROWS * PITCH, NULL));
  HOLD(rein_buffer, to, new_cleared(on->stream, ROWS * PITCH, NULL));
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  assert_ok(rein_capture_begin(on->stream, &capture));
  queue_reversal(on->stream, to, from);
  assert_ok(rein_capture_end(&capture, &graph));
  mark_rows(on->stream, marker, from, PITCH, WORDS, ROWS);
  assert_ok(rein_buffer_release(&from));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_reversed(on->stream, to);
}

static void a_bad_copy_is_named_and_nothing_is_queued(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, from, new_cleared(on->stream, 16, NULL));
  HOLD(rein_buffer, to, new_cleared(on->stream, 16, NULL));
  assert_ok(rein_fill(on->stream, from, 0, "x", 1, 16));
  rein_copy_item copies[] = {{to, 0, from, 0, 4}, {to, 4, from, 0, 4}, {to, 14, from, 0, 4}};
  assert_fails(rein_copy_batch(on->stream, copies, 3), REIN_ERROR_OUT_OF_BOUNDS, "copies[2]: ");
  copies[2] = (rein_copy_item){from, 8, to, 7, 4};
  assert_fails(rein_copy_batch(on->stream, copies, 3), REIN_ERROR_INVALID_VALUE,
               "copies[1] writes bytes that copies[2]");
  assert_int_equal(word_at(on->stream, to, 0), 0);
  assert_ok(rein_copy_batch(on->stream, NULL, 0));
}

static bool overlap(uint64_t first, uint64_t first_size, uint64_t second, uint64_t second_size) {
  return first_size && second_size && first < second + second_size && second < first + first_size;
}

static void just_the_batches_whose_order_would_matter_are_refused(void **state) {
  const test_device *on = *state;
  enum { SIZE = 96, LONGEST = 12, COUNT = 4, TRIALS = 2000 };
  HOLD(rein_buffer, bytes, new_cleared(on->stream, SIZE + LONGEST, NULL));
  uint64_t seed = 20;
  unsigned refused = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    rein_copy_item copies[COUNT];
    bool clashes = false;
    for (int i = 0; i < COUNT; i++) {
      copies[i] =
          (rein_copy_item){.to = bytes, .from = bytes, .size = test_random(&seed) % LONGEST};
      copies[i].to_offset = test_random(&seed) % SIZE;
      copies[i].from_offset = test_random(&seed) % SIZE;
    }
    for (const rein_copy_item *a = copies; a < copies + COUNT; a++)
      for (const rein_copy_item *b = copies; b < copies + COUNT; b++)
        clashes |= overlap(a->to_offset, a->size, b->from_offset, b->size) ||
                   (a != b && overlap(a->to_offset, a->size, b->to_offset, b->size));
    assert_int_equal(rein_copy_batch(on->stream, copies, COUNT),
                     clashes ? REIN_ERROR_INVALID_VALUE : REIN_OK);
    refused += clashes;
  }
  assert_in_range(refused, TRIALS / 10, TRIALS - TRIALS / 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_batch_follows_a_kernel_on_every_kind_of_stream),
      DEVICE_TEST(a_captured_batch_runs_with_its_graph),
      DEVICE_TEST(a_bad_copy_is_named_and_nothing_is_queued),
      DEVICE_TEST(just_the_batches_whose_order_would_matter_are_refused),
  };
  return RUN_DEVICE_TESTS(tests);
}
