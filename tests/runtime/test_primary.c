#include "support/suite.h"

static rein_context_flags primary_flags(rein_device device) {
  rein_context_flags flags;
  assert_ok(rein_primary_state(device, NULL, &flags));
  return flags & ~(rein_context_flags)REIN_CONTEXT_MAP_HOST;
}

static void retains_are_counted_and_change_no_current_context(void **state) {
  const test_device *on = *state;
  rein_context first, second;
  rein_device device;
  assert_false(primary_active(on->device));
  assert_ok(rein_primary_retain(on->device, &first));
  assert_ok(rein_primary_retain(on->device, &second));
  assert_null(current_context(on->driver));
  assert_ptr_equal(raw_context(first), raw_context(second));
  assert_ok(rein_context_device(first, &device));
  assert_memory_equal(&device, &on->device, sizeof device);

  assert_ok(rein_context_release(&first));
  assert_true(primary_active(on->device));
  assert_context_works(second);
  assert_ok(rein_context_release(&second));
  assert_false(primary_active(on->device));
}

static void is_shared_with_other_libraries(void **state) {
  const test_device *on = *state;
  rein_context ours;
  rn_cu_context theirs;
  assert_int_equal(on->driver->cuDevicePrimaryCtxRetain(&theirs, raw_device(on->device)), REIN_OK);
  assert_true(primary_active(on->device));
  assert_fails(rein_primary_set_flags(on->device, REIN_CONTEXT_SCHEDULE_SPIN),
               REIN_ERROR_PRIMARY_CONTEXT_ACTIVE, "another library");
  assert_ok(rein_primary_retain(on->device, &ours));
  assert_ptr_equal(raw_context(ours), theirs);
  assert_ok(rein_context_release(&ours));
  assert_true(primary_active(on->device));

  assert_ok(rein_context_wrap(on->device, theirs, &ours));
  assert_int_equal(on->driver->cuDevicePrimaryCtxRelease(raw_device(on->device)), REIN_OK);
  assert_context_works(ours);
  assert_ok(rein_context_release(&ours));
}

static void its_objects_keep_it_active_but_caches_do_not(void **state) {
  const test_device *on = *state;
  rein_context context;
  assert_ok(rein_primary_retain(on->device, &context));
  assert_ok(rein_pool_set_caching(context, true));
  assert_context_works(context);
  rein_stream stream = new_stream(context);
  rein_buffer pinned = new_buffer(stream, 4096, REIN_MEMORY_PINNED);
  assert_ok(rein_context_release(&context));
  assert_ok(rein_stream_release(&stream));
  assert_true(primary_active(on->device));
  assert_ok(rein_buffer_release(&pinned));
  assert_false(primary_active(on->device));
}

static void the_last_release_waits_for_queued_work(void **state) {
  const test_device *on = *state;
  rein_context context;
  assert_ok(rein_primary_retain(on->device, &context));
  rein_stream stream = new_stream(context);
  rein_buffer buffer = new_zeroed(stream, 64);
  test_gate *gate = test_gate_shut(stream);
  fill_words(stream, buffer, 1);
  assert_ok(rein_buffer_release(&buffer));
  assert_ok(rein_stream_release(&stream));
  test_gate_open_after(gate, 30);
  assert_ok(rein_context_release(&context));
  assert_int_equal(test_gates_shut(), 0);
}

static void flags_set_while_inactive_apply_to_the_next_retain(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_context, context);
  const rein_context_flags wanted =
      REIN_CONTEXT_SCHEDULE_BLOCKING_SYNC | REIN_CONTEXT_RESIZE_LOCAL_MEMORY;
  rein_context_flags flags;
  assert_ok(rein_primary_set_flags(on->device, wanted | REIN_CONTEXT_MAP_HOST));
  assert_false(primary_active(on->device));
  assert_int_equal(primary_flags(on->device), wanted);
  assert_ok(rein_primary_retain(on->device, &context));
  assert_ok(rein_context_get_flags(context, &flags));
  assert_int_equal(flags | REIN_CONTEXT_MAP_HOST, wanted | REIN_CONTEXT_MAP_HOST);
  assert_ok(rein_primary_state(on->device, NULL, NULL));
}

