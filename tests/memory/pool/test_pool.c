/* What the pools keep, count and give back. */
#include <math.h>

#include "memory/pooled.h"

static void a_hit_makes_no_costly_driver_call(void **state) {
  const pooled *on = *state;
  unsigned calls = 0;
  for (int round = 0; round < 50; round++) {
    if (round == 1) calls = costly_driver_calls();
    rein_buffer device = new_pooled(on->stream, RN_MIB), pinned = new_pinned(on->stream, RN_MIB);
    fill_with(on->stream, device, 1);
    assert_ok(rein_buffer_release(&device));
    assert_ok(rein_buffer_release(&pinned));
  }
  assert_int_equal(costly_driver_calls(), calls);
  assert_int_equal(stats_of(on, REIN_MEMORY_DEVICE).misses, 1);
  assert_int_equal(stats_of(on, REIN_MEMORY_DEVICE).hits, 49);
  assert_int_equal(stats_of(on, REIN_MEMORY_PINNED).hits, 49);
}

static void statistics_follow_the_buffers(void **state) {
  const pooled *on = *state;
  for (rein_memory_kind kind = REIN_MEMORY_DEVICE; kind <= REIN_MEMORY_MANAGED; kind++) {
    rein_buffer first, second;
    assert_ok(rein_buffer_create(on->stream, 1000, REIN_BUFFER(.kind = kind), &first));
    assert_ok(rein_buffer_create(on->stream, 24, REIN_BUFFER(.kind = kind), &second));
    assert_ok(rein_buffer_release(&first));
    rein_pool_stats stats = stats_of(on, kind);
    assert_int_equal(stats.caching, kind != REIN_MEMORY_MANAGED);
    assert_int_equal(stats.live_buffers, 1);
    assert_int_equal(stats.live_bytes, 24);
    assert_int_equal(stats.peak_live_bytes, 1024);
    assert_int_equal(stats.held_bytes, kind == REIN_MEMORY_MANAGED ? 24 : 2 * RN_MIB);
    assert_ok(rein_buffer_release(&second));
  }
}

static void statistics_fill_only_the_stated_size(void **state) {
  const pooled *on = *state;
  rein_pool_stats stats = {
      .struct_size = offsetof(rein_pool_stats, live_bytes), .live_buffers = 7, .live_bytes = 7};
  assert_ok(rein_pool_get_stats(on->context, REIN_MEMORY_DEVICE, &stats));
  assert_int_equal(stats.live_buffers, 0);
  assert_int_equal(stats.live_bytes, 7);
  stats.struct_size = 0;
  assert_fails(rein_pool_get_stats(on->context, REIN_MEMORY_DEVICE, &stats),
               REIN_ERROR_INVALID_VALUE, "struct_size");
  assert_fails(rein_pool_set_limit(on->context, 3, 0), REIN_ERROR_INVALID_VALUE, "kind of memory");
}

static void blocks_merge_across_chunks_and_split_again(void **state) {
  const pooled *on = *state;
  rein_buffer parts[8];
  for (size_t i = 0; i < RN_COUNT(parts); i++)
    parts[i] = new_pooled(on->stream, 2 * RN_MIB);
  /* Half are free for any stream, and half only for this one. */
  for (size_t i = 0; i < RN_COUNT(parts); i += 2)
    fill_with(on->stream, parts[i], 1);
  for (size_t i = 0; i < RN_COUNT(parts); i++)
    assert_ok(rein_buffer_release(&parts[i]));

  rein_buffer whole = new_pooled(on->stream, 15 * RN_MIB), rest = new_pooled(on->stream, RN_MIB);
  fill_with(on->stream, whole, 2);
  fill_with(on->stream, rest, 3);
  assert_filled_with(on->stream, whole, 2);
  assert_filled_with(on->stream, rest, 3);
  assert_int_equal(stats_of(on, REIN_MEMORY_DEVICE).held_bytes, 16 * RN_MIB);
  assert_ok(rein_buffer_release(&whole));
  assert_ok(rein_buffer_release(&rest));
}

