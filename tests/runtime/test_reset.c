#include <unistd.h>

#include "memory/interop/tensor.h"
#include "support/suite.h"

#define assert_was_reset(call) assert_fails(call, REIN_ERROR_CONTEXT_IS_DESTROYED, "reset")

typedef struct objects {
  rein_context context;
  rein_stream stream;
  rein_event event;
  rein_buffer buffer, pinned, global;
  rein_module module;
  rein_function function;
} objects;

static objects make_objects(rein_device device) {
  objects made;
  assert_ok(rein_primary_retain(device, &made.context));
  made.stream = new_stream(made.context);
  made.event = new_event(made.context, 0);
  made.buffer = new_zeroed(made.stream, 4096);
  made.pinned = new_buffer(made.stream, 4096, REIN_MEMORY_PINNED);
  made.module = new_module(made.context);
  assert_ok(rein_module_function(made.module, "bump", &made.function));
  assert_ok(rein_module_global(made.module, "counter", &made.global));
  assert_ok(rein_launch(made.stream, made.function, ONE_THREAD, REIN_NO_ARGS));
  assert_ok(rein_event_record(made.event, made.stream));
  assert_ok(rein_stream_synchronize(made.stream));
  return made;
}

static void assert_all_are_lost(const objects *old) {
  rein_stream stream;
  rein_buffer buffer;
  rein_function function;
  bool done;
  uint32_t word;
  void *host;
  assert_was_reset(rein_launch(old->stream, old->function, ONE_THREAD, REIN_NO_ARGS));
  assert_was_reset(rein_context_synchronize(old->context));
  assert_was_reset(rein_stream_create(old->context, NULL, &stream));
  assert_was_reset(rein_stream_synchronize(old->stream));
  assert_was_reset(rein_event_query(old->event, &done));
  assert_was_reset(rein_event_record(old->event, old->stream));
  assert_was_reset(rein_buffer_create(old->stream, 4096, NULL, &buffer));
  assert_was_reset(rein_download(old->stream, &word, old->global, 0, sizeof word));
  assert_was_reset(rein_buffer_host(old->pinned, &host));
  assert_was_reset(rein_module_function(old->module, "store", &function));
}

static void release_objects(objects *all) {
  char text[256];
  assert_ok(rein_buffer_describe(all->buffer, text, sizeof text, NULL));
  assert_ok(rein_context_release(&all->context));
  assert_ok(rein_stream_release(&all->stream));
  assert_ok(rein_event_release(&all->event));
  assert_ok(rein_buffer_release(&all->buffer));
  assert_ok(rein_buffer_release(&all->pinned));
  assert_ok(rein_module_release(&all->module));
  assert_ok(rein_function_release(&all->function));
  assert_ok(rein_buffer_release(&all->global));
}

static unsigned long long context_id(const test_device *on, rein_context context) {
  unsigned long long id;
  assert_int_equal(on->driver->cuCtxGetId(raw_context(context), &id), REIN_OK);
  return id;
}

static void older_objects_fail_and_release_cleanly(void **state) {
  const test_device *on = *state;
  rein_context_flags flags;
  assert_ok(rein_primary_set_flags(on->device, REIN_CONTEXT_SCHEDULE_YIELD));
  objects old = make_objects(on->device);
  assert_ok(rein_primary_reset(on->device));
  assert_false(primary_active(on->device));
  assert_ok(rein_primary_state(on->device, NULL, &flags));
  assert_int_equal(flags & REIN_CONTEXT_SCHEDULE_YIELD, 0);
  assert_all_are_lost(&old);
  release_objects(&old);
}

static void the_next_retain_makes_it_anew(void **state) {
  const test_device *on = *state;
  objects old = make_objects(on->device);
  unsigned long long old_id = context_id(on, old.context);
  assert_ok(rein_primary_reset(on->device));
  objects fresh = make_objects(on->device);
  assert_int_not_equal(context_id(on, fresh.context), old_id);
  assert_all_are_lost(&old);
  assert_was_reset(rein_launch(fresh.stream, old.function, ONE_THREAD, REIN_NO_ARGS));
  assert_was_reset(rein_upload(fresh.stream, old.buffer, 0, "abc", 4));
  assert_was_reset(rein_stream_wait(fresh.stream, old.event));

  /* The new objects may have the old ones' addresses, which these releases must not free. */
  release_objects(&old);
  assert_int_equal(read_word(fresh.stream, fresh.global, 0), 47);
  assert_int_equal(read_word(fresh.stream, fresh.buffer, 1023), 0);
  assert_context_works(fresh.context);
  release_objects(&fresh);
}

