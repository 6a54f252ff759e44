#include <pthread.h>

#include "graph/words.h"

static void captured_work_runs_at_each_launch_and_not_before(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, add, word_kernel(on->context, "add"));
  HOLD(rein_buffer, words, make_words(on->stream, 3, 1));
  REIN_SCOPED(rein_capture, capture);
  atomic_int calls = 0;
  uint32_t nine = 9;
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_launch(on->stream, add, ONE_THREAD, REIN_ARGS(words, 5)));
  assert_ok(rein_copy(on->stream, words, 4, words, 0, 4));
  assert_ok(rein_fill(on->stream, words, 8, &nine, 4, 4));
  assert_ok(rein_stream_callback(on->stream, count_call, &calls));
  HOLD(rein_executable, executable, finish_capture(&capture));
  assert_int_equal(capture.id, 0);
  assert_int_equal(word_at(on->stream, words, 0), 1);

  for (int i = 0; i < 3; i++)
    assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, words, 1), 16);
  assert_int_equal(word_at(on->stream, words, 2), 9);
  assert_int_equal(calls, 3);
}

static void follow(const test_device *on, rein_stream follower, rein_stream leader) {
  REIN_SCOPED(rein_event, event);
  assert_ok(rein_event_create(on->context, REIN_EVENT_DISABLE_TIMING, &event));
  assert_ok(rein_event_record(event, leader));
  assert_ok(rein_stream_wait(follower, event));
}

static void streams_fork_and_join(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, add, word_kernel(on->context, "add"));
  HOLD(rein_function, scale, word_kernel(on->context, "scale"));
  HOLD(rein_buffer, word, make_words(on->stream, 1, 1));
  REIN_SCOPED(rein_stream, side);
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  rein_node node;
  char text[128];
  assert_ok(rein_stream_create(on->context, NULL, &side));
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_fails(rein_capture_last_node(capture, side, &node), REIN_ERROR_ILLEGAL_STATE, "not part");
  assert_ok(rein_launch(on->stream, scale, ONE_THREAD, REIN_ARGS(word, 2)));
  follow(on, side, on->stream);
  assert_ok(rein_launch(side, add, ONE_THREAD, REIN_ARGS(word, 10)));
  assert_ok(rein_launch(on->stream, add, ONE_THREAD, REIN_ARGS(word, 100)));
  follow(on, on->stream, side);
  assert_fails(rein_capture_last_node(capture, on->stream, &node), REIN_ERROR_ILLEGAL_STATE,
               "2 nodes");
  assert_ok(rein_stream_release(&side));
  assert_ok(rein_launch(on->stream, scale, ONE_THREAD, REIN_ARGS(word, 3)));
  assert_ok(rein_capture_end(&capture, &graph));
  assert_ok(rein_graph_describe(graph, text, sizeof text, NULL));
  assert_contains(text, "4 nodes, 4 edges");
  run_graph(graph, on->stream, 1);
  assert_int_equal(word_at(on->stream, word, 0), 336);
}

static void an_unjoined_capture_fails_and_frees_its_streams(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, words, make_words(on->stream, 2, 1));
  REIN_SCOPED(rein_stream, side);
  rein_capture capture;
  rein_graph graph;
  assert_ok(rein_stream_create(on->context, NULL, &side));
  assert_ok(rein_capture_begin(on->stream, &capture));
  follow(on, side, on->stream);
  assert_ok(rein_fill(side, words, 0, "", 1, 8));
  assert_fails(rein_capture_end(&capture, &graph), REIN_ERROR_STREAM_CAPTURE_UNJOINED,
               "record an event");
  assert_int_equal(capture.id | graph.id, 0);
  assert_int_equal(word_at(side, words, 0) + word_at(on->stream, words, 1), 2);
}

static void releasing_abandons(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, word, make_words(on->stream, 1, 1));
  {
    REIN_SCOPED(rein_capture, capture);
    assert_ok(rein_capture_begin(on->stream, &capture));
    assert_ok(rein_fill(on->stream, word, 0, "", 1, 4));
  }
  assert_int_equal(word_at(on->stream, word, 0), 1);
  assert_ok(rein_buffer_release(&word));
  assert_int_equal(live_buffers(on->context), 0);
}

