/* Graphs that are built node by node, and changed after they are instantiated. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "cpu/driver/graphs.h"

static void double_word(void *word) {
  *(unsigned *)word *= 2;
}

static void nodes_run_in_the_order_of_their_edges(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = new_graph();
  rn_cu_node host, copy, kernel;
  unsigned *pinned;
  succeeds(cuMemAllocHost((void **)&pinned, 4));
  *pinned = 0;
  rn_cu_copy_3d download = {
      {.memory_type = RN_CU_MEMORYTYPE_DEVICE, .address = word, .pitch = 4, .height = 1},
      {.memory_type = RN_CU_MEMORYTYPE_HOST, .host = pinned, .pitch = 4, .height = 1},
      4,
      1,
      1};
  succeeds(cuGraphAddMemcpyNode(&copy, graph, NULL, 0, &download, primary));
  succeeds(cuGraphAddHostNode(&host, graph, &copy, 1, &(rn_cu_host_node){double_word, pinned}));
  succeeds(cuGraphAddKernelNode(&kernel, graph, NULL, 0, ADD(add, word, 21)));
  succeeds(cuGraphAddDependencies(graph, &kernel, &copy, 1));
  expect_equal(type_of(kernel), RN_CU_GRAPH_NODE_TYPE_KERNEL);
  expect_equal(type_of(copy), RN_CU_GRAPH_NODE_TYPE_MEMCPY);
  expect_equal(type_of(host), RN_CU_GRAPH_NODE_TYPE_HOST);
  run_once_and_destroy(graph);
  expect_equal(*pinned, 42);
  succeeds(cuMemFreeHost(pinned));
  succeeds(cuModuleUnload(module));
}

static void an_ordinary_edge_is_all_zeros(void **state) {
  (void)state;
  static const rn_cu_edge ordinary;
  SKIP_WITHOUT(cuGraphGetEdges_v2);
  rn_cu_graph graph = new_graph();
  rn_cu_node first, second, from[2], to[2];
  rn_cu_edge edges[2] = {{.type = 1}};
  size_t count = 2;
  succeeds(cuGraphAddEmptyNode(&first, graph, NULL, 0));
  succeeds(cuGraphAddEmptyNode(&second, graph, NULL, 0));
  succeeds(cuGraphAddDependencies_v2(graph, &first, &second, &ordinary, 1));
  succeeds(cuGraphGetEdges_v2(graph, from, to, edges, &count));
  expect_equal(count, 1);
  expect_equal(from[0], first);
  expect_equal(to[0], second);
  assert_memory_equal(edges, &ordinary, sizeof ordinary);
  succeeds(cuGraphDestroy(graph));
}

static void a_kernel_node_keeps_its_attributes_and_is_printed(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = new_graph();
  rn_cu_node node;
  rn_cu_launch_attribute set = {.value = {1}}, got = {0};
  succeeds(cuGraphAddKernelNode(&node, graph, NULL, 0, ADD(add, word, 1)));
  succeeds(cuGraphKernelNodeSetAttribute(node, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, set.value));
  succeeds(cuGraphKernelNodeGetAttribute(node, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, got.value));
  expect_equal((int)got.value[0], 1);

  char path[1024];
  rn_format(path, sizeof path, "%s/graph-%d.dot", TEST_BUILD_DIR, (int)getpid());
  succeeds(cuGraphDebugDotPrint(graph, path, 0));
  char *text = test_read_file(path, NULL);
  expect_equal(remove(path), 0);
  assert_contains(text, "digraph");
  assert_contains(text, "add");
  free(text);
  succeeds(cuGraphDestroy(graph));
  succeeds(cuModuleUnload(module));
}

static unsigned word_after_launch(rn_cu_executable executable, rn_cu_address word) {
  succeeds(cuGraphLaunch(executable, stream));
  return read_word(word);
}

static rn_cu_copy_3d word_copy(rn_cu_address to, rn_cu_address from) {
  return (rn_cu_copy_3d){{.memory_type = RN_CU_MEMORYTYPE_DEVICE, .address = from},
                         {.memory_type = RN_CU_MEMORYTYPE_DEVICE, .address = to},
                         4,
                         1,
                         1};
}

static void its_fills_and_copies_are_changed_in_place(void **state) {
  (void)state;
  rn_cu_address words = new_words(4);
  rn_cu_graph graph = new_graph();
  rn_cu_node filling, copying;
  rn_cu_executable executable = NULL;
  rn_cu_context current;
  succeeds(cuCtxGetCurrent(&current));
  rn_cu_fill_node fill = {.to = words, .value = 1, .element_size = 4, .width = 1, .height = 1};
  rn_cu_copy_3d copy = word_copy(words + 4, words);
  succeeds(cuGraphAddMemsetNode(&filling, graph, NULL, 0, &fill, current));
  succeeds(cuGraphAddMemcpyNode(&copying, graph, &filling, 1, &copy, current));
  succeeds(cuGraphInstantiateWithFlags(&executable, graph, 0));
  fill.to = words + 8;
  fill.value = 7;
  copy = word_copy(words + 12, words + 8);
  succeeds(cuGraphExecMemsetNodeSetParams(executable, filling, &fill, current));
  succeeds(cuGraphExecMemcpyNodeSetParams(executable, copying, &copy, current));
  expect_equal(word_after_launch(executable, words + 12), 7);
  expect_equal(read_word(words + 4), 0);
  succeeds(cuGraphExecDestroy(executable));
  succeeds(cuGraphDestroy(graph));
}

static void an_executable_graph_is_changed_in_place(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = new_graph(), similar = new_graph();
  rn_cu_node node, other;
  rn_cu_executable executable = NULL;
  rn_cu_update_result result;
  succeeds(cuGraphAddKernelNode(&node, graph, NULL, 0, ADD(add, word, 1)));
  succeeds(cuGraphInstantiateWithFlags(&executable, graph, 0));
  succeeds(cuGraphExecKernelNodeSetParams(executable, node, ADD(add, word, 10)));
  expect_equal(word_after_launch(executable, word), 10);
  succeeds(cuGraphNodeSetEnabled(executable, node, 0));
  expect_equal(word_after_launch(executable, word), 10);
  succeeds(cuGraphNodeSetEnabled(executable, node, 1));
  expect_equal(word_after_launch(executable, word), 20);

  succeeds(cuGraphAddKernelNode(&other, similar, NULL, 0, ADD(add, word, 100)));
  succeeds(cuGraphExecUpdate(executable, similar, &result));
  expect_equal(word_after_launch(executable, word), 120);
  succeeds(cuGraphAddKernelNode(&other, similar, NULL, 0, ADD(add, word, 100)));
  answers(cuGraphExecUpdate(executable, similar, &result), GRAPH_EXEC_UPDATE_FAILURE);
  expect_equal(result.result, RN_CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  succeeds(cuGraphExecDestroy(executable));
  succeeds(cuGraphDestroy(similar));
  succeeds(cuGraphDestroy(graph));
  succeeds(cuModuleUnload(module));
}

static rn_cu_node_params conditional(rn_cu_graph graph, int type, unsigned bodies, unsigned value) {
  rn_cu_node_params made = {.type = RN_CU_GRAPH_NODE_TYPE_CONDITIONAL};
  made.conditional =
      (rn_cu_conditional_node){.type = type, .body_count = bodies, .context = primary};
  succeeds(cuGraphConditionalHandleCreate(&made.conditional.condition, graph, primary, value,
                                          RN_CU_GRAPH_COND_ASSIGN_DEFAULT));
  return made;
}

static void a_body_runs_only_if_its_condition_holds(void **state) {
  (void)state;
  SKIP_WITHOUT(cuGraphAddNode_v2);
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = new_graph();
  rn_cu_node_params never = conditional(graph, RN_CU_GRAPH_COND_TYPE_IF, 1, 0);
  rn_cu_node_params always = conditional(graph, RN_CU_GRAPH_COND_TYPE_IF, 1, 1);
  rn_cu_node first, second, inner;
  assert_int_equal(cu->cuGraphAddNode(&first, graph, NULL, 0, &never), REIN_OK);
  assert_int_equal(cu->cuGraphAddNode_v2(&second, graph, &first, NULL, 1, &always), REIN_OK);
  succeeds(cuGraphAddKernelNode(&inner, never.conditional.bodies[0], NULL, 0, ADD(add, word, 1)));
  succeeds(cuGraphAddKernelNode(&inner, always.conditional.bodies[0], NULL, 0, ADD(add, word, 10)));
  answers(cuGraphClone(&(rn_cu_graph){0}, graph), NOT_SUPPORTED);
  run_once_and_destroy(graph);
  expect_equal(read_word(word), 10);
  succeeds(cuModuleUnload(module));
}

/* Body i adds i + 1, and is filled by a capture. */
static unsigned sum_of_bodies(rn_cu_function add, int type, unsigned bodies, unsigned value) {
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = new_graph(), ended = NULL;
  rn_cu_node_params params = conditional(graph, type, bodies, value);
  assert_int_equal(cu->cuGraphAddNode(&(rn_cu_node){0}, graph, NULL, 0, &params), REIN_OK);
  for (unsigned i = 0; i < bodies; i++) {
    succeeds(cuStreamBeginCaptureToGraph(stream, params.conditional.bodies[i], NULL, NULL, 0, 0));
    expect_equal(launch_add(add, stream, word, i + 1), REIN_OK);
    succeeds(cuStreamEndCapture(stream, i ? NULL : &ended));
  }
  expect_equal(ended, params.conditional.bodies[0]);
  run_once_and_destroy(graph);
  return read_word(word);
}

