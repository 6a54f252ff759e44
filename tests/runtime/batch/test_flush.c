/* When a batched stream's work starts, and what becomes of a failure that is found only then. */
#include "chain.h"

static void by_flush(chain *on) {
  assert_ok(rein_stream_flush(on->stream));
}
static void by_wait(chain *on) {
  assert_ok(rein_stream_synchronize(on->stream));
}
static void by_query(chain *on) {
  assert_ok(rein_stream_query(on->stream, &(bool){0}));
}
static void by_raw_handle(chain *on) {
  assert_ok(rein_stream_raw(on->stream, &(void *){0}));
}
static void by_upload(chain *on) {
  assert_ok(rein_upload(on->stream, on->words, 4, "word", 4));
}
static void by_download(chain *on) {
  read_word(on->stream, on->words, 1);
}
static void by_limit(chain *on) {
  assert_ok(rein_context_set_limit(on->context, REIN_LIMIT_STACK_SIZE, 2048));
}

static void by_changing_a_kernel(chain *on) {
  assert_ok(rein_function_set_cache_preference(on->kernels[0], REIN_CACHE_PREFER_L1));
  assert_int_equal(stats_of(on->stream).graphs_stored, 0);
}

static void by_releasing_wrapped_memory(chain *on) {
  REIN_SCOPED(rein_buffer, wrapped);
  assert_ok(rein_buffer_wrap(on->context, address_of(on->words), 8, &wrapped));
  assert_ok(rein_fill(on->stream, wrapped, 4, "x", 1, 4));
}

static void by_record(chain *on) {
  HOLD(rein_event, event, new_event(on->context, REIN_EVENT_DEFAULT));
  assert_ok(rein_event_record(event, on->stream));
}

static void by_waiting_for_an_event(chain *on) {
  HOLD(rein_event, event, new_event(on->context, REIN_EVENT_DEFAULT));
  assert_ok(rein_event_record(event, on->plain));
  assert_ok(rein_stream_wait(on->stream, event));
}

static void by_pinned_copy(chain *on) {
  HOLD(rein_buffer, pinned, new_buffer(on->plain, 4, REIN_MEMORY_PINNED));
  assert_ok(rein_download_async(on->stream, pinned, 0, on->words, 0, 4));
}

static void do_nothing(void *user) {
  (void)user;
}
static void by_callback(chain *on) {
  assert_ok(rein_stream_callback(on->stream, do_nothing, NULL));
}

static void by_capture(chain *on) {
  REIN_SCOPED(rein_capture, capture);
  assert_ok(rein_capture_begin(on->stream, &capture));
}

static void by_graph_launch(chain *on) {
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  assert_ok(rein_graph_create(on->context, &graph));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_executable_launch(executable, on->stream));
}

static void wait_for_context(void *user, unsigned index) {
  (void)index;
  assert_ok(rein_context_synchronize(((chain *)user)->context));
}

static void by_another_threads_wait(chain *on) {
  run_threads(1, wait_for_context, on);
}

static void by_waiting_for_a_buffer(chain *on) {
  REIN_SCOPED(rein_buffer, same);
  assert_ok(rein_buffer_clone(on->words, &same));
  assert_ok(rein_buffer_try_release(&same));
}

static void each_observation_submits_what_is_held(void **state) {
  chain *on = *state;
  void (*const observations[])(chain *) = {by_flush,
                                           by_wait,
                                           by_query,
                                           by_upload,
                                           by_download,
                                           by_limit,
                                           by_record,
                                           by_waiting_for_an_event,
                                           by_pinned_copy,
                                           by_callback,
                                           by_capture,
                                           by_graph_launch,
                                           by_another_threads_wait,
                                           by_waiting_for_a_buffer,
                                           by_changing_a_kernel,
                                           by_releasing_wrapped_memory,
                                           by_raw_handle};
  for (uint32_t i = 0; i < RN_COUNT(observations); i++) {
    chain_step(on, 5, i);
    assert_int_equal(stats_of(on->stream).held, 5);
    observations[i](on);
    if (stats_of(on->stream).held) fail_msg("observation %u left work held", i);
    assert_chain_right(on);
  }
}

