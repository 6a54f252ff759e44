/* Objects and queued work keep alive what they need. */
#include "support/suite.h"

enum { SIZE = 4096 };

typedef struct scene {
  rein_stream reader;
  rein_function copy_word, follow;
  rein_buffer victim, pointer, out;
} scene;

/* Queues work on `reader` that copies the victim's first word to `out`. */
typedef void read_victim(scene *s);

static void by_argument(scene *s) {
  assert_ok(rein_launch(s->reader, s->copy_word, ONE_THREAD, REIN_ARGS(s->out, s->victim)));
}

static void by_view(scene *s) {
  REIN_SCOPED(rein_buffer, view);
  assert_ok(rein_buffer_view(s->victim, 0, 4, &view));
  assert_ok(rein_launch(s->reader, s->copy_word, ONE_THREAD, REIN_ARGS(s->out, view)));
}

static void by_copy(scene *s) {
  assert_ok(rein_copy(s->reader, s->out, 0, s->victim, 0, 4));
}

static void by_address(scene *s) {
  assert_ok(rein_launch(s->reader, s->copy_word, ONE_THREAD,
                        REIN_ARGS(s->out, rein_arg_address(address_of(s->victim)))));
}

static void by_declared_use(scene *s) {
  *(uint64_t *)host_of(s->pointer) = address_of(s->victim);
  assert_ok(rein_buffer_use(s->victim, s->reader));
  assert_ok(rein_launch(s->reader, s->follow, ONE_THREAD, REIN_ARGS(s->out, s->pointer)));
}

/* Releases the victim while the reader is held up, and overwrites whatever is allocated next. */
static void assert_not_reused_early(const test_device *on, rein_memory_kind kind,
                                    read_victim *read) {
  HOLD(rein_stream, reader, new_stream(on->context));
  HOLD(rein_function, copy_word, new_kernel(on->context, "copy_word"));
  HOLD(rein_function, follow, new_kernel(on->context, "follow"));
  HOLD(rein_buffer, pointer, new_buffer(reader, 8, REIN_MEMORY_PINNED));
  HOLD(rein_buffer, out, new_zeroed(reader, 4));
  scene s = {reader, copy_word, follow, new_buffer(on->stream, SIZE, kind), pointer, .out = out};
  fill_words(on->stream, s.victim, 111);
  assert_ok(rein_context_synchronize(on->context));

  test_gate *gate = test_gate_shut(reader);
  read(&s);
  assert_ok(rein_buffer_release(&s.victim));
  test_gate_open_after(gate, 30);
  HOLD(rein_buffer, next, new_buffer(on->stream, SIZE, kind));
  fill_words(on->stream, next, 222);
  assert_int_equal(read_word(on->stream, next, 0), 222);
  assert_int_equal(read_word(reader, out, 0), 111);
}

static void assert_protected(const test_device *on, read_victim *read) {
  for (int caching = 0; caching < 2; caching++) {
    assert_ok(rein_pool_set_caching(on->context, caching));
    assert_not_reused_early(on, REIN_MEMORY_DEVICE, read);
    assert_not_reused_early(on, REIN_MEMORY_PINNED, read);
    assert_not_reused_early(on, REIN_MEMORY_MANAGED, read);
  }
}

static void a_kernels_argument_outlives_its_release(void **state) {
  assert_protected(*state, by_argument);
}

static void a_views_parent_outlives_its_release(void **state) {
  assert_protected(*state, by_view);
}

static void a_copys_source_outlives_its_release(void **state) {
  assert_protected(*state, by_copy);
}

static void memory_whose_address_was_taken_outlives_its_release(void **state) {
  assert_protected(*state, by_address);
}

static void memory_with_a_declared_use_outlives_its_release(void **state) {
  assert_protected(*state, by_declared_use);
}