static void trim_keeps_only_what_is_live(void **state) {
  const pooled *on = *state;
  rein_buffer before = new_pooled(on->stream, 8 * RN_MIB), kept = new_pooled(on->stream, 100);
  rein_buffer after = new_pooled(on->stream, 9 * RN_MIB), pinned = new_pinned(on->stream, RN_MIB);
  fill_with(on->stream, kept, 5);
  fill_with(on->other, after, 6);
  assert_ok(rein_buffer_release(&before));
  assert_ok(rein_buffer_release(&after));
  assert_ok(rein_buffer_release(&pinned));
  assert_ok(rein_pool_trim(on->context));
  assert_int_equal(stats_of(on, REIN_MEMORY_DEVICE).held_bytes, 2 * RN_MIB);
  assert_int_equal(stats_of(on, REIN_MEMORY_PINNED).held_bytes, 0);

  rein_buffer in_the_gap = new_pooled(on->stream, 5 * RN_MIB);
  assert_true(peek_address(in_the_gap) < peek_address(kept));
  fill_with(on->stream, in_the_gap, 7);
  assert_filled_with(on->stream, kept, 5);
  assert_ok(rein_buffer_release(&in_the_gap));
  assert_ok(rein_buffer_release(&kept));
  assert_ok(rein_pool_trim(on->context));
  assert_int_equal(stats_of(on, REIN_MEMORY_DEVICE).held_bytes, 0);
}

static void the_limit_empties_the_pool_and_then_reports(void **state) {
  const pooled *on = *state;
  for (rein_memory_kind kind = REIN_MEMORY_DEVICE; kind <= REIN_MEMORY_MANAGED; kind++) {
    rein_buffer first, second, third;
    assert_ok(rein_pool_set_limit(on->context, kind, 9 * RN_MIB));
    assert_ok(rein_buffer_create(on->stream, 6 * RN_MIB, REIN_BUFFER(.kind = kind), &first));
    fill_with(on->other, first, 1);
    assert_ok(rein_buffer_release(&first));

    rein_error before = *rein_last_error();
    assert_ok(rein_buffer_create(on->stream, 9 * RN_MIB - 1, REIN_BUFFER(.kind = kind), &second));
    assert_string_equal(rein_last_error()->message, before.message);
    assert_fails(rein_buffer_create(on->stream, 300, REIN_BUFFER(.kind = kind), &third),
                 REIN_ERROR_OUT_OF_MEMORY, "asked for 300 bytes; rein holds 9437183");
    assert_contains(rein_last_error()->message, "limit is 9437184");
    assert_true(stats_of(on, kind).peak_held_bytes <= 9 * RN_MIB);
    assert_ok(rein_buffer_release(&second));
  }
}

static void an_impossible_size_is_refused_with_the_figures(void **state) {
  const pooled *on = *state;
  const size_t sizes[] = {(size_t)1 << 42, SIZE_MAX / 2, SIZE_MAX - 100, SIZE_MAX};
  rein_buffer buffer;
  for (size_t i = 0; i < RN_COUNT(sizes); i++)
    assert_fails(rein_buffer_create(on->stream, sizes[i], NULL, &buffer), REIN_ERROR_OUT_OF_MEMORY,
                 " free of ");
  assert_int_equal(stats_of(on, REIN_MEMORY_DEVICE).held_bytes, 0);
}

static void with_caching_off_each_buffer_is_its_own_allocation(void **state) {
  const pooled *on = *state;
  assert_ok(rein_pool_set_caching(on->context, false));
  rein_buffer buffer = new_pooled(on->stream, 1000);
  fill_with(on->stream, buffer, 1);
  assert_int_equal(stats_of(on, REIN_MEMORY_DEVICE).held_bytes, 1000);
  assert_ok(rein_buffer_release(&buffer));
  assert_ok(rein_stream_synchronize(on->stream));
  assert_int_equal(stats_of(on, REIN_MEMORY_DEVICE).held_bytes, 0);
}

