/* Reading and changing the parameters of each kind of node. */
#include "cpu/driver/graphs.h"

static void captured_nodes_are_read_and_changed(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(4);
  static atomic_int first, second, third;
  rn_cu_graph graph = NULL;
  rn_cu_node nodes[4];
  succeeds(cuStreamBeginCapture(stream, 0));
  succeeds(cuMemsetD32Async(word, 5, 2, stream));
  expect_equal(launch_add(add, stream, word, 10), REIN_OK);
  succeeds(cuMemcpyDtoDAsync(word + 8, word, 4, stream));
  succeeds(cuLaunchHostFunc(stream, count_call, &first));
  succeeds(cuStreamEndCapture(stream, &graph));
  succeeds(cuGraphGetNodes(graph, nodes, &(size_t){4}));

  rn_cu_fill_node fill = {0};
  succeeds(cuGraphMemsetNodeGetParams(nodes[0], &fill));
  expect_equal(fill.to == word && fill.value == 5 && fill.element_size == 4 && fill.width == 2,
               true);
  fill.value = 7;
  succeeds(cuGraphMemsetNodeSetParams(nodes[0], &fill));
  rn_cu_kernel_node kernel = {0};
  answers(cuGraphKernelNodeGetParams(nodes[0], &kernel), INVALID_VALUE);
  assert_int_equal(cu->cuGraphKernelNodeGetParams(nodes[1], &kernel), REIN_OK);
  expect_equal(kernel.function, add);
  expect_equal(*(unsigned *)kernel.params[1], 10);
  kernel.grid[0] = 3;
  succeeds(cuGraphKernelNodeSetParams(nodes[1], &kernel));
  rn_cu_copy_3d copy = {0};
  succeeds(cuGraphMemcpyNodeGetParams(nodes[2], &copy));
  expect_equal(copy.from.address == word && copy.width_bytes == 4 && copy.depth == 1, true);
  expect_equal(copy.to.memory_type, RN_CU_MEMORYTYPE_DEVICE);
  copy.to.address += 4;
  succeeds(cuGraphMemcpyNodeSetParams(nodes[2], &copy));
  rn_cu_host_node host = {0};
  succeeds(cuGraphHostNodeGetParams(nodes[3], &host));
  expect_equal(host.user, &first);
  succeeds(cuGraphHostNodeSetParams(nodes[3], &(rn_cu_host_node){count_call, &second}));

  rn_cu_executable executable = instantiate(graph, 0);
  run(executable);
  succeeds(
      cuGraphExecHostNodeSetParams(executable, nodes[3], &(rn_cu_host_node){count_call, &third}));
  run(executable);
  expect_equal(read_word(word + 8), 0);
  expect_equal(read_word(word + 12), 37);
  expect_equal(first * 100 + second * 10 + third, 11);
  destroy(executable, graph);
  succeeds(cuModuleUnload(module));
}

static void one_call_serves_every_kind_of_node(void **state) {
  (void)state;
  SKIP_WITHOUT(cuGraphNodeSetParams);
  rn_cu_library library;
  rn_cu_kernel add;
  succeeds(cuLibraryLoadData(&library, kernels_ptx, NULL, NULL, 0, NULL, NULL, 0));
  succeeds(cuLibraryGetKernel(&add, library, "add"));
  rn_cu_address word = new_words(8);
  rn_cu_graph graph = new_graph();
  rn_cu_node first, second;
  rn_cu_node_params fill = {.type = RN_CU_GRAPH_NODE_TYPE_MEMSET}, kernel = {0};
  fill.fill.params = (rn_cu_fill_node){word, 16, 1, 4, 2, 2};
  fill.fill.context = primary;
  kernel.kernel =
      (rn_cu_kernel_node){ADD_FIELDS(NULL, word, 10), .library_kernel = add, .context = primary};
  succeeds(cuGraphAddNode(&first, graph, NULL, 0, &fill));
  succeeds(cuGraphAddNode(&second, graph, &first, 1, &kernel));
  answers(cuGraphNodeSetParams(first, &kernel), INVALID_VALUE);
  fill.fill.params.value = 2;
  succeeds(cuGraphNodeSetParams(first, &fill));

  rn_cu_executable executable = NULL;
  rn_cu_instantiation how = {RN_CU_UPLOAD | RN_CU_USE_NODE_PRIORITY, stream, NULL, -1};
  uint64_t flags = 1;
  answers(cuGraphInstantiateWithFlags(&executable, graph, RN_CU_UPLOAD), INVALID_VALUE);
  succeeds(cuGraphInstantiateWithParams(&executable, graph, &how));
  expect_equal(how.result, RN_CU_INSTANTIATE_SUCCESS);
  succeeds(cuGraphExecGetFlags(executable, &flags));
  expect_equal(flags, 0);
  succeeds(cuGraphUpload(executable, stream));
  run(executable);
  expect_equal(read_word(word) * 100 + read_word(word + 8) * 10 + read_word(word + 20), 1202);

  unsigned enabled = 1;
  succeeds(cuGraphNodeSetEnabled(executable, first, 0));
  succeeds(cuGraphNodeGetEnabled(executable, first, &enabled));
  expect_equal(enabled, 0);
  kernel.kernel =
      (rn_cu_kernel_node){ADD_FIELDS(NULL, word, 100), .library_kernel = add, .context = primary};
  succeeds(cuGraphExecNodeSetParams(executable, second, &kernel));
  run(executable);
  expect_equal(read_word(word), 112);
  destroy(executable, graph);
  succeeds(cuLibraryUnload(library));
}

