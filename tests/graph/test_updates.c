#include "base/workers.h"
#include "graph/words.h"

/* `times` launches of `kernel`; `*last` is the node of the final one. */
static rein_graph capture_launches(rein_stream stream, rein_function kernel, rein_buffer word,
                                   int operand, int times, rein_node *last) {
  rein_capture capture;
  rein_graph graph;
  assert_ok(rein_capture_begin(stream, &capture));
  while (times--)
    assert_ok(rein_launch(stream, kernel, ONE_THREAD, REIN_ARGS(word, operand)));
  assert_ok(rein_capture_last_node(capture, stream, last));
  assert_ok(rein_capture_end(&capture, &graph));
  return graph;
}

/* `executable` adds 1 to `first` twice; `node` is the second time. Its graph is gone. */
#define UPDATE_FIXTURE                                                                             \
  const test_device *on = *state;                                                                  \
  HOLD(rein_function, add, word_kernel(on->context, "add"));                                       \
  HOLD(rein_function, scale, word_kernel(on->context, "scale"));                                   \
  HOLD(rein_buffer, first, make_words(on->stream, 1, 0));                                          \
  HOLD(rein_buffer, second, make_words(on->stream, 1, 1));                                         \
  REIN_SCOPED(rein_executable, executable);                                                        \
  rein_node node;                                                                                  \
  HOLD(rein_graph, graph, capture_launches(on->stream, add, first, 1, 2, &node));                  \
  assert_ok(rein_graph_instantiate(graph, &executable));                                           \
  assert_ok(rein_graph_release(&graph))

static void an_update_changes_later_launches_alone(void **state) {
  UPDATE_FIXTURE;
  graph = capture_launches(on->stream, scale, second, 3, 2, &node);
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_executable_launch(executable, on->stream));
  test_gate_open_after(gate, 50);
  assert_ok(rein_executable_update(executable, graph));
  assert_ok(rein_graph_release(&graph));
  assert_ok(rein_function_release(&add));
  assert_ok(rein_function_release(&scale));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, first, 0), 2);
  assert_int_equal(word_at(on->stream, second, 0), 9);
  assert_ok(rein_buffer_release(&first));
  assert_ok(rein_buffer_release(&second));
  assert_int_equal(live_buffers(on->context), 1);
}

static void a_refused_update_changes_nothing(void **state) {
  UPDATE_FIXTURE;
  const rein_status refused = REIN_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
  graph = capture_launches(on->stream, add, second, 5, 1, &node);
  assert_fails(rein_executable_update(executable, graph), refused, "number of nodes");
  assert_ok(rein_graph_add_fill(graph, &node, 1, second, 0, "", 1, 4, NULL));
  assert_fails(rein_executable_update(executable, graph), refused, "another kind");
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, first, 0), 2);
  assert_int_equal(word_at(on->stream, second, 0), 1);
}

static void one_captured_node_gets_new_arguments(void **state) {
  UPDATE_FIXTURE;
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_executable_launch(executable, on->stream));
  test_gate_open_after(gate, 50);
  assert_ok(rein_executable_set_kernel(executable, node, scale, ONE_THREAD, REIN_ARGS(first, 10)));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, first, 0), 30);

  for (int i = 0; i < 20; i++) {
    HOLD(rein_buffer, passing, make_words(on->stream, 1, 0));
    assert_ok(rein_executable_set_kernel(executable, node, add, ONE_THREAD, REIN_ARGS(passing, i)));
    assert_ok(rein_executable_launch(executable, on->stream));
  }
  assert_int_equal(live_buffers(on->context), 3);
  assert_int_equal(word_at(on->stream, first, 0), 50);
}