static void what_observes_nothing_leaves_it_held(void **state) {
  chain *on = *state;
  rein_stream_flags flags;
  chain_step(on, 3, 0);
  assert_ok(rein_stream_get_flags(on->stream, &flags));
  assert_int_equal(flags, REIN_STREAM_BATCHED | REIN_STREAM_NON_BLOCKING);
  assert_ok(rein_stream_priority(on->stream, &(int32_t){0}));
  assert_ok(rein_buffer_use(on->words, on->stream));
  assert_ok(rein_stream_synchronize(on->plain));
  REIN_SCOPED(rein_stream, null);
  assert_ok(rein_stream_wrap(on->context, NULL, &null));
  assert_ok(rein_stream_synchronize(null));
  HOLD(rein_buffer, managed, new_buffer(on->stream, 4, REIN_MEMORY_MANAGED));
  assert_ok(rein_launch(on->stream, on->kernels[0], ONE_THREAD, REIN_ARGS(managed, 1)));
  assert_ok(rein_buffer_release(&managed));
  assert_fails(rein_launch(on->stream, on->kernels[0], ONE_THREAD, REIN_ARGS(on->words, 1.5)),
               REIN_ERROR_ARGUMENT_MISMATCH, "argument 2");
  assert_int_equal(stats_of(on->stream).held, 4);
  assert_int_equal(read_word(on->plain, on->words, 0), 0);
}

static void any_stream_can_be_flushed_and_has_counters(void **state) {
  chain *on = *state;
  REIN_SCOPED(rein_capture, capture);
  assert_ok(rein_launch(on->plain, on->kernels[0], ONE_THREAD, REIN_ARGS(on->words, 1)));
  assert_ok(rein_stream_flush(on->plain));
  assert_int_equal(stats_of(on->plain).plain, 0);
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_stream_flush(on->stream));
}

static void a_released_stream_runs_what_it_held(void **state) {
  chain *on = *state;
  chain_step(on, 5, 1);
  assert_ok(rein_stream_release(&on->stream));
  assert_ok(rein_context_synchronize(on->context));
  assert_int_equal(read_word(on->plain, on->words, 0), on->expected);
}

static void the_null_stream_takes_its_turn_after_held_work(void **state) {
  chain *on = *state;
  REIN_SCOPED(rein_stream, null);
  assert_ok(rein_stream_wrap(on->context, NULL, &null));
  assert_ok(rein_stream_release(&on->stream));
  assert_ok(
      rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_BATCHED), &on->stream));
  chain_step(on, 5, 1);
  assert_int_equal(read_word(null, on->words, 0), on->expected);
}

static void a_capture_records_work_as_it_comes(void **state) {
  chain *on = *state;
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  chain_step(on, 5, 1);
  uint32_t before = on->expected;
  assert_ok(rein_capture_begin(on->stream, &capture));
  chain_step(on, 20, 2);
  assert_ok(rein_capture_end(&capture, &graph));
  assert_int_equal(read_word(on->stream, on->words, 0), before);
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_chain_right(on);
}

static void held_work_is_not_swallowed_by_a_capture_on_the_raw_handle(void **state) {
  chain *on = *state;
  void *raw;
  rn_cu_graph graph;
  size_t nodes;
  assert_ok(rein_stream_raw(on->stream, &raw));
  chain_step(on, 5, 1);
  assert_ok(on->driver->cuStreamBeginCapture(raw, 0));
  assert_ok(rein_launch(on->stream, on->kernels[0], ONE_THREAD, REIN_ARGS(on->words, 1)));
  assert_ok(on->driver->cuStreamEndCapture(raw, &graph));
  assert_ok(on->driver->cuGraphGetNodes(graph, NULL, &nodes));
  assert_ok(on->driver->cuGraphDestroy(graph));
  assert_int_equal(nodes, 1);
  assert_chain_right(on);
}

/* Another stream gets memory that was released under held work only once that work has run. */
static void memory_is_not_reused_under_held_work(void **state) {
  chain *on = *state;
  HOLD(rein_function, copy_word, new_kernel(on->context, "copy_word"));
  for (unsigned way = 0; way < 4; way++) {
    bool by_address = way & 1;
    assert_ok(rein_pool_set_caching(on->context, way & 2));
    HOLD(rein_buffer, source, new_buffer(on->stream, 256, REIN_MEMORY_DEVICE));
    fill_words(on->stream, source, 100 + way);
    assert_ok(rein_stream_synchronize(on->stream));
    rein_arg from = by_address ? rein_arg_address(address_of(source)) : rein_arg_buffer(source);
    assert_ok(rein_launch(on->stream, copy_word, ONE_THREAD, REIN_ARGS(on->words, from)));
    assert_ok(rein_buffer_release(&source));
    for (unsigned i = 0; i < 8; i++) {
      HOLD(rein_buffer, next, new_zeroed(on->plain, 256));
      assert_ok(rein_stream_synchronize(on->plain));
    }
    assert_int_equal(read_word(on->stream, on->words, 0), 100 + way);
  }
}

