#include "graph/words.h"

/* The linker sends the library's allocations here. The one that takes this to 0 fails. */
static _Thread_local long allocations_left;

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);

void *__wrap_calloc(size_t count, size_t size) {
  return --allocations_left == 0 ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size) {
  return --allocations_left == 0 ? NULL : __real_realloc(memory, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static rein_status capture_addition(const test_device *on, rein_function add, rein_buffer word,
                                    rein_graph *graph) {
  static atomic_int calls;
  REIN_SCOPED(rein_capture, capture);
  REIN_TRY(rein_capture_begin(on->stream, &capture));
  REIN_TRY(rein_launch(on->stream, add, ONE_THREAD, REIN_ARGS(word, 1)));
  REIN_TRY(rein_stream_callback(on->stream, count_call, &calls));
  return rein_capture_end(&capture, graph);
}

static rein_status add_branch(rein_graph graph, rein_node after, rein_function add,
                              rein_buffer word) {
  REIN_SCOPED(rein_graph, body);
  uint64_t condition;
  REIN_TRY(rein_graph_create_condition(graph, true, &condition));
  REIN_TRY(rein_graph_add_if(graph, &after, 1, condition, &body, NULL));
  return rein_graph_add_kernel(body, REIN_AFTER_NOTHING, add, ONE_THREAD, REIN_ARGS(word, 0), NULL);
}

/* Adds 1 + 10, and then 1 + 100. */
static rein_status use_everything(const test_device *on, rein_function add, rein_buffer word) {
  REIN_SCOPED(rein_graph, child);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  rein_node node;
  REIN_TRY(capture_addition(on, add, word, &child));
  REIN_TRY(rein_graph_create(on->context, &graph));
  REIN_TRY(rein_graph_add_child(graph, REIN_AFTER_NOTHING, child, &node));
  REIN_TRY(rein_graph_add_kernel(graph, &node, 1, add, ONE_THREAD, REIN_ARGS(word, 10), &node));
  if (on->driver->cuGraphConditionalHandleCreate) REIN_TRY(add_branch(graph, node, add, word));
  REIN_TRY(rein_graph_instantiate(graph, &executable));
  REIN_TRY(rein_executable_launch(executable, on->stream));
  REIN_TRY(rein_executable_set_kernel(executable, node, add, ONE_THREAD, REIN_ARGS(word, 100)));
  REIN_TRY(rein_executable_launch(executable, on->stream));
  return rein_executable_update(executable, graph);
}

static void any_allocation_may_fail(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, add, word_kernel(on->context, "add"));
  long nth = 0;
  for (bool reached = true; reached;) {
    rein_buffer word = make_words(on->stream, 1, 0);
    allocations_left = ++nth;
    rein_status status = use_everything(on, add, word);
    reached = allocations_left <= 0;
    allocations_left = 0;
    uint32_t sum = word_at(on->stream, word, 0);
    if (status != REIN_ERROR_OUT_OF_MEMORY || !reached) {
      assert_ok(status);
      assert_int_equal(sum, 112);
    }
    assert_ok(rein_buffer_release(&word));
    assert_int_equal(live_buffers(on->context), 0);
  }
  assert_true(nth > 20);
}

static void a_reset_ends_them_all_cleanly(void **state) {
  const test_device *on = *state;
  const rein_status reset = REIN_ERROR_CONTEXT_IS_DESTROYED;
  HOLD(rein_function, add, word_kernel(on->context, "add"));
  HOLD(rein_buffer, word, make_words(on->stream, 1, 0));
  rein_graph graph = {0}, none;
  rein_executable executable;
  rein_capture capture;
  assert_ok(capture_addition(on, add, word, &graph));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_primary_reset(on->device));
  assert_fails(rein_capture_end(&capture, &none), reset, "reset");
  assert_fails(rein_executable_launch(executable, on->stream), reset, "reset");
  assert_fails(rein_graph_add_empty(graph, REIN_AFTER_NOTHING, NULL), reset, "reset");
  assert_ok(rein_graph_release(&graph));
  assert_ok(rein_executable_try_release(&executable));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(any_allocation_may_fail),
      DEVICE_TEST(a_reset_ends_them_all_cleanly),
  };
  return RUN_DEVICE_TESTS(tests);
}
