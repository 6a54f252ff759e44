#include "support/suite.h"

static rn_cu_context create_foreign_context(const test_device *on) {
  rn_cu_context raw;
  assert_int_equal(on->driver->cuCtxCreate(&raw, 0, raw_device(on->device)), REIN_OK);
  return raw;
}

static void open_makes_the_primary_context_current(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_context, first);
  REIN_SCOPED(rein_context, second);
  assert_ok(rein_context_open(on->device, &first));
  assert_ok(rein_context_open(on->device, &second));
  assert_ptr_equal(raw_context(first), raw_context(on->context));
  assert_ptr_equal(raw_context(second), raw_context(first));
  assert_ptr_equal(current_context(on->driver), raw_context(first));
  assert_ok(rein_context_close());
  assert_ptr_equal(current_context(on->driver), raw_context(first));
  assert_ok(rein_context_close());
  assert_null(current_context(on->driver));
  assert_fails(rein_context_close(), REIN_ERROR_ILLEGAL_STATE, "rein_context_open");
}

static void open_replaces_and_does_not_push(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_context, context);
  rn_cu_context theirs = create_foreign_context(on), popped;
  assert_ok(rein_context_open(on->device, &context));
  assert_int_equal(on->driver->cuCtxPopCurrent(&popped), REIN_OK);
  assert_ptr_equal(popped, raw_context(context));
  assert_null(current_context(on->driver));
  assert_int_equal(on->driver->cuCtxPushCurrent(popped), REIN_OK);
  assert_ok(rein_context_close());
  assert_ptr_equal(current_context(on->driver), theirs);
  assert_int_equal(on->driver->cuCtxDestroy(theirs), REIN_OK);
}

static void push_and_pop_nest(void **state) {
  const test_device *on = *state;
  rein_context private = new_private_context(on->device);
  void *raw = raw_context(private);
  assert_null(current_context(on->driver));
  assert_ok(rein_context_push(private));
  assert_ok(rein_context_release(&private));
  assert_ok(rein_context_push(on->context));
  assert_ptr_equal(current_context(on->driver), raw_context(on->context));
  assert_ok(rein_context_pop());
  assert_ptr_equal(current_context(on->driver), raw);
  assert_int_equal(on->driver->cuCtxSynchronize(), REIN_OK);
  assert_ok(rein_context_pop());
  assert_null(current_context(on->driver));
  assert_fails(rein_context_pop(), REIN_ERROR_ILLEGAL_STATE, "rein_context_push");
}

static void undoing_out_of_order_is_refused(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_context, opened);
  assert_ok(rein_context_open(on->device, &opened));
  assert_fails(rein_context_pop(), REIN_ERROR_ILLEGAL_STATE, "");
  assert_ok(rein_context_push(on->context));
  assert_fails(rein_context_close(), REIN_ERROR_ILLEGAL_STATE, "");
  rn_cu_context theirs = create_foreign_context(on);
  assert_fails(rein_context_pop(), REIN_ERROR_ILLEGAL_STATE, "current");
  assert_ptr_equal(current_context(on->driver), theirs);
  assert_int_equal(on->driver->cuCtxDestroy(theirs), REIN_OK);
  assert_ok(rein_context_pop());
  assert_ok(rein_context_close());
  assert_null(current_context(on->driver));
}

static void assert_flags_apply(const test_device *on, rein_context context) {
  const rein_context_flags choices[] = {REIN_CONTEXT_SCHEDULE_SPIN,
                                        REIN_CONTEXT_SCHEDULE_YIELD,
                                        REIN_CONTEXT_MAP_HOST,
                                        REIN_CONTEXT_SCHEDULE_BLOCKING_SYNC,
                                        REIN_CONTEXT_RESIZE_LOCAL_MEMORY,
                                        REIN_CONTEXT_SCHEDULE_AUTO};
  assert_ok(rein_context_push(context));
  for (size_t i = 0; i < RN_COUNT(choices); i++) {
    rein_context_flags ours;
    unsigned theirs;
    assert_ok(rein_context_set_flags(context, choices[i]));
    assert_ok(rein_context_get_flags(context, &ours));
    assert_int_equal(on->driver->cuCtxGetFlags(&theirs), REIN_OK);
    assert_int_equal(ours | REIN_CONTEXT_MAP_HOST, choices[i] | REIN_CONTEXT_MAP_HOST);
    assert_int_equal(theirs | REIN_CONTEXT_MAP_HOST, choices[i] | REIN_CONTEXT_MAP_HOST);
    assert_ok(rein_context_synchronize(context));
  }
  assert_ok(rein_context_pop());
}

