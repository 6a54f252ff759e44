/* Walking, copying and nesting graphs, and capturing into them. */
#include "cpu/driver/graphs.h"

static void edges_are_listed_and_removed(void **state) {
  (void)state;
  SKIP_WITHOUT(cuGraphRemoveDependencies_v2);
  rn_cu_graph graph = new_graph();
  rn_cu_node top, sides[2], bottom, found[3];
  rn_cu_edge edges[3] = {{.type = 1}};
  succeeds(cuGraphAddEmptyNode(&top, graph, NULL, 0));
  succeeds(cuGraphAddEmptyNode(&sides[0], graph, &top, 1));
  succeeds(cuGraphAddEmptyNode(&sides[1], graph, &top, 1));
  succeeds(cuGraphAddEmptyNode(&bottom, graph, sides, 2));
  size_t count = 3;
  succeeds(cuGraphNodeGetDependentNodes_v2(top, found, edges, &count));
  expect_equal(count, 2);
  expect_equal(found[0] == sides[0] && found[1] == sides[1] && !found[2] && !edges[0].type, true);
  count = 1;
  succeeds(cuGraphNodeGetDependencies_v2(bottom, found, edges, &count));
  expect_equal(count == 1 && found[0] == sides[0], true);

  succeeds(cuGraphRemoveDependencies(graph, &top, &sides[1], 1));
  answers(cuGraphRemoveDependencies_v2(graph, &top, &sides[1], NULL, 1), INVALID_VALUE);
  count = 3;
  succeeds(cuGraphGetRootNodes(graph, found, &count));
  expect_equal(count, 2);
  expect_equal(found[found[0] != top], top);
  expect_equal(found[found[0] == top], sides[1]);
  succeeds(cuGraphDestroyNode(sides[0]));
  succeeds(cuGraphNodeGetDependentNodes(top, NULL, &count));
  expect_equal(count, 0);
  succeeds(cuGraphNodeGetDependencies(bottom, NULL, &count));
  expect_equal(count, 1);

  succeeds(cuGraphAddDependencies(graph, &bottom, &sides[1], 1));
  rn_cu_instantiation how = {0};
  answers(cuGraphInstantiateWithParams(&(rn_cu_executable){0}, graph, &how), INVALID_VALUE);
  expect_equal(how.result, RN_CU_INSTANTIATE_INVALID_STRUCTURE);
  succeeds(cuGraphDestroy(graph));
}

static void a_clone_is_independent(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = new_graph(), clone = NULL;
  rn_cu_node fill, kernel, later, twin = NULL;
  succeeds(cuGraphAddKernelNode(&kernel, graph, NULL, 0, ADD(add, word, 1)));
  succeeds(cuGraphAddMemsetNode(&fill, graph, NULL, 0, &(rn_cu_fill_node){word, 0, 100, 4, 1, 1},
                                primary));
  succeeds(cuGraphAddDependencies(graph, &fill, &kernel, 1));
  succeeds(cuGraphClone(&clone, graph));
  succeeds(cuGraphAddEmptyNode(&later, graph, NULL, 0));
  answers(cuGraphNodeFindInClone(&twin, later, clone), INVALID_VALUE);
  succeeds(cuGraphNodeFindInClone(&twin, kernel, clone));
  succeeds(cuGraphKernelNodeSetParams(twin, ADD(add, word, 2)));
  run_once_and_destroy(graph);
  expect_equal(read_word(word), 101);
  run_once_and_destroy(clone);
  expect_equal(read_word(word), 102);
  succeeds(cuModuleUnload(module));
}

static void a_child_is_a_copy_that_can_be_edited(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = new_graph(), model = new_graph(), child = NULL;
  rn_cu_node node, inner, other;
  succeeds(cuGraphAddKernelNode(&other, model, NULL, 0, ADD(add, word, 1)));
  succeeds(cuGraphAddChildGraphNode(&node, graph, NULL, 0, model));
  succeeds(cuGraphChildGraphNodeGetGraph(node, &child));
  succeeds(cuGraphAddKernelNode(&inner, child, NULL, 0, ADD(add, word, 10)));
  expect_equal(node_count(model), 1);
  answers(cuGraphInstantiateWithFlags(&(rn_cu_executable){0}, child, 0), NOT_SUPPORTED);
  answers(cuGraphDestroy(child), INVALID_VALUE);
  rn_cu_executable executable = instantiate(graph, 0);
  run(executable);
  expect_equal(read_word(word), 11);

  succeeds(cuGraphExecKernelNodeSetParams(executable, inner, ADD(add, word, 100)));
  run(executable);
  expect_equal(read_word(word), 112);
  answers(cuGraphExecChildGraphNodeSetParams(executable, node, model), GRAPH_EXEC_UPDATE_FAILURE);
  succeeds(cuGraphAddKernelNode(&other, model, NULL, 0, ADD(add, word, 1000)));
  succeeds(cuGraphExecChildGraphNodeSetParams(executable, node, model));
  succeeds(cuGraphDestroy(model));
  run(executable);
  expect_equal(read_word(word), 1113);
  destroy(executable, graph);
  succeeds(cuModuleUnload(module));
}

