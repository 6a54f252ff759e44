/* Where a time is looked at, the work sleeps, and the bounds leave room for a busy machine. */
#include <math.h>

#include "base/thread.h"
#include "measure/timing/probes.h"
#include "support/suite.h"

/* step(word, seen) adds 1 to the word, and keeps in `seen` the most that it has found there. */
static const char ptx[] =
    TEST_PTX_HEADER ".visible .entry step(.param .u64 word, .param .u64 seen) {\n"
                    ".reg .b64 w, s; .reg .b32 v; ld.param.u64 w, [word]; ld.param.u64 s, [seen];\n"
                    "atom.global.add.u32 v, [w], 1; red.global.max.u32 [s], v; ret; }\n";

typedef struct stepping {
  rein_function step;
  rein_buffer word, seen;
  uint64_t seen_address; /* which hides `seen` from the timer */
} stepping;

static stepping begin_stepping(const test_device *on) {
  stepping self = {test_load_kernel(on->context, ptx, "step"), new_zeroed(on->stream, 4),
                   new_zeroed(on->stream, 4), 0};
  self.seen_address = address_of(self.seen);
  fill_words(on->stream, self.word, 7);
  return self;
}

static void end_stepping(stepping *self) {
  rein_scope_exit(&self->step);
  rein_scope_exit(&self->word);
  rein_scope_exit(&self->seen);
}

#define STEPPING(name) RN_AT_EXIT(end_stepping) stepping name = begin_stepping(on)
#define STEP_ARGS(self) REIN_ARGS((self).word, rein_arg_address((self).seen_address))

static rein_status queue_step(rein_stream stream, void *user) {
  const stepping *self = user;
  return rein_launch(stream, self->step, ONE_THREAD, STEP_ARGS(*self));
}

static rein_timing timed(rein_stream stream, const rein_work *work, const rein_timing_desc *desc) {
  rein_timing time = REIN_TIMING_INIT;
  assert_ok(rein_time(stream, work, desc, &time));
  return time;
}

static void assert_each_run_began_alike(rein_stream stream, const stepping *self) {
  assert_int_equal(read_word(stream, self->word, 0), 7);
  assert_int_equal(read_word(stream, self->seen, 0), 7);
}

static void a_launch_is_restored_and_summarised(void **state) {
  const test_device *on = *state;
  STEPPING(it);
  for (uint32_t cold = 0; cold < 2; cold++) {
    rein_timing time = timed(on->stream,
                             REIN_WORK(.function = it.step, .launch = ONE_THREAD,
                                       .args = STEP_ARGS(it), .bytes = 8, .operations = 2),
                             REIN_TIMING(.samples = 40, .cold_l2 = cold));
    assert_each_run_began_alike(on->stream, &it);
    assert_int_equal(time.samples, 40);
    assert_false(time.flags & REIN_TIMING_INCLUDES_HOST);
    assert_true(0 <= time.least_us && time.least_us <= time.lower_quartile_us &&
                time.lower_quartile_us <= time.low_us && time.low_us <= time.median_us &&
                time.median_us <= time.high_us && time.high_us <= time.upper_quartile_us &&
                time.upper_quartile_us <= time.most_us);
    assert_true(time.bytes_per_second > 0 &&
                time.bytes_per_second == 4 * time.operations_per_second);
    if (time.median_us > 0.1) assert_true(fabs(time.bytes_per_second * time.median_us - 8e6) < 1);
  }
}

static void a_graphs_buffers_are_found(void **state) {
  const test_device *on = *state;
  STEPPING(it);
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(queue_step(on->stream, &it));
  assert_fails(rein_time(on->stream, REIN_WORK(.callback = queue_step, .user = &it), NULL,
                         &(rein_timing)REIN_TIMING_INIT),
               REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "end the capture");
  assert_ok(rein_capture_end(&capture, &graph));
  assert_ok(rein_graph_instantiate(graph, &executable));
  timed(on->stream, REIN_WORK(.executable = executable), REIN_TIMING(.samples = 5));
  assert_each_run_began_alike(on->stream, &it);
}

static void a_callbacks_buffers_are_listed_on_any_stream(void **state) {
  const test_device *on = *state;
  STEPPING(it);
  REIN_SCOPED(rein_stream, batched);
  REIN_SCOPED(rein_stream, null);
  assert_ok(rein_stream_synchronize(on->stream));
  assert_ok(rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_BATCHED), &batched));
  assert_ok(rein_stream_wrap(on->context, NULL, &null));
  const rein_work *work =
      REIN_WORK(.callback = queue_step, .user = &it, .buffers = REIN_BUFFERS(it.word));
  timed(batched, work, REIN_TIMING(.budget_ms = 20));
  timed(null, work, REIN_TIMING(.budget_ms = 20));
  assert_each_run_began_alike(on->stream, &it);
  timed(on->stream, work, REIN_TIMING(.samples = 5, .no_restore = 1));
  assert_true(read_word(on->stream, it.word, 0) >= 7 + 6);
}

