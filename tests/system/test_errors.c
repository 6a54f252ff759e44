/* Errors, the log, and descriptors. */
#include <stdio.h>

#include "support/suite.h"

static rein_status overrun(rein_stream stream, rein_buffer buffer) {
  return rein_upload(stream, buffer, 60, "too long", 8);
}

static rein_event stale_event(rein_context context) {
  rein_event event = new_event(context, 0), copy = event;
  assert_ok(rein_event_release(&event));
  return copy;
}

static void a_message_names_the_object_and_the_cause(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, buffer);
  assert_ok(rein_buffer_create(on->stream, 64, REIN_BUFFER(.label = "weights"), &buffer));
  assert_fails(overrun(on->stream, buffer), REIN_ERROR_OUT_OF_BOUNDS, "weights");
  assert_message("60");
  assert_message("64");
  assert_string_equal(rein_last_error()->driver_call, "");
  assert_string_equal(rein_last_error()->log, "");
}

static void a_drivers_failure_keeps_its_number_and_names_the_call(void **state) {
  const test_device *on = *state;
  int32_t value;
  assert_int_equal(rein_device_attribute(on->device, 99999, &value), 1);
  assert_string_equal(rein_last_error()->driver_call, "cuDeviceGetAttribute");
}

static void the_record_can_be_copied_and_successes_leave_it(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 64));
  assert_fails(overrun(on->stream, buffer), REIN_ERROR_OUT_OF_BOUNDS, "");
  rein_error copy = *rein_last_error();
  assert_context_works(on->context);
  assert_int_equal(rein_last_error()->status, copy.status);
  assert_string_equal(rein_last_error()->message, copy.message);
  assert_fails(rein_context_pop(), REIN_ERROR_ILLEGAL_STATE, "");
  assert_contains(copy.message, "64");
}

static void a_long_label_leaves_room_for_the_cause(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 64));
  char label[5000] = "";
  memset(label, 'x', sizeof label - 1);
  if (rein_buffer_set_label(buffer, label) != REIN_OK) assert_message("label");
  assert_fails(overrun(on->stream, buffer), REIN_ERROR_OUT_OF_BOUNDS, "60");
}

static void fail_differently(void *user, unsigned index) {
  (void)user;
  char name[16];
  rein_device device;
  assert_int_equal(rein_last_error()->status, REIN_OK);
  snprintf(name, sizeof name, "thread-%u", index);
  for (int i = 0; i < 100; i++)
    assert_fails(rein_device_find(name, &device), REIN_ERROR_INVALID_VALUE, name);
}

static void each_thread_has_its_own_record(void **state) {
  (void)state;
  assert_fails(rein_context_pop(), REIN_ERROR_ILLEGAL_STATE, "");
  run_threads(4, fail_differently, NULL);
  assert_int_equal(rein_last_error()->status, REIN_ERROR_ILLEGAL_STATE);
}

typedef struct listener {
  rein_context context;
  unsigned count;
  char message[2048];
} listener;

/* It calls back into rein, which would deadlock if a lock were held. */
static void listen(rein_log_level level, const char *message, void *user) {
  listener *heard = user;
  assert_int_equal(level, REIN_LOG_ERROR);
  heard->count++;
  snprintf(heard->message, sizeof heard->message, "%s", message);
  rein_log_set_callback(REIN_LOG_ERROR, listen, user);
  rein_event event = new_event(heard->context, 0);
  assert_ok(rein_event_release(&event));
}

static rein_status fail_and_clean_up_badly(const test_device *on) {
  HOLD(rein_event, stale, stale_event(on->context));
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 64));
  REIN_TRY(overrun(on->stream, buffer));
  return REIN_OK;
}

static void scoped_clean_up_logs_its_failure_and_keeps_the_first(void **state) {
  const test_device *on = *state;
  static listener heard;
  heard = (listener){.context = on->context};
  rein_log_set_callback(REIN_LOG_ERROR, listen, &heard);
  rein_status status = fail_and_clean_up_badly(on);
  rein_log_set_callback(REIN_LOG_OFF, NULL, NULL);
  assert_fails(status, REIN_ERROR_OUT_OF_BOUNDS, "64");
  assert_true(heard.count > 0);
  assert_contains(heard.message, "event");
}

static void a_failed_release_is_logged_at_the_chosen_level(void **state) {
  const test_device *on = *state;
  static listener heard;
  heard = (listener){.context = on->context};
  const rein_log_level levels[] = {REIN_LOG_OFF, REIN_LOG_ERROR};
  for (size_t i = 0; i < RN_COUNT(levels); i++) {
    rein_event event = stale_event(on->context);
    rein_log_set_callback(levels[i], listen, &heard);
    assert_fails(rein_event_release(&event), REIN_ERROR_STALE_HANDLE, "event");
    assert_int_equal(heard.count, i);
  }
  rein_log_set_callback(REIN_LOG_ERROR, NULL, NULL);
  rein_event event = stale_event(on->context);
  assert_fails(rein_event_release(&event), REIN_ERROR_STALE_HANDLE, "event");
  assert_int_equal(heard.count, 1);
}

static int steps_before_failing(rein_stream stream) {
  int steps = 0;
  REIN_TRY_GOTO(rein_stream_synchronize(stream), done);
  steps++;
  REIN_TRY_GOTO(rein_stream_synchronize((rein_stream){0}), done);
  steps++;
done:
  return steps;
}

