#include "base/thread.h"
#include "memory/rows.h"

static rein_buffer new_flags(const test_device *on, _Atomic uint64_t **host) {
  if (!test_supports(on, REIN_FEATURE_STREAM_VALUES)) skip();
  rein_buffer flags = new_cleared(on->stream, 16, REIN_BUFFER(.kind = REIN_MEMORY_PINNED));
  assert_ok(rein_stream_synchronize(on->stream));
  assert_ok(rein_buffer_host(flags, (void **)host));
  return flags;
}

static void the_host_lets_a_kernel_go_and_learns_of_its_end(void **state) {
  const test_device *on = *state;
  const struct {
    size_t size;
    rein_wait_condition condition;
    uint64_t value, too_early, enough;
  } waits[] = {
      {4, REIN_WAIT_GEQ, 5, 4, 6},
      {4, REIN_WAIT_GEQ, 1, UINT32_MAX, 1},
      {8, REIN_WAIT_GEQ, UINT64_C(1) << 40, 7, UINT64_C(1) << 41},
      {8, REIN_WAIT_EQ, 5, 6, 5},
      {4, REIN_WAIT_AND, 12, 3, 8},
      {4, REIN_WAIT_NOR, UINT32_MAX - 1, 1, 2},
  };
  _Atomic uint64_t *host;
  HOLD(rein_buffer, flags, new_flags(on, &host));
  HOLD(rein_function, marker, new_marker(on->context));
  HOLD(rein_buffer, word, new_cleared(on->stream, 4, NULL));
  mark_rows(on->stream, marker, word, 0, 1, 1);
  for (size_t i = 0; i < RN_COUNT(waits); i++) {
    assert_int_equal(word_at(on->stream, word, 0), i + 1);
    host[0] = waits[i].too_early;
    assert_ok(rein_stream_wait_value(on->stream, flags, 0, waits[i].size, waits[i].condition,
                                     waits[i].value));
    mark_rows(on->stream, marker, word, 0, 1, 1);
    assert_ok(rein_stream_write_value(on->stream, flags, 8, 8, UINT64_MAX - i));
    rn_sleep_ns(10 * RN_NS_PER_MS);
    uint64_t seen_early = host[1];
    host[0] = waits[i].enough;
    assert_ok(rein_stream_synchronize(on->stream));
    assert_int_not_equal(seen_early, UINT64_MAX - i);
    assert_int_equal(host[1], UINT64_MAX - i);
  }
}

static void a_write_follows_what_a_batched_stream_holds(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_STREAM_VALUES)) skip();
  REIN_SCOPED(rein_stream, batched);
  assert_ok(rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_BATCHED), &batched));
  HOLD(rein_buffer, words, new_cleared(batched, 8, NULL));
  assert_ok(rein_stream_synchronize(batched));
  assert_ok(rein_fill(batched, words, 4, "\xff", 1, 4));
  assert_ok(rein_stream_write_value(batched, words, 0, 4, 9));
  assert_ok(rein_stream_wait_value(on->stream, words, 0, 4, REIN_WAIT_EQ, 9));
  assert_int_equal(word_at(on->stream, words, 4), UINT32_MAX);
}

static void a_graph_keeps_the_word_that_it_captured(void **state) {
  const test_device *on = *state;
  _Atomic uint64_t *host;
  HOLD(rein_buffer, flags, new_flags(on, &host));
  HOLD(rein_buffer, word, new_cleared(on->stream, 4, NULL));
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_stream_write_value(on->stream, word, 0, 4, 3));
  assert_ok(rein_stream_wait_value(on->stream, word, 0, 4, REIN_WAIT_EQ, 3));
  assert_ok(rein_stream_write_value(on->stream, flags, 0, 8, 4));
  assert_ok(rein_capture_end(&capture, &graph));
  assert_ok(rein_buffer_release(&word));
  assert_int_equal(device_stats(on->context).live_buffers, 1);
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_stream_synchronize(on->stream));
  assert_int_equal(host[0], 0);
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_ok(rein_stream_synchronize(on->stream));
  assert_int_equal(host[0], 4);
}

static void each_broken_rule_is_named(void **state) {
  const test_device *on = *state;
  _Atomic uint64_t *host;
  HOLD(rein_buffer, flags, new_flags(on, &host));
  HOLD(rein_buffer, managed, new_cleared(on->stream, 8, REIN_BUFFER(.kind = REIN_MEMORY_MANAGED)));
  const rein_status invalid = REIN_ERROR_INVALID_VALUE;
  assert_fails(rein_stream_write_value(on->stream, flags, 0, 2, 0), invalid, "4 or 8");
  assert_fails(rein_stream_write_value(on->stream, flags, 4, 8, 0), invalid, "not aligned");
  assert_fails(rein_stream_write_value(on->stream, flags, 0, 4, UINT64_C(1) << 32), invalid,
               "does not fit");
  assert_fails(rein_stream_write_value(on->stream, flags, 16, 4, 0), REIN_ERROR_OUT_OF_BOUNDS,
               "past the end");
  assert_fails(rein_stream_write_value(on->stream, managed, 0, 4, 0), invalid, "managed");
  assert_fails(rein_stream_wait_value(on->stream, flags, 0, 4, 4, 0), invalid, "REIN_WAIT_");
}

static void a_drivers_pool_has_no_word_to_watch(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_DRIVER_POOLS)) skip();
  REIN_SCOPED(rein_driver_pool, pool);
  assert_ok(rein_driver_pool_wrap(on->context, NULL, &pool));
  HOLD(rein_buffer, word, new_cleared(on->stream, 8, REIN_BUFFER(.driver_pool = pool)));
  assert_fails(rein_stream_write_value(on->stream, word, 4, 4, 1), REIN_ERROR_INVALID_VALUE,
               "a driver's pool");
  assert_fails(rein_stream_wait_value(on->stream, word, 0, 8, REIN_WAIT_EQ, 0),
               REIN_ERROR_INVALID_VALUE, "a driver's pool");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(the_host_lets_a_kernel_go_and_learns_of_its_end),
      DEVICE_TEST(a_write_follows_what_a_batched_stream_holds),
      DEVICE_TEST(a_graph_keeps_the_word_that_it_captured),
      DEVICE_TEST(each_broken_rule_is_named),
      DEVICE_TEST(a_drivers_pool_has_no_word_to_watch),
  };
  return RUN_DEVICE_TESTS(tests);
}
