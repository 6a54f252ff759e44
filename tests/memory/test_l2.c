#include "support/suite.h"

static rn_cu_attribute_value policy_of(const test_device *on) {
  rn_driver whole = *on->driver;
  if (!whole.cuStreamGetAttribute) assert_ok(rn_driver_load_whole(&whole));
  void *raw;
  rn_cu_attribute_value value;
  assert_ok(rein_stream_raw(on->stream, &raw));
  assert_ok(rein_context_push(on->context));
  rein_status status =
      whole.cuStreamGetAttribute(raw, RN_CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value);
  assert_ok(rein_context_pop());
  assert_int_equal(status, REIN_OK);
  return value;
}

static void the_driver_gets_the_policy_and_a_kernel_runs_under_it(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_L2_POLICIES)) skip();
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_buffer, table, new_zeroed(on->stream, RN_MIB));
  REIN_SCOPED(rein_buffer, half);
  assert_ok(rein_stream_set_l2_policy(on->stream, REIN_L2_POLICY(.buffer = table)));
  rn_cu_attribute_value value = policy_of(on);
  assert_int_equal((uintptr_t)value.window.base, address_of(table));
  assert_int_equal(value.window.size, RN_MIB);
  assert_float_equal(value.window.hit_ratio, 1, 0);
  assert_int_equal(value.window.hit, RN_CU_ACCESS_PROPERTY_PERSISTING);
  assert_int_equal(value.window.miss, RN_CU_ACCESS_PROPERTY_STREAMING);
  assert_ok(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(table, 7)));
  assert_int_equal(read_word(on->stream, table, 0), 7);

  assert_ok(rein_buffer_view(table, RN_MIB / 2, RN_MIB / 2, &half));
  assert_ok(rein_stream_set_l2_policy(on->stream, REIN_L2_POLICY(.buffer = half, .hit_ratio = 0.5F,
                                                                 .hit = REIN_L2_STREAMING,
                                                                 .miss = REIN_L2_NORMAL)));
  value = policy_of(on);
  assert_int_equal((uintptr_t)value.window.base, address_of(half));
  assert_float_equal(value.window.hit_ratio, 0.5F, 0);
  assert_int_equal(value.window.hit, RN_CU_ACCESS_PROPERTY_STREAMING);
  assert_int_equal(value.window.miss, RN_CU_ACCESS_PROPERTY_NORMAL);

  assert_ok(rein_stream_set_l2_policy(on->stream, NULL));
  assert_int_equal(policy_of(on).window.size, 0);
  assert_ok(rein_context_reset_persisting_l2(on->context));
}

static void each_broken_rule_is_named(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_L2_POLICIES)) skip();
  const rein_status invalid = REIN_ERROR_INVALID_VALUE;
  int32_t largest = device_attribute(on->device, REIN_DEVICE_MAX_ACCESS_POLICY_WINDOW_SIZE);
  HOLD(rein_buffer, large, new_buffer(on->stream, (size_t)largest + 1, REIN_MEMORY_DEVICE));
  HOLD(rein_buffer, small, new_zeroed(on->stream, 256));
  REIN_SCOPED(rein_stream, batched);
  REIN_SCOPED(rein_capture, capture);
  assert_fails(rein_stream_set_l2_policy(on->stream, REIN_L2_POLICY(.buffer = large)), invalid,
               "a view");
  assert_message_number(largest);
  assert_fails(
      rein_stream_set_l2_policy(on->stream, REIN_L2_POLICY(.buffer = small, .hit_ratio = 2)),
      invalid, "`hit_ratio`");
  assert_fails(rein_stream_set_l2_policy(
                   on->stream, REIN_L2_POLICY(.buffer = small, .miss = REIN_L2_PERSISTING)),
               invalid, "`miss`");
  assert_ok(rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_BATCHED), &batched));
  assert_fails(rein_stream_set_l2_policy(batched, REIN_L2_POLICY(.buffer = small)),
               REIN_ERROR_NOT_SUPPORTED, "batched");
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_fails(rein_stream_set_l2_policy(on->stream, NULL), REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED,
               "before the capture");
  assert_fails(rein_context_reset_persisting_l2(on->context), REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED,
               "capture");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(the_driver_gets_the_policy_and_a_kernel_runs_under_it),
      DEVICE_TEST(each_broken_rule_is_named),
  };
  return RUN_DEVICE_TESTS(tests);
}
