#include "support/suite.h"

#define SHAPE(grid_, block_) REIN_LAUNCH(.grid = grid_, .block = block_)

static void assert_shape(const test_device *on, const rein_launch_desc *desc,
                         const uint32_t expected[7]) {
  HOLD(rein_function, shape, new_kernel(on->context, "shape"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 28));
  uint32_t found[7];
  assert_ok(rein_launch(on->stream, shape, desc, REIN_ARGS(out)));
  assert_ok(rein_download(on->stream, found, out, 0, sizeof found));
  assert_memory_equal(found, expected, sizeof found);
}

static void omitted_dimensions_count_as_one(void **state) {
  assert_shape(*state, SHAPE(REIN_DIM(3), REIN_DIM(33)), (uint32_t[]){99, 3, 1, 1, 33, 1, 1});
  assert_shape(*state, SHAPE(REIN_DIM(2, 3), REIN_DIM(4, 5)), (uint32_t[]){120, 2, 3, 1, 4, 5, 1});
  assert_shape(*state, SHAPE(REIN_DIM(2, 3, 4), REIN_DIM(5, 6, 7)),
               (uint32_t[]){5040, 2, 3, 4, 5, 6, 7});
  assert_shape(*state, REIN_LAUNCH(.grid = {1, 2, 0, -1}, .block = {2, 3, 4, 0}),
               (uint32_t[]){24, 2, 1, 1, 3, 4, 1});
}

static void an_empty_grid_launches_nothing_but_is_checked(void **state) {
  const test_device *on = *state;
  assert_shape(on, SHAPE(REIN_DIM(0), REIN_DIM(32)), (uint32_t[7]){0});
  assert_shape(on, SHAPE(REIN_DIM(4, 0), REIN_DIM(32)), (uint32_t[7]){0});
  assert_shape(on, SHAPE(REIN_DIM(4, 4, 0), REIN_DIM(32)), (uint32_t[7]){0});
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  assert_fails(rein_launch(on->stream, store, SHAPE(REIN_DIM(0), REIN_DIM(1)), REIN_NO_ARGS),
               REIN_ERROR_ARGUMENT_MISMATCH, "store");
}

static void bad_shapes_name_the_value_and_the_limit(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, nothing, new_kernel(on->context, "nothing"));
  const rein_dim one = REIN_DIM(1);
  const struct {
    rein_dim grid, block;
    const char *value, *limit;
  } cases[] = {
      {one, REIN_DIM(2048), "2048", "1024"},
      {one, REIN_DIM(64, 32), "2048", "1024"},
      {one, REIN_DIM(1, 1, 65), "65", "64"},
      {one, REIN_DIM(0x100000001), "4294967297", "1024"},
      {one, REIN_DIM(INT64_MAX, INT64_MAX), "9223372036854775807", "1024"},
      {REIN_DIM(0x100000001), one, "4294967297", "2147483647"},
      {REIN_DIM(1, 65536), one, "65536", "65535"},
      {REIN_DIM(1, 1, 65536), one, "65536", "65535"},
      {REIN_DIM(-1), one, "-1", "grid"},
      {REIN_DIM(0, -1), one, "-1", "grid"},
      {one, REIN_DIM(-1, -1), "-1", "block"},
      {one, REIN_DIM(0), "0", "block"},
      {one, REIN_DIM(8, 0), "0", "block"},
      {REIN_DIM(0), REIN_DIM(0), "0", "block"},
      {{0, 1, 1, 1}, one, "grid", "REIN_DIM"},
      {one, {0, 1, 1, 1}, "block", "REIN_DIM"},
      {{4, 1, 1, 1}, one, "grid", "4"},
  };
  for (size_t i = 0; i < RN_COUNT(cases); i++) {
    assert_fails(
        rein_launch(on->stream, nothing, SHAPE(cases[i].grid, cases[i].block), REIN_NO_ARGS),
        REIN_ERROR_INVALID_VALUE, cases[i].value);
    assert_message(cases[i].limit);
  }
  assert_fails(rein_launch(on->stream, nothing, NULL, REIN_NO_ARGS), REIN_ERROR_INVALID_VALUE, "");
  assert_ok(rein_launch(on->stream, nothing, SHAPE(REIN_DIM(1, 65535), one), REIN_NO_ARGS));
  assert_ok(rein_launch(on->stream, nothing, SHAPE(one, REIN_DIM(4, 4, 64)), REIN_NO_ARGS));
  assert_ok(rein_stream_synchronize(on->stream));
}

static void the_kernels_own_limit_is_checked(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, bounded, new_kernel(on->context, "at_most_128_threads"));
  assert_ok(rein_launch(on->stream, bounded, SHAPE(REIN_DIM(1), REIN_DIM(128)), REIN_NO_ARGS));
  assert_fails(rein_launch(on->stream, bounded, SHAPE(REIN_DIM(1), REIN_DIM(129)), REIN_NO_ARGS),
               REIN_ERROR_INVALID_VALUE, "129");
  assert_message("at_most_128_threads");
}

static rein_status launch_with_shared(const test_device *on, rein_function kernel, rein_buffer out,
                                      uint64_t bytes) {
  return rein_launch(on->stream, kernel,
                     REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1), .shared_bytes = bytes),
                     REIN_ARGS(out, (uint32_t)bytes - 4));
}

