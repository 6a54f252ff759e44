#include "cpu/driver/raw.h"

enum {
  GLOBAL = RN_CU_STREAM_CAPTURE_MODE_GLOBAL,
  THREAD_LOCAL = RN_CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
  RELAXED = RN_CU_STREAM_CAPTURE_MODE_RELAXED,
};

static int capture_status(rn_cu_stream of) {
  int status = -1;
  succeeds(cuStreamIsCapturing(of, &status));
  return status;
}

/* Ends the capture, and expects the stream to work again. */
#define expect_end(status) end_with(status, __LINE__)
static void end_with(rein_status status, int line) {
  rn_cu_graph graph = NULL;
  raw_expect(cu->cuStreamEndCapture(stream, &graph), status, "the capture's end", line);
  if (graph) succeeds(cuGraphDestroy(graph));
  raw_expect(cu->cuStreamSynchronize(stream), REIN_OK, "a wait afterwards", line);
}
#define BROKEN REIN_ERROR_STREAM_CAPTURE_INVALIDATED

static void a_capture_begins_and_ends_once(void **state) {
  (void)state;
  expect_end(REIN_ERROR_ILLEGAL_STATE);
  answers(cuStreamBeginCapture(NULL, GLOBAL), STREAM_CAPTURE_UNSUPPORTED);
  answers(cuStreamBeginCapture(stream, 3), INVALID_VALUE);
  succeeds(cuStreamBeginCapture(stream, GLOBAL));
  answers(cuStreamBeginCapture(stream, GLOBAL), ILLEGAL_STATE);
  expect_equal(capture_status(stream), RN_CU_STREAM_CAPTURE_STATUS_ACTIVE);
  expect_end(REIN_OK);
}

#define expect_to_break(call, status)                                                              \
  succeeds(cuStreamBeginCapture(stream, RELAXED));                                                 \
  answers(call, status);                                                                           \
  expect_end(BROKEN)

static void waits_and_the_legacy_stream_break_it(void **state) {
  (void)state;
  rn_cu_address word = new_words(1);
  rn_cu_event outside = new_event(0), inside = new_event(0);
  unsigned flags;
  int status;
  succeeds(cuEventRecord(outside, stream));
  expect_to_break(cuStreamSynchronize(stream), STREAM_CAPTURE_UNSUPPORTED);
  expect_to_break(cuStreamQuery(stream), STREAM_CAPTURE_UNSUPPORTED);
  expect_to_break(cuStreamGetFlags(stream, &flags), STREAM_CAPTURE_UNSUPPORTED);
  expect_to_break(cuCtxSynchronize(), STREAM_CAPTURE_UNSUPPORTED);
  expect_to_break(cuMemsetD32Async(word, 0, 1, NULL), STREAM_CAPTURE_IMPLICIT);
  expect_to_break(cuStreamWaitEvent(stream, outside, 0), STREAM_CAPTURE_ISOLATION);

  succeeds(cuStreamBeginCapture(stream, RELAXED));
  answers(cuStreamIsCapturing(NULL, &status), STREAM_CAPTURE_IMPLICIT);
  succeeds(cuEventRecord(inside, stream));
  answers(cuEventQuery(inside), CAPTURED_EVENT);
  expect_equal(capture_status(stream), RN_CU_STREAM_CAPTURE_STATUS_INVALIDATED);
  answers(cuMemsetD32Async(word, 0, 1, stream), STREAM_CAPTURE_INVALIDATED);
  expect_end(BROKEN);
  answers(cuEventQuery(inside), INVALID_VALUE);
  answers(cuStreamWaitEvent(stream, inside, 0), INVALID_VALUE);
}

typedef struct attempt {
  int thread_mode;
  rein_status status;
} attempt;

static void try_to_allocate(void *argument) {
  attempt *self = argument;
  rn_cu_address address;
  int mode = self->thread_mode;
  succeeds(cuCtxSetCurrent(primary));
  succeeds(cuThreadExchangeStreamCaptureMode(&mode));
  self->status = cu->cuMemAlloc(&address, 4);
  succeeds(cuThreadExchangeStreamCaptureMode(&mode));
}