static void with_no_room_the_copies_go_to_the_host(void **state) {
  const test_device *on = *state;
  STEPPING(it);
  rein_pool_stats stats = REIN_POOL_STATS_INIT;
  rein_scope_exit(&it.word);
  it.word = new_buffer(on->stream, 64 * RN_MIB, REIN_MEMORY_DEVICE);
  fill_words(on->stream, it.word, 7);
  assert_ok(rein_pool_trim(on->context));
  assert_ok(rein_pool_get_stats(on->context, REIN_MEMORY_DEVICE, &stats));
  assert_ok(rein_pool_set_limit(on->context, REIN_MEMORY_DEVICE, stats.held_bytes + 8 * RN_MIB));
  timed(on->stream, REIN_WORK(.function = it.step, .launch = ONE_THREAD, .args = STEP_ARGS(it)),
        REIN_TIMING(.samples = 2, .warm_up_ms = 1));
  assert_ok(rein_pool_set_limit(on->context, REIN_MEMORY_DEVICE, 0));
  assert_each_run_began_alike(on->stream, &it);
}

static rein_status dawdle_between_launches(rein_stream stream, void *user) {
  REIN_TRY(queue_step(stream, user));
  rn_sleep_ns(20 * RN_NS_PER_MS);
  return queue_step(stream, user);
}

static void the_hosts_time_does_not_count(void **state) {
  const test_device *on = *state;
  STEPPING(it);
  rein_timing time = timed(on->stream, REIN_WORK(.callback = dawdle_between_launches, .user = &it),
                           REIN_TIMING(.samples = 5));
  assert_false(time.flags & REIN_TIMING_INCLUDES_HOST);
  assert_true(time.least_us < 10000);
}

static rein_status wait_inside(rein_stream stream, void *user) {
  REIN_TRY(queue_step(stream, user));
  return rein_stream_synchronize(stream);
}

static rein_status flood(rein_stream stream, void *user) {
  for (int i = 0; i < 5000; i++)
    REIN_TRY(queue_step(stream, user));
  return REIN_OK;
}

static void work_that_cannot_be_held_says_so(void **state) {
  const test_device *on = *state;
  STEPPING(it);
  const rein_timing_desc *few = REIN_TIMING(.samples = 3, .warm_up_ms = 1e-6);
  assert_true(timed(on->stream, REIN_WORK(.callback = wait_inside, .user = &it), few).flags &
              REIN_TIMING_INCLUDES_HOST);
  assert_int_equal(timed(on->stream, REIN_WORK(.callback = flood, .user = &it), few).samples, 3);
}

static int calls_left;

static rein_status fail_later(rein_stream stream, void *user) {
  REIN_TRY(queue_step(stream, user));
  return --calls_left > 0 ? REIN_OK : REIN_ERROR_NOT_READY;
}

static void a_failure_is_returned_and_the_buffers_restored(void **state) {
  const test_device *on = *state;
  STEPPING(it);
  rein_timing time = REIN_TIMING_INIT;
  for (int failing_call = 1; failing_call < 4; failing_call++) {
    calls_left = failing_call;
    assert_fails(
        rein_time(on->stream,
                  REIN_WORK(.callback = fail_later, .user = &it, .buffers = REIN_BUFFERS(it.word)),
                  NULL, &time),
        REIN_ERROR_NOT_READY, "callback");
    assert_each_run_began_alike(on->stream, &it);
  }
  assert_fails(
      rein_time(on->stream, REIN_WORK(.function = it.step, .launch = ONE_THREAD), NULL, &time),
      REIN_ERROR_ARGUMENT_MISMATCH, "step");
  assert_fails(
      rein_time(on->stream, REIN_WORK(.function = it.step, .callback = flood), NULL, &time),
      REIN_ERROR_INVALID_VALUE, "just one");
  assert_fails(
      rein_time(on->stream, REIN_WORK(.callback = flood), REIN_TIMING(.precision = NAN), &time),
      REIN_ERROR_INVALID_VALUE, "precision");
}

static void nap(void *milliseconds) {
  rn_sleep_ns((uintptr_t)milliseconds * RN_NS_PER_MS);
}

static rein_status queue_nap(rein_stream stream, void *milliseconds) {
  return rein_stream_callback(stream, nap, milliseconds);
}

static void a_budget_ends_sampling_and_says_so(void **state) {
  const test_device *on = *state;
  rein_timing time = timed(on->stream, REIN_WORK(.callback = queue_nap, .user = (void *)5),
                           REIN_TIMING(.precision = 1e-9, .budget_ms = 1));
  assert_int_equal(time.samples, 3);
  assert_true(time.flags & REIN_TIMING_UNSTEADY);
  assert_true(time.median_us > 4500);
  time = timed(on->stream, REIN_WORK(.callback = queue_nap, .user = (void *)1),
               REIN_TIMING(.precision = 100, .budget_ms = 1e5));
  assert_false(time.flags & REIN_TIMING_UNSTEADY);
}

