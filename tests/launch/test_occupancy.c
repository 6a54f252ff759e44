/* Occupancy, limits and cache preferences. */
#include "launch/probe.h"

static void occupancy_gives_the_largest_cooperative_grid(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_function, count);
  REIN_SCOPED(rein_buffer, out);
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  count = probe_kernel(on->context, "count");
  int32_t each, multiprocessors;
  assert_ok(rein_occupancy_blocks(count, 512, 60000, &each));
  assert_in_range(each, 1, 3);
  assert_ok(rein_device_attribute(on->device, REIN_DEVICE_MULTIPROCESSOR_COUNT, &multiprocessors));
  rein_launch_desc *desc = REIN_LAUNCH(.cooperative = 1, .grid = REIN_DIM(each * multiprocessors),
                                       .block = REIN_DIM(512), .shared_bytes = 60000);
  uint32_t words[PROBE_WORDS];
  assert_ok(probe_run(on->stream, count, desc, words));
  assert_int_equal(words[0], each * multiprocessors * 512);

  desc->grid.x++;
  assert_fails(probe_run(on->stream, count, desc, words), REIN_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
               "rein_occupancy_blocks");
  out = probe_output(on->stream);
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_fails(rein_launch(on->stream, count, desc, REIN_ARGS(out)),
               REIN_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "rein_occupancy_blocks");
  assert_ok(rein_capture_end(&capture, &graph));
  assert_fails(rein_occupancy_blocks(count, 0, 0, &each), REIN_ERROR_INVALID_VALUE, "not 0");
  assert_fails(rein_occupancy_blocks(count, 32, 1 << 20, &each), REIN_ERROR_INVALID_VALUE,
               "shared");
}

static void a_suggested_block_keeps_to_its_limits_and_runs(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_function, count);
  count = probe_kernel(on->context, "count");
  int32_t threads, blocks;
  assert_ok(rein_occupancy_suggest(count, NULL, &threads, &blocks));
  assert_in_range(threads, 512, 1024);
  assert_ok(rein_occupancy_suggest(count, REIN_OCCUPANCY(.max_threads = 200), &threads, NULL));
  assert_int_equal(threads, 128);
  assert_ok(rein_occupancy_suggest(count, REIN_OCCUPANCY(.shared_bytes_per_thread = 1000), &threads,
                                   &blocks));
  assert_in_range(threads, 32, 224);
  uint32_t words[PROBE_WORDS];
  assert_ok(
      probe_run(on->stream, count,
                REIN_LAUNCH(.cooperative = 1, .grid = REIN_DIM(blocks), .block = REIN_DIM(threads),
                            .shared_bytes = 1000 * (uint64_t)threads),
                words));
  assert_int_equal(words[0], blocks * threads);
  assert_fails(rein_occupancy_suggest(
                   count, REIN_OCCUPANCY(.shared_bytes = UINT64_MAX, .shared_bytes_per_thread = 2),
                   &threads, NULL),
               REIN_ERROR_INVALID_VALUE, "shared");
}

static uint32_t allocates_with_heap(rein_device device, size_t heap_bytes) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_function, allocate);
  size_t in_force;
  uint32_t words[PROBE_WORDS];
  assert_ok(rein_context_create(device, 0, &context));
  assert_ok(rein_context_set_limit(context, REIN_LIMIT_MALLOC_HEAP_SIZE, heap_bytes));
  assert_ok(rein_context_get_limit(context, REIN_LIMIT_MALLOC_HEAP_SIZE, &in_force));
  assert_true(in_force >= heap_bytes);
  assert_ok(rein_stream_create(context, NULL, &stream));
  allocate = probe_kernel(context, "allocate");
  assert_ok(
      probe_run(stream, allocate, REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1)), words));
  return words[0];
}

static void the_heap_limit_decides_what_malloc_gives(void **state) {
  const test_device *on = *state;
  assert_int_equal(allocates_with_heap(on->device, 8 << 20), 0);
  assert_int_equal(allocates_with_heap(on->device, 64 << 20), 1);
}

static void a_limit_is_not_set_during_a_capture_or_if_unknown(void **state) {
  const test_device *on = *state;
  size_t value;
  assert_int_not_equal(rein_context_get_limit(on->context, 77, &value), REIN_OK);
  assert_contains(rein_last_error()->message, "limit 77");
  REIN_SCOPED(rein_capture, capture);
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_fails(rein_context_set_limit(on->context, REIN_LIMIT_STACK_SIZE, 2048),
               REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "end the capture");
}

static void cache_preferences_are_kept_and_checked(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_function, count);
  count = probe_kernel(on->context, "count");
  rein_cache_preference preference;
  assert_ok(rein_context_set_cache_preference(on->context, REIN_CACHE_PREFER_L1));
  assert_ok(rein_context_get_cache_preference(on->context, &preference));
  assert_int_equal(preference, REIN_CACHE_PREFER_L1);
  assert_ok(rein_context_set_cache_preference(on->context, REIN_CACHE_PREFER_NONE));
  assert_ok(rein_function_set_cache_preference(count, REIN_CACHE_PREFER_SHARED));
  assert_fails(rein_function_set_cache_preference(count, 4), REIN_ERROR_INVALID_VALUE,
               "REIN_CACHE_PREFER");
  assert_fails(rein_context_set_cache_preference(on->context, -1), REIN_ERROR_INVALID_VALUE,
               "REIN_CACHE_PREFER");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(occupancy_gives_the_largest_cooperative_grid),
      DEVICE_TEST(a_suggested_block_keeps_to_its_limits_and_runs),
      DEVICE_TEST(the_heap_limit_decides_what_malloc_gives),
      DEVICE_TEST(a_limit_is_not_set_during_a_capture_or_if_unknown),
      DEVICE_TEST(cache_preferences_are_kept_and_checked),
  };
  return RUN_DEVICE_TESTS(tests);
}