static void a_reset_by_another_library_is_noticed(void **state) {
  const test_device *on = *state;
  objects old = make_objects(on->device);
  assert_int_equal(on->driver->cuDevicePrimaryCtxReset(raw_device(on->device)), REIN_OK);
  assert_all_are_lost(&old);
  release_objects(&old);
}

/* The context then has its old address, and only its id tells. */
static void it_is_noticed_after_that_library_retains_again(void **state) {
  const test_device *on = *state;
  rn_cu_context theirs;
  objects old = make_objects(on->device);
  assert_int_equal(on->driver->cuDevicePrimaryCtxReset(raw_device(on->device)), REIN_OK);
  assert_int_equal(on->driver->cuDevicePrimaryCtxRetain(&theirs, raw_device(on->device)), REIN_OK);
  assert_all_are_lost(&old);
  objects fresh = make_objects(on->device);
  release_objects(&old);
  assert_context_works(fresh.context);
  release_objects(&fresh);
  assert_true(primary_active(on->device));
  assert_int_equal(on->driver->cuDevicePrimaryCtxRelease(raw_device(on->device)), REIN_OK);
}

static void a_release_may_be_the_first_call_to_notice(void **state) {
  const test_device *on = *state;
  objects old = make_objects(on->device);
  assert_int_equal(on->driver->cuDevicePrimaryCtxReset(raw_device(on->device)), REIN_OK);
  release_objects(&old);
  assert_false(primary_active(on->device));
}

static void reset_frees_memory_that_handles_still_name(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_context, fresh);
  rein_buffer wrapped;
  assert_ok(rein_primary_retain(on->device, &context));
  assert_ok(rein_pool_set_caching(context, true));
  HOLD(rein_stream, stream, new_stream(context));
  HOLD(rein_buffer, buffer, new_zeroed(stream, 256 * RN_MIB));
  uint64_t last_word = address_of(buffer) + 256 * RN_MIB - 4;
  assert_ok(rein_stream_synchronize(stream));
  assert_ok(rein_primary_reset(on->device));
  assert_ok(rein_primary_retain(on->device, &fresh));
  assert_fails(rein_buffer_wrap(fresh, last_word, 4, &wrapped), REIN_ERROR_INVALID_VALUE, "0x");
}

static void reset_spares_private_contexts_and_needs_no_holder(void **state) {
  const test_device *on = *state;
  HOLD(rein_context, private, new_private_context(on->device));
  HOLD(rein_stream, stream, new_stream(private));
  HOLD(rein_buffer, buffer, new_zeroed(stream, 4));
  assert_false(primary_active(on->device));
  assert_ok(rein_primary_reset(on->device));
  assert_int_equal(read_word(stream, buffer, 0), 0);
}

static void work_or_reset(void *user, unsigned index) {
  const objects *all = user;
  rein_device device;
  assert_ok(rein_context_device(all->context, &device));
  if (index == 0) {
    usleep(5000);
    assert_ok(rein_primary_reset(device));
    return;
  }
  rein_status status = REIN_OK;
  while (status == REIN_OK) {
    status = rein_launch(all->stream, all->function, ONE_THREAD, REIN_NO_ARGS);
    if (status == REIN_OK) status = rein_stream_synchronize(all->stream);
  }
  assert_was_reset(status);
}

static void reset_may_race_with_work(void **state) {
  const test_device *on = *state;
  objects all = make_objects(on->device);
  run_threads(4, work_or_reset, &all);
  release_objects(&all);
}

typedef struct interruption {
  objects all;
  test_gate *gate;
  rein_buffer registered;
  rn_dl_legacy tensor;
  rein_buffer borrowed;
} interruption;

static void expect_no_running_work(rn_dl_legacy *tensor) {
  assert_int_equal(test_gates_shut(), 0);
  tensor->deleter = NULL;
}

