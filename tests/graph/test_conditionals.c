#include "graph/words.h"

/* Sets the condition to `*word & mask`. */
static const char decide_ptx[] = TEST_PTX_HEADER
    ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"
    ".visible .entry decide(.param .u64 condition, .param .u64 word, .param .u32 mask) {\n"
    "  .reg .b64 %c, %p; .reg .b32 %m, %v;\n"
    "  ld.param.u64 %c, [condition]; ld.param.u64 %p, [word];\n"
    "  ld.param.u32 %m, [mask]; ld.global.u32 %v, [%p]; and.b32 %v, %v, %m;\n"
    "  { .param .b64 a; .param .b32 b; st.param.b64 [a], %c; st.param.b32 [b], %v;\n"
    "    call.uni cudaGraphSetConditional, (a, b); }\n"
    "  ret;\n"
    "}\n";

#define CONDITIONAL_FIXTURE                                                                        \
  const test_device *on = *state;                                                                  \
  if (!on->driver->cuGraphConditionalHandleCreate) skip();                                         \
  HOLD(rein_function, add, word_kernel(on->context, "add"));                                       \
  HOLD(rein_function, decide, test_load_kernel(on->context, decide_ptx, "decide"));                \
  HOLD(rein_buffer, counter, make_words(on->stream, 1, 0));                                        \
  HOLD(rein_buffer, tally, make_words(on->stream, 1, 0));                                          \
  REIN_SCOPED(rein_graph, graph);                                                                  \
  uint64_t condition;                                                                              \
  rein_node last = {0};                                                                            \
  assert_ok(rein_graph_create(on->context, &graph))

#define APPEND(graph, kernel, ...)                                                                 \
  assert_ok(                                                                                       \
      rein_graph_add_kernel(graph, &last, 1, kernel, ONE_THREAD, REIN_ARGS(__VA_ARGS__), &last))

static void a_kernel_decides_whether_a_captured_body_runs(void **state) {
  CONDITIONAL_FIXTURE;
  REIN_SCOPED(rein_graph, body);
  REIN_SCOPED(rein_graph, captured);
  rein_capture capture;
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_launch(on->stream, add, ONE_THREAD, REIN_ARGS(tally, 1)));
  assert_ok(rein_capture_end(&capture, &captured));

  assert_ok(rein_graph_create_condition(graph, false, &condition));
  APPEND(graph, add, counter, 1);
  APPEND(graph, decide, condition, counter, 1);
  assert_ok(rein_graph_add_if(graph, &last, 1, condition, &body, NULL));
  assert_ok(rein_graph_add_child(body, REIN_AFTER_NOTHING, captured, NULL));
  run_graph(graph, on->stream, 5);
  assert_int_equal(word_at(on->stream, tally, 0), 3);
}

static void a_loop_starts_afresh_at_each_launch_and_may_hold_an_if(void **state) {
  CONDITIONAL_FIXTURE;
  REIN_SCOPED(rein_graph, body);
  REIN_SCOPED(rein_graph, inner);
  uint64_t is_odd;
  assert_ok(rein_graph_create_condition(graph, true, &condition));
  assert_ok(rein_graph_add_while(graph, REIN_AFTER_NOTHING, condition, &body, NULL));
  assert_ok(rein_graph_create_condition(body, false, &is_odd));
  APPEND(body, add, counter, 1);
  APPEND(body, decide, condition, counter, 7);
  APPEND(body, decide, is_odd, counter, 1);
  assert_ok(rein_graph_add_if(body, &last, 1, is_odd, &inner, NULL));
  last = (rein_node){0};
  APPEND(inner, add, tally, 1);
  assert_ok(rein_graph_release(&body));
  assert_ok(rein_function_release(&add));
  run_graph(graph, on->stream, 3);
  assert_int_equal(word_at(on->stream, counter, 0), 24);
  assert_int_equal(word_at(on->stream, tally, 0), 12);
}

static void the_rules_of_conditions_are_named(void **state) {
  CONDITIONAL_FIXTURE;
  REIN_SCOPED(rein_graph, body);
  REIN_SCOPED(rein_graph, parent);
  REIN_SCOPED(rein_executable, executable);
  const rein_status invalid = REIN_ERROR_INVALID_VALUE, unsupported = REIN_ERROR_NOT_SUPPORTED;
  rein_executable second;
  rein_graph no_body;
  assert_ok(rein_graph_create_condition(graph, true, &condition));
  assert_fails(rein_graph_instantiate(graph, &second), invalid, "no node");
  assert_ok(rein_graph_add_if(graph, REIN_AFTER_NOTHING, condition, &body, &last));
  assert_fails(rein_graph_add_if(graph, REIN_AFTER_NOTHING, condition, &no_body, NULL), invalid,
               "unused");
  assert_int_equal(no_body.id, 0);
  assert_fails(rein_graph_add_empty(body, &last, 1, &last), invalid, "separate nodes");
  assert_fails(rein_graph_add_callback(body, REIN_AFTER_NOTHING, count_call, NULL, NULL),
               unsupported, "body");
  assert_fails(rein_graph_instantiate(body, &second), invalid, "body");
  assert_ok(rein_graph_create(on->context, &parent));
  assert_fails(rein_graph_add_child(parent, REIN_AFTER_NOTHING, graph, NULL), unsupported,
               "conditions");

  APPEND(body, add, tally, 1);
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_fails(rein_graph_instantiate(graph, &second), unsupported, "earlier executable");
  assert_ok(rein_graph_release(&graph));
  assert_int_equal(node_count(body), 1);
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(word_at(on->stream, tally, 0), 1);
}