static void shared_memory_is_opted_in_to_and_counts_the_static_part(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, kernel, new_kernel(on->context, "through_shared"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 4));
  uint64_t limit =
      (uint64_t)device_attribute(on->device, REIN_DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  const uint64_t sizes[] = {4, 48 * RN_KIB, 64 * RN_KIB, 16, limit - 1024};
  for (size_t i = 0; i < RN_COUNT(sizes); i++) {
    if (sizes[i] > limit - 1024) continue;
    assert_ok(launch_with_shared(on, kernel, out, sizes[i]));
    assert_int_equal(read_word(on->stream, out, 0), sizes[i] - 4);
  }
  assert_fails(launch_with_shared(on, kernel, out, limit - 1020), REIN_ERROR_INVALID_VALUE,
               "shared");
  assert_message_number(limit - 1020);
  assert_message_number(limit);
  assert_fails(launch_with_shared(on, kernel, out, 0x100000008), REIN_ERROR_INVALID_VALUE,
               "shared");
  assert_fails(launch_with_shared(on, kernel, out, UINT64_MAX), REIN_ERROR_INVALID_VALUE, "shared");
}

static void a_cooperative_grid_must_fit(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, shape, new_kernel(on->context, "shape"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 28));
  rein_launch_desc *desc = REIN_LAUNCH(.cooperative = 1, .grid = REIN_DIM(2), .block = REIN_DIM(8));
  assert_shape(on, desc, (uint32_t[]){16, 2, 1, 1, 8, 1, 1});
  desc->grid = REIN_DIM(1 << 24);
  assert_fails(rein_launch(on->stream, shape, desc, REIN_ARGS(out)),
               REIN_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "");
  assert_int_equal(read_word(on->stream, out, 0), 0);
}

static void launches_are_queued_in_order_with_their_arguments_copied(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 16));
  uint64_t address = address_of(out);
  uint32_t value = 0, found[4];
  void *params[] = {&address, &value};
  test_gate *gate = test_gate_shut(on->stream);
  for (value = 0; value < 8; value++) {
    address = address_of(out) + value % 4 * 4;
    assert_ok(rein_launch_unchecked(on->stream, store, ONE_THREAD, params));
  }
  test_gate_open(gate);
  assert_ok(rein_download(on->stream, found, out, 0, sizeof found));
  assert_memory_equal(found, ((uint32_t[]){4, 5, 6, 7}), sizeof found);
}

static void the_unchecked_form_still_checks_the_shape(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, nothing, new_kernel(on->context, "nothing"));
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  assert_ok(rein_launch_unchecked(on->stream, nothing, ONE_THREAD, NULL));
  assert_fails(rein_launch_unchecked(on->stream, nothing, SHAPE(REIN_DIM(1), REIN_DIM(2048)), NULL),
               REIN_ERROR_INVALID_VALUE, "2048");
  assert_int_not_equal(rein_launch_unchecked(on->stream, store, ONE_THREAD, NULL), REIN_OK);
}

static void everything_must_be_from_the_streams_context(void **state) {
  const test_device *on = *state;
  HOLD(rein_context, other, new_private_context(on->device));
  HOLD(rein_stream, stream, new_stream(other));
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_buffer, stray, new_zeroed(stream, 4));
  assert_ok(rein_buffer_set_label(stray, "stray"));
  assert_fails(rein_launch(stream, store, ONE_THREAD, REIN_ARGS(stray, 1)),
               REIN_ERROR_INVALID_CONTEXT, "store");
  assert_fails(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(stray, 1)),
               REIN_ERROR_INVALID_CONTEXT, "stray");
}

static void hot_handles_notice_a_release_and_a_capture(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 4));
  for (int i = 0; i < 300; i++) /* enough to turn them hot */
    assert_ok(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(out, 1)));
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  REIN_SCOPED(rein_buffer, same);
  assert_ok(rein_buffer_clone(out, &same));
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(out, 2)));
  assert_ok(rein_capture_end(&capture, &graph));
  rein_buffer stale = out;
  assert_ok(rein_buffer_release(&out));
  assert_fails(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(stale, 3)),
               REIN_ERROR_STALE_HANDLE, "argument 1");
  assert_ok(rein_function_release(&store)); /* the graph keeps its module */
  assert_int_equal(read_word(on->stream, same, 0), 1);
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(read_word(on->stream, same, 0), 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(omitted_dimensions_count_as_one),
      DEVICE_TEST(an_empty_grid_launches_nothing_but_is_checked),
      DEVICE_TEST(bad_shapes_name_the_value_and_the_limit),
      DEVICE_TEST(the_kernels_own_limit_is_checked),
      DEVICE_TEST(shared_memory_is_opted_in_to_and_counts_the_static_part),
      DEVICE_TEST(a_cooperative_grid_must_fit),
      DEVICE_TEST(launches_are_queued_in_order_with_their_arguments_copied),
      DEVICE_TEST(the_unchecked_form_still_checks_the_shape),
      DEVICE_TEST(hot_handles_notice_a_release_and_a_capture),
      DEVICE_TEST(everything_must_be_from_the_streams_context),
  };
  return RUN_DEVICE_TESTS(tests);
}