static rein_status refuse_to_reserve(rn_cu_address *address, size_t size, size_t alignment,
                                     rn_cu_address wanted, unsigned long long flags) {
  (void)address, (void)size, (void)alignment, (void)wanted, (void)flags;
  return REIN_ERROR_NOT_SUPPORTED;
}

static void plain_chunks_do_not_pile_up_under_growing_sizes(void **state) {
  const pooled *on = *state;
  on->driver->cuMemAddressReserve = refuse_to_reserve;
  for (size_t size = 2 * RN_MIB; size <= 40 * RN_MIB; size += 2 * RN_MIB) {
    rein_buffer buffer = new_pooled(on->stream, size);
    assert_ok(rein_buffer_release(&buffer));
  }
  assert_true(stats_of(on, REIN_MEMORY_DEVICE).peak_held_bytes <= 160 * RN_MIB); /* of 420 */
}

static void a_mixed_trace_stays_near_its_live_peak(void **state) {
  const pooled *on = *state;
  rein_buffer buffers[400] = {0};
  uint64_t seed = 4;
  for (int step = 0; step < 6000; step++) {
    rein_buffer *buffer = &buffers[test_random(&seed) % RN_COUNT(buffers)];
    assert_ok(rein_buffer_release(buffer));
    *buffer = new_pooled(on->stream, (size_t)exp2(8 + (double)(test_random(&seed) % 1400) / 100));
    assert_ok(rein_fill(on->stream, *buffer, 0, "x", 1, 1));
  }
  rein_pool_stats stats = stats_of(on, REIN_MEMORY_DEVICE);
  assert_true(stats.peak_held_bytes <= stats.peak_live_bytes + stats.peak_live_bytes / 4);
  for (size_t i = 0; i < RN_COUNT(buffers); i++)
    assert_ok(rein_buffer_release(&buffers[i]));
}

static void a_reset_frees_the_pool_while_old_handles_live(void **state) {
  const pooled *on = *state;
  REIN_SCOPED(rein_context, primary);
  REIN_SCOPED(rein_context, renewed);
  REIN_SCOPED(rein_stream, stream);
  assert_ok(rein_primary_retain(on->device, &primary));
  assert_ok(rein_pool_set_caching(primary, true));
  assert_ok(rein_stream_create(primary, NULL, &stream));
  rein_buffer buffer = new_pooled(stream, 64 * RN_MIB), wrapped;
  uint64_t address = peek_address(buffer);
  assert_ok(rein_primary_reset(on->device));

  assert_ok(rein_primary_retain(on->device, &renewed));
  assert_fails(rein_buffer_wrap(renewed, address, 1, &wrapped), REIN_ERROR_INVALID_VALUE,
               "not memory that the device knows");
  assert_fails(rein_buffer_create(stream, 1, NULL, &wrapped), REIN_ERROR_CONTEXT_IS_DESTROYED,
               "context was reset");
  assert_ok(rein_buffer_release(&buffer));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      POOLED_TEST(a_hit_makes_no_costly_driver_call),
      POOLED_TEST(statistics_follow_the_buffers),
      POOLED_TEST(statistics_fill_only_the_stated_size),
      POOLED_TEST(blocks_merge_across_chunks_and_split_again),
      POOLED_TEST(trim_keeps_only_what_is_live),
      POOLED_TEST(the_limit_empties_the_pool_and_then_reports),
      POOLED_TEST(an_impossible_size_is_refused_with_the_figures),
      POOLED_TEST(with_caching_off_each_buffer_is_its_own_allocation),
      POOLED_TEST(plain_chunks_do_not_pile_up_under_growing_sizes),
      POOLED_TEST(a_mixed_trace_stays_near_its_live_peak),
      POOLED_TEST(a_reset_frees_the_pool_while_old_handles_live),
  };
  return RUN_DEVICE_TESTS(tests);
}
