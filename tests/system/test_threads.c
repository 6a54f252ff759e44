#include "support/suite.h"

/* Creates, uses and releases one object of each kind, checking `current` after every call. */
static void tour(const test_device *on, const void *current) {
#define STEP(call)                                                                                 \
  assert_ok(call);                                                                                 \
  assert_ptr_equal(current_context(on->driver), current)
  rein_context context;
  rein_stream stream;
  rein_event event;
  rein_buffer buffer;
  rein_function store = new_kernel(on->context, "store");
  uint32_t word = 0;
  size_t free_bytes;
  STEP(rein_primary_retain(on->device, &context));
  STEP(rein_device_memory(on->device, &free_bytes, NULL));
  STEP(rein_stream_create(context, NULL, &stream));
  STEP(rein_event_create(context, 0, &event));
  STEP(rein_buffer_create(stream, 4, NULL, &buffer));
  STEP(rein_upload(stream, buffer, 0, &word, 4));
  STEP(rein_fill(stream, buffer, 0, &word, 4, 4));
  STEP(rein_launch(stream, store, ONE_THREAD, REIN_ARGS(buffer, 9)));
  STEP(rein_event_record(event, stream));
  STEP(rein_stream_wait(stream, event));
  STEP(rein_event_synchronize(event));
  STEP(rein_download(stream, &word, buffer, 0, 4));
  STEP(rein_context_synchronize(context));
  STEP(rein_function_release(&store));
  STEP(rein_buffer_release(&buffer));
  STEP(rein_event_release(&event));
  STEP(rein_stream_release(&stream));
  STEP(rein_pool_trim(context));
  STEP(rein_context_release(&context));
  assert_int_equal(word, 9);
}

static void tour_with_no_context(void *user, unsigned index) {
  (void)index;
  tour(user, NULL);
}

static void a_new_thread_needs_no_bind_step(void **state) {
  run_threads(4, tour_with_no_context, *state);
}

static void the_callers_current_context_is_left_alone(void **state) {
  const test_device *on = *state;
  HOLD(rein_context, other, new_private_context(on->device));
  rn_cu_context popped;
  assert_int_equal(on->driver->cuCtxPushCurrent(raw_context(other)), REIN_OK);
  tour(on, raw_context(other));
  rein_context third = new_private_context(on->device);
  assert_ptr_equal(current_context(on->driver), raw_context(other));
  assert_ok(rein_context_release(&third));
  rein_buffer buffer;
  assert_fails(rein_buffer_create(on->stream, SIZE_MAX / 2, NULL, &buffer),
               REIN_ERROR_OUT_OF_MEMORY, "");
  assert_int_equal(on->driver->cuCtxPopCurrent(&popped), REIN_OK);
  assert_ptr_equal(popped, raw_context(other));
  assert_null(current_context(on->driver));
}

static void the_null_stream_is_its_contexts_whatever_is_current(void **state) {
  const test_device *on = *state;
  HOLD(rein_context, other, new_private_context(on->device));
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  REIN_SCOPED(rein_stream, null);
  assert_ok(rein_stream_wrap(on->context, NULL, &null));
  HOLD(rein_buffer, out, new_zeroed(null, 4));
  assert_ok(rein_context_push(other));
  test_gate *gate = test_gate_shut(null);
  assert_ok(rein_launch(null, store, ONE_THREAD, REIN_ARGS(out, 3)));
  assert_false(stream_done(null));
  test_gate_open(gate);
  assert_int_equal(read_word(null, out, 0), 3);
  assert_ok(rein_context_pop());
}

static void pop_elsewhere(void *user, unsigned index) {
  (void)index;
  assert_null(current_context(((const test_device *)user)->driver));
  assert_fails(rein_context_pop(), REIN_ERROR_ILLEGAL_STATE, "");
}

static void the_context_stack_belongs_to_the_thread(void **state) {
  const test_device *on = *state;
  assert_ok(rein_context_push(on->context));
  run_threads(1, pop_elsewhere, *state);
  assert_ok(rein_context_pop());
}

typedef struct shared {
  rein_stream stream;
  rein_function count;
  rein_buffer total;
} shared;

enum { THREADS = 4, LAUNCHES = 100 };

static void launch_many(void *user, unsigned index) {
  const shared *s = user;
  for (uint32_t i = 0; i < LAUNCHES; i++) {
    HOLD(rein_buffer, own, new_zeroed(s->stream, 4 + i));
    assert_ok(rein_launch(s->stream, s->count, ONE_THREAD, REIN_ARGS(s->total)));
    assert_ok(rein_launch(s->stream, s->count,
                          REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(index + 1)),
                          REIN_ARGS(own)));
    if (i % 10 == 0) assert_int_equal(read_word(s->stream, own, 0), index + 1);
  }
}

static void threads_share_a_stream_a_function_and_a_buffer(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, count, new_kernel(on->context, "count_threads"));
  HOLD(rein_buffer, total, new_zeroed(on->stream, 4));
  run_threads(THREADS, launch_many, &(shared){on->stream, count, total});
  assert_int_equal(read_word(on->stream, total, 0), THREADS * LAUNCHES);
}

/* The first three threads each release one of the handles that all are using. */
static void launch_while_releasing(void *user, unsigned index) {
  shared s = *(const shared *)user;
  void *const handles[] = {&s.stream, &s.count, &s.total};
  for (unsigned i = 0; i < 20; i++) {
    if (index < RN_COUNT(handles) && i == 10) break;
    rein_status status = rein_launch(s.stream, s.count, ONE_THREAD, REIN_ARGS(s.total));
    if (status != REIN_OK) assert_fails(status, REIN_ERROR_STALE_HANDLE, "released");
  }
  if (index < RN_COUNT(handles)) rein_scope_exit(handles[index]);
}

static void a_release_that_races_a_launch_gives_success_or_stale(void **state) {
  const test_device *on = *state;
  for (int round = 0; round < 30; round++) {
    rein_stream stream = new_stream(on->context);
    shared s = {stream, new_kernel(on->context, "count_threads"), new_zeroed(stream, 4)};
    run_threads(6, launch_while_releasing, &s);
    assert_ok(rein_context_synchronize(on->context));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_new_thread_needs_no_bind_step),
      DEVICE_TEST(the_callers_current_context_is_left_alone),
      DEVICE_TEST(the_null_stream_is_its_contexts_whatever_is_current),
      DEVICE_TEST(the_context_stack_belongs_to_the_thread),
      DEVICE_TEST(threads_share_a_stream_a_function_and_a_buffer),
      DEVICE_TEST(a_release_that_races_a_launch_gives_success_or_stale),
  };
  return RUN_DEVICE_TESTS(tests);
}
