/* The calls for one kind of node, each of which is a case of the call for any kind. */
#include "cpu/driver/entry.h"

#define PARAMS(kind, ...) (&(rn_cu_node_params){.type = RN_CU_GRAPH_NODE_TYPE_##kind, __VA_ARGS__})

/* The parameters that start each of the three families of calls, and the call that serves them. */
#define NEW_NODE rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after, size_t count
#define ADD(...) rn_sw_cuGraphAddNode(node, graph, after, count, PARAMS(__VA_ARGS__))
#define NODE rn_cu_node node
#define SET(...) rn_sw_cuGraphNodeSetParams(node, PARAMS(__VA_ARGS__))
#define RUNNING_NODE rn_cu_executable executable, rn_cu_node node
#define UPDATE(...) rn_sw_cuGraphExecNodeSetParams(executable, node, PARAMS(__VA_ARGS__))

rein_status rn_sw_cuGraphAddEmptyNode(NEW_NODE) {
  return ADD(EMPTY, .words = {0});
}

rein_status rn_sw_cuGraphAddKernelNode(NEW_NODE, const rn_cu_kernel_node *kernel) {
  RN_SW_REQUIRE(kernel);
  return ADD(KERNEL, .kernel = *kernel);
}

rein_status rn_sw_cuGraphKernelNodeSetParams(NODE, const rn_cu_kernel_node *kernel) {
  RN_SW_REQUIRE(kernel);
  return SET(KERNEL, .kernel = *kernel);
}

rein_status rn_sw_cuGraphExecKernelNodeSetParams(RUNNING_NODE, const rn_cu_kernel_node *kernel) {
  RN_SW_REQUIRE(kernel);
  return UPDATE(KERNEL, .kernel = *kernel);
}

_Static_assert(sizeof(rn_cu_kernel_node_v1) == offsetof(rn_cu_kernel_node, library_kernel),
               "the earlier record is the start of the later one");

static rn_cu_kernel_node widened(const rn_cu_kernel_node_v1 *kernel) {
  rn_cu_kernel_node wide = {0};
  memcpy(&wide, kernel, sizeof *kernel);
  return wide;
}

rein_status rn_sw_cuGraphAddKernelNode_v1(NEW_NODE, const rn_cu_kernel_node_v1 *kernel) {
  RN_SW_REQUIRE(kernel);
  return ADD(KERNEL, .kernel = widened(kernel));
}

rein_status rn_sw_cuGraphKernelNodeSetParams_v1(NODE, const rn_cu_kernel_node_v1 *kernel) {
  RN_SW_REQUIRE(kernel);
  return SET(KERNEL, .kernel = widened(kernel));
}

rein_status rn_sw_cuGraphExecKernelNodeSetParams_v1(RUNNING_NODE,
                                                    const rn_cu_kernel_node_v1 *kernel) {
  RN_SW_REQUIRE(kernel);
  return UPDATE(KERNEL, .kernel = widened(kernel));
}

rein_status rn_sw_cuGraphKernelNodeGetParams_v1(NODE, rn_cu_kernel_node_v1 *kernel) {
  RN_SW_REQUIRE(kernel);
  rn_cu_kernel_node wide;
  REIN_TRY(rn_sw_cuGraphKernelNodeGetParams(node, &wide));
  memcpy(kernel, &wide, sizeof *kernel);
  return REIN_OK;
}

rein_status rn_sw_cuGraphAddMemcpyNode(NEW_NODE, const rn_cu_copy_3d *copy, rn_cu_context context) {
  RN_SW_REQUIRE(copy);
  return ADD(MEMCPY, .copy = {.context = context, .params = *copy});
}

rein_status rn_sw_cuGraphMemcpyNodeSetParams(NODE, const rn_cu_copy_3d *copy) {
  RN_SW_REQUIRE(copy);
  return SET(MEMCPY, .copy = {.params = *copy});
}

rein_status rn_sw_cuGraphExecMemcpyNodeSetParams(RUNNING_NODE, const rn_cu_copy_3d *copy,
                                                 rn_cu_context context) {
  RN_SW_REQUIRE(copy);
  return UPDATE(MEMCPY, .copy = {.context = context, .params = *copy});
}

