/* A capture that another library began survives whatever is asked of rein. */
#include "support/suite.h"

enum { GLOBAL_MODE = 0 };

static rn_cu_stream begin_capture(const test_device *on, rein_stream stream) {
  void *raw;
  assert_ok(rein_stream_raw(stream, &raw));
  assert_ok(rein_context_push(on->context));
  assert_int_equal(on->driver->cuStreamBeginCapture(raw, GLOBAL_MODE), REIN_OK);
  return raw;
}

static void assert_capture_ends_well(const test_device *on, rn_cu_stream raw) {
  rn_cu_graph graph;
  rein_status status = on->driver->cuStreamEndCapture(raw, &graph);
  if (status == REIN_OK) status = on->driver->cuGraphDestroy(graph);
  assert_ok(rein_context_pop());
  assert_int_equal(status, REIN_OK);
}

#define assert_refused(call) assert_fails(call, REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "captur")

static void calls_that_would_break_it_are_refused_first(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 4));
  HOLD(rein_event, event, new_event(on->context, 0));
  uint32_t word = 0;
  bool done;
  float ms;
  rn_cu_stream raw = begin_capture(on, on->stream);
  assert_ok(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(buffer, 5)));
  assert_ok(rein_event_record(event, on->stream));
  assert_refused(rein_stream_synchronize(on->stream));
  assert_refused(rein_stream_query(on->stream, &done));
  assert_refused(rein_upload(on->stream, buffer, 0, &word, 4));
  assert_refused(rein_download(on->stream, &word, buffer, 0, 4));
  assert_refused(rein_context_synchronize(on->context));
  assert_fails(rein_event_query(event, &done), REIN_ERROR_CAPTURED_EVENT, "captur");
  assert_fails(rein_event_synchronize(event), REIN_ERROR_CAPTURED_EVENT, "captur");
  assert_int_not_equal(rein_event_elapsed_ms(event, event, &ms), REIN_OK);
  assert_capture_ends_well(on, raw);
  assert_int_equal(read_word(on->stream, buffer, 0), 0);
}

static void allocate_and_release(void *user, unsigned index) {
  (void)index;
  const test_device *on = user;
  HOLD(rein_stream, stream, new_stream(on->context));
  for (rein_memory_kind kind = 0; kind <= REIN_MEMORY_MANAGED; kind++) {
    HOLD(rein_buffer, buffer, new_buffer(stream, 4096, kind));
    fill_words(stream, buffer, 1);
    assert_int_not_equal(address_of(buffer), 0);
  }
  assert_context_works(on->context);
}

static void housekeeping_on_any_thread_leaves_it_whole(void **state) {
  const test_device *on = *state;
  for (int caching = 0; caching < 2; caching++) {
    assert_ok(rein_pool_set_caching(on->context, caching));
    rn_cu_stream raw = begin_capture(on, on->stream);
    allocate_and_release(*state, 0);
    run_threads(2, allocate_and_release, *state);
    assert_capture_ends_well(on, raw);
    assert_ok(rein_pool_trim(on->context));
  }
}

static void a_buffer_last_used_on_that_stream_may_be_released(void **state) {
  const test_device *on = *state;
  rein_buffer before = new_zeroed(on->stream, 4096), exposed = new_zeroed(on->stream, 4096);
  assert_int_not_equal(address_of(exposed), 0);
  rn_cu_stream raw = begin_capture(on, on->stream);
  assert_ok(rein_buffer_release(&before));
  assert_ok(rein_buffer_release(&exposed));
  allocate_and_release(*state, 0);
  assert_capture_ends_well(on, raw);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(calls_that_would_break_it_are_refused_first),
      DEVICE_TEST(housekeeping_on_any_thread_leaves_it_whole),
      DEVICE_TEST(a_buffer_last_used_on_that_stream_may_be_released),
  };
  return RUN_DEVICE_TESTS(tests);
}