static void calls_that_would_break_it_are_refused_first(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, word, make_words(on->stream, 1, 1));
  REIN_SCOPED(rein_stream, null_stream);
  REIN_SCOPED(rein_event, earlier);
  REIN_SCOPED(rein_capture, capture);
  rein_capture second;
  uint32_t host = 0;
  const rein_status refused = REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  assert_ok(rein_stream_wrap(on->context, NULL, &null_stream));
  assert_fails(rein_capture_begin(null_stream, &second), refused, "rein_stream_create");
  assert_ok(rein_event_create(on->context, REIN_EVENT_DEFAULT, &earlier));
  assert_ok(rein_event_record(earlier, on->stream));
  assert_ok(rein_capture_begin(on->stream, &capture));
  HOLD(rein_executable, nothing, finish_capture(&capture));

  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_fill(on->stream, word, 0, "", 1, 4));
  assert_fails(rein_capture_begin(on->stream, &second), REIN_ERROR_ILLEGAL_STATE, "already");
  assert_fails(rein_stream_synchronize(on->stream), refused, "capture");
  assert_fails(rein_context_synchronize(on->context), refused, "captur");
  assert_fails(rein_upload(on->stream, word, 0, &host, 4), refused, "capture");
  assert_fails(rein_download(on->stream, &host, word, 0, 4), refused, "capture");
  assert_fails(rein_executable_launch(nothing, on->stream), refused, "rein_graph_add_child");
  assert_fails(rein_stream_wait(on->stream, earlier), REIN_ERROR_STREAM_CAPTURE_ISOLATION,
               "outside");
  assert_fails(rein_fill(null_stream, word, 0, "", 1, 4), REIN_ERROR_STREAM_CAPTURE_IMPLICIT, "");
  assert_ok(rein_event_synchronize(earlier));
  HOLD(rein_executable, executable, finish_capture(&capture));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, word, 0), 0);
}

static void a_capture_that_another_library_broke_leaves_the_stream_usable(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, word, make_words(on->stream, 1, 1));
  const rein_status broken = REIN_ERROR_STREAM_CAPTURE_INVALIDATED;
  rein_capture capture;
  rein_graph graph;
  void *raw;
  assert_ok(rein_stream_raw(on->stream, &raw));
  for (int ends = 0; ends < 2; ends++) {
    assert_ok(rein_capture_begin(on->stream, &capture));
    assert_ok(rein_fill(on->stream, word, 0, "", 1, 4));
    assert_int_equal(on->driver->cuStreamSynchronize(raw), REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_fails(rein_fill(on->stream, word, 0, "", 1, 4), broken, "begin again");
    if (ends) assert_fails(rein_capture_end(&capture, &graph), broken, "another library");
    assert_ok(rein_capture_release(&capture));
    assert_int_equal(word_at(on->stream, word, 0), 1);
  }
}

typedef struct handover {
  rein_capture capture;
  rein_graph graph;
  rein_status status;
} handover;

static void *end_capture(void *argument) {
  handover *it = argument;
  it->status = rein_capture_end(&it->capture, &it->graph);
  return NULL;
}

static void any_thread_ends_it_once(void **state) {
  const test_device *on = *state;
  handover it;
  rein_capture clone;
  pthread_t thread;
  assert_ok(rein_capture_begin(on->stream, &it.capture));
  assert_ok(rein_capture_clone(it.capture, &clone));
  assert_int_equal(pthread_create(&thread, NULL, end_capture, &it), 0);
  pthread_join(thread, NULL);
  assert_ok(it.status);
  assert_int_equal(node_count(it.graph), 0);
  assert_ok(rein_graph_release(&it.graph));
  assert_fails(rein_capture_end(&clone, &it.graph), REIN_ERROR_ILLEGAL_STATE, "ended already");
  assert_fails(rein_capture_end(&clone, &it.graph), REIN_ERROR_INVALID_HANDLE, "");

  assert_ok(rein_capture_begin(on->stream, &clone));
  assert_fails(rein_capture_end(&clone, NULL), REIN_ERROR_INVALID_VALUE, "NULL");
  assert_ok(rein_stream_synchronize(on->stream));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(captured_work_runs_at_each_launch_and_not_before),
      DEVICE_TEST(streams_fork_and_join),
      DEVICE_TEST(an_unjoined_capture_fails_and_frees_its_streams),
      DEVICE_TEST(releasing_abandons),
      DEVICE_TEST(calls_that_would_break_it_are_refused_first),
      DEVICE_TEST(a_capture_that_another_library_broke_leaves_the_stream_usable),
      DEVICE_TEST(any_thread_ends_it_once),
  };
  return RUN_DEVICE_TESTS(tests);
}
