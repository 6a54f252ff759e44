#include <pthread.h>
#include <unistd.h>

#include "graph/words.h"

/* Takes whatever memory has become free, and overwrites it. */
static void scribble(const test_device *on) {
  REIN_SCOPED(rein_stream, other);
  rein_buffer taken[16];
  assert_ok(rein_stream_create(on->context, NULL, &other));
  for (int i = 0; i < 16; i++) {
    assert_ok(rein_buffer_create(other, 4, NULL, &taken[i]));
    assert_ok(rein_fill(other, taken[i], 0, "\xEE", 1, 4));
  }
  usleep(20000);
  for (int i = 0; i < 16; i++)
    assert_ok(rein_buffer_release(&taken[i]));
}

/* Queues a move of 7 into `result` from a buffer, with a module, that nothing else holds. */
static void queue_move(const test_device *on, rein_function *move, rein_buffer *source,
                       rein_buffer result) {
  assert_ok(rein_launch(on->stream, *move, ONE_THREAD, REIN_ARGS(result, *source)));
  assert_ok(rein_function_release(move));
  assert_ok(rein_buffer_release(source));
}

#define MOVE_FIXTURE                                                                               \
  const test_device *on = *state;                                                                  \
  HOLD(rein_buffer, result, make_words(on->stream, 1, 0));                                         \
  HOLD(rein_buffer, source, make_words(on->stream, 1, 7));                                         \
  HOLD(rein_function, move, word_kernel(on->context, "move"))

static void a_queued_launch_outlives_every_handle(void **state) {
  MOVE_FIXTURE;
  rein_capture capture;
  assert_ok(rein_capture_begin(on->stream, &capture));
  queue_move(on, &move, &source, result);
  rein_executable executable = finish_capture(&capture);
  assert_int_equal(live_buffers(on->context), 2);
  scribble(on);

  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_ok(rein_executable_release(&executable));
  scribble(on);
  test_gate_open(gate);
  assert_int_equal(word_at(on->stream, result, 0), 7);
  assert_int_equal(live_buffers(on->context), 1);
}

static void a_raw_launch_outlives_its_executable(void **state) {
  MOVE_FIXTURE;
  rein_capture capture;
  void *raw, *raw_stream;
  assert_ok(rein_capture_begin(on->stream, &capture));
  queue_move(on, &move, &source, result);
  rein_executable executable = finish_capture(&capture);
  assert_ok(rein_executable_raw(executable, &raw));
  assert_ok(rein_stream_raw(on->stream, &raw_stream));
  test_gate *gate = test_gate_shut(on->stream);
  assert_int_equal(on->driver->cuGraphLaunch(raw, raw_stream), REIN_OK);
  test_gate_open_after(gate, 100);
  assert_ok(rein_executable_release(&executable));
  scribble(on);
  assert_int_equal(word_at(on->stream, result, 0), 7);
}

static void a_parent_keeps_what_its_child_uses(void **state) {
  MOVE_FIXTURE;
  REIN_SCOPED(rein_graph, parent);
  rein_capture capture;
  rein_graph child;
  assert_ok(rein_capture_begin(on->stream, &capture));
  queue_move(on, &move, &source, result);
  assert_ok(rein_capture_end(&capture, &child));
  assert_ok(rein_graph_create(on->context, &parent));
  assert_ok(rein_graph_add_child(parent, REIN_AFTER_NOTHING, child, NULL));
  assert_ok(rein_graph_release(&child));
  scribble(on);
  run_graph(parent, on->stream, 1);
  assert_int_equal(word_at(on->stream, result, 0), 7);
}

static void a_declared_buffer_is_kept(void **state) {
  MOVE_FIXTURE;
  REIN_SCOPED(rein_graph, graph);
  uint64_t address;
  assert_ok(rein_buffer_raw(source, &address));
  assert_ok(rein_graph_create(on->context, &graph));
  assert_ok(rein_graph_add_kernel(graph, REIN_AFTER_NOTHING, move, ONE_THREAD,
                                  REIN_ARGS(result, address), NULL));
  assert_ok(rein_graph_use(graph, source));
  assert_ok(rein_buffer_release(&source));
  assert_int_equal(live_buffers(on->context), 2);
  run_graph(graph, on->stream, 1);
  assert_int_equal(word_at(on->stream, result, 0), 7);
}

