/* Graphs that allocate and free memory. */
#include "cpu/driver/graphs.h"

#define SIZE ((size_t)64 << 20)

/* Adds an allocation, and a node that fills its first word with 7, which becomes `*last`. */
static rn_cu_address allocate_in(rn_cu_graph graph, rn_cu_node *last) {
  rn_cu_allocation_node read = {0},
                        allocation = {
                            .properties = {.type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
                                           .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, 0}},
                            .size = SIZE};
  rn_cu_node node;
  succeeds(cuGraphAddMemAllocNode(&node, graph, last, *last != NULL, &allocation));
  succeeds(cuGraphMemAllocNodeGetParams(node, &read));
  expect_equal(read.address == allocation.address && read.size == SIZE, true);
  succeeds(cuGraphAddMemsetNode(last, graph, &node, 1,
                                &(rn_cu_fill_node){allocation.address, 0, 7, 4, 1, 1}, primary));
  return allocation.address;
}

static void free_in(rn_cu_graph graph, rn_cu_node *last, rn_cu_address address) {
  rn_cu_node before = *last;
  rn_cu_address read = 0;
  succeeds(cuGraphAddMemFreeNode(last, graph, &before, before != NULL, address));
  succeeds(cuGraphMemFreeNodeGetParams(*last, &read));
  expect_equal(read, address);
}

static uint64_t graph_memory(int attribute) {
  uint64_t bytes = 1;
  succeeds(cuDeviceGetGraphMemAttribute(0, attribute, &bytes));
  return bytes;
}

static void memory_that_a_graph_frees_serves_again(void **state) {
  (void)state;
  rn_cu_graph graph = new_graph(), other = new_graph();
  rn_cu_node last = NULL, node;
  rn_cu_address first = allocate_in(graph, &last);
  free_in(graph, &last, first);
  answers(cuGraphAddMemFreeNode(&node, graph, &last, 1, first), INVALID_VALUE);
  answers(cuGraphAddMemFreeNode(&node, other, NULL, 0, first), INVALID_VALUE);
  answers(cuGraphAddMemFreeNode(&node, other, NULL, 0, new_words(1)), INVALID_VALUE);
  expect_equal(allocate_in(graph, &last), first);
  free_in(graph, &last, first);
  answers(cuGraphClone(&(rn_cu_graph){0}, graph), NOT_SUPPORTED);
  answers(cuGraphAddChildGraphNode(&node, other, NULL, 0, graph), NOT_SUPPORTED);
  answers(cuGraphDestroyNode(last), NOT_SUPPORTED);

  succeeds(cuDeviceGraphMemTrim(0));
  succeeds(cuDeviceSetGraphMemAttribute(0, RN_CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &(uint64_t){0}));
  expect_equal(graph_memory(RN_CU_GRAPH_MEM_ATTR_USED_MEM_HIGH), 0);
  rn_cu_executable executable = instantiate(graph, 0);
  answers(cuGraphInstantiateWithFlags(&(rn_cu_executable){0}, graph, 0), NOT_SUPPORTED);
  run(executable);
  run(executable);
  answers(cuMemFree(first), INVALID_VALUE);
  for (int attribute = 0; attribute <= RN_CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH; attribute++)
    expect_equal(graph_memory(attribute), SIZE);
  destroy(executable, graph);
  succeeds(cuDeviceGraphMemTrim(0));
  expect_equal(graph_memory(RN_CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT), 0);
  succeeds(cuGraphDestroy(other));
}

static void memory_that_a_graph_keeps_is_freed_before_its_next_launch(void **state) {
  (void)state;
  rn_cu_graph graph = new_graph(), freeing = new_graph();
  rn_cu_address address = allocate_in(graph, &(rn_cu_node){0});
  free_in(freeing, &(rn_cu_node){0}, address);
  rn_cu_executable allocates = instantiate(graph, 0), frees = instantiate(freeing, 0);
  run(allocates);
  expect_equal(read_word(address), 7);
  answers(cuGraphLaunch(allocates, stream), INVALID_VALUE);
  succeeds(cuMemFreeAsync(address, stream));
  run(allocates);
  run(frees);
  answers(cuGraphLaunch(frees, stream), INVALID_VALUE);
  destroy(frees, freeing);
  succeeds(cuGraphExecDestroy(allocates));

  allocates = instantiate(graph, RN_CU_AUTO_FREE_ON_LAUNCH);
  uint64_t flags = 0;
  succeeds(cuGraphExecGetFlags(allocates, &flags));
  expect_equal(flags, RN_CU_AUTO_FREE_ON_LAUNCH);
  run(allocates);
  run(allocates);
  destroy(allocates, graph);
  succeeds(cuDeviceGraphMemTrim(0));
  expect_equal(graph_memory(RN_CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT), SIZE);
  expect_equal(read_word(address), 7);
  succeeds(cuMemFree(address));
  answers(cuMemFree(address), INVALID_VALUE);
}

static rn_cu_graph capture_scratch_work(rn_cu_address result) {
  rn_cu_graph graph = NULL;
  rn_cu_address scratch = 0;
  succeeds(cuStreamBeginCapture(stream, 0));
  succeeds(cuMemAllocAsync(&scratch, 100, stream));
  succeeds(cuMemsetD32Async(scratch, 9, 25, stream));
  succeeds(cuMemcpyDtoDAsync(result, scratch + 96, 4, stream));
  succeeds(cuMemFreeAsync(scratch, stream));
  succeeds(cuStreamEndCapture(stream, &graph));
  return graph;
}

static void allocations_and_frees_are_captured(void **state) {
  (void)state;
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = capture_scratch_work(word);
  rn_cu_node nodes[4];
  succeeds(cuGraphGetNodes(graph, nodes, &(size_t){4}));
  expect_equal(type_of(nodes[0]), RN_CU_GRAPH_NODE_TYPE_MEM_ALLOC);
  expect_equal(type_of(nodes[3]), RN_CU_GRAPH_NODE_TYPE_MEM_FREE);
  rn_cu_executable executable = instantiate(graph, 0);
  succeeds(cuGraphDestroy(graph));
  succeeds(cuGraphLaunch(executable, stream));
  succeeds(cuGraphExecDestroy(executable));
  expect_equal(read_word(word), 9);
}

static void a_graph_with_memory_can_be_moved_into_a_parent(void **state) {
  (void)state;
  SKIP_WITHOUT(cuMemGetMemPool); /* CUDA 13 can move a child. */
  rn_cu_address word = new_words(1);
  rn_cu_graph parent = new_graph(), child = NULL;
  rn_cu_node node;
  rn_cu_node_params params = {.type = RN_CU_GRAPH_NODE_TYPE_GRAPH};
  params.child.graph = capture_scratch_work(word);
  params.child.ownership = RN_CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE;
  succeeds(cuGraphAddNode(&node, parent, NULL, 0, &params));
  succeeds(cuGraphChildGraphNodeGetGraph(node, &child));
  expect_equal(child, params.child.graph);
  run_once_and_destroy(parent);
  expect_equal(read_word(word), 9);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(memory_that_a_graph_frees_serves_again),
      RAW_TEST(memory_that_a_graph_keeps_is_freed_before_its_next_launch),
      RAW_TEST(allocations_and_frees_are_captured),
      RAW_TEST(a_graph_with_memory_can_be_moved_into_a_parent),
  };
  return RUN_RAW_TESTS(tests);
}
