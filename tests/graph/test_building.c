#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "graph/words.h"

#define GRAPH_FIXTURE                                                                              \
  const test_device *on = *state;                                                                  \
  HOLD(rein_function, add, word_kernel(on->context, "add"));                                       \
  HOLD(rein_buffer, words, make_words(on->stream, 2, 1));                                          \
  REIN_SCOPED(rein_graph, graph);                                                                  \
  assert_ok(rein_graph_create(on->context, &graph))

static void expect_kind(rein_graph graph, rein_node node, rein_node_kind want) {
  rein_node_kind kind;
  assert_ok(rein_graph_node_kind(graph, node, &kind));
  assert_int_equal(kind, want);
}

static void every_kind_of_node_runs_in_order(void **state) {
  GRAPH_FIXTURE;
  REIN_SCOPED(rein_graph, child);
  REIN_SCOPED(rein_buffer, pinned);
  rein_node last = {0};
  atomic_int calls = 0;
  uint16_t pattern = 3;
  void *host;
  assert_ok(rein_buffer_create(on->stream, 4, REIN_BUFFER(.kind = REIN_MEMORY_PINNED), &pinned));
  assert_ok(rein_graph_create(on->context, &child));
  assert_ok(rein_graph_add_copy(child, REIN_AFTER_NOTHING, words, 4, words, 0, 4, NULL));

  assert_ok(rein_graph_add_fill(graph, &last, 1, words, 0, &pattern, 2, 4, &last));
  expect_kind(graph, last, REIN_NODE_MEMSET);
  assert_ok(rein_graph_add_kernel(
      graph, &last, 1, add,
      REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(4, 2), .cooperative = 1),
      REIN_ARGS(words, 2), &last));
  expect_kind(graph, last, REIN_NODE_KERNEL);
  assert_ok(rein_graph_add_child(graph, &last, 1, child, &last));
  expect_kind(graph, last, REIN_NODE_GRAPH);
  assert_ok(rein_graph_add_empty(graph, &last, 1, &last));
  assert_ok(rein_graph_add_copy(graph, &last, 1, pinned, 0, words, 4, 4, &last));
  expect_kind(graph, last, REIN_NODE_MEMCPY);
  assert_ok(rein_graph_add_callback(graph, &last, 1, count_call, &calls, &last));
  expect_kind(graph, last, REIN_NODE_HOST);
  assert_ok(rein_graph_add_fill(child, REIN_AFTER_NOTHING, words, 0, "", 1, 8, NULL));

  run_graph(graph, on->stream, 2);
  assert_ok(rein_stream_synchronize(on->stream));
  assert_ok(rein_buffer_host(pinned, &host));
  assert_int_equal(*(uint32_t *)host, 0x00030003 + 16);
  assert_int_equal(calls, 2);
}

static void empty_work_still_orders_its_neighbours(void **state) {
  GRAPH_FIXTURE;
  rein_node nodes[3];
  assert_ok(rein_graph_add_kernel(graph, REIN_AFTER_NOTHING, add,
                                  REIN_LAUNCH(.grid = REIN_DIM(0), .block = REIN_DIM(1)),
                                  REIN_ARGS(words, 1), &nodes[0]));
  assert_ok(rein_graph_add_copy(graph, REIN_AFTER(nodes[0]), words, 0, words, 8, 0, &nodes[1]));
  assert_ok(
      rein_graph_add_fill(graph, REIN_AFTER(nodes[0], nodes[1]), words, 0, "", 1, 0, &nodes[2]));
  for (int i = 0; i < 3; i++)
    expect_kind(graph, nodes[i], REIN_NODE_EMPTY);
  run_graph(graph, on->stream, 1);
  assert_int_equal(word_at(on->stream, words, 0), 1);
}

static void mistakes_are_named_and_add_nothing(void **state) {
  GRAPH_FIXTURE;
  REIN_SCOPED(rein_graph, other);
  const rein_status invalid = REIN_ERROR_INVALID_VALUE;
  rein_node own, foreign, node = {1, &node};
  assert_ok(rein_graph_create(on->context, &other));
  assert_ok(rein_graph_add_empty(other, REIN_AFTER_NOTHING, &foreign));
  assert_ok(rein_graph_add_empty(graph, REIN_AFTER_NOTHING, &own));

  assert_fails(rein_graph_add_kernel(graph, REIN_AFTER_NOTHING, add, ONE_THREAD,
                                     REIN_ARGS(words, 1.0f), &node),
               REIN_ERROR_ARGUMENT_MISMATCH, "add");
  assert_null(node.raw);
  assert_fails(rein_graph_add_kernel(graph, REIN_AFTER_NOTHING, add,
                                     REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(2048)),
                                     REIN_ARGS(words, 1), NULL),
               invalid, "2048");
  assert_fails(rein_graph_add_copy(graph, REIN_AFTER_NOTHING, words, 0, words, 6, 4, NULL),
               REIN_ERROR_OUT_OF_BOUNDS, "");
  assert_fails(rein_graph_add_fill(graph, REIN_AFTER_NOTHING, words, 0, "ab", 3, 6, NULL), invalid,
               "");
  assert_fails(rein_graph_add_callback(graph, REIN_AFTER_NOTHING, NULL, NULL, NULL), invalid,
               "NULL");
  assert_fails(rein_graph_add_empty(graph, NULL, 1, NULL), invalid, "NULL");
  assert_fails(rein_graph_add_empty(graph, REIN_AFTER(own, foreign), NULL), invalid,
               "after[1]: the node belongs to another graph");
  assert_fails(rein_graph_add_empty(graph, REIN_AFTER(own, own), NULL), invalid, "twice");
  assert_fails(rein_graph_add_empty(graph, REIN_AFTER({own.graph, &node}), NULL), invalid,
               "not directly");
  assert_fails(rein_graph_add_child(graph, REIN_AFTER_NOTHING, graph, NULL), invalid, "itself");
  assert_fails(rein_graph_add_dependency(graph, own, own), invalid, "itself");
  assert_int_equal(node_count(graph), 1);
}