static void an_update_reaches_into_a_body(void **state) {
  CONDITIONAL_FIXTURE;
  REIN_SCOPED(rein_graph, body);
  REIN_SCOPED(rein_executable, executable);
  for (int amount = 1; amount <= 10; amount += 9) {
    last = (rein_node){0};
    assert_ok(rein_graph_create_condition(graph, true, &condition));
    assert_ok(rein_graph_add_while(graph, REIN_AFTER_NOTHING, condition, &body, NULL));
    APPEND(body, add, tally, amount);
    APPEND(body, add, counter, 1);
    APPEND(body, decide, condition, counter, 1);
    assert_ok(executable.id ? rein_executable_update(executable, graph)
                            : rein_graph_instantiate(graph, &executable));
    assert_ok(rein_graph_release(&body));
    assert_ok(rein_graph_release(&graph));
    assert_ok(rein_executable_launch(executable, on->stream));
    assert_ok(rein_graph_create(on->context, &graph));
  }
  assert_int_equal(word_at(on->stream, tally, 0), 22);
}

static void a_callback_cannot_enter_a_body_inside_a_child(void **state) {
  CONDITIONAL_FIXTURE;
  REIN_SCOPED(rein_graph, body);
  REIN_SCOPED(rein_graph, child);
  static atomic_int calls;
  assert_ok(rein_graph_create(on->context, &child));
  assert_ok(rein_graph_add_callback(child, &last, 1, count_call, &calls, NULL));
  assert_ok(rein_graph_create_condition(graph, true, &condition));
  assert_ok(rein_graph_add_if(graph, REIN_AFTER_NOTHING, condition, &body, NULL));
  assert_ok(rein_graph_add_child(body, REIN_AFTER_NOTHING, child, NULL));
  assert_fails(rein_graph_instantiate(graph, &(rein_executable){0}), REIN_ERROR_INVALID_VALUE,
               "callback");
}

static void a_switch_runs_the_body_of_that_number_or_none(void **state) {
  CONDITIONAL_FIXTURE;
  if (!test_supports(on, REIN_FEATURE_SWITCH_NODES)) skip();
  REIN_SCOPED(rein_executable, executable);
  rein_graph bodies[3];
  assert_ok(rein_graph_create_condition(graph, false, &condition));
  APPEND(graph, decide, condition, counter, 3);
  assert_ok(rein_graph_add_switch(graph, &last, 1, condition, bodies, 3, &last));
  APPEND(graph, add, counter, 1);
  for (int i = 0, amount = 1; i < 3; i++, amount *= 10) {
    last = (rein_node){0};
    APPEND(bodies[i], add, tally, amount);
    assert_ok(rein_graph_release(&bodies[i]));
  }
  assert_ok(rein_graph_instantiate(graph, &executable));
  const uint32_t totals[] = {1, 11, 111, 111, 112};
  for (size_t i = 0; i < sizeof totals / sizeof *totals; i++) {
    assert_ok(rein_executable_launch(executable, on->stream));
    assert_int_equal(word_at(on->stream, tally, 0), totals[i]);
  }
}

static void a_refused_switch_leaves_no_bodies(void **state) {
  CONDITIONAL_FIXTURE;
  if (!test_supports(on, REIN_FEATURE_SWITCH_NODES)) skip();
  const rein_status invalid = REIN_ERROR_INVALID_VALUE;
  rein_graph bodies[2] = {{1}, {1}};
  assert_ok(rein_graph_create_condition(graph, false, &condition));
  assert_fails(rein_graph_add_switch(graph, &last, 1, condition, bodies, 0, NULL), invalid,
               "1 to 4096");
  assert_fails(rein_graph_add_switch(graph, &last, 1, condition, bodies, SIZE_MAX, NULL), invalid,
               "1 to 4096");
  assert_fails(rein_graph_add_switch(graph, &last, 1, condition + 1, bodies, 2, NULL), invalid,
               "unused");
  assert_int_equal(bodies[0].id | bodies[1].id, 0);
  assert_int_equal(node_count(graph), 0);
}

static void a_stream_value_cannot_enter_a_body(void **state) {
  CONDITIONAL_FIXTURE;
  REIN_SCOPED(rein_graph, body);
  REIN_SCOPED(rein_graph, child);
  rein_capture capture;
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_stream_write_value(on->stream, tally, 0, 4, 1));
  assert_ok(rein_capture_end(&capture, &child));
  assert_ok(rein_graph_create_condition(graph, true, &condition));
  assert_ok(rein_graph_add_if(graph, &last, 1, condition, &body, NULL));
  assert_ok(rein_graph_add_child(body, REIN_AFTER_NOTHING, child, NULL));
  assert_fails(rein_graph_instantiate(graph, &(rein_executable){0}), REIN_ERROR_INVALID_VALUE,
               "a stream value");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_kernel_decides_whether_a_captured_body_runs),
      DEVICE_TEST(a_loop_starts_afresh_at_each_launch_and_may_hold_an_if),
      DEVICE_TEST(the_rules_of_conditions_are_named),
      DEVICE_TEST(an_update_reaches_into_a_body),
      DEVICE_TEST(a_callback_cannot_enter_a_body_inside_a_child),
      DEVICE_TEST(a_switch_runs_the_body_of_that_number_or_none),
      DEVICE_TEST(a_refused_switch_leaves_no_bodies),
      DEVICE_TEST(a_stream_value_cannot_enter_a_body),
  };
  return RUN_DEVICE_TESTS(tests);
}
