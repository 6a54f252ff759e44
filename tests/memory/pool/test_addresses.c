/* Buffers that grow, hints for managed memory, and what is known of an address. */
#include "memory/rows.h"

static void a_buffer_grows_in_place_under_queued_work(void **state) {
  const test_device *on = *state;
  const size_t grown = 9 * RN_MIB;
  REIN_SCOPED(rein_function, marker);
  REIN_SCOPED(rein_buffer, buffer);
  marker = new_marker(on->context);
  uint64_t live = device_stats(on->context).live_bytes;
  buffer = new_cleared(on->stream, 1000, REIN_BUFFER(.max_size = (uint64_t)1 << 36));
  uint64_t address = address_of(buffer);
  mark_rows(on->stream, marker, buffer, 0, 250, 1);
  assert_fails(rein_fill(on->stream, buffer, 1000, "", 1, 1), REIN_ERROR_OUT_OF_BOUNDS, "1000");

  assert_ok(rein_buffer_grow(buffer, grown));
  assert_ok(rein_buffer_grow(buffer, 1));
  assert_int_equal(address_of(buffer), address);
  assert_int_equal(device_stats(on->context).live_bytes, live + grown);
  assert_ok(rein_fill(on->stream, buffer, 1000, "", 1, grown - 1000));
  mark_rows(on->stream, marker, buffer, RN_MIB, 250, 9);
  assert_int_equal(word_at(on->stream, buffer, 996), 2 * MARK(249, 0));
  assert_int_equal(word_at(on->stream, buffer, 8 * RN_MIB), MARK(0, 8));
  assert_ok(rein_buffer_release(&buffer));
  assert_int_equal(device_stats(on->context).live_bytes, live);
}

static void only_a_growable_buffer_grows_and_only_so_far(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, plain);
  REIN_SCOPED(rein_buffer, growable);
  plain = new_cleared(on->stream, 8, NULL);
  assert_fails(rein_buffer_grow(plain, 16), REIN_ERROR_INVALID_VALUE, "max_size");
  assert_fails(rein_buffer_create(on->stream, 9, REIN_BUFFER(.max_size = 8), &growable),
               REIN_ERROR_OUT_OF_BOUNDS, "max_size");
  assert_fails(rein_buffer_create(on->stream, 8, REIN_BUFFER(.max_size = UINT64_MAX), &growable),
               REIN_ERROR_OUT_OF_MEMORY, "addresses");
  assert_fails(rein_buffer_create(on->stream, 8,
                                  REIN_BUFFER(.kind = REIN_MEMORY_PINNED, .max_size = 8),
                                  &growable),
               REIN_ERROR_INVALID_VALUE, "pinned");
  growable = new_cleared(on->stream, 0, REIN_BUFFER(.max_size = 100));
  assert_fails(rein_buffer_grow(growable, 101), REIN_ERROR_OUT_OF_BOUNDS, "is 100");
  assert_ok(rein_buffer_grow(growable, 100));
}

static void hints_leave_managed_results_alone(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_MANAGED_HINTS)) skip();
  REIN_SCOPED(rein_function, marker);
  REIN_SCOPED(rein_buffer, managed);
  REIN_SCOPED(rein_buffer, plain);
  marker = new_marker(on->context);
  managed = new_cleared(on->stream, RN_MIB, REIN_BUFFER(.kind = REIN_MEMORY_MANAGED));
  for (rein_advice advice = REIN_ADVISE_SET_READ_MOSTLY; advice <= REIN_ADVISE_UNSET_ACCESSED_BY;
       advice++) {
    assert_ok(rein_buffer_advise(managed, 0, RN_MIB, advice, on->device));
    assert_ok(rein_prefetch(on->stream, managed, 0, RN_MIB, on->device));
    mark_rows(on->stream, marker, managed, 4096, 8, 256);
    assert_ok(rein_prefetch(on->stream, managed, 4096, 8192, REIN_HOST));
    assert_int_equal(word_at(on->stream, managed, 4096), (unsigned)advice * MARK(0, 1));
  }
  plain = new_cleared(on->stream, 8, NULL);
  assert_fails(rein_prefetch(on->stream, plain, 0, 8, REIN_HOST), REIN_ERROR_INVALID_VALUE,
               "REIN_MEMORY_MANAGED");
  assert_fails(rein_prefetch(on->stream, managed, 1, RN_MIB, REIN_HOST), REIN_ERROR_OUT_OF_BOUNDS,
               "");
  assert_fails(rein_buffer_advise(managed, 0, 8, 7, REIN_HOST), REIN_ERROR_INVALID_VALUE,
               "REIN_ADVISE_");
}

static void an_address_tells_its_kind(void **state) {
  const test_device *on = *state;
  rein_pointer_info info = REIN_POINTER_INFO_INIT;
  for (rein_memory_kind kind = REIN_MEMORY_DEVICE; kind <= REIN_MEMORY_MANAGED; kind++) {
    REIN_SCOPED(rein_buffer, buffer);
    buffer = new_cleared(on->stream, 100, REIN_BUFFER(.kind = kind));
    uint64_t inside = address_of(buffer) + 50;
    assert_ok(rein_pointer_get_info(on->context, inside, &info));
    assert_true(info.known);
    assert_int_equal(info.kind, kind);
    assert_memory_equal(&info.device, &on->device, sizeof info.device);
    assert_in_range(inside, info.base, info.base + info.size - 1);
    assert_int_equal((uintptr_t)info.host, kind == REIN_MEMORY_DEVICE ? 0 : inside);
  }
  assert_ok(rein_pointer_get_info(on->context, (uintptr_t)&info, &info));
  assert_false(info.known || info.size);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_buffer_grows_in_place_under_queued_work),
      DEVICE_TEST(only_a_growable_buffer_grows_and_only_so_far),
      DEVICE_TEST(hints_leave_managed_results_alone),
      DEVICE_TEST(an_address_tells_its_kind),
  };
  return RUN_DEVICE_TESTS(tests);
}