static void queued_work_runs_after_all_its_objects_are_released(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, out, new_zeroed(on->stream, 4));
  rein_stream stream = new_stream(on->context);
  rein_module module = new_module(on->context);
  rein_function bump, copy_word;
  rein_buffer counter;
  assert_ok(rein_module_function(module, "bump", &bump));
  assert_ok(rein_module_function(module, "copy_word", &copy_word));
  assert_ok(rein_module_global(module, "counter", &counter));
  assert_ok(rein_stream_synchronize(on->stream));

  test_gate *gate = test_gate_shut(stream);
  assert_ok(rein_launch(stream, bump, ONE_THREAD, REIN_NO_ARGS));
  assert_ok(rein_launch(stream, copy_word, ONE_THREAD, REIN_ARGS(out, counter)));
  assert_ok(rein_stream_release(&stream));
  assert_ok(rein_module_release(&module));
  assert_ok(rein_function_release(&bump));
  assert_ok(rein_function_release(&copy_word));
  assert_ok(rein_buffer_release(&counter));
  test_gate_open(gate);
  assert_ok(rein_context_synchronize(on->context));
  assert_int_equal(read_word(on->stream, out, 0), 47);
}

#define assert_try_release_waits(kind, handle)                                                     \
  do {                                                                                             \
    rein_##kind clone;                                                                             \
    assert_ok(rein_##kind##_clone(handle, &clone));                                                \
    test_gate_open_after(test_gate_shut(on->stream), 20);                                          \
    assert_ok(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(out, 1)));                      \
    assert_ok(rein_##kind##_try_release(&clone));                                                  \
    assert_int_equal(test_gates_shut(), 0);                                                        \
    assert_int_equal(clone.id, 0);                                                                 \
  } while (0)

static void try_release_waits_for_the_objects_work(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 4));
  REIN_SCOPED(rein_module, module);
  assert_ok(rein_function_module(store, &module));
  assert_try_release_waits(stream, on->stream);
  assert_try_release_waits(buffer, out);
  assert_try_release_waits(function, store);
  assert_try_release_waits(module, module);
}

static void count_error(rein_log_level level, const char *message, void *user) {
  (void)level;
  print_error("%s\n", message);
  ++*(unsigned *)user;
}

static void release_in_random_order(void **handles, size_t count, uint64_t *seed) {
  for (; count > 0; count--) {
    size_t pick = (size_t)(test_random(seed) % count);
    rein_scope_exit(handles[pick]);
    handles[pick] = handles[count - 1];
  }
}

static void any_order_of_release_is_right(void **state) {
  const test_device *on = *state;
  static unsigned errors;
  uint64_t seed = 3;
  rein_log_set_callback(REIN_LOG_WARNING, count_error, &errors);
  for (int round = 0; round < (on->device.kind == REIN_CPU ? 200 : 6); round++) {
    rein_context context = new_private_context(on->device);
    rein_stream stream = new_stream(context);
    rein_event event = new_event(context, 0);
    rein_module module = new_module(context);
    rein_buffer buffer = new_zeroed(stream, SIZE), view, global;
    rein_function copy_word;
    assert_ok(rein_buffer_view(buffer, 8, 8, &view));
    assert_ok(rein_module_global(module, "counter", &global));
    assert_ok(rein_module_function(module, "copy_word", &copy_word));
    assert_ok(rein_launch(stream, copy_word, ONE_THREAD, REIN_ARGS(view, global)));
    assert_ok(rein_event_record(event, stream));
    void *handles[] = {&context, &stream, &event, &module, &buffer, &view, &global, &copy_word};
    release_in_random_order(handles, RN_COUNT(handles), &seed);
  }
  rein_log_set_callback(REIN_LOG_OFF, NULL, NULL);
  assert_int_equal(errors, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_kernels_argument_outlives_its_release),
      DEVICE_TEST(a_views_parent_outlives_its_release),
      DEVICE_TEST(a_copys_source_outlives_its_release),
      DEVICE_TEST(memory_whose_address_was_taken_outlives_its_release),
      DEVICE_TEST(memory_with_a_declared_use_outlives_its_release),
      DEVICE_TEST(queued_work_runs_after_all_its_objects_are_released),
      DEVICE_TEST(try_release_waits_for_the_objects_work),
      DEVICE_TEST(any_order_of_release_is_right),
  };
  return RUN_DEVICE_TESTS(tests);
}