static void a_capture_adds_to_a_graph_and_takes_new_dependencies(void **state) {
  (void)state;
  SKIP_WITHOUT(cuStreamBeginCaptureToGraph);
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = new_graph(), seen = NULL;
  rn_cu_node fill, kernel, empty;
  const rn_cu_node *after = NULL;
  size_t count = 0;
  int status;
  succeeds(cuGraphAddMemsetNode(&fill, graph, NULL, 0, &(rn_cu_fill_node){word, 0, 100, 4, 1, 1},
                                primary));
  answers(cuStreamUpdateCaptureDependencies(stream, &fill, 1, 0), ILLEGAL_STATE);
  succeeds(cuStreamBeginCaptureToGraph(stream, graph, &fill, NULL, 1, 0));
  expect_equal(launch_add(add, stream, word, 1), REIN_OK);
  succeeds(cuStreamGetCaptureInfo(stream, &status, NULL, &seen, &after, &count));
  expect_equal(seen, graph);
  succeeds(cuGraphAddKernelNode(&kernel, graph, after, count, ADD(add, word, 10)));
  succeeds(cuGraphAddEmptyNode(&empty, graph, NULL, 0));
  succeeds(
      cuStreamUpdateCaptureDependencies(stream, &kernel, 1, RN_CU_STREAM_SET_CAPTURE_DEPENDENCIES));
  succeeds(cuStreamUpdateCaptureDependencies_v2(stream, &empty, NULL, 1, 0));
  succeeds(cuStreamGetCaptureInfo(stream, &status, NULL, NULL, &after, &count));
  expect_equal(count == 2 && after[0] == kernel && after[1] == empty, true);
  expect_equal(launch_add(add, stream, word, 1000), REIN_OK);
  succeeds(cuStreamEndCapture(stream, &seen));
  expect_equal(seen, graph);
  succeeds(cuGraphGetEdges(graph, NULL, NULL, &count));
  expect_equal(count, 4);
  run_once_and_destroy(graph);
  expect_equal(read_word(word), 1111);
  succeeds(cuModuleUnload(module));
}

static void a_user_object_lives_until_its_last_reference_goes(void **state) {
  (void)state;
  static atomic_int calls;
  rn_cu_graph graph = new_graph(), clone = NULL;
  rn_cu_user_object object;
  succeeds(
      cuUserObjectCreate(&object, &calls, count_call, 1, RN_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  succeeds(cuUserObjectRetain(object, 2));
  succeeds(cuGraphRetainUserObject(graph, object, 3, RN_CU_GRAPH_USER_OBJECT_MOVE));
  succeeds(cuGraphReleaseUserObject(graph, object, 1));
  succeeds(cuGraphClone(&clone, graph));
  succeeds(cuGraphReleaseUserObject(graph, object, 2));
  usleep(10000);
  expect_equal(calls, 0);
  succeeds(cuGraphDestroy(clone));
  expect_equal(becomes(&calls, 1), true);
  succeeds(cuGraphDestroy(graph));
}

static void the_calls_from_before_cuda_12_work(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = NULL;
  rn_cu_node node, culprit;
  rn_cu_executable executable = NULL;
  rn_cu_kernel_node_v1 kernel = {0};
  int status = -1;
  char log[64];
  succeeds(cuStreamBeginCapture_v1(stream));
  succeeds(cuStreamGetCaptureInfo_v1(stream, &status, &(uint64_t){0}));
  expect_equal(status, RN_CU_STREAM_CAPTURE_STATUS_ACTIVE);
  succeeds(cuStreamEndCapture(stream, &graph));
  succeeds(cuGraphAddKernelNode_v1(&node, graph, NULL, 0,
                                   &(rn_cu_kernel_node_v1){ADD_FIELDS(add, word, 1)}));
  succeeds(cuGraphInstantiate(&executable, graph, &culprit, log, sizeof log));
  run(executable);
  succeeds(cuGraphExecKernelNodeSetParams_v1(executable, node,
                                             &(rn_cu_kernel_node_v1){ADD_FIELDS(add, word, 10)}));
  run(executable);
  succeeds(cuGraphKernelNodeGetParams_v1(node, &kernel));
  kernel.block[0] = 100;
  succeeds(cuGraphKernelNodeSetParams_v1(node, &kernel));
  succeeds(cuGraphExecUpdate_v1(executable, graph, &culprit, &status));
  run(executable);
  expect_equal(read_word(word), 111);
  succeeds(cuGraphAddEmptyNode(&node, graph, NULL, 0));
  answers(cuGraphExecUpdate_v1(executable, graph, &culprit, &status), GRAPH_EXEC_UPDATE_FAILURE);
  expect_equal(status != RN_CU_GRAPH_EXEC_UPDATE_SUCCESS, true);
  destroy(executable, graph);
  succeeds(cuModuleUnload(module));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(edges_are_listed_and_removed),
      RAW_TEST(a_clone_is_independent),
      RAW_TEST(a_child_is_a_copy_that_can_be_edited),
      RAW_TEST(a_capture_adds_to_a_graph_and_takes_new_dependencies),
      RAW_TEST(a_user_object_lives_until_its_last_reference_goes),
      RAW_TEST(the_calls_from_before_cuda_12_work),
  };
  return RUN_RAW_TESTS(tests);
}