static void an_empty_grid_turns_a_node_off_until_the_next_change(void **state) {
  UPDATE_FIXTURE;
  const rein_launch_desc *nothing = REIN_LAUNCH(.grid = REIN_DIM(0), .block = REIN_DIM(1));
  assert_ok(rein_executable_set_kernel(executable, node, add, nothing, REIN_ARGS(first, 1)));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, first, 0), 1);
  assert_ok(rein_executable_set_kernel(executable, node, add, ONE_THREAD, REIN_ARGS(first, 8)));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, first, 0), 10);

  assert_ok(rein_executable_set_kernel(executable, node, add, nothing, REIN_ARGS(first, 1)));
  graph = capture_launches(on->stream, add, second, 2, 2, &(rein_node){0});
  assert_ok(rein_executable_update(executable, graph));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, second, 0), 5);
  assert_ok(rein_executable_set_kernel(executable, node, scale, ONE_THREAD, REIN_ARGS(second, 2)));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, second, 0), 14);
}

static void a_node_update_is_checked(void **state) {
  UPDATE_FIXTURE;
  const rein_status invalid = REIN_ERROR_INVALID_VALUE;
  rein_node other;
  graph = capture_launches(on->stream, add, second, 1, 1, &other);
  assert_fails(rein_executable_set_kernel(executable, other, add, ONE_THREAD, REIN_ARGS(first, 1)),
               invalid, "another graph");
  assert_fails(rein_executable_set_kernel(executable, node, add, ONE_THREAD, REIN_ARGS(first)),
               REIN_ERROR_ARGUMENT_MISMATCH, "add");
  assert_fails(rein_executable_set_kernel(
                   executable, node, add,
                   REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1), .cooperative = 1),
                   REIN_ARGS(first, 1)),
               invalid, "not cooperative");

  assert_ok(rein_executable_release(&executable));
  assert_ok(rein_graph_add_empty(graph, REIN_AFTER_NOTHING, &other));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_fails(rein_executable_set_kernel(executable, other, add, ONE_THREAD, REIN_ARGS(first, 1)),
               invalid, "not a kernel");
  assert_ok(rein_graph_add_kernel(graph, REIN_AFTER_NOTHING, add, ONE_THREAD, REIN_ARGS(first, 1),
                                  &other));
  assert_fails(rein_executable_set_kernel(executable, other, add, ONE_THREAD, REIN_ARGS(first, 1)),
               invalid, "");
}

static void launches_on_two_streams_never_overlap(void **state) {
  UPDATE_FIXTURE;
  REIN_SCOPED(rein_stream, other);
  assert_ok(rein_stream_create(on->context, NULL, &other));
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_executable_launch(executable, on->stream));
  test_gate_open_after(gate, 50);
  assert_ok(rein_executable_launch(executable, other));
  assert_int_equal(word_at(other, first, 0), 4);
  assert_ok(rein_executable_try_release(&executable));
}

enum { THREADS = 4, ROUNDS = 100 };

typedef struct race {
  rein_context context;
  rein_executable executable;
  rein_node node;
  rein_function add;
  atomic_int failures;
} race;

static rein_status redirect_and_launch(race *self) {
  REIN_SCOPED(rein_stream, stream);
  REIN_TRY(rein_stream_create(self->context, NULL, &stream));
  for (int i = 0; i < ROUNDS; i++) {
    REIN_SCOPED(rein_buffer, passing);
    REIN_TRY(rein_buffer_create(stream, 4, NULL, &passing));
    REIN_TRY(rein_executable_set_kernel(self->executable, self->node, self->add, ONE_THREAD,
                                        REIN_ARGS(passing, 1)));
    REIN_TRY(rein_executable_launch(self->executable, stream));
  }
  return rein_stream_synchronize(stream);
}

static void run_race(void *self, unsigned index) {
  (void)index;
  ((race *)self)->failures += redirect_and_launch(self) != REIN_OK;
}

static void threads_update_and_launch_one_executable(void **state) {
  UPDATE_FIXTURE;
  race shared = {on->context, executable, node, add, 0};
  rn_parallel(THREADS, run_race, &shared);
  assert_int_equal(shared.failures, 0);
  assert_int_equal(word_at(on->stream, first, 0), THREADS * ROUNDS);
  assert_int_equal(live_buffers(on->context), 3);
}