rein_status rn_sw_cuGraphAddMemsetNode(NEW_NODE, const rn_cu_fill_node *fill,
                                       rn_cu_context context) {
  RN_SW_REQUIRE(fill);
  return ADD(MEMSET, .fill = {*fill, context});
}

rein_status rn_sw_cuGraphMemsetNodeSetParams(NODE, const rn_cu_fill_node *fill) {
  RN_SW_REQUIRE(fill);
  return SET(MEMSET, .fill = {*fill, NULL});
}

rein_status rn_sw_cuGraphExecMemsetNodeSetParams(RUNNING_NODE, const rn_cu_fill_node *fill,
                                                 rn_cu_context context) {
  RN_SW_REQUIRE(fill);
  return UPDATE(MEMSET, .fill = {*fill, context});
}

rein_status rn_sw_cuGraphAddHostNode(NEW_NODE, const rn_cu_host_node *host) {
  RN_SW_REQUIRE(host);
  return ADD(HOST, .host = *host);
}

rein_status rn_sw_cuGraphHostNodeSetParams(NODE, const rn_cu_host_node *host) {
  RN_SW_REQUIRE(host);
  return SET(HOST, .host = *host);
}

rein_status rn_sw_cuGraphExecHostNodeSetParams(RUNNING_NODE, const rn_cu_host_node *host) {
  RN_SW_REQUIRE(host);
  return UPDATE(HOST, .host = *host);
}

rein_status rn_sw_cuGraphAddChildGraphNode(NEW_NODE, rn_cu_graph child) {
  return ADD(GRAPH, .child.graph = child);
}

rein_status rn_sw_cuGraphExecChildGraphNodeSetParams(RUNNING_NODE, rn_cu_graph child) {
  return UPDATE(GRAPH, .child.graph = child);
}

rein_status rn_sw_cuGraphAddEventRecordNode(NEW_NODE, rn_cu_event event) {
  return ADD(EVENT_RECORD, .event = event);
}

rein_status rn_sw_cuGraphEventRecordNodeSetEvent(NODE, rn_cu_event event) {
  return SET(EVENT_RECORD, .event = event);
}

rein_status rn_sw_cuGraphExecEventRecordNodeSetEvent(RUNNING_NODE, rn_cu_event event) {
  return UPDATE(EVENT_RECORD, .event = event);
}

rein_status rn_sw_cuGraphAddEventWaitNode(NEW_NODE, rn_cu_event event) {
  return ADD(WAIT_EVENT, .event = event);
}

rein_status rn_sw_cuGraphEventWaitNodeSetEvent(NODE, rn_cu_event event) {
  return SET(WAIT_EVENT, .event = event);
}

rein_status rn_sw_cuGraphExecEventWaitNodeSetEvent(RUNNING_NODE, rn_cu_event event) {
  return UPDATE(WAIT_EVENT, .event = event);
}

rein_status rn_sw_cuGraphAddBatchMemOpNode(NEW_NODE, const rn_cu_batch_node *batch) {
  RN_SW_REQUIRE(batch);
  return ADD(BATCH_MEM_OP, .batch = *batch);
}

rein_status rn_sw_cuGraphBatchMemOpNodeSetParams(NODE, const rn_cu_batch_node *batch) {
  RN_SW_REQUIRE(batch);
  return SET(BATCH_MEM_OP, .batch = *batch);
}

rein_status rn_sw_cuGraphExecBatchMemOpNodeSetParams(RUNNING_NODE, const rn_cu_batch_node *batch) {
  RN_SW_REQUIRE(batch);
  return UPDATE(BATCH_MEM_OP, .batch = *batch);
}

rein_status rn_sw_cuGraphAddMemAllocNode(NEW_NODE, rn_cu_allocation_node *allocation) {
  RN_SW_REQUIRE(allocation);
  rn_cu_node_params *params = PARAMS(MEM_ALLOC, .allocation = *allocation);
  REIN_TRY(rn_sw_cuGraphAddNode(node, graph, after, count, params));
  allocation->address = params->allocation.address;
  return REIN_OK;
}

rein_status rn_sw_cuGraphAddMemFreeNode(NEW_NODE, rn_cu_address address) {
  return ADD(MEM_FREE, .freed = address);
}
