/* Zeroed buffers, and sizes in elements. */
#include "support/suite.h"

static void a_zeroed_buffer_is_zero_when_it_is_reused(void **state) {
  const test_device *on = *state;
  static const char zeros[64];
  for (rein_memory_kind kind = REIN_MEMORY_DEVICE; kind <= REIN_MEMORY_PINNED; kind++) {
    for (size_t size = 0; size <= sizeof zeros; size += 7) {
      char got[sizeof zeros];
      rein_buffer dirty = new_buffer(on->stream, sizeof zeros, kind);
      fill_words(on->stream, dirty, UINT32_MAX);
      assert_ok(rein_buffer_release(&dirty));
      assert_ok(rein_stream_synchronize(on->stream));
      REIN_SCOPED(rein_buffer, buffer);
      assert_ok(rein_buffer_create_zeroed(on->stream, size, REIN_BUFFER(.kind = kind), &buffer));
      assert_ok(rein_download(on->stream, got, buffer, 0, size));
      assert_memory_equal(got, zeros, size);
    }
  }
}

static void a_count_that_overflows_fails_its_call(void **state) {
  const test_device *on = *state;
  const size_t wraps = SIZE_MAX / sizeof(double) + 2;
  double host[2];
  assert_int_equal(REIN_BYTES(*host, 3), 24);
  assert_int_equal(REIN_BYTES(char, -2), SIZE_MAX);
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, sizeof host));
  rein_buffer other;
  assert_fails(rein_buffer_create(on->stream, REIN_BYTES(double, wraps), NULL, &other),
               REIN_ERROR_OUT_OF_MEMORY, "");
  assert_fails(rein_download(on->stream, host, buffer, REIN_BYTES(double, wraps), 8),
               REIN_ERROR_OUT_OF_BOUNDS, "");
  assert_fails(rein_upload(on->stream, buffer, 8, host, REIN_BYTES(double, wraps)),
               REIN_ERROR_OUT_OF_BOUNDS, "");
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(a_zeroed_buffer_is_zero_when_it_is_reused),
                                     DEVICE_TEST(a_count_that_overflows_fails_its_call)};
  return RUN_DEVICE_TESTS(tests);
}