static void a_cycle_is_refused(void **state) {
  GRAPH_FIXTURE;
  rein_node first, second;
  rein_executable executable;
  assert_ok(rein_graph_add_empty(graph, REIN_AFTER_NOTHING, &first));
  assert_ok(rein_graph_add_empty(graph, REIN_AFTER(first), &second));
  assert_fails(rein_graph_add_dependency(graph, first, second), REIN_ERROR_INVALID_VALUE,
               "already");
  assert_ok(rein_graph_add_dependency(graph, second, first));
  assert_fails(rein_graph_instantiate(graph, &executable), REIN_ERROR_INVALID_VALUE, "cycle");
}

static void a_long_chain_runs(void **state) {
  GRAPH_FIXTURE;
  enum { LENGTH = 20000 };
  rein_node last = {0};
  for (int i = 0; i < LENGTH; i++)
    assert_ok(rein_graph_add_kernel(graph, &last, 1, add, ONE_THREAD, REIN_ARGS(words, 1), &last));
  run_graph(graph, on->stream, 1);
  assert_int_equal(word_at(on->stream, words, 0), 1 + LENGTH);
}

enum { NODES = 60 };
static atomic_int clock_now, finished_at[NODES];

static void note_time(void *slot) {
  *(atomic_int *)slot = ++clock_now;
}

/* The edges follow a random ranking, so they also run against the order of addition. */
static void random_graphs_respect_every_dependency(void **state) {
  GRAPH_FIXTURE;
  uint64_t seed = 1, rank[NODES];
  rein_node nodes[NODES];
  bool edge[NODES][NODES];
  for (int i = 0; i < NODES; i++) {
    rank[i] = test_random(&seed);
    assert_ok(
        rein_graph_add_callback(graph, REIN_AFTER_NOTHING, note_time, &finished_at[i], &nodes[i]));
  }
  for (int i = 0; i < NODES; i++)
    for (int j = 0; j < NODES; j++) {
      edge[i][j] = rank[i] < rank[j] && test_random(&seed) % 10 == 0;
      if (edge[i][j]) assert_ok(rein_graph_add_dependency(graph, nodes[i], nodes[j]));
    }
  run_graph(graph, on->stream, 1);
  assert_ok(rein_stream_synchronize(on->stream));
  assert_int_equal(clock_now, NODES);
  for (int i = 0; i < NODES; i++)
    for (int j = 0; j < NODES; j++)
      assert_true(!edge[i][j] || finished_at[i] < finished_at[j]);
}

static void dot_names_kernels_and_edges(void **state) {
  GRAPH_FIXTURE;
  char path[512];
  rein_node last = {0};
  snprintf(path, sizeof path, TEST_BUILD_DIR "/graph %d.dot", (int)getpid());
  for (int i = 0; i < 2; i++)
    assert_ok(rein_graph_add_kernel(graph, &last, 1, add, ONE_THREAD, REIN_ARGS(words, 1), &last));
  assert_ok(rein_graph_write_dot(graph, path));
  char *text = test_read_file(path, NULL);
  unlink(path);
  assert_contains(text, "digraph");
  assert_contains(text, "add");
  assert_contains(text, "->");
  free(text);
  assert_fails(rein_graph_write_dot(graph, TEST_BUILD_DIR "/no folder/graph.dot"),
               REIN_ERROR_FILE_NOT_FOUND, "no folder");
}

static void nodes_added_through_the_raw_graph_can_be_used(void **state) {
  GRAPH_FIXTURE;
  void *raw;
  rn_cu_node added;
  rein_node listed;
  size_t count;
  assert_ok(rein_graph_raw(graph, &raw));
  assert_int_equal(on->driver->cuGraphAddEmptyNode(&added, raw, NULL, 0), REIN_OK);
  assert_ok(rein_graph_nodes(graph, &listed, 1, &count));
  assert_ptr_equal(listed.raw, added);
  assert_ok(rein_graph_add_kernel(graph, &listed, 1, add, ONE_THREAD, REIN_ARGS(words, 1), NULL));
  run_graph(graph, on->stream, 1);
  assert_int_equal(word_at(on->stream, words, 0), 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(every_kind_of_node_runs_in_order),
      DEVICE_TEST(empty_work_still_orders_its_neighbours),
      DEVICE_TEST(mistakes_are_named_and_add_nothing),
      DEVICE_TEST(a_cycle_is_refused),
      DEVICE_TEST(a_long_chain_runs),
      DEVICE_TEST(random_graphs_respect_every_dependency),
      DEVICE_TEST(dot_names_kernels_and_edges),
      DEVICE_TEST(nodes_added_through_the_raw_graph_can_be_used),
  };
  return RUN_DEVICE_TESTS(tests);
}
