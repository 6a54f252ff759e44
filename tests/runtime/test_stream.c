#include "support/suite.h"

static rein_stream wrap_stream(rein_context context, void *raw) {
  rein_stream stream;
  assert_ok(rein_stream_wrap(context, raw, &stream));
  return stream;
}

static int32_t priority_given(rein_context context, int32_t asked) {
  REIN_SCOPED(rein_stream, stream);
  int32_t priority;
  assert_ok(rein_stream_create(context, REIN_STREAM(.priority = asked), &stream));
  assert_ok(rein_stream_priority(stream, &priority));
  return priority;
}

static void flags_and_context_read_back(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_context, context);
  rein_stream_flags flags;
  assert_ok(rein_stream_get_flags(on->stream, &flags));
  assert_int_equal(flags, REIN_STREAM_DEFAULT);
  assert_fails(rein_stream_create(on->context, REIN_STREAM(.flags = 0x40), &stream),
               REIN_ERROR_INVALID_VALUE, "0x40");
  assert_ok(
      rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING), &stream));
  assert_ok(rein_stream_get_flags(stream, &flags));
  assert_int_equal(flags, REIN_STREAM_NON_BLOCKING);
  assert_ok(rein_stream_context(stream, &context));
  assert_ptr_equal(raw_context(context), raw_context(on->context));
}

static void priority_is_clamped_to_the_range(void **state) {
  const test_device *on = *state;
  int32_t least, greatest;
  assert_ok(rein_context_priority_range(on->context, &least, &greatest));
  assert_ok(rein_context_priority_range(on->context, NULL, NULL));
  assert_true(greatest <= least);
  assert_int_equal(priority_given(on->context, 0), 0);
  assert_int_equal(priority_given(on->context, greatest), greatest);
  assert_int_equal(priority_given(on->context, INT32_MIN), greatest);
  assert_int_equal(priority_given(on->context, INT32_MAX), least);
}

static void not_ready_is_a_value_and_no_failure(void **state) {
  const test_device *on = *state;
  assert_true(stream_done(on->stream));
  assert_fails(rein_stream_query(on->stream, NULL), REIN_ERROR_INVALID_VALUE, "NULL");
  test_gate *gate = test_gate_shut(on->stream);
  assert_false(stream_done(on->stream));
  assert_int_equal(rein_last_error()->status, REIN_ERROR_INVALID_VALUE);
  test_gate_open_after(gate, 10);
  assert_ok(rein_stream_synchronize(on->stream));
  assert_int_equal(test_gates_shut(), 0);
  assert_true(stream_done(on->stream));
}

static void streams_are_independent_until_one_waits(void **state) {
  const test_device *on = *state;
  HOLD(rein_stream, other, new_stream(on->context));
  HOLD(rein_buffer, buffer, new_zeroed(other, 4));
  rein_event event = new_event(on->context, REIN_EVENT_DISABLE_TIMING);
  assert_ok(rein_stream_synchronize(other));
  test_gate *gate = test_gate_shut(on->stream);
  assert_int_equal(read_word(other, buffer, 0), 0);
  fill_words(on->stream, buffer, 5);
  assert_ok(rein_event_record(event, on->stream));
  assert_ok(rein_stream_wait(other, event));
  assert_ok(rein_event_release(&event));
  assert_false(stream_done(other));
  test_gate_open_after(gate, 10);
  assert_int_equal(read_word(other, buffer, 0), 5);
}

static void only_default_streams_take_turns_with_the_null_stream(void **state) {
  const test_device *on = *state;
  HOLD(rein_stream, null, wrap_stream(on->context, NULL));
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 8));
  REIN_SCOPED(rein_stream, apart);
  assert_ok(
      rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING), &apart));
  assert_ok(rein_stream_synchronize(on->stream));
  test_gate *gate = test_gate_shut(null);
  assert_ok(rein_fill(null, buffer, 0, "\7", 1, 4));
  assert_int_equal(read_word(apart, buffer, 1), 0);
  test_gate_open_after(gate, 10);
  assert_int_equal(read_word(on->stream, buffer, 0), 0x07070707);
}

static void the_special_streams_wrap_and_work(void **state) {
  const test_device *on = *state;
  void *const specials[] = {NULL, REIN_RAW_STREAM_LEGACY, REIN_RAW_STREAM_PER_THREAD};
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  for (size_t i = 0; i < RN_COUNT(specials); i++) {
    HOLD(rein_stream, stream, wrap_stream(on->context, specials[i]));
    HOLD(rein_buffer, out, new_zeroed(stream, 4));
    void *raw;
    assert_ok(rein_stream_raw(stream, &raw));
    assert_ptr_equal(raw, specials[i]);
    assert_ok(rein_launch(stream, store, ONE_THREAD, REIN_ARGS(out, i + 1)));
    assert_int_equal(read_word(stream, out, 0), i + 1);
  }
}

