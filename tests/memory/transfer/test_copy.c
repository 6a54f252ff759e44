#include "support/suite.h"

enum { SIZE = 4096, KINDS = 3 };

typedef struct model {
  rein_buffer buffers[KINDS];
  unsigned char bytes[KINDS][SIZE];
  uint64_t seed;
} model;

static size_t below(model *m, size_t bound) {
  return (size_t)(test_random(&m->seed) % bound);
}

/* One random upload, fill or copy, done to the buffers and to the host's model of them. */
static void take_a_step(rein_stream stream, model *m) {
  size_t to = below(m, KINDS), from = (to + 1 + below(m, KINDS - 1)) % KINDS;
  size_t size = below(m, SIZE / 2), at = below(m, SIZE - size + 1), unit = 1U << below(m, 3);
  size_t from_at = below(m, SIZE - size + 1);
  unsigned char data[SIZE] = {0};
  for (size_t i = 0; i < size + unit; i++)
    data[i] = (unsigned char)below(m, 256);
  switch (below(m, 3)) {
  case 0:
    assert_ok(rein_upload(stream, m->buffers[to], at, data, size));
    memcpy(m->bytes[to] + at, data, size);
    break;
  case 1:
    assert_ok(rein_copy(stream, m->buffers[to], at, m->buffers[from], from_at, size));
    memcpy(m->bytes[to] + at, m->bytes[from] + from_at, size);
    break;
  default:
    at -= at % unit, size -= size % unit;
    assert_ok(rein_fill(stream, m->buffers[to], at, data, unit, size));
    for (size_t i = 0; i < size; i++)
      m->bytes[to][at + i] = data[i % unit];
  }
}

static void random_copies_match_a_model(void **state) {
  const test_device *on = *state;
  model m = {.seed = 1};
  unsigned char found[SIZE];
  for (int kind = 0; kind < KINDS; kind++) {
    m.buffers[kind] = new_buffer(on->stream, SIZE, kind);
    fill_words(on->stream, m.buffers[kind], 0);
  }
  for (size_t step = 0; step < 600; step++) {
    take_a_step(on->stream, &m);
    if (step % 10 != 9) continue;
    assert_ok(rein_download(on->stream, found, m.buffers[step % KINDS], 0, SIZE));
    assert_memory_equal(found, m.bytes[step % KINDS], SIZE);
  }
  for (int kind = 0; kind < KINDS; kind++)
    assert_ok(rein_buffer_release(&m.buffers[kind]));
}

static void every_copy_is_bounds_checked_and_then_does_nothing(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, small, new_zeroed(on->stream, 64));
  HOLD(rein_buffer, large, new_buffer(on->stream, 256, REIN_MEMORY_PINNED));
  const size_t ranges[][2] = {{0, 68}, {68, 0}, {60, 8}, {SIZE_MAX - 3, 8}, {8, SIZE_MAX - 3}};
  char host[256] = "not zero";
  rein_stream stream = on->stream;
  assert_ok(rein_buffer_set_label(small, "small"));
  for (size_t i = 0; i < RN_COUNT(ranges); i++) {
    size_t at = ranges[i][0], size = ranges[i][1];
    assert_fails(rein_upload(stream, small, at, host, size), REIN_ERROR_OUT_OF_BOUNDS, "small");
    assert_fails(rein_download(stream, host, small, at, size), REIN_ERROR_OUT_OF_BOUNDS, "64");
    assert_fails(rein_fill(stream, small, at, host, 4, size), REIN_ERROR_OUT_OF_BOUNDS, "small");
    assert_fails(rein_copy(stream, small, at, large, 0, size), REIN_ERROR_OUT_OF_BOUNDS, "");
    assert_fails(rein_copy(stream, large, 0, small, at, size), REIN_ERROR_OUT_OF_BOUNDS, "");
    assert_fails(rein_upload_async(stream, small, at, large, 0, size), REIN_ERROR_OUT_OF_BOUNDS,
                 "");
    assert_fails(rein_download_async(stream, large, 0, small, at, size), REIN_ERROR_OUT_OF_BOUNDS,
                 "");
  }
  assert_fails(rein_upload_async(stream, small, 0, large, 254, 4), REIN_ERROR_OUT_OF_BOUNDS, "256");
  assert_string_equal(host, "not zero");
  assert_int_equal(read_word(stream, small, 0) | read_word(stream, small, 15), 0);
  assert_ok(rein_upload(stream, small, 64, host, 0));
}