static void another_librarys_graph_keeps_them_too(void **state) {
  MOVE_FIXTURE;
  const rn_driver *cu = on->driver;
  void *raw;
  rn_cu_graph graph;
  rn_cu_executable executable;
  assert_ok(rein_context_push(on->context));
  assert_ok(rein_stream_raw(on->stream, &raw));
  assert_int_equal(cu->cuStreamBeginCapture(raw, RN_CU_STREAM_CAPTURE_MODE_GLOBAL), REIN_OK);
  queue_move(on, &move, &source, result);
  scribble(on);
  assert_int_equal(cu->cuStreamEndCapture(raw, &graph), REIN_OK);
  assert_int_equal(cu->cuGraphInstantiateWithFlags(&executable, graph, 0), REIN_OK);
  assert_int_equal(cu->cuGraphDestroy(graph), REIN_OK);
  assert_int_equal(live_buffers(on->context), 2);
  scribble(on);
  assert_int_equal(cu->cuGraphLaunch(executable, raw), REIN_OK);
  assert_int_equal(cu->cuGraphExecDestroy(executable), REIN_OK);
  assert_ok(rein_context_pop());
  assert_int_equal(word_at(on->stream, result, 0), 7);
  for (int waited = 0; live_buffers(on->context) > 1 && waited < 5000; waited++)
    usleep(1000);
  assert_int_equal(live_buffers(on->context), 1);
}

typedef struct belongings {
  rein_context context;
  rein_buffer buffers[3];
  rein_function function;
  rein_stream stream;
  rein_executable executable;
  int failures;
} belongings;

static void *release_everything(void *argument) {
  belongings *all = argument;
  for (int i = 0; i < 3; i++)
    all->failures += rein_buffer_release(&all->buffers[i]) != REIN_OK;
  all->failures += rein_function_release(&all->function) != REIN_OK;
  all->failures += rein_stream_release(&all->stream) != REIN_OK;
  all->failures += rein_executable_release(&all->executable) != REIN_OK;
  all->failures += rein_pool_trim(all->context) != REIN_OK;
  return NULL;
}

static void releases_on_another_thread_do_not_break_a_capture(void **state) {
  MOVE_FIXTURE;
  belongings all = {.context = on->context, .function = word_kernel(on->context, "add")};
  rein_capture capture;
  pthread_t thread;
  uint64_t address;
  assert_ok(rein_stream_create(on->context, NULL, &all.stream));
  for (rein_memory_kind kind = 0; kind < 3; kind++) {
    assert_ok(rein_buffer_create(on->stream, 4, REIN_BUFFER(.kind = kind), &all.buffers[kind]));
    assert_ok(rein_launch(on->stream, move, ONE_THREAD, REIN_ARGS(all.buffers[kind], source)));
    assert_ok(rein_buffer_raw(all.buffers[kind], &address));
  }
  assert_ok(rein_capture_begin(all.stream, &capture));
  assert_ok(rein_launch(all.stream, all.function, ONE_THREAD, REIN_ARGS(source, 0)));
  all.executable = finish_capture(&capture);

  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_int_equal(pthread_create(&thread, NULL, release_everything, &all), 0);
  REIN_SCOPED(rein_buffer, scratch);
  assert_ok(rein_buffer_create(on->stream, 4, NULL, &scratch));
  assert_ok(rein_copy(on->stream, scratch, 0, source, 0, 4));
  queue_move(on, &move, &scratch, result);
  pthread_join(thread, NULL);
  assert_int_equal(all.failures, 0);
  HOLD(rein_executable, executable, finish_capture(&capture));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, result, 0), 7);
}

static void the_last_release_ends_the_context(void **state) {
  const test_device *on = *state;
  rein_context context;
  rein_stream stream;
  rein_capture capture;
  void *raw;
  unsigned long long id;
  static atomic_int calls;
  assert_ok(rein_context_create(on->device, 0, &context));
  assert_ok(rein_context_raw(context, &raw));
  assert_ok(rein_stream_create(context, NULL, &stream));
  rein_buffer word = make_words(stream, 1, 1);
  assert_ok(rein_context_release(&context));
  assert_ok(rein_capture_begin(stream, &capture));
  assert_ok(rein_fill(stream, word, 0, "", 1, 4));
  assert_ok(rein_stream_callback(stream, count_call, &calls));
  rein_executable executable = finish_capture(&capture);
  assert_fails(rein_executable_launch(executable, on->stream), REIN_ERROR_INVALID_CONTEXT,
               "context");
  assert_ok(rein_executable_launch(executable, stream));
  assert_ok(rein_buffer_release(&word));
  assert_ok(rein_stream_release(&stream));
  assert_ok(rein_executable_release(&executable));
  assert_int_equal(calls, 1);
  /* NVIDIA's driver may crash if it is asked about a context that has ended. */
  if (on->driver->detail) assert_int_not_equal(on->driver->cuCtxGetId(raw, &id), REIN_OK);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_queued_launch_outlives_every_handle),
      DEVICE_TEST(a_raw_launch_outlives_its_executable),
      DEVICE_TEST(a_parent_keeps_what_its_child_uses),
      DEVICE_TEST(a_declared_buffer_is_kept),
      DEVICE_TEST(another_librarys_graph_keeps_them_too),
      DEVICE_TEST(releases_on_another_thread_do_not_break_a_capture),
      DEVICE_TEST(the_last_release_ends_the_context),
  };
  return RUN_DEVICE_TESTS(tests);
}
