/* Clusters, dependent launches and priorities. */
#include "launch/probe.h"

#define CLUSTERS(blocks, size)                                                                     \
  REIN_LAUNCH(.grid = REIN_DIM(blocks), .block = REIN_DIM(1), .cluster = REIN_DIM(size))

static void assert_rings(const uint32_t *words, uint32_t blocks, uint32_t size) {
  for (uint32_t i = 0; i < blocks; i++)
    assert_int_equal(words[i], i / size * size + (i + 1) % size);
}

static void what_the_device_lacks_is_refused_by_name(void **state) {
  const test_device *on = *state;
  if (test_supports(on, REIN_FEATURE_CLUSTER_LAUNCH)) skip();
  REIN_SCOPED(rein_function, count);
  count = probe_kernel(on->context, "count");
  uint32_t words[PROBE_WORDS];
  int32_t answer;
  assert_fails(probe_run(on->stream, count, CLUSTERS(4, 2), words), REIN_ERROR_NOT_SUPPORTED,
               "clusters");
  assert_fails(rein_occupancy_clusters(count, CLUSTERS(4, 2), &answer), REIN_ERROR_NOT_SUPPORTED,
               "clusters");
  assert_fails(rein_occupancy_cluster_size(count, 32, 0, &answer), REIN_ERROR_NOT_SUPPORTED,
               "clusters");
  assert_fails(probe_run(on->stream, count,
                         REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1), .dependent = 1),
                         words),
               REIN_ERROR_NOT_SUPPORTED, "dependent");
}

static void a_cluster_shares_its_memory_up_to_the_largest_size(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_CLUSTER_LAUNCH)) skip();
  REIN_SCOPED(rein_function, ring);
  ring = probe_kernel(on->context, "hopper_ring");
  uint32_t words[PROBE_WORDS];
  assert_ok(probe_run(on->stream, ring, CLUSTERS(12, 4), words));
  assert_rings(words, 12, 4);
  int32_t largest, at_once;
  assert_ok(rein_occupancy_clusters(ring, CLUSTERS(12, 4), &at_once));
  assert_true(at_once >= 3);
  assert_fails(probe_run(on->stream, ring, CLUSTERS(10, 4), words), REIN_ERROR_INVALID_CLUSTER_SIZE,
               "not a multiple");
  assert_fails(probe_run(on->stream, ring, CLUSTERS(64, 64), words),
               REIN_ERROR_INVALID_CLUSTER_SIZE, "the limit");
  assert_ok(rein_occupancy_cluster_size(ring, 1, 0, &largest));
  assert_in_range(largest, 8, 32);
  assert_ok(probe_run(on->stream, ring, CLUSTERS(2 * largest, largest), words));
  assert_rings(words, 2 * (uint32_t)largest, (uint32_t)largest);
}

static void a_kernel_can_fix_its_own_cluster(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_CLUSTER_LAUNCH)) skip();
  REIN_SCOPED(rein_function, pairs);
  pairs = probe_kernel(on->context, "hopper_pairs");
  uint32_t words[PROBE_WORDS];
  assert_ok(
      probe_run(on->stream, pairs, REIN_LAUNCH(.grid = REIN_DIM(6), .block = REIN_DIM(1)), words));
  assert_rings(words, 6, 2);
  assert_fails(probe_run(on->stream, pairs, CLUSTERS(8, 4), words), REIN_ERROR_INVALID_CLUSTER_SIZE,
               "requires 2 x 1 x 1");
}

static void a_node_keeps_its_cluster(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_CLUSTER_LAUNCH)) skip();
  REIN_SCOPED(rein_function, ring);
  REIN_SCOPED(rein_buffer, out);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  ring = probe_kernel(on->context, "hopper_ring");
  out = probe_output(on->stream);
  rein_node node;
  assert_ok(rein_graph_create(on->context, &graph));
  assert_ok(rein_graph_add_kernel(graph, NULL, 0, ring, CLUSTERS(4, 4), REIN_ARGS(out), &node));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_fails(rein_executable_set_kernel(executable, node, ring, CLUSTERS(8, 2), REIN_ARGS(out)),
               REIN_ERROR_INVALID_VALUE, "4 x 1 x 1");
  assert_ok(rein_executable_set_kernel(executable, node, ring, CLUSTERS(8, 4), REIN_ARGS(out)));
  assert_ok(rein_executable_launch(executable, on->stream));
  uint32_t words[8];
  assert_ok(rein_download(on->stream, words, out, 0, sizeof words));
  assert_rings(words, 8, 4);
}

static void a_dependent_kernel_starts_before_the_last_one_ends(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_DEPENDENT_LAUNCH)) skip();
  REIN_SCOPED(rein_function, first);
  REIN_SCOPED(rein_function, second);
  REIN_SCOPED(rein_buffer, out);
  first = probe_kernel(on->context, "hopper_first");
  second = probe_kernel(on->context, "hopper_second");
  out = probe_output(on->stream);
  rein_launch_desc *desc = REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1));
  uint32_t words[PROBE_WORDS];
  assert_ok(
      probe_run(on->stream, second, desc, words)); /* a first launch may wait for the device */
  assert_ok(rein_launch(on->stream, first, desc, REIN_ARGS(out)));
  desc->dependent = 1;
  assert_ok(rein_launch(on->stream, second, desc, REIN_ARGS(out)));
  assert_ok(rein_download(on->stream, words, out, 0, 3 * sizeof *words));
  assert_memory_equal(words, ((uint32_t[]){1, 1, 1}), 3 * sizeof *words);
}

static void any_priority_runs_and_a_switch_is_0_or_1(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_function, count);
  count = probe_kernel(on->context, "count");
  uint32_t words[PROBE_WORDS];
  rein_launch_desc *desc = REIN_LAUNCH(.grid = REIN_DIM(3), .block = REIN_DIM(5));
  const int32_t priorities[] = {-1, INT32_MIN, INT32_MAX};
  for (size_t i = 0; i < sizeof priorities / sizeof *priorities; i++) {
    desc->priority = priorities[i];
    assert_ok(probe_run(on->stream, count, desc, words));
    assert_int_equal(words[0], 15);
  }
  desc->dependent = 2;
  assert_fails(probe_run(on->stream, count, desc, words), REIN_ERROR_INVALID_VALUE,
               "`dependent` is 2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(what_the_device_lacks_is_refused_by_name),
      DEVICE_TEST(a_cluster_shares_its_memory_up_to_the_largest_size),
      DEVICE_TEST(a_kernel_can_fix_its_own_cluster),
      DEVICE_TEST(a_node_keeps_its_cluster),
      DEVICE_TEST(a_dependent_kernel_starts_before_the_last_one_ends),
      DEVICE_TEST(any_priority_runs_and_a_switch_is_0_or_1),
  };
  return RUN_DEVICE_TESTS(tests);
}
