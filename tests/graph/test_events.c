#include "graph/words.h"
#include "support/suite.h"

#include "base/thread.h"

static void nap(void *milliseconds) {
  rn_sleep_ns((uintptr_t)milliseconds * RN_NS_PER_MS);
}

static float elapsed(rein_event start, rein_event stop) {
  float ms;
  assert_ok(rein_event_elapsed_ms(start, stop, &ms));
  return ms;
}

static void captured_records_time_a_part_of_each_launch(void **state) {
  const test_device *on = *state;
  HOLD(rein_event, start, new_event(on->context, 0));
  HOLD(rein_event, stop, new_event(on->context, 0));
  HOLD(rein_event, before, new_event(on->context, 0));
  REIN_SCOPED(rein_capture, capture);
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_stream_callback(on->stream, nap, (void *)20));
  assert_ok(rein_event_record_external(start, on->stream));
  assert_ok(rein_stream_callback(on->stream, nap, (void *)5));
  assert_ok(rein_event_record_external(stop, on->stream));
  HOLD(rein_executable, executable, finish_capture(&capture));
  assert_fails(rein_event_elapsed_ms(start, stop, &(float){0}), REIN_ERROR_INVALID_HANDLE,
               "recorded");
  for (int launch = 0; launch < 2; launch++) {
    assert_ok(rein_event_record_external(before, on->stream));
    assert_ok(rein_executable_launch(executable, on->stream));
    assert_ok(rein_event_synchronize(stop));
    assert_true(elapsed(before, start) >= 19);
    assert_true(elapsed(start, stop) >= 4.5);
  }
}

static void an_event_is_pending_from_the_launch_on(void **state) {
  const test_device *on = *state;
  HOLD(rein_event, event, new_event(on->context, 0));
  REIN_SCOPED(rein_graph, child);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  rein_node node;
  rein_node_kind kind;
  bool done;
  assert_ok(rein_graph_create(on->context, &child));
  assert_ok(rein_graph_create(on->context, &graph));
  assert_ok(rein_graph_add_event_record(child, REIN_AFTER_NOTHING, event, &node));
  assert_ok(rein_graph_node_kind(child, node, &kind));
  assert_int_equal(kind, REIN_NODE_EVENT_RECORD);
  assert_ok(rein_graph_add_child(graph, REIN_AFTER_NOTHING, child, NULL));
  assert_ok(rein_graph_instantiate(graph, &executable));
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_ok(rein_event_query(event, &done));
  assert_false(done);
  test_gate_open(gate);
  assert_ok(rein_stream_synchronize(on->stream));
  assert_ok(rein_event_query(event, &done));
  assert_true(done);
}

static void a_graph_keeps_its_event_alive(void **state) {
  const test_device *on = *state;
  rein_event event = new_event(on->context, 0);
  REIN_SCOPED(rein_graph, graph);
  assert_ok(rein_graph_create(on->context, &graph));
  assert_ok(rein_graph_add_event_record(graph, REIN_AFTER_NOTHING, event, NULL));
  assert_ok(rein_event_release(&event));
  run_graph(graph, on->stream, 2);
  assert_ok(rein_stream_synchronize(on->stream));
}

static void a_plain_record_in_a_capture_names_the_remedy(void **state) {
  const test_device *on = *state;
  HOLD(rein_event, event, new_event(on->context, 0));
  REIN_SCOPED(rein_capture, capture);
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_event_record(event, on->stream));
  assert_fails(rein_event_synchronize(event), REIN_ERROR_CAPTURED_EVENT,
               "rein_event_record_external");
}

static void a_body_takes_no_event(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_CONDITIONAL_NODES)) skip();
  HOLD(rein_event, event, new_event(on->context, 0));
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_graph, body);
  uint64_t condition;
  assert_ok(rein_graph_create(on->context, &graph));
  assert_ok(rein_graph_create_condition(graph, true, &condition));
  assert_ok(rein_graph_add_if(graph, REIN_AFTER_NOTHING, condition, &body, NULL));
  assert_fails(rein_graph_add_event_record(body, REIN_AFTER_NOTHING, event, NULL),
               REIN_ERROR_NOT_SUPPORTED, "add the event after");
}

/* The executable copies `from` to `to` once `ready` has passed, which is recorded anew each time.
 */
static void assert_waits_at_each_launch(const test_device *on, rein_executable executable,
                                        rein_event ready, rein_buffer to, rein_buffer from) {
  HOLD(rein_stream, producer, new_stream(on->context));
  for (uint32_t round = 1; round <= 2; round++) {
    test_gate *gate = test_gate_shut(producer);
    fill_words(producer, from, round);
    assert_ok(rein_event_record(ready, producer));
    assert_ok(rein_executable_launch(executable, on->stream));
    test_gate_open_after(gate, 20);
    assert_int_equal(word_at(on->stream, to, 0), round);
  }
}

static void a_wait_node_follows_the_latest_record(void **state) {
  const test_device *on = *state;
  HOLD(rein_event, ready, new_event(on->context, 0));
  HOLD(rein_buffer, to, make_words(on->stream, 1, 0));
  HOLD(rein_buffer, from, make_words(on->stream, 1, 0));
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  rein_node node;
  rein_node_kind kind;
  assert_ok(rein_graph_create(on->context, &graph));
  assert_ok(rein_graph_add_event_wait(graph, REIN_AFTER_NOTHING, ready, &node));
  assert_ok(rein_graph_node_kind(graph, node, &kind));
  assert_int_equal(kind, REIN_NODE_WAIT_EVENT);
  assert_ok(rein_graph_add_copy(graph, &node, 1, to, 0, from, 0, 4, NULL));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_waits_at_each_launch(on, executable, ready, to, from);
}

static void an_external_wait_is_captured_as_such_a_node(void **state) {
  const test_device *on = *state;
  HOLD(rein_event, ready, new_event(on->context, 0));
  HOLD(rein_event, inner, new_event(on->context, 0));
  HOLD(rein_buffer, to, make_words(on->stream, 1, 0));
  HOLD(rein_buffer, from, make_words(on->stream, 1, 0));
  REIN_SCOPED(rein_capture, capture);
  assert_ok(rein_event_record(ready, on->stream));
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_fails(rein_stream_wait(on->stream, ready), REIN_ERROR_STREAM_CAPTURE_ISOLATION,
               "rein_stream_wait_external");
  assert_ok(rein_event_record(inner, on->stream));
  assert_fails(rein_stream_wait_external(on->stream, inner), REIN_ERROR_CAPTURED_EVENT,
               "in a capture");
  assert_ok(rein_stream_wait_external(on->stream, ready));
  assert_ok(rein_copy(on->stream, to, 0, from, 0, 4));
  HOLD(rein_executable, executable, finish_capture(&capture));
  assert_waits_at_each_launch(on, executable, ready, to, from);
  assert_ok(rein_event_release(&ready));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_ok(rein_stream_synchronize(on->stream));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(captured_records_time_a_part_of_each_launch),
      DEVICE_TEST(an_event_is_pending_from_the_launch_on),
      DEVICE_TEST(a_graph_keeps_its_event_alive),
      DEVICE_TEST(a_plain_record_in_a_capture_names_the_remedy),
      DEVICE_TEST(a_body_takes_no_event),
      DEVICE_TEST(a_wait_node_follows_the_latest_record),
      DEVICE_TEST(an_external_wait_is_captured_as_such_a_node),
  };
  return RUN_DEVICE_TESTS(tests);
}
