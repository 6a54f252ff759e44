#include <time.h>

#include "support/suite.h"

static bool event_done(rein_event event) {
  bool done;
  assert_ok(rein_event_query(event, &done));
  return done;
}

static void every_kind_records_without_blocking_and_waits(void **state) {
  const test_device *on = *state;
  const rein_event_flags kinds[] = {REIN_EVENT_DEFAULT, REIN_EVENT_BLOCKING_SYNC,
                                    REIN_EVENT_DISABLE_TIMING,
                                    REIN_EVENT_BLOCKING_SYNC | REIN_EVENT_DISABLE_TIMING,
                                    REIN_EVENT_INTERPROCESS | REIN_EVENT_DISABLE_TIMING};
  for (size_t i = 0; i < RN_COUNT(kinds); i++) {
    HOLD(rein_event, event, new_event(on->context, kinds[i]));
    test_gate *gate = test_gate_shut(on->stream);
    assert_ok(rein_event_record(event, on->stream));
    assert_false(event_done(event));
    test_gate_open_after(gate, 10);
    assert_ok(rein_event_synchronize(event));
    assert_int_equal(test_gates_shut(), 0);
    assert_true(event_done(event));
  }
}

static double thread_cpu_ms(void) {
  struct timespec used;
  assert_int_equal(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used), 0);
  return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

/* A busy machine only lowers the thread's own time, so this cannot fail by chance. */
static void blocking_sync_sleeps(void **state) {
  const test_device *on = *state;
  enum { WAIT_MS = 200 };
  HOLD(rein_event, event, new_event(on->context, REIN_EVENT_BLOCKING_SYNC));
  test_gate_open_after(test_gate_shut(on->stream), WAIT_MS);
  assert_ok(rein_event_record(event, on->stream));
  double before = thread_cpu_ms();
  assert_ok(rein_event_synchronize(event));
  assert_true(thread_cpu_ms() - before < WAIT_MS / 2.0);
}

static void bad_flags_name_the_rule(void **state) {
  const test_device *on = *state;
  rein_event event = {1};
  assert_fails(rein_event_create(on->context, REIN_EVENT_INTERPROCESS, &event),
               REIN_ERROR_INVALID_VALUE, "DISABLE_TIMING");
  assert_int_equal(event.id, 0);
  assert_fails(rein_event_create(on->context, 0x100, &event), REIN_ERROR_INVALID_VALUE, "0x100");
}

static void an_unrecorded_event_is_done(void **state) {
  const test_device *on = *state;
  HOLD(rein_event, event, new_event(on->context, 0));
  assert_true(event_done(event));
  assert_ok(rein_event_synchronize(event));
  assert_ok(rein_stream_wait(on->stream, event));
  assert_ok(rein_stream_synchronize(on->stream));
}

static void a_record_replaces_the_one_before(void **state) {
  const test_device *on = *state;
  HOLD(rein_event, event, new_event(on->context, 0));
  HOLD(rein_stream, idle, new_stream(on->context));
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_event_record(event, on->stream));
  assert_ok(rein_event_record(event, idle));
  assert_ok(rein_event_synchronize(event));
  assert_true(event_done(event));
  test_gate_open(gate);
}

static void elapsed_time_spans_the_work_and_has_a_sign(void **state) {
  const test_device *on = *state;
  HOLD(rein_event, start, new_event(on->context, 0));
  HOLD(rein_event, stop, new_event(on->context, REIN_EVENT_BLOCKING_SYNC));
  float forward = 1, backward;
  assert_ok(rein_event_record(start, on->stream));
  assert_ok(rein_event_synchronize(start));
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_event_record(stop, on->stream));
  assert_fails(rein_event_elapsed_ms(start, stop, &forward), REIN_ERROR_NOT_READY, "synchronize");
  assert_true(forward == 0);
  assert_fails(rein_event_elapsed_ms(stop, start, &forward), REIN_ERROR_NOT_READY, "");

  test_gate_open_after(gate, 20);
  assert_ok(rein_event_synchronize(stop));
  assert_ok(rein_event_elapsed_ms(start, stop, &forward));
  assert_ok(rein_event_elapsed_ms(stop, start, &backward));
  assert_true(forward >= 19 && forward < 19000);
  assert_true(backward == -forward);
  assert_ok(rein_event_elapsed_ms(start, start, &forward));
  assert_true(forward == 0);
}

static void assert_cannot_time(rein_event good, rein_event bad, const char *words) {
  float ms;
  assert_ok(rein_event_set_label(bad, "culprit"));
  assert_fails(rein_event_elapsed_ms(good, bad, &ms), REIN_ERROR_INVALID_HANDLE, words);
  assert_message("culprit");
  assert_fails(rein_event_elapsed_ms(bad, good, &ms), REIN_ERROR_INVALID_HANDLE, words);
  assert_message("culprit");
}