static void a_condition_chooses_among_bodies(void **state) {
  (void)state;
  SKIP_WITHOUT(cuStreamGetDevice); /* It came with else and switch, in CUDA 12.8. */
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  expect_equal(sum_of_bodies(add, RN_CU_GRAPH_COND_TYPE_IF, 2, 7), 1);
  expect_equal(sum_of_bodies(add, RN_CU_GRAPH_COND_TYPE_IF, 2, 0), 2);
  for (unsigned value = 0; value < 4; value++)
    expect_equal(sum_of_bodies(add, RN_CU_GRAPH_COND_TYPE_SWITCH, 3, value),
                 value < 3 ? value + 1 : 0);
  rn_cu_graph graph = new_graph();
  rn_cu_node_params params = conditional(graph, RN_CU_GRAPH_COND_TYPE_WHILE, 2, 0);
  answers(cuGraphAddNode(&(rn_cu_node){0}, graph, NULL, 0, &params), INVALID_VALUE);
  rn_cu_instantiation how = {0};
  answers(cuGraphInstantiateWithParams(&(rn_cu_executable){0}, graph, &how), INVALID_VALUE);
  expect_equal(how.result, RN_CU_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED);
  succeeds(cuGraphDestroy(graph));
  succeeds(cuModuleUnload(module));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(nodes_run_in_the_order_of_their_edges),
      RAW_TEST(an_ordinary_edge_is_all_zeros),
      RAW_TEST(a_kernel_node_keeps_its_attributes_and_is_printed),
      RAW_TEST(an_executable_graph_is_changed_in_place),
      RAW_TEST(its_fills_and_copies_are_changed_in_place),
      RAW_TEST(a_body_runs_only_if_its_condition_holds),
      RAW_TEST(a_condition_chooses_among_bodies),
  };
  return RUN_RAW_TESTS(tests);
}
