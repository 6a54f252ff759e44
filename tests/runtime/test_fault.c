/* A kernel's fault ends a GPU's use in the process, so these tests run in order, by themselves. */
#include "support/suite.h"

static bool called;
static void note_call(void *user) {
  (void)user;
  called = true;
}

#define assert_faulted(call) assert_fails(call, REIN_ERROR_ILLEGAL_ADDRESS, first.message)

static void the_first_fault_is_kept_and_everything_releases(void **state) {
  const test_device *on = *state;
  rein_context context;
  assert_ok(rein_primary_retain(on->device, &context));
  rein_stream stream = new_stream(context), idle = new_stream(context);
  rein_function store = new_kernel(context, "store");
  rein_buffer buffer = new_zeroed(stream, 4), another;
  rein_event event = new_event(context, 0);
  test_gate *gate = test_gate_shut(stream);
  assert_ok(rein_launch(stream, store, ONE_THREAD, REIN_ARGS(rein_arg_address(0), 1)));
  assert_ok(rein_stream_callback(stream, note_call, NULL));
  assert_ok(rein_event_record(event, stream));
  test_gate_open(gate);

  assert_fails(rein_event_try_release(&event), REIN_ERROR_ILLEGAL_ADDRESS,
               on->driver->capabilities.recovers_by_reset ? "reset" : "restart");
  const rein_error first = *rein_last_error();
  uint32_t word;
  bool done;
  assert_faulted(rein_event_query(event, &done));
  assert_faulted(rein_stream_synchronize(idle));
  assert_faulted(rein_context_synchronize(context));
  assert_faulted(rein_download(stream, &word, buffer, 0, 4));
  assert_faulted(rein_launch(idle, store, ONE_THREAD, REIN_ARGS(buffer, 1)));
  assert_faulted(rein_buffer_create(idle, 4, NULL, &another));
  assert_faulted(rein_buffer_try_release(&buffer));
  assert_faulted(rein_stream_try_release(&stream));
  assert_faulted(rein_context_try_release(&context));
  assert_true(event.id && buffer.id && stream.id && context.id);
  assert_false(called);

  assert_ok(rein_event_release(&event));
  assert_ok(rein_buffer_release(&buffer));
  assert_ok(rein_function_release(&store));
  assert_ok(rein_stream_release(&stream));
  assert_ok(rein_stream_release(&idle));
  assert_ok(rein_context_release(&context));
}

static void a_reset_recovers_or_the_message_says_to_restart(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_context, context);
  rein_status status = rein_primary_reset(on->device);
  if (status == REIN_OK) status = rein_primary_retain(on->device, &context);
  if (status == REIN_OK && context.id) assert_context_works(context);
  if (on->driver->capabilities.recovers_by_reset)
    assert_ok(status);
  else if (status != REIN_OK)
    assert_message("restart");
}

static void a_store_past_an_allocation_is_reported_where_bounds_are_checked(void **state) {
  const test_device *on = *state;
  if (!on->driver->capabilities.checks_allocations) skip();
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_context, fresh);
  REIN_SCOPED(rein_buffer, buffer);
  assert_ok(rein_primary_retain(on->device, &context));
  HOLD(rein_stream, stream, new_stream(context));
  HOLD(rein_function, store, new_kernel(context, "store"));
  assert_ok(rein_buffer_create(stream, 4, REIN_BUFFER(.label = "tiny"), &buffer));
  assert_ok(rein_launch(stream, store, ONE_THREAD, REIN_ARGS(address_of(buffer) + 64, 1)));
  assert_fails(rein_stream_synchronize(stream), REIN_ERROR_ILLEGAL_ADDRESS, "tiny");
  assert_message("store");
  assert_ok(rein_primary_reset(on->device));
  assert_ok(rein_primary_retain(on->device, &fresh));
  assert_context_works(fresh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(the_first_fault_is_kept_and_everything_releases, idle_setup),
      cmocka_unit_test_setup(a_reset_recovers_or_the_message_says_to_restart, idle_setup),
      cmocka_unit_test_setup(a_store_past_an_allocation_is_reported_where_bounds_are_checked,
                             idle_setup),
  };
  return RUN_IDLE_TESTS(tests);
}