static void a_comparison_is_about_the_candidate(void **state) {
  const test_device *on = *state;
  const rein_work *quick = REIN_WORK(.callback = queue_nap, .user = (void *)1);
  const rein_work *slow = REIN_WORK(.callback = queue_nap, .user = (void *)20);
  rein_comparison result = REIN_COMPARISON_INIT;
  assert_ok(rein_time_compare(on->stream, quick, slow, NULL, &result));
  assert_int_equal(result.verdict, REIN_SLOWER);
  assert_true(1 < result.low_ratio && result.low_ratio <= result.ratio &&
              result.ratio <= result.high_ratio && result.baseline_us < result.candidate_us);
  assert_ok(rein_time_compare(on->stream, slow, quick, NULL, &result));
  assert_int_equal(result.verdict, REIN_FASTER);
  assert_ok(rein_time_compare(on->stream, quick, slow, REIN_TIMING(.samples = 2), &result));
  assert_int_equal(result.verdict, REIN_NOT_DISTINGUISHABLE);
}

/* The kernel is what a GPU uses, so it is tried on the CPU device too. */
static void a_checksum_sees_any_byte_and_their_order(void **state) {
  const test_device *on = *state;
  enum { SIZE = 70001 };
  RN_AT_EXIT(rn_probes_close) rn_probes probes = {0};
  HOLD(rein_buffer, whole, new_zeroed(on->stream, SIZE + 7));
  assert_ok(rn_probes_open(&probes, on->stream));
  probes.sums_on_host = false;
  for (size_t offset = 0; offset < 2; offset++) {
    REIN_SCOPED(rein_buffer, part);
    const size_t places[] = {0, 8, 4097, SIZE - 2, SIZE - 1};
    uint64_t sums[RN_COUNT(places) + 1], outside;
    assert_ok(rein_buffer_view(whole, offset, SIZE, &part));
    assert_ok(rn_probes_bring_into_l2(&probes, part));
    for (size_t i = 0; i < RN_COUNT(places); i++) {
      assert_ok(rein_upload(on->stream, part, places[i], "\1", 1));
      assert_ok(rn_probes_checksum(&probes, &part, 1, &sums[i + 1]));
      assert_ok(rein_upload(on->stream, part, places[i], "", 1));
    }
    assert_ok(rn_probes_checksum(&probes, &part, 1, &sums[0]));
    for (size_t i = 0; i < RN_COUNT(sums); i++)
      for (size_t k = 0; k < i; k++)
        assert_true(sums[i] != sums[k]);
    assert_ok(rein_upload(on->stream, whole, SIZE + 1, "\2", 1));
    assert_ok(rn_probes_checksum(&probes, &part, 1, &outside));
    assert_true(outside == sums[0]);
  }
}

static void the_changed_part_of_a_buffer_is_found(void **state) {
  const test_device *on = *state;
  enum { SIZE = 70001 };
  RN_AT_EXIT(rn_probes_close) rn_probes probes = {0};
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, SIZE + 3));
  HOLD(rein_buffer, copy, new_zeroed(on->stream, SIZE + 3));
  size_t start, end;
  assert_ok(rn_probes_open(&probes, on->stream));
  probes.sums_on_host = false;
  assert_ok(rn_probes_find_difference(&probes, buffer, copy, &start, &end));
  assert_int_equal(start, end);
  assert_ok(rein_upload(on->stream, buffer, 300, "\1", 1));
  assert_ok(rein_upload(on->stream, buffer, SIZE, "\1", 1));
  assert_ok(rn_probes_find_difference(&probes, buffer, copy, &start, &end));
  assert_true(start == 300 && end == SIZE + 1);
}

static void a_word_deep_in_a_large_buffer_is_restored(void **state) {
  const test_device *on = *state;
  STEPPING(it);
  HOLD(rein_buffer, large, new_zeroed(on->stream, 3 * RN_MIB + 4));
  fill_words(on->stream, large, 7);
  for (size_t offset = RN_MIB; offset <= 3 * RN_MIB; offset += 2 * RN_MIB) {
    timed(
        on->stream,
        REIN_WORK(.function = it.step, .launch = ONE_THREAD,
                  .args = REIN_ARGS(rein_arg_at(large, offset), rein_arg_address(it.seen_address))),
        REIN_TIMING(.samples = 3));
    assert_int_equal(read_word(on->stream, large, offset / 4), 7);
    assert_each_run_began_alike(on->stream, &it);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_launch_is_restored_and_summarised),
      DEVICE_TEST(a_graphs_buffers_are_found),
      DEVICE_TEST(a_callbacks_buffers_are_listed_on_any_stream),
      DEVICE_TEST(with_no_room_the_copies_go_to_the_host),
      DEVICE_TEST(the_hosts_time_does_not_count),
      DEVICE_TEST(work_that_cannot_be_held_says_so),
      DEVICE_TEST(a_failure_is_returned_and_the_buffers_restored),
      DEVICE_TEST(a_budget_ends_sampling_and_says_so),
      DEVICE_TEST(a_comparison_is_about_the_candidate),
      DEVICE_TEST(the_changed_part_of_a_buffer_is_found),
      DEVICE_TEST(a_word_deep_in_a_large_buffer_is_restored),
      DEVICE_TEST(a_checksum_sees_any_byte_and_their_order),
  };
  return RUN_DEVICE_TESTS(tests);
}