static void modes_decide_who_may_allocate(void **state) {
  (void)state;
  static const struct {
    int capture_mode, thread_mode;
    bool same_thread, allowed;
  } cases[] = {
      {GLOBAL, GLOBAL, true, false},       {GLOBAL, GLOBAL, false, false},
      {GLOBAL, THREAD_LOCAL, false, true}, {GLOBAL, THREAD_LOCAL, true, false},
      {GLOBAL, RELAXED, true, true},       {THREAD_LOCAL, GLOBAL, true, false},
      {THREAD_LOCAL, GLOBAL, false, true}, {RELAXED, GLOBAL, true, true},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    attempt made = {cases[i].thread_mode, REIN_OK};
    succeeds(cuStreamBeginCapture(stream, cases[i].capture_mode));
    if (cases[i].same_thread)
      try_to_allocate(&made);
    else
      run_on_another_thread(try_to_allocate, &made);
    expect_equal(made.status, cases[i].allowed ? REIN_OK : REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    expect_end(cases[i].allowed ? REIN_OK : BROKEN);
  }
}

#define expect_unsafe(call)                                                                        \
  succeeds(cuStreamBeginCapture(stream, GLOBAL));                                                  \
  answers(call, STREAM_CAPTURE_UNSUPPORTED);                                                       \
  expect_end(BROKEN)

static void a_strict_capture_forbids_waiting_for_other_streams(void **state) {
  (void)state;
  rn_cu_stream other = new_stream(RN_CU_STREAM_NON_BLOCKING);
  rn_cu_event event = new_event(0);
  rn_cu_address word = new_words(1);
  succeeds(cuEventRecord(event, other));
  expect_unsafe(cuStreamSynchronize(other));
  expect_unsafe(cuStreamQuery(other));
  expect_unsafe(cuEventSynchronize(event));
  expect_unsafe(cuEventQuery(event));
  expect_unsafe(cuMemFree(word));
}

static void end_from_the_wrong_thread(void *unused) {
  (void)unused;
  rn_cu_graph graph;
  answers(cuStreamEndCapture(stream, &graph), STREAM_CAPTURE_WRONG_THREAD);
}

static void ending_a_strict_capture_on_another_thread_loses_it(void **state) {
  (void)state;
  succeeds(cuStreamBeginCapture(stream, THREAD_LOCAL));
  run_on_another_thread(end_from_the_wrong_thread, NULL);
  expect_end(REIN_ERROR_ILLEGAL_STATE);
}

static void follow(rn_cu_stream follower, rn_cu_stream leader) {
  rn_cu_event event = new_event(RN_CU_EVENT_DISABLE_TIMING);
  succeeds(cuEventRecord(event, leader));
  succeeds(cuStreamWaitEvent(follower, event, 0));
  succeeds(cuEventDestroy(event));
}

static void streams_fork_and_must_join(void **state) {
  (void)state;
  rn_cu_address words = new_words(3);
  rn_cu_stream side = new_stream(0);
  rn_cu_graph graph;
  rn_cu_executable executable;
  size_t nodes, edges;
  succeeds(cuStreamBeginCapture(stream, GLOBAL));
  succeeds(cuMemsetD32Async(words, 4, 1, stream));
  follow(side, stream);
  succeeds(cuMemcpyAsync(words + 4, words, 4, side));
  succeeds(cuMemsetD32Async(words + 8, 1, 1, stream));
  follow(stream, side);
  succeeds(cuMemcpyAsync(words + 8, words + 4, 4, stream));
  succeeds(cuStreamEndCapture(stream, &graph));
  expect_equal(capture_status(side), RN_CU_STREAM_CAPTURE_STATUS_NONE);
  expect_equal(read_word(words), 0);
  succeeds(cuGraphGetNodes(graph, NULL, &nodes));
  succeeds(cuGraphGetEdges(graph, NULL, NULL, &edges));
  expect_equal(nodes, 4);
  expect_equal(edges, 4);
  succeeds(cuGraphInstantiateWithFlags(&executable, graph, 0));
  succeeds(cuGraphDestroy(graph));
  succeeds(cuGraphLaunch(executable, stream));
  expect_equal(read_word(words + 8), 4);
  expect_to_break(cuGraphLaunch(executable, stream), STREAM_CAPTURE_UNSUPPORTED);
  succeeds(cuGraphExecDestroy(executable));

  succeeds(cuStreamBeginCapture(stream, GLOBAL));
  follow(side, stream);
  succeeds(cuMemsetD32Async(words, 4, 1, side));
  expect_end(REIN_ERROR_STREAM_CAPTURE_UNJOINED);
  succeeds(cuStreamSynchronize(side));

  succeeds(cuStreamBeginCapture(stream, GLOBAL));
  follow(side, stream);
  succeeds(cuMemsetD32Async(words, 4, 1, side));
  follow(stream, side);
  succeeds(cuStreamDestroy(side));
  expect_end(REIN_OK);
}

static void a_capture_ends_on_the_stream_where_it_began(void **state) {
  (void)state;
  rn_cu_stream side = new_stream(0);
  rn_cu_graph graph;
  succeeds(cuStreamBeginCapture(stream, GLOBAL));
  follow(side, stream);
  answers(cuStreamEndCapture(side, &graph), STREAM_CAPTURE_UNMATCHED);
  expect_end(BROKEN);
}

static void captures_do_not_merge(void **state) {
  (void)state;
  rn_cu_stream other = new_stream(0);
  rn_cu_event event = new_event(0);
  rn_cu_graph graph;
  succeeds(cuStreamBeginCapture(other, RELAXED));
  succeeds(cuEventRecord(event, other));
  expect_to_break(cuStreamWaitEvent(stream, event, 0), STREAM_CAPTURE_MERGE);
  answers(cuStreamEndCapture(other, &graph), STREAM_CAPTURE_INVALIDATED);
}

static void a_user_object_lasts_to_the_last_launch(void **state) {
  (void)state;
  static atomic_int destroyed;
  rn_cu_user_object object;
  rn_cu_graph child, parent;
  rn_cu_node node;
  rn_cu_executable executable;
  rn_cu_fill_node fill = {.to = new_words(1), .element_size = 4, .width = 1, .height = 1};
  succeeds(cuGraphCreate(&child, 0));
  succeeds(cuGraphCreate(&parent, 0));
  succeeds(cuGraphAddMemsetNode(&node, child, NULL, 0, &fill, primary));
  succeeds(
      cuUserObjectCreate(&object, &destroyed, count_call, 1, RN_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  succeeds(cuGraphRetainUserObject(child, object, 1, RN_CU_GRAPH_USER_OBJECT_MOVE));
  succeeds(cuGraphAddChildGraphNode(&node, parent, NULL, 0, child));
  succeeds(cuGraphInstantiateWithFlags(&executable, parent, 0));
  succeeds(cuGraphDestroy(child));
  succeeds(cuGraphDestroy(parent));
  shut_gate(stream);
  succeeds(cuGraphLaunch(executable, stream));
  succeeds(cuGraphExecDestroy(executable));
  usleep(20000);
  expect_equal(destroyed, 0);
  open_gate();
  succeeds(cuStreamSynchronize(stream));
  expect_equal(becomes(&destroyed, 1), true);
}

static void a_cycle_is_found_on_instantiating(void **state) {
  (void)state;
  rn_cu_graph graph;
  rn_cu_node first, second;
  rn_cu_executable executable;
  succeeds(cuGraphCreate(&graph, 0));
  succeeds(cuGraphAddEmptyNode(&first, graph, NULL, 0));
  answers(cuGraphAddEmptyNode(&second, graph, (rn_cu_node[]){first, first}, 2), INVALID_VALUE);
  succeeds(cuGraphAddEmptyNode(&second, graph, &first, 1));
  answers(cuGraphAddDependencies(graph, &first, &second, 1), INVALID_VALUE);
  succeeds(cuGraphAddDependencies(graph, &second, &first, 1));
  answers(cuGraphInstantiateWithFlags(&executable, graph, 0), INVALID_VALUE);
  succeeds(cuGraphDestroyNode(first));
  succeeds(cuGraphInstantiateWithFlags(&executable, graph, 0));
  succeeds(cuGraphExecDestroy(executable));
  succeeds(cuGraphDestroy(graph));
}

static void a_capture_tells_its_graph_and_its_last_nodes(void **state) {
  (void)state;
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = NULL;
  rn_cu_node node = NULL;
  const rn_cu_node *last = NULL;
  const rn_cu_edge *edges = NULL;
  uint64_t id = 0, same_id = 1;
  size_t count = 0;
  int status = -1;
  SKIP_WITHOUT(cuStreamGetCaptureInfo_v3);
  succeeds(cuStreamBeginCapture(stream, GLOBAL));
  succeeds(cuMemsetD32Async(word, 1, 1, stream));
  succeeds(cuStreamGetCaptureInfo(stream, &status, &id, &graph, &last, &count));
  expect_equal(status, RN_CU_STREAM_CAPTURE_STATUS_ACTIVE);
  succeeds(cuGraphGetNodes(graph, &node, &(size_t){1}));
  expect_equal(count == 1 && last[0] == node, true);
  count = 0;
  succeeds(cuStreamGetCaptureInfo_v3(stream, &status, &same_id, NULL, &last, &edges, &count));
  expect_equal(same_id, id);
  expect_equal(count == 1 && last[0] == node && edges && edges[0].type == 0, true);
  expect_end(REIN_OK);
}

static void a_user_object_lasts_to_its_last_reference(void **state) {
  (void)state;
  static atomic_int destroyed;
  rn_cu_user_object object;
  succeeds(
      cuUserObjectCreate(&object, &destroyed, count_call, 3, RN_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  succeeds(cuUserObjectRelease(object, 2));
  usleep(20000);
  expect_equal(destroyed, 0);
  succeeds(cuUserObjectRelease(object, 1));
  expect_equal(becomes(&destroyed, 1), true);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_capture_begins_and_ends_once),
      RAW_TEST(waits_and_the_legacy_stream_break_it),
      RAW_TEST(modes_decide_who_may_allocate),
      RAW_TEST(streams_fork_and_must_join),
      RAW_TEST(a_strict_capture_forbids_waiting_for_other_streams),
      RAW_TEST(ending_a_strict_capture_on_another_thread_loses_it),
      RAW_TEST(a_capture_ends_on_the_stream_where_it_began),
      RAW_TEST(captures_do_not_merge),
      RAW_TEST(a_user_object_lasts_to_the_last_launch),
      RAW_TEST(a_cycle_is_found_on_instantiating),
      RAW_TEST(a_capture_tells_its_graph_and_its_last_nodes),
      RAW_TEST(a_user_object_lasts_to_its_last_reference),
  };
  return RUN_RAW_TESTS(tests);
}
