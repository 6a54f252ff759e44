#include "cpu/driver/raw.h"

/* Long enough for work that was wrongly let through to finish. */
static void give_time_to_overtake(void) {
  usleep(20000);
}

static void flags_and_priorities(void **state) {
  (void)state;
  rn_cu_stream urgent;
  int least, greatest, priority;
  unsigned flags;
  answers(cuStreamCreateWithPriority(&urgent, 2, 0), INVALID_VALUE);
  succeeds(cuCtxGetStreamPriorityRange(&least, &greatest));
  succeeds(cuStreamCreateWithPriority(&urgent, RN_CU_STREAM_NON_BLOCKING, -100));
  succeeds(cuStreamGetPriority(urgent, &priority));
  succeeds(cuStreamGetFlags(urgent, &flags));
  expect_equal(least, 0);
  expect_equal(priority, greatest);
  expect_equal(flags, RN_CU_STREAM_NON_BLOCKING);
  succeeds(cuStreamDestroy(urgent));
}

static void a_blocked_stream_blocks_no_other(void **state) {
  (void)state;
  rn_cu_address word = new_words(1);
  rn_cu_stream other = new_stream(0);
  shut_gate(other);
  answers(cuStreamQuery(other), NOT_READY);
  succeeds(cuMemsetD32Async(word, 7, 1, stream));
  expect_equal(read_word(word), 7);
  succeeds(cuMemsetD32Async(word, 8, 1, other));
  succeeds(cuStreamDestroy(other));
  open_gate();
  succeeds(cuCtxSynchronize());
  expect_equal(read_word(word), 8);
}

static void expect_order(rn_cu_stream first, rn_cu_stream second, bool ordered) {
  rn_cu_event passed = new_event(0);
  shut_gate(first);
  succeeds(cuEventRecord(passed, second));
  if (ordered) {
    give_time_to_overtake();
    answers(cuEventQuery(passed), NOT_READY);
    open_gate();
  }
  succeeds(cuEventSynchronize(passed));
  open_gate();
  succeeds(cuCtxSynchronize());
  succeeds(cuEventDestroy(passed));
}

static void the_legacy_stream_takes_turns_with_blocking_ones(void **state) {
  (void)state;
  rn_cu_stream apart = new_stream(RN_CU_STREAM_NON_BLOCKING);
  expect_order(stream, NULL, true);
  expect_order(RN_CU_STREAM_LEGACY, stream, true);
  expect_order(RN_CU_STREAM_PER_THREAD, NULL, true);
  expect_order(RN_CU_STREAM_PER_THREAD, stream, false);
  expect_order(apart, NULL, false);
  expect_order(NULL, apart, false);
  shut_gate(stream);
  answers(cuStreamQuery(NULL), NOT_READY);
  succeeds(cuStreamDestroy(apart));
}

static void expect_own_stream_idle(void *unused) {
  (void)unused;
  succeeds(cuCtxSetCurrent(primary));
  succeeds(cuStreamQuery(RN_CU_STREAM_PER_THREAD));
}

static void each_thread_has_its_own_special_stream(void **state) {
  (void)state;
  shut_gate(RN_CU_STREAM_PER_THREAD);
  run_on_another_thread(expect_own_stream_idle, NULL);
  answers(cuStreamQuery(RN_CU_STREAM_PER_THREAD), NOT_READY);
}

static void a_wait_takes_the_record_of_its_time(void **state) {
  (void)state;
  rn_cu_stream waiter = new_stream(0), idle = new_stream(0);
  rn_cu_event event = new_event(RN_CU_EVENT_DISABLE_TIMING);
  shut_gate(stream);
  succeeds(cuEventRecord(event, stream));
  succeeds(cuStreamWaitEvent(waiter, event, 0));
  succeeds(cuEventRecord(event, idle));
  succeeds(cuEventSynchronize(event));
  succeeds(cuEventRecord(event, waiter));
  give_time_to_overtake();
  answers(cuEventQuery(event), NOT_READY);
  succeeds(cuEventDestroy(event));
  open_gate();
  succeeds(cuStreamSynchronize(waiter));
}

static void timing(void **state) {
  (void)state;
  rn_cu_event start = new_event(0), stop = new_event(RN_CU_EVENT_BLOCKING_SYNC), refused;
  rn_cu_event untimed = new_event(RN_CU_EVENT_DISABLE_TIMING);
  float forward = 0, backward = 0;
  answers(cuEventCreate(&refused, RN_CU_EVENT_INTERPROCESS), INVALID_VALUE);
  succeeds(cuEventQuery(start));
  succeeds(cuEventSynchronize(start));
  succeeds(cuStreamWaitEvent(stream, start, 0));
  answers(cuEventElapsedTime(&forward, start, stop), INVALID_HANDLE);

  succeeds(cuEventRecord(start, stream));
  succeeds(cuEventRecord(untimed, stream));
  succeeds(cuStreamSynchronize(stream));
  answers(cuEventElapsedTime(&forward, start, untimed), INVALID_HANDLE);
  shut_gate(stream);
  succeeds(cuEventRecord(stop, stream));
  answers(cuEventElapsedTime(&forward, start, stop), NOT_READY);
  give_time_to_overtake();
  open_gate();
  succeeds(cuEventSynchronize(stop));
  succeeds(cuEventElapsedTime(&forward, start, stop));
  succeeds(cuEventElapsedTime(&backward, stop, start));
  expect_equal(forward >= 15 && backward <= -15, true);
}

