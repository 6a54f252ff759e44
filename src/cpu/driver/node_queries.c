/* Reading a node's parameters back, and a kernel node's attributes. */
#include "cpu/driver/function.h"
#include "cpu/driver/graph.h"
#include "cpu/driver/launch.h"
#include "cpu/memory/address_space.h"

#define NODE_OF_KIND(name, handle, kind)                                                           \
  RN_SW_NODE(name, handle);                                                                        \
  RN_SW_CHECK(RN_SW_IS(&name->command, kind), "the node is of another kind")

/* Starts a call that reads from `node`, as `self`, into `result`. */
#define QUERY(kind, result)                                                                        \
  RN_SW_ENTER();                                                                                   \
  NODE_OF_KIND(self, node, kind);                                                                  \
  RN_SW_REQUIRE(result)

static rein_status check_loaded(const rn_sw_node *node) {
  RN_SW_FIND(rn_sw_function, function, node->command.kernel.function, &rn_sw_function_class);
  return REIN_OK;
}

rein_status rn_sw_cuGraphKernelNodeGetParams(rn_cu_node node, rn_cu_kernel_node *kernel) {
  QUERY(KERNEL, kernel);
  RN_SW_FIND(rn_sw_function, function, self->command.kernel.function, &rn_sw_function_class);
  const rn_cpu_launch *launch = &self->command.kernel.launch;
  if (!self->arguments)
    self->arguments = rn_alloc_array(function->kernel->param_count + 1, sizeof(void *));
  if (!self->arguments) return rn_sw_fail_memory();
  for (uint32_t i = 0; i < function->kernel->param_count; i++)
    self->arguments[i] = (char *)self->command.data + function->kernel->params[i].offset;
  *kernel = (rn_cu_kernel_node){
      .function = self->command.kernel.function,
      .shared_bytes = launch->dynamic_shared_bytes,
      .params = self->arguments,
      .library_kernel = self->given.kernel.function ? NULL : self->given.kernel.library_kernel,
      .context = function->context->handle};
  memcpy(kernel->grid, launch->grid, sizeof kernel->grid);
  memcpy(kernel->block, launch->block, sizeof kernel->block);
  return REIN_OK;
}

static rn_cu_copy_side captured_side(const rn_sw_copy_end *end) {
  rn_cpu_region region;
  rn_cu_copy_side side = {.pitch = end->pitch,
                          .height = end->pitch ? end->slice_pitch / end->pitch : 0};
  if (end->pageable ||
      (rn_cpu_memory_find(end->address, &region) &&
       (region.kind == RN_CPU_MEMORY_PINNED || region.kind == RN_CPU_MEMORY_REGISTERED))) {
    side.memory_type = RN_CU_MEMORYTYPE_HOST;
    side.host = (void *)end->address;
  } else {
    side.memory_type = RN_CU_MEMORYTYPE_DEVICE;
    side.address = end->address;
  }
  return side;
}

rein_status rn_sw_cuGraphMemcpyNodeGetParams(rn_cu_node node, rn_cu_copy_3d *copy) {
  QUERY(MEMCPY, copy);
  const rn_sw_command *command = &self->command;
  *copy = self->given.type ? self->given.copy.params
                           : (rn_cu_copy_3d){captured_side(&command->copy.from),
                                             captured_side(&command->copy.to), command->copy.width,
                                             command->copy.rows, command->copy.slices};
  return REIN_OK;
}

rein_status rn_sw_cuGraphMemsetNodeGetParams(rn_cu_node node, rn_cu_fill_node *fill) {
  QUERY(MEMSET, fill);
  const rn_sw_command *command = &self->command;
  *fill = self->given.type ? self->given.fill.params
                           : (rn_cu_fill_node){command->fill.to,
                                               command->fill.pitch,
                                               command->fill.value,
                                               command->fill.element_size,
                                               command->fill.width / command->fill.element_size,
                                               command->fill.rows};
  return REIN_OK;
}

rein_status rn_sw_cuGraphHostNodeGetParams(rn_cu_node node, rn_cu_host_node *host) {
  QUERY(HOST, host);
  *host = (rn_cu_host_node){self->command.host.function, self->command.host.user};
  return REIN_OK;
}

rein_status rn_sw_cuGraphChildGraphNodeGetGraph(rn_cu_node node, rn_cu_graph *child) {
  QUERY(GRAPH, child);
  *child = rn_sw_handle(self->bodies.graphs[0]);
  return REIN_OK;
}

rein_status rn_sw_cuGraphEventRecordNodeGetEvent(rn_cu_node node, rn_cu_event *event) {
  QUERY(EVENT_RECORD, event);
  *event = self->command.event;
  return REIN_OK;
}

rein_status rn_sw_cuGraphEventWaitNodeGetEvent(rn_cu_node node, rn_cu_event *event) {
  QUERY(WAIT_EVENT, event);
  *event = self->command.event;
  return REIN_OK;
}

rein_status rn_sw_cuGraphMemAllocNodeGetParams(rn_cu_node node, rn_cu_allocation_node *allocation) {
  QUERY(MEM_ALLOC, allocation);
  *allocation = self->given.allocation;
  allocation->access = self->command.data;
  return REIN_OK;
}

rein_status rn_sw_cuGraphMemFreeNodeGetParams(rn_cu_node node, rn_cu_address *address) {
  QUERY(MEM_FREE, address);
  *address = self->command.freed;
  return REIN_OK;
}

rein_status rn_sw_cuGraphBatchMemOpNodeGetParams(rn_cu_node node, rn_cu_batch_node *batch) {
  QUERY(BATCH_MEM_OP, batch);
  *batch =
      (rn_cu_batch_node){.context = self->given.batch.context,
                         .count = (unsigned)(self->command.data_size / sizeof *batch->operations),
                         .operations = self->command.data};
  return REIN_OK;
}

/* The command has the attributes that change how it runs, and the node has the rest. */
static bool is_in_command(int attribute) {
  return attribute == RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE ||
         attribute == RN_CU_LAUNCH_ATTRIBUTE_PRIORITY;
}

rein_status rn_sw_cuGraphKernelNodeGetAttribute(rn_cu_node node, int attribute, void *value) {
  QUERY(KERNEL, value);
  if (!is_in_command(attribute)) return rn_sw_attributes_get(&self->attributes, attribute, value);
  int answer = attribute == RN_CU_LAUNCH_ATTRIBUTE_PRIORITY
                   ? self->command.kernel.priority
                   : self->command.kernel.launch.cooperative;
  memcpy(value, &answer, sizeof answer);
  return REIN_OK;
}

rein_status rn_sw_cuGraphKernelNodeSetAttribute(rn_cu_node node, int attribute, const void *value) {
  QUERY(KERNEL, value);
  REIN_TRY(check_loaded(self));
  return is_in_command(attribute) ? rn_sw_set_launch_attribute(&self->command, attribute, value)
                                  : rn_sw_attributes_set(&self->attributes, attribute, value);
}

rein_status rn_sw_cuGraphKernelNodeCopyAttributes(rn_cu_node to, rn_cu_node from) {
  RN_SW_ENTER();
  NODE_OF_KIND(target, to, KERNEL);
  NODE_OF_KIND(source, from, KERNEL);
  REIN_TRY(check_loaded(target));
  int cooperative = source->command.kernel.launch.cooperative;
  REIN_TRY(rn_sw_set_launch_attribute(&target->command, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                      &cooperative));
  target->command.kernel.priority = source->command.kernel.priority;
  target->attributes = source->attributes;
  return REIN_OK;
}