static void a_wrapped_stream_is_never_destroyed(void **state) {
  const test_device *on = *state;
  HOLD(rein_context, other, new_private_context(on->device));
  rn_cu_stream theirs;
  rein_stream wrapped;
  rein_stream_flags flags;
  assert_ok(rein_context_push(on->context));
  assert_int_equal(on->driver->cuStreamCreateWithPriority(&theirs, 1, 0), REIN_OK);
  assert_fails(rein_stream_wrap(other, theirs, &wrapped), REIN_ERROR_INVALID_CONTEXT, "context");
  wrapped = wrap_stream(on->context, theirs);
  assert_ok(rein_stream_get_flags(wrapped, &flags));
  assert_int_equal(flags, REIN_STREAM_NON_BLOCKING);
  rein_buffer buffer = new_zeroed(wrapped, 4);
  assert_ok(rein_stream_release(&wrapped));
  assert_int_equal(on->driver->cuStreamSynchronize(theirs), REIN_OK);
  assert_int_equal(on->driver->cuStreamDestroy(theirs), REIN_OK);
  assert_ok(rein_context_pop());

  /* rein must now leave that stream alone, though the buffer was last used on it. */
  assert_ok(rein_buffer_release(&buffer));
  assert_ok(rein_pool_trim(on->context));
}

static void append_digit(void *user) {
  uint32_t *words = user;
  words[1] = words[1] * 10 + words[0];
}

static void callbacks_run_in_the_streams_order(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_buffer, pinned, new_buffer(on->stream, 8, REIN_MEMORY_PINNED));
  uint32_t *words = host_of(pinned);
  words[1] = 0;
  for (int digit = 1; digit <= 4; digit++) {
    assert_ok(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(pinned, digit)));
    assert_ok(rein_stream_callback(on->stream, append_digit, words));
  }
  assert_ok(rein_stream_synchronize(on->stream));
  assert_int_equal(words[1], 1234);
  assert_fails(rein_stream_callback(on->stream, NULL, NULL), REIN_ERROR_INVALID_VALUE, "callback");
}

typedef struct visit {
  const test_device *on;
  rein_function function;
  rein_buffer buffer;
  rein_event event;
  rein_stream stream;
  rein_status refused[8], released[4];
  rein_error error;
} visit;

static void call_rein_from_a_callback(void *user) {
  visit *v = user;
  rein_context context;
  rein_buffer buffer;
  bool done;
  v->refused[0] = rein_stream_synchronize(v->on->stream);
  v->refused[1] = rein_stream_query(v->on->stream, &done);
  v->refused[2] = rein_launch(v->on->stream, v->function, ONE_THREAD, REIN_NO_ARGS);
  v->refused[3] = rein_buffer_create(v->on->stream, 4, NULL, &buffer);
  v->refused[4] = rein_upload(v->on->stream, v->buffer, 0, "abc", 4);
  v->refused[5] = rein_event_record(v->event, v->on->stream);
  v->refused[6] = rein_primary_retain(v->on->device, &context);
  v->refused[7] = rein_primary_reset(v->on->device);
  v->error = *rein_last_error();
  v->released[0] = rein_function_release(&v->function);
  v->released[1] = rein_buffer_release(&v->buffer);
  v->released[2] = rein_event_release(&v->event);
  v->released[3] = rein_stream_release(&v->stream);
}

static void a_callback_may_release_but_not_use_the_device(void **state) {
  const test_device *on = *state;
  visit v = {on, new_kernel(on->context, "nothing"), new_zeroed(on->stream, 4),
             new_event(on->context, 0), .stream = new_stream(on->context)};
  assert_ok(rein_stream_callback(on->stream, call_rein_from_a_callback, &v));
  assert_ok(rein_stream_synchronize(on->stream));
  for (size_t i = 0; i < RN_COUNT(v.refused); i++)
    assert_int_equal(v.refused[i], REIN_ERROR_NOT_PERMITTED);
  assert_contains(v.error.message, "callback");
  for (size_t i = 0; i < RN_COUNT(v.released); i++)
    assert_int_equal(v.released[i], REIN_OK);
  assert_int_equal(v.function.id | v.buffer.id | v.event.id | v.stream.id, 0);

  rein_pool_stats stats = REIN_POOL_STATS_INIT;
  assert_ok(rein_pool_trim(on->context));
  assert_ok(rein_pool_get_stats(on->context, REIN_MEMORY_DEVICE, &stats));
  assert_int_equal(stats.live_buffers, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(flags_and_context_read_back),
      DEVICE_TEST(priority_is_clamped_to_the_range),
      DEVICE_TEST(not_ready_is_a_value_and_no_failure),
      DEVICE_TEST(streams_are_independent_until_one_waits),
      DEVICE_TEST(only_default_streams_take_turns_with_the_null_stream),
      DEVICE_TEST(the_special_streams_wrap_and_work),
      DEVICE_TEST(a_wrapped_stream_is_never_destroyed),
      DEVICE_TEST(callbacks_run_in_the_streams_order),
      DEVICE_TEST(a_callback_may_release_but_not_use_the_device),
  };
  return RUN_DEVICE_TESTS(tests);
}