static void a_context_event_follows_every_stream(void **state) {
  (void)state;
  SKIP_WITHOUT(cuCtxRecordEvent);
  rn_cu_stream apart = new_stream(RN_CU_STREAM_NON_BLOCKING);
  rn_cu_event event = new_event(RN_CU_EVENT_DISABLE_TIMING);
  shut_gate(apart);
  succeeds(cuCtxRecordEvent(primary, event));
  give_time_to_overtake();
  answers(cuEventQuery(event), NOT_READY);
  open_gate();
  succeeds(cuEventSynchronize(event));
  succeeds(cuStreamQuery(apart));
}

static void call_the_driver(void *calls) {
  rn_cu_address address;
  answers(cuMemAlloc(&address, 4), NOT_PERMITTED);
  answers(cuStreamQuery(stream), NOT_READY);
  count_call(calls);
}

static void expect_to_be_second(void *calls) {
  expect_equal(*(atomic_int *)calls, 1);
  count_call(calls);
}

static void host_functions_run_in_order_and_may_not_call_back(void **state) {
  (void)state;
  atomic_int calls = 0;
  answers(cuLaunchHostFunc(stream, NULL, NULL), INVALID_VALUE);
  succeeds(cuLaunchHostFunc(stream, call_the_driver, &calls));
  succeeds(cuLaunchHostFunc(stream, expect_to_be_second, &calls));
  succeeds(cuStreamSynchronize(stream));
  expect_equal(calls, 2);
}

static void a_plain_stream_knows_its_context(void **state) {
  (void)state;
  rn_cu_stream made;
  rn_cu_context context = NULL;
  rn_cu_green green = (rn_cu_green)&made;
  unsigned flags = 0;
  int priority = -1;
  succeeds(cuStreamCreate(&made, RN_CU_STREAM_NON_BLOCKING));
  succeeds(cuStreamGetFlags(made, &flags));
  succeeds(cuStreamGetPriority(made, &priority));
  expect_equal(flags, RN_CU_STREAM_NON_BLOCKING);
  expect_equal(priority, 0);
  succeeds(cuStreamDestroy(made));

  SKIP_WITHOUT(cuStreamGetCtx_v2);
  succeeds(cuStreamGetCtx_v2(stream, &context, &green));
  expect_equal(context, primary);
  expect_equal(green, NULL);
  green = (rn_cu_green)&made;
  succeeds(cuStreamGetGreenCtx(stream, &green));
  expect_equal(green, NULL);
}

static void expect_callback_to_be_second(rn_cu_stream on, rein_status status, void *calls) {
  expect_equal(on, stream);
  expect_equal(status, REIN_OK);
  expect_to_be_second(calls);
}

static void a_callback_runs_once_in_its_place(void **state) {
  (void)state;
  atomic_int calls = 0;
  shut_gate(stream);
  succeeds(cuLaunchHostFunc(stream, count_call, &calls));
  succeeds(cuStreamAddCallback(stream, expect_callback_to_be_second, &calls, 0));
  give_time_to_overtake();
  expect_equal(calls, 0);
  open_gate();
  succeeds(cuStreamSynchronize(stream));
  expect_equal(calls, 2);
}

static void later_signatures_record_and_time_too(void **state) {
  (void)state;
  rn_cu_event start = new_event(0), stop = new_event(0);
  float milliseconds = 0;
  SKIP_WITHOUT(cuEventElapsedTime_v2);
  succeeds(cuEventRecordWithFlags(start, stream, 0));
  succeeds(cuEventSynchronize(start));
  shut_gate(stream);
  succeeds(cuEventRecordWithFlags(stop, stream, 0));
  answers(cuEventElapsedTime_v2(&milliseconds, start, stop), NOT_READY);
  give_time_to_overtake();
  open_gate();
  succeeds(cuEventSynchronize(stop));
  succeeds(cuEventElapsedTime_v2(&milliseconds, start, stop));
  expect_equal(milliseconds >= 15, true);
}

static void streams_have_ids_of_their_own(void **state) {
  (void)state;
  unsigned long long first, again, second;
  rn_cu_stream other = new_stream(0);
  succeeds(cuStreamGetId(stream, &first));
  succeeds(cuStreamGetId(other, &second));
  succeeds(cuStreamGetId(stream, &again));
  expect_equal(first, again);
  expect_equal(first == second, false);
  succeeds(cuStreamDestroy(other));
}

static void an_event_node_needs_a_capture_or_a_graph(void **state) {
  (void)state;
  rn_cu_event event = new_event(0);
  rn_cu_graph graph;
  rn_cu_node node;
  succeeds(cuGraphCreate(&graph, 0));
  succeeds(cuGraphAddEventRecordNode(&node, graph, NULL, 0, event));
  succeeds(cuGraphDestroy(graph));
  answers(cuEventRecordWithFlags(event, stream, RN_CU_EVENT_RECORD_EXTERNAL), ILLEGAL_STATE);
  succeeds(cuEventDestroy(event));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(flags_and_priorities),
      RAW_TEST(a_blocked_stream_blocks_no_other),
      RAW_TEST(the_legacy_stream_takes_turns_with_blocking_ones),
      RAW_TEST(each_thread_has_its_own_special_stream),
      RAW_TEST(a_wait_takes_the_record_of_its_time),
      RAW_TEST(timing),
      RAW_TEST(streams_have_ids_of_their_own),
      RAW_TEST(an_event_node_needs_a_capture_or_a_graph),
      RAW_TEST(a_context_event_follows_every_stream),
      RAW_TEST(host_functions_run_in_order_and_may_not_call_back),
      RAW_TEST(a_plain_stream_knows_its_context),
      RAW_TEST(a_callback_runs_once_in_its_place),
      RAW_TEST(later_signatures_record_and_time_too),
  };
  return RUN_RAW_TESTS(tests);
}