static void release_or_reset(void *user, unsigned index) {
  interruption *it = user;
  rein_device device;
  assert_ok(rein_context_device(it->all.context, &device));
  if (index == 0) {
    assert_ok(rein_primary_reset(device));
    return;
  }
  for (bool lost = false; !lost; usleep(1000))
    assert_ok(rein_context_is_lost(it->all.context, &lost, NULL));
  assert_ok(rein_buffer_release(&it->borrowed));
  test_gate_open_after(it->gate, 50);
  assert_ok(rein_buffer_release(&it->registered));
  assert_int_equal(test_gates_shut(), 0);
}

static void memory_is_not_given_back_while_a_reset_waits_for_work(void **state) {
  const test_device *on = *state;
  if (on->device.kind == REIN_GPU)
    skip(); /* NVIDIA's reset does not promise to wait for a callback */
  static _Alignas(4096) char page[4096];
  interruption it = {.all = make_objects(on->device)};
  it.tensor = (rn_dl_legacy){
      .tensor = {host_of(it.all.pinned), RN_DL_CPU, 0, 1, 0, 32, 1, (int64_t[]){1}, NULL, 0},
      .deleter = expect_no_running_work};
  assert_ok(rein_buffer_from_dlpack_legacy(it.all.context, &it.tensor, NULL, &it.borrowed));
  assert_ok(rein_buffer_register(it.all.context, page, sizeof page, 0, &it.registered));
  it.gate = test_gate_shut(it.all.stream);
  assert_ok(rein_copy(it.all.stream, it.registered, 0, it.borrowed, 0, 4));
  usleep(50000); /* until the gate's callback has begun */
  run_threads(2, release_or_reset, &it);
  release_objects(&it.all);
  assert_null(it.tensor.deleter);
}

static void memory_that_outlasts_a_reset_is_freed_by_its_release(void **state) {
  const test_device *on = *state;
  const size_t size = 256 * RN_MIB;
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_driver_pool, pool);
  REIN_SCOPED(rein_buffer, pooled);
  REIN_SCOPED(rein_buffer, mappable);
  void *raw;
  size_t free_before, free_after;
  rn_driver whole = *on->driver;
  if (!whole.cuMemPoolGetAttribute) assert_ok(rn_driver_load_whole(&whole));
  assert_ok(rein_primary_retain(on->device, &context));
  HOLD(rein_stream, stream, new_stream(context));
  assert_ok(rein_driver_pool_wrap(context, NULL, &pool));
  assert_ok(rein_driver_pool_raw(pool, &raw));
  assert_ok(rein_buffer_create(stream, RN_MIB, REIN_BUFFER(.driver_pool = pool), &pooled));
  assert_ok(
      rein_buffer_create(stream, size, REIN_BUFFER(.flags = REIN_BUFFER_MAPPABLE), &mappable));
  assert_ok(rein_primary_reset(on->device));
  assert_ok(rein_buffer_release(&pooled));
  uint64_t in_use;
  assert_ok(whole.cuMemPoolGetAttribute(raw, RN_CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &in_use));
  assert_int_equal(in_use, 0);
  assert_ok(rein_device_memory(on->device, &free_before, NULL));
  assert_ok(rein_buffer_release(&mappable));
  assert_ok(rein_device_memory(on->device, &free_after, NULL));
  /* Other processes may be using a GPU. */
  if (on->device.kind == REIN_CPU) assert_int_equal(free_after - free_before, size);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IDLE_TEST(older_objects_fail_and_release_cleanly),
      IDLE_TEST(the_next_retain_makes_it_anew),
      IDLE_TEST(a_reset_by_another_library_is_noticed),
      IDLE_TEST(it_is_noticed_after_that_library_retains_again),
      IDLE_TEST(a_release_may_be_the_first_call_to_notice),
      IDLE_TEST(reset_frees_memory_that_handles_still_name),
      IDLE_TEST(reset_spares_private_contexts_and_needs_no_holder),
      IDLE_TEST(reset_may_race_with_work),
      IDLE_TEST(memory_is_not_given_back_while_a_reset_waits_for_work),
      IDLE_TEST(memory_that_outlasts_a_reset_is_freed_by_its_release),
  };
  return RUN_IDLE_TESTS(tests);
}