static void malformed_copies_are_refused(void **state) {
  const test_device *on = *state;
  rein_stream stream = on->stream;
  HOLD(rein_buffer, buffer, new_zeroed(stream, 64));
  HOLD(rein_buffer, other, new_zeroed(stream, 64));
  REIN_SCOPED(rein_buffer, odd);
  assert_ok(rein_buffer_view(buffer, 1, 32, &odd));
  assert_fails(rein_upload(stream, buffer, 0, NULL, 4), REIN_ERROR_INVALID_VALUE, "NULL");
  assert_fails(rein_download(stream, NULL, buffer, 0, 4), REIN_ERROR_INVALID_VALUE, "NULL");
  assert_fails(rein_fill(stream, buffer, 0, NULL, 4, 4), REIN_ERROR_INVALID_VALUE, "NULL");
  assert_fails(rein_fill(stream, buffer, 0, "abc", 3, 6), REIN_ERROR_INVALID_VALUE, "3");
  assert_fails(rein_fill(stream, buffer, 0, "abc", 0, 0), REIN_ERROR_INVALID_VALUE, "0");
  assert_fails(rein_fill(stream, buffer, 2, "abc", 4, 8), REIN_ERROR_INVALID_VALUE, "multiple");
  assert_fails(rein_fill(stream, buffer, 0, "abc", 4, 6), REIN_ERROR_INVALID_VALUE, "multiple");
  assert_fails(rein_fill(stream, odd, 0, "abc", 4, 8), REIN_ERROR_INVALID_VALUE, "multiple");
  assert_fails(rein_copy(stream, buffer, 0, buffer, 7, 8), REIN_ERROR_INVALID_VALUE, "overlap");
  assert_fails(rein_copy(stream, odd, 0, buffer, 8, 8), REIN_ERROR_INVALID_VALUE, "overlap");
  assert_ok(rein_copy(stream, buffer, 0, buffer, 8, 8));
  assert_fails(rein_upload_async(stream, buffer, 0, other, 0, 4), REIN_ERROR_INVALID_VALUE,
               "pinned");
  assert_fails(rein_download_async(stream, other, 0, buffer, 0, 4), REIN_ERROR_INVALID_VALUE,
               "pinned");
}

static void the_source_may_be_reused_when_upload_returns(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, pinned, new_buffer(on->stream, 4, REIN_MEMORY_PINNED));
  uint32_t pageable;
  /* The driver itself would read pinned memory only when the stream reaches the copy. */
  uint32_t *const sources[] = {&pageable, host_of(pinned)};
  for (size_t i = 0; i < RN_COUNT(sources) * KINDS; i++) {
    HOLD(rein_buffer, buffer, new_buffer(on->stream, 4, (rein_memory_kind)(i % KINDS)));
    uint32_t *source = sources[i / KINDS];
    *source = 11;
    test_gate_open_after(test_gate_shut(on->stream), 10);
    assert_ok(rein_upload(on->stream, buffer, 0, source, 4));
    *source = 22;
    assert_int_equal(read_word(on->stream, buffer, 0), 11);
  }
}

static void download_waits_for_the_stream_at_any_size(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 4));
  HOLD(rein_buffer, pinned, new_buffer(on->stream, 4, REIN_MEMORY_PINNED));
  uint32_t *word = host_of(pinned);
  test_gate_open_after(test_gate_shut(on->stream), 20);
  assert_ok(rein_download(on->stream, word, buffer, 0, 0));
  assert_int_equal(test_gates_shut(), 0);

  test_gate_open_after(test_gate_shut(on->stream), 20);
  fill_words(on->stream, buffer, 6);
  assert_ok(rein_download(on->stream, word, buffer, 0, 4));
  assert_int_equal(*word, 6);
}

static void async_copies_take_offsets_and_do_not_wait(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 16));
  HOLD(rein_buffer, pinned, new_buffer(on->stream, 16, REIN_MEMORY_PINNED));
  char *text = host_of(pinned);
  memcpy(text, "..abcd.........", 16);
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_upload_async(on->stream, buffer, 5, pinned, 2, 4));
  assert_ok(rein_download_async(on->stream, pinned, 9, buffer, 6, 3));
  assert_int_equal(text[9], '.');
  test_gate_open(gate);
  assert_ok(rein_stream_synchronize(on->stream));
  assert_string_equal(text, "..abcd...bcd...");
}

static void another_contexts_buffer_is_refused(void **state) {
  const test_device *on = *state;
  HOLD(rein_context, other, new_private_context(on->device));
  HOLD(rein_stream, stream, new_stream(other));
  HOLD(rein_buffer, here, new_zeroed(stream, 4));
  HOLD(rein_buffer, there, new_zeroed(on->stream, 4));
  char host[4] = "";
  assert_ok(rein_buffer_set_label(there, "stray"));
  assert_fails(rein_upload(stream, there, 0, host, 4), REIN_ERROR_INVALID_CONTEXT, "stray");
  assert_fails(rein_download(stream, host, there, 0, 4), REIN_ERROR_INVALID_CONTEXT, "stray");
  assert_fails(rein_fill(stream, there, 0, host, 1, 4), REIN_ERROR_INVALID_CONTEXT, "stray");
  assert_fails(rein_copy(stream, here, 0, there, 0, 4), REIN_ERROR_INVALID_CONTEXT, "stray");
  assert_fails(rein_copy(stream, there, 0, here, 0, 4), REIN_ERROR_INVALID_CONTEXT, "stray");
  assert_fails(rein_buffer_use(there, stream), REIN_ERROR_INVALID_CONTEXT, "stray");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(random_copies_match_a_model),
      DEVICE_TEST(every_copy_is_bounds_checked_and_then_does_nothing),
      DEVICE_TEST(malformed_copies_are_refused),
      DEVICE_TEST(the_source_may_be_reused_when_upload_returns),
      DEVICE_TEST(download_waits_for_the_stream_at_any_size),
      DEVICE_TEST(async_copies_take_offsets_and_do_not_wait),
      DEVICE_TEST(another_contexts_buffer_is_refused),
  };
  return RUN_DEVICE_TESTS(tests);
}