static void each_reason_not_to_time_has_its_own_message(void **state) {
  const test_device *on = *state;
  HOLD(rein_context, other, new_private_context(on->device));
  HOLD(rein_stream, other_stream, new_stream(other));
  HOLD(rein_event, good, new_event(on->context, 0));
  HOLD(rein_event, unrecorded, new_event(on->context, 0));
  HOLD(rein_event, untimed, new_event(on->context, REIN_EVENT_DISABLE_TIMING));
  HOLD(rein_event, foreign, new_event(other, 0));
  assert_ok(rein_event_record(good, on->stream));
  assert_ok(rein_event_record(untimed, on->stream));
  assert_ok(rein_event_record(foreign, other_stream));
  assert_ok(rein_stream_synchronize(on->stream));
  assert_ok(rein_stream_synchronize(other_stream));
  assert_cannot_time(good, unrecorded, "recorded");
  assert_cannot_time(good, untimed, "DISABLE_TIMING");
  assert_cannot_time(good, foreign, "context");
}

static void another_context_may_wait_but_not_record(void **state) {
  const test_device *on = *state;
  HOLD(rein_context, other, new_private_context(on->device));
  HOLD(rein_stream, other_stream, new_stream(other));
  HOLD(rein_event, event, new_event(on->context, 0));
  assert_fails(rein_event_record(event, other_stream), REIN_ERROR_INVALID_HANDLE, "context");
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_event_record(event, on->stream));
  assert_ok(rein_stream_wait(other_stream, event));
  assert_false(stream_done(other_stream));
  test_gate_open_after(gate, 10);
  assert_ok(rein_stream_synchronize(other_stream));
  assert_int_equal(test_gates_shut(), 0);
}

static void try_release_waits_and_release_does_not(void **state) {
  const test_device *on = *state;
  rein_event dropped = new_event(on->context, 0), awaited = new_event(on->context, 0);
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_event_record(dropped, on->stream));
  assert_ok(rein_event_record(awaited, on->stream));
  assert_ok(rein_event_release(&dropped));
  test_gate_open_after(gate, 20);
  assert_ok(rein_event_try_release(&awaited));
  assert_int_equal(test_gates_shut(), 0);
  assert_int_equal(awaited.id, 0);
}

static void a_record_through_the_raw_handle_counts(void **state) {
  const test_device *on = *state;
  HOLD(rein_event, event, new_event(on->context, 0));
  REIN_SCOPED(rein_context, context);
  void *raw, *raw_stream;
  float ms;
  assert_ok(rein_event_context(event, &context));
  assert_ptr_equal(raw_context(context), raw_context(on->context));
  assert_ok(rein_event_raw(event, &raw));
  assert_ok(rein_stream_raw(on->stream, &raw_stream));
  assert_ok(rein_context_push(context));
  assert_int_equal(on->driver->cuEventRecord(raw, raw_stream), REIN_OK);
  assert_ok(rein_context_pop());
  assert_ok(rein_event_synchronize(event));
  assert_ok(rein_event_elapsed_ms(event, event, &ms));
}

static void a_wrapped_event_is_never_destroyed(void **state) {
  const test_device *on = *state;
  rn_cu_event theirs;
  rein_event wrapped;
  float ms;
  assert_ok(rein_context_push(on->context));
  assert_int_equal(on->driver->cuEventCreate(&theirs, 0), REIN_OK);
  assert_int_not_equal(rein_event_wrap(on->context, NULL, &wrapped), REIN_OK);
  assert_ok(rein_event_wrap(on->context, theirs, &wrapped));
  assert_fails(rein_event_elapsed_ms(wrapped, wrapped, &ms), REIN_ERROR_INVALID_HANDLE, "record");
  assert_ok(rein_event_record(wrapped, on->stream));
  assert_ok(rein_event_try_release(&wrapped));
  assert_int_equal(on->driver->cuEventElapsedTime(&ms, theirs, theirs), REIN_OK);
  assert_int_equal(on->driver->cuEventDestroy(theirs), REIN_OK);
  assert_ok(rein_context_pop());
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(every_kind_records_without_blocking_and_waits),
      DEVICE_TEST(blocking_sync_sleeps),
      DEVICE_TEST(bad_flags_name_the_rule),
      DEVICE_TEST(an_unrecorded_event_is_done),
      DEVICE_TEST(a_record_replaces_the_one_before),
      DEVICE_TEST(elapsed_time_spans_the_work_and_has_a_sign),
      DEVICE_TEST(each_reason_not_to_time_has_its_own_message),
      DEVICE_TEST(another_context_may_wait_but_not_record),
      DEVICE_TEST(try_release_waits_and_release_does_not),
      DEVICE_TEST(a_record_through_the_raw_handle_counts),
      DEVICE_TEST(a_wrapped_event_is_never_destroyed),
  };
  return RUN_DEVICE_TESTS(tests);
}