static uint32_t gain_of_a_launch(const test_device *on, rein_executable executable,
                                 rein_buffer word) {
  uint32_t before = word_at(on->stream, word, 0);
  assert_ok(rein_executable_launch(executable, on->stream));
  return word_at(on->stream, word, 0) - before;
}

static void a_node_is_off_until_it_is_turned_on(void **state) {
  UPDATE_FIXTURE;
  const rein_launch_desc *empty = REIN_LAUNCH(.grid = REIN_DIM(0), .block = REIN_DIM(1));
  assert_ok(rein_executable_set_enabled(executable, node, false));
  assert_int_equal(gain_of_a_launch(on, executable, first), 1);
  assert_ok(rein_executable_set_kernel(executable, node, add, empty, REIN_ARGS(first, 10)));
  assert_ok(rein_executable_set_kernel(executable, node, add, ONE_THREAD, REIN_ARGS(first, 10)));
  assert_int_equal(gain_of_a_launch(on, executable, first), 1);
  graph = capture_launches(on->stream, add, first, 100, 2, &(rein_node){0});
  assert_ok(rein_executable_update(executable, graph));
  assert_int_equal(gain_of_a_launch(on, executable, first), 100);
  assert_ok(rein_executable_set_enabled(executable, node, true));
  assert_int_equal(gain_of_a_launch(on, executable, first), 200);

  assert_ok(rein_executable_set_kernel(executable, node, add, empty, REIN_ARGS(first, 10)));
  assert_ok(rein_executable_set_enabled(executable, node, true));
  assert_int_equal(gain_of_a_launch(on, executable, first), 100);
}

static void copies_and_fills_can_be_turned_off_but_not_callbacks(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, words, make_words(on->stream, 2, 1));
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  static atomic_int calls;
  rein_node fill, copy, nothing, callback;
  assert_ok(rein_graph_create(on->context, &graph));
  assert_ok(rein_graph_add_fill(graph, REIN_AFTER_NOTHING, words, 0, &(uint32_t){5}, 4, 4, &fill));
  assert_ok(rein_graph_add_copy(graph, &fill, 1, words, 4, words, 0, 4, &copy));
  assert_ok(rein_graph_add_copy(graph, &copy, 1, words, 4, words, 0, 0, &nothing));
  assert_ok(rein_graph_add_callback(graph, &nothing, 1, count_call, &calls, &callback));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_fails(rein_executable_set_enabled(executable, callback, false), REIN_ERROR_INVALID_VALUE,
               "only a kernel");
  assert_ok(rein_executable_set_enabled(executable, nothing, false));
  assert_ok(rein_executable_set_enabled(executable, fill, false));
  assert_int_equal(gain_of_a_launch(on, executable, words), 0);
  assert_ok(rein_executable_set_enabled(executable, fill, true));
  assert_ok(rein_executable_set_enabled(executable, copy, false));
  assert_int_equal(gain_of_a_launch(on, executable, words), 4);
  assert_int_equal(word_at(on->stream, words, 1), 1);
  assert_int_equal(calls, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(an_update_changes_later_launches_alone),
      DEVICE_TEST(a_refused_update_changes_nothing),
      DEVICE_TEST(one_captured_node_gets_new_arguments),
      DEVICE_TEST(an_empty_grid_turns_a_node_off_until_the_next_change),
      DEVICE_TEST(a_node_update_is_checked),
      DEVICE_TEST(launches_on_two_streams_never_overlap),
      DEVICE_TEST(threads_update_and_launch_one_executable),
      DEVICE_TEST(a_node_is_off_until_it_is_turned_on),
      DEVICE_TEST(copies_and_fills_can_be_turned_off_but_not_callbacks),
  };
  return RUN_DEVICE_TESTS(tests);
}