static void a_kernel_nodes_attributes_are_copied_and_outlast_a_change(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = new_graph();
  rn_cu_node from, to;
  rn_cu_attribute_value window = {.window = {(void *)word, 4, 0.5F,
                                             RN_CU_ACCESS_PROPERTY_PERSISTING, 0}},
                        read = {0};
  succeeds(cuGraphAddKernelNode(&from, graph, NULL, 0, ADD(add, word, 1)));
  succeeds(cuGraphAddKernelNode(&to, graph, NULL, 0, ADD(add, word, 1)));
  succeeds(
      cuGraphKernelNodeSetAttribute(from, RN_CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &window));
  succeeds(cuGraphKernelNodeSetAttribute(from, RN_CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                         &(rn_cu_attribute_value){-1}));
  succeeds(cuGraphKernelNodeCopyAttributes(to, from));
  succeeds(cuGraphKernelNodeSetParams(to, ADD(add, word, 2)));
  succeeds(cuGraphKernelNodeGetAttribute(to, RN_CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &read));
  expect_equal(read.window.hit, RN_CU_ACCESS_PROPERTY_PERSISTING);
  succeeds(cuGraphKernelNodeGetAttribute(to, RN_CU_LAUNCH_ATTRIBUTE_PRIORITY, &read));
  expect_equal(read.number, -1);
  succeeds(cuGraphDestroy(graph));
  succeeds(cuModuleUnload(module));
}

/* Launches it while `awaited` is held up. The graph must then record `recorded`, but not before. */
static void expect_to_wait(rn_cu_executable executable, rn_cu_event awaited, rn_cu_event recorded) {
  rn_cu_stream other = new_stream(RN_CU_STREAM_NON_BLOCKING);
  succeeds(cuGraphUpload(executable, stream));
  shut_gate(other);
  succeeds(cuEventRecord(awaited, other));
  succeeds(cuGraphLaunch(executable, stream));
  usleep(10000);
  answers(cuEventQuery(recorded), NOT_READY);
  open_gate();
  succeeds(cuStreamSynchronize(stream));
  succeeds(cuEventQuery(recorded));
  succeeds(cuStreamDestroy(other));
}

static void a_graph_waits_for_an_event(void **state) {
  (void)state;
  rn_cu_event events[] = {new_event(0), new_event(0), new_event(0)}, read = NULL;
  rn_cu_graph graph = new_graph();
  rn_cu_node wait, record;
  succeeds(cuGraphAddEventWaitNode(&wait, graph, NULL, 0, events[2]));
  succeeds(cuGraphAddEventRecordNode(&record, graph, &wait, 1, events[2]));
  succeeds(cuGraphEventWaitNodeSetEvent(wait, events[0]));
  succeeds(cuGraphEventRecordNodeSetEvent(record, events[1]));
  succeeds(cuGraphEventWaitNodeGetEvent(wait, &read));
  expect_equal(read, events[0]);
  succeeds(cuGraphEventRecordNodeGetEvent(record, &read));
  expect_equal(read, events[1]);
  rn_cu_executable executable = instantiate(graph, 0);
  run(executable); /* An event that was never recorded holds nothing up. */
  expect_to_wait(executable, events[0], events[1]);
  succeeds(cuGraphExecEventWaitNodeSetEvent(executable, wait, events[1]));
  succeeds(cuGraphExecEventRecordNodeSetEvent(executable, record, events[2]));
  expect_to_wait(executable, events[1], events[2]);
  destroy(executable, graph);

  answers(cuStreamWaitEvent(stream, events[0], RN_CU_EVENT_WAIT_EXTERNAL), ILLEGAL_STATE);
  succeeds(cuStreamBeginCapture(stream, 0));
  succeeds(cuStreamWaitEvent(stream, events[0], RN_CU_EVENT_WAIT_EXTERNAL));
  succeeds(cuEventRecordWithFlags(events[1], stream, RN_CU_EVENT_RECORD_EXTERNAL));
  succeeds(cuStreamEndCapture(stream, &graph));
  executable = instantiate(graph, 0);
  expect_to_wait(executable, events[0], events[1]);
  destroy(executable, graph);
}

static void a_node_writes_a_word(void **state) {
  (void)state;
  rn_cu_address word = new_words(1);
  rn_cu_graph graph = new_graph();
  rn_cu_node node;
  rn_cu_memory_operation write = {
      .type = RN_CU_STREAM_MEM_OP_WRITE_VALUE_32, .address = word, .value32 = 1};
  rn_cu_batch_node batch = {primary, 1, &write, 0}, read = {0};
  succeeds(cuGraphAddBatchMemOpNode(&node, graph, NULL, 0, &batch));
  write.value32 = 2;
  succeeds(cuGraphBatchMemOpNodeSetParams(node, &batch));
  write.value32 = 3;
  assert_int_equal(cu->cuGraphBatchMemOpNodeGetParams(node, &read), REIN_OK);
  expect_equal(read.count == 1 && read.operations[0].value32 == 2, true);
  rn_cu_executable executable = instantiate(graph, 0);
  run(executable);
  expect_equal(read_word(word), 2);
  succeeds(cuGraphExecBatchMemOpNodeSetParams(executable, node, &batch));
  run(executable);
  expect_equal(read_word(word), 3);
  destroy(executable, graph);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(captured_nodes_are_read_and_changed),
      RAW_TEST(one_call_serves_every_kind_of_node),
      RAW_TEST(a_kernel_nodes_attributes_are_copied_and_outlast_a_change),
      RAW_TEST(a_graph_waits_for_an_event),
      RAW_TEST(a_node_writes_a_word),
  };
  return RUN_RAW_TESTS(tests);
}