static void try_goto_stops_at_the_first_failure(void **state) {
  const test_device *on = *state;
  assert_int_equal(steps_before_failing(on->stream), 1);
  assert_int_equal(rein_last_error()->status, REIN_ERROR_INVALID_HANDLE);
}

static void a_null_output_is_an_error(void **state) {
  const test_device *on = *state;
  HOLD(rein_module, module, new_module(on->context));
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 4));
  HOLD(rein_event, event, new_event(on->context, 0));
#define assert_needs_output(call) assert_fails(call, REIN_ERROR_INVALID_VALUE, "NULL")
  assert_needs_output(rein_device_find("cpu", NULL));
  assert_needs_output(rein_device_count(on->device.kind, NULL));
  assert_needs_output(rein_device_name(on->device, NULL));
  assert_needs_output(rein_primary_retain(on->device, NULL));
  assert_needs_output(rein_context_open(on->device, NULL));
  assert_needs_output(rein_context_create(on->device, 0, NULL));
  assert_needs_output(rein_context_get_flags(on->context, NULL));
  assert_needs_output(rein_context_raw(on->context, NULL));
  assert_needs_output(rein_stream_create(on->context, NULL, NULL));
  assert_needs_output(rein_stream_wrap(on->context, NULL, NULL));
  assert_needs_output(rein_event_create(on->context, 0, NULL));
  assert_needs_output(rein_event_query(event, NULL));
  assert_needs_output(rein_event_elapsed_ms(event, event, NULL));
  assert_needs_output(rein_buffer_create(on->stream, 4, NULL, NULL));
  assert_needs_output(rein_buffer_view(buffer, 0, 4, NULL));
  assert_needs_output(rein_buffer_raw(buffer, NULL));
  assert_needs_output(rein_module_function(module, "store", NULL));
  assert_needs_output(rein_module_global(module, "counter", NULL));
  assert_needs_output(rein_stream_release(NULL));
  assert_null(current_context(on->driver));
}

/* Runs `call` on a descriptor as a newer program would pass it, with zero and then other bytes in
 * the part that this version does not know, and last with size 0. */
#define assert_descriptor_rules(type, initial, call)                                               \
  do {                                                                                             \
    struct {                                                                                       \
      type known;                                                                                  \
      unsigned char unknown[8];                                                                    \
    } newer = {*(initial), {0}};                                                                   \
    const type *desc = &newer.known;                                                               \
    newer.known.struct_size = sizeof newer;                                                        \
    assert_ok(call);                                                                               \
    newer.unknown[7] = 1;                                                                          \
    assert_fails(call, REIN_ERROR_INVALID_VALUE, "_desc");                                         \
    newer.known.struct_size = 0;                                                                   \
    assert_fails(call, REIN_ERROR_INVALID_VALUE, "struct_size");                                   \
  } while (0)

/* Releases whatever the call made. */
static rein_status discarding(rein_status status, void *handle) {
  rein_scope_exit(handle);
  return status;
}

static void descriptors_may_grow_with_zeros_only(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, nothing, new_kernel(on->context, "nothing"));
  rein_stream stream;
  rein_buffer buffer;
  rein_linker linker;
  assert_descriptor_rules(rein_stream_desc, REIN_STREAM(.flags = 0),
                          discarding(rein_stream_create(on->context, desc, &stream), &stream));
  assert_descriptor_rules(rein_buffer_desc, REIN_BUFFER(.kind = 0),
                          discarding(rein_buffer_create(on->stream, 4, desc, &buffer), &buffer));
  assert_descriptor_rules(rein_linker_desc, REIN_LINKER(.line_info = 0),
                          discarding(rein_linker_create(on->context, desc, &linker), &linker));
  assert_descriptor_rules(rein_launch_desc, ONE_THREAD,
                          rein_launch(on->stream, nothing, desc, REIN_NO_ARGS));
  assert_fails(rein_stream_create(on->context, REIN_STREAM(.reserved = 1), &stream),
               REIN_ERROR_INVALID_VALUE, "reserved");
}

static void fields_past_an_older_descriptor_are_defaults(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_stream, stream);
  const rein_stream_desc older = {offsetof(rein_stream_desc, label), REIN_STREAM_NON_BLOCKING,
                                  .label = "not part of it", .priority = -1, .reserved = 1};
  rein_stream_flags flags;
  int32_t priority;
  size_t length;
  assert_ok(rein_stream_create(on->context, &older, &stream));
  assert_ok(rein_stream_get_flags(stream, &flags));
  assert_ok(rein_stream_priority(stream, &priority));
  assert_ok(rein_stream_label(stream, NULL, 0, &length));
  assert_true(flags == REIN_STREAM_NON_BLOCKING && priority == 0 && length == 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_message_names_the_object_and_the_cause),
      DEVICE_TEST(a_drivers_failure_keeps_its_number_and_names_the_call),
      DEVICE_TEST(the_record_can_be_copied_and_successes_leave_it),
      DEVICE_TEST(a_long_label_leaves_room_for_the_cause),
      DEVICE_TEST(each_thread_has_its_own_record),
      DEVICE_TEST(scoped_clean_up_logs_its_failure_and_keeps_the_first),
      DEVICE_TEST(a_failed_release_is_logged_at_the_chosen_level),
      DEVICE_TEST(try_goto_stops_at_the_first_failure),
      DEVICE_TEST(a_null_output_is_an_error),
      DEVICE_TEST(descriptors_may_grow_with_zeros_only),
      DEVICE_TEST(fields_past_an_older_descriptor_are_defaults),
  };
  return RUN_DEVICE_TESTS(tests);
}