static void set_flags_says_what_holds_an_active_context(void **state) {
  const test_device *on = *state;
  rein_context context;
  REIN_SCOPED(rein_stream, stream);
  assert_ok(rein_primary_retain(on->device, &context));
  assert_ok(rein_stream_create(context, REIN_STREAM(.label = "forgotten"), &stream));
  assert_ok(rein_context_release(&context));
  assert_fails(rein_primary_set_flags(on->device, REIN_CONTEXT_SCHEDULE_YIELD),
               REIN_ERROR_PRIMARY_CONTEXT_ACTIVE, "stream");
  assert_message("rein_context_set_flags");
  assert_int_equal(primary_flags(on->device), 0);
}

static void clashing_and_unknown_flags_are_named(void **state) {
  const test_device *on = *state;
  assert_fails(
      rein_primary_set_flags(on->device, REIN_CONTEXT_SCHEDULE_SPIN | REIN_CONTEXT_SCHEDULE_YIELD),
      REIN_ERROR_INVALID_VALUE, "SPIN");
  assert_message("YIELD");
  assert_fails(rein_primary_set_flags(on->device, 0x10000), REIN_ERROR_INVALID_VALUE, "0x10000");
  assert_int_equal(primary_flags(on->device), 0);
}

static void asking_for_free_memory_leaves_it_inactive(void **state) {
  const test_device *on = *state;
  size_t free_bytes;
  assert_ok(rein_device_memory(on->device, &free_bytes, NULL));
  assert_true(free_bytes > 0);
  assert_false(primary_active(on->device));
}

static void a_current_context_stays_alive_until_the_undo(void **state) {
  const test_device *on = *state;
  rein_context context;
  assert_ok(rein_context_open(on->device, &context));
  assert_ok(rein_context_push(context));
  assert_ok(rein_context_release(&context));
  assert_ok(rein_context_pop());
  assert_true(primary_active(on->device));
  assert_int_equal(on->driver->cuCtxSynchronize(), REIN_OK);
  assert_ok(rein_context_close());
  assert_false(primary_active(on->device));
}

static void open_and_exit(void *user, unsigned index) {
  (void)index;
  REIN_SCOPED(rein_context, context);
  assert_ok(rein_context_open(*(rein_device *)user, &context));
}

static void a_thread_that_exits_gives_up_what_it_opened(void **state) {
  test_device *on = *state;
  run_threads(2, open_and_exit, &on->device);
  assert_false(primary_active(on->device));
}

static void retain_and_release(void *user, unsigned index) {
  (void)index;
  const rein_device *device = user;
  for (int i = 0; i < (device->kind == REIN_CPU ? 200 : 2); i++) {
    REIN_SCOPED(rein_context, context);
    assert_ok(rein_primary_retain(*device, &context));
    assert_ok(rein_context_synchronize(context));
  }
}

static void retains_may_race_with_the_last_release(void **state) {
  test_device *on = *state;
  run_threads(4, retain_and_release, &on->device);
  assert_false(primary_active(on->device));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IDLE_TEST(retains_are_counted_and_change_no_current_context),
      IDLE_TEST(is_shared_with_other_libraries),
      IDLE_TEST(its_objects_keep_it_active_but_caches_do_not),
      IDLE_TEST(the_last_release_waits_for_queued_work),
      IDLE_TEST(flags_set_while_inactive_apply_to_the_next_retain),
      IDLE_TEST(set_flags_says_what_holds_an_active_context),
      IDLE_TEST(clashing_and_unknown_flags_are_named),
      IDLE_TEST(asking_for_free_memory_leaves_it_inactive),
      IDLE_TEST(a_current_context_stays_alive_until_the_undo),
      IDLE_TEST(a_thread_that_exits_gives_up_what_it_opened),
      IDLE_TEST(retains_may_race_with_the_last_release),
  };
  return RUN_IDLE_TESTS(tests);
}