static rein_status refuse_amount_13(const rn_cu_launch_config *config, rn_cu_function function,
                                    void **params, void **extra) {
  if (*(uint32_t *)params[1] == 13) return REIN_ERROR_LAUNCH_OUT_OF_RESOURCES;
  return test_driver(test_find_device())->cuLaunchKernelEx(config, function, params, extra);
}

static void queue_a_refused_launch(chain *on) {
  on->driver->cuLaunchKernelEx = refuse_amount_13;
  chain_launch(on, 1, 1);
  assert_ok(rein_launch(on->stream, on->kernels[5],
                        REIN_LAUNCH(.grid = REIN_DIM(2), .block = REIN_DIM(3)),
                        REIN_ARGS(on->words, 13)));
  chain_launch(on, 2, 2);
}

static void a_refusal_at_submission_names_the_launch_once(void **state) {
  chain *on = *state;
  queue_a_refused_launch(on);
  assert_ok(rein_function_release(&on->kernels[5]));
  assert_fails(rein_stream_flush(on->stream), REIN_ERROR_LAUNCH_OUT_OF_RESOURCES,
               "operation 2, the launch of kernel \"k5\" with 2 x 1 x 1 blocks of 3 x 1 x 1");
  assert_string_equal(rein_last_error()->driver_call, "cuLaunchKernelEx");
  assert_chain_right(on);
}

static void a_refusal_that_another_call_met_waits_for_the_streams_user(void **state) {
  chain *on = *state;
  queue_a_refused_launch(on);
  by_waiting_for_a_buffer(on);
  assert_fails(rein_fill(on->stream, on->words, 0, "x", 1, 4), REIN_ERROR_LAUNCH_OUT_OF_RESOURCES,
               "\"k5\"");
  assert_chain_right(on);
  queue_a_refused_launch(on);
  assert_fails(rein_context_synchronize(on->context), REIN_ERROR_LAUNCH_OUT_OF_RESOURCES, "\"k5\"");
  queue_a_refused_launch(on);
  assert_int_equal(rein_stream_release(&on->stream), REIN_ERROR_LAUNCH_OUT_OF_RESOURCES);
}

static void a_wait_that_reports_a_refusal_has_still_waited(void **state) {
  chain *on = *state;
  for (unsigned way = 0; way < 3; way++) {
    test_gate_open_after(test_gate_shut(on->stream), 50);
    queue_a_refused_launch(on);
    assert_fails(way == 0   ? rein_stream_synchronize(on->stream)
                 : way == 1 ? rein_context_synchronize(on->context)
                            : rein_download(on->stream, NULL, on->words, 0, 0),
                 REIN_ERROR_LAUNCH_OUT_OF_RESOURCES, "\"k5\"");
    assert_int_equal(test_gates_shut(), 0);
  }
  assert_chain_right(on);
}

static rein_status refuse_patch(rn_cu_executable executable, rn_cu_node node,
                                const rn_cu_kernel_node *launch) {
  if (*(uint32_t *)launch->params[1] == 2005) return REIN_ERROR_INVALID_VALUE;
  return test_driver(test_find_device())->cuGraphExecKernelNodeSetParams(executable, node, launch);
}

static void a_graph_that_cannot_be_patched_gives_way_to_plain_launches(void **state) {
  chain *on = *state;
  on->driver->cuGraphExecKernelNodeSetParams = refuse_patch;
  for (uint32_t step = 0; step < 5; step++) {
    chain_step(on, 10, step);
    assert_chain_right(on);
  }
  assert_int_equal(stats_of(on->stream).plain, 20);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CHAIN_TEST(each_observation_submits_what_is_held),
      CHAIN_TEST(what_observes_nothing_leaves_it_held),
      CHAIN_TEST(any_stream_can_be_flushed_and_has_counters),
      CHAIN_TEST(a_released_stream_runs_what_it_held),
      CHAIN_TEST(the_null_stream_takes_its_turn_after_held_work),
      CHAIN_TEST(a_capture_records_work_as_it_comes),
      CHAIN_TEST(held_work_is_not_swallowed_by_a_capture_on_the_raw_handle),
      CHAIN_TEST(memory_is_not_reused_under_held_work),
      CHAIN_TEST(a_refusal_at_submission_names_the_launch_once),
      CHAIN_TEST(a_refusal_that_another_call_met_waits_for_the_streams_user),
      CHAIN_TEST(a_wait_that_reports_a_refusal_has_still_waited),
      CHAIN_TEST(a_graph_that_cannot_be_patched_gives_way_to_plain_launches),
  };
  return RUN_DEVICE_TESTS(tests);
}