static void flags_apply_at_once_to_every_user(void **state) {
  const test_device *on = *state;
  assert_flags_apply(on, on->context);
  assert_fails(rein_context_set_flags(on->context, REIN_CONTEXT_SCHEDULE_SPIN |
                                                       REIN_CONTEXT_SCHEDULE_BLOCKING_SYNC),
               REIN_ERROR_INVALID_VALUE, "BLOCKING_SYNC");
}

static void a_private_context_has_its_own_flags(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_context, private);
  rein_context_flags flags;
  assert_fails(rein_context_create(on->device, 3, &private), REIN_ERROR_INVALID_VALUE, "SPIN");
  assert_ok(rein_context_create(on->device, REIN_CONTEXT_SCHEDULE_YIELD, &private));
  assert_ptr_not_equal(raw_context(private), raw_context(on->context));
  assert_ok(rein_context_get_flags(private, &flags));
  assert_true(flags & REIN_CONTEXT_SCHEDULE_YIELD);
  assert_ok(rein_context_get_flags(on->context, &flags));
  assert_false(flags & REIN_CONTEXT_SCHEDULE_YIELD);
  assert_context_works(private);
  if (on->driver->cuCtxSetFlags) assert_flags_apply(on, private);
}

static void api_version_has_major_and_minor(void **state) {
  const test_device *on = *state;
  uint32_t version, major, minor;
  assert_ok(rein_context_api_version(on->context, &version, &major, &minor));
  assert_int_equal(version, 3020);
  assert_int_equal(major, 3);
  assert_int_equal(minor, 2);
  assert_ok(rein_context_api_version(on->context, NULL, NULL, NULL));
}

static void synchronize_and_try_release_wait_for_every_stream(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_stream, stream);
  rein_context clone;
  assert_ok(
      rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING), &stream));
  test_gate_open_after(test_gate_shut(stream), 30);
  assert_ok(rein_context_synchronize(on->context));
  assert_int_equal(test_gates_shut(), 0);

  assert_ok(rein_context_clone(on->context, &clone));
  test_gate_open_after(test_gate_shut(stream), 30);
  assert_ok(rein_context_try_release(&clone));
  assert_int_equal(test_gates_shut(), 0);
  assert_int_equal(clone.id, 0);
}

static void a_wrapped_context_is_never_destroyed(void **state) {
  const test_device *on = *state;
  rein_context named, current;
  assert_fails(rein_context_wrap(on->device, NULL, &current), REIN_ERROR_INVALID_CONTEXT,
               "current");
  rn_cu_context theirs = create_foreign_context(on);
  assert_ok(rein_context_wrap(on->device, theirs, &named));
  assert_ok(rein_context_wrap(on->device, NULL, &current));
  assert_ptr_equal(raw_context(current), theirs);

  rein_stream stream = new_stream(named);
  rein_event event = new_event(current, 0);
  assert_ok(rein_event_record(event, stream));
  assert_context_works(named);
  assert_ok(rein_stream_release(&stream));
  assert_ok(rein_event_release(&event));
  assert_ok(rein_context_release(&named));
  assert_ok(rein_context_release(&current));
  assert_ptr_equal(current_context(on->driver), theirs);
  assert_int_equal(on->driver->cuCtxSynchronize(), REIN_OK);
  assert_int_equal(on->driver->cuCtxDestroy(theirs), REIN_OK);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(open_makes_the_primary_context_current),
      DEVICE_TEST(open_replaces_and_does_not_push),
      DEVICE_TEST(push_and_pop_nest),
      DEVICE_TEST(undoing_out_of_order_is_refused),
      DEVICE_TEST(flags_apply_at_once_to_every_user),
      DEVICE_TEST(a_private_context_has_its_own_flags),
      DEVICE_TEST(api_version_has_major_and_minor),
      DEVICE_TEST(synchronize_and_try_release_wait_for_every_stream),
      DEVICE_TEST(a_wrapped_context_is_never_destroyed),
  };
  return RUN_DEVICE_TESTS(tests);
}
