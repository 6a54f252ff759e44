#include "runtime/batch/operation.h"

#include <inttypes.h>

#include <rein/args.h>

static void point_to_params(const rn_kernel *kernel, unsigned char *params, void **pointers) {
  for (uint32_t i = 0; i < kernel->param_count; i++) {
    pointers[i] = params;
    params += rn_align_up(kernel->param_sizes[i], RN_HELD_PARAM_ALIGNMENT);
  }
}

static rein_status submit_launch(rn_context *context, const rn_operation *operation,
                                 unsigned char *params, rn_cu_stream stream) {
  void *pointers[REIN_MAX_ARGS];
  point_to_params(operation->launch.kernel, params, pointers);
  rn_cu_launch_config config = {.shared_bytes = operation->launch.shared_bytes, .stream = stream};
  memcpy(config.grid, operation->launch.grid, sizeof config.grid);
  memcpy(config.block, operation->launch.block, sizeof config.block);
  rn_cu_launch_attribute early = {.id = RN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                  .value = {1}};
  if (operation->dependent) {
    config.attributes = &early;
    config.attribute_count = 1;
  }
  return RN_CALL(context, cuLaunchKernelEx, &config, operation->launch.kernel->raw, pointers, NULL);
}

static rein_status submit_fill(rn_context *context, const rn_operation *operation,
                               rn_cu_stream stream) {
  rn_cu_address to = operation->fill.to;
  unsigned value = operation->fill.value;
  size_t count = operation->fill.count;
  switch (operation->fill.element_size) {
  case 1: return RN_CALL(context, cuMemsetD8Async, to, (uint8_t)value, count, stream);
  case 2: return RN_CALL(context, cuMemsetD16Async, to, (uint16_t)value, count, stream);
  default: return RN_CALL(context, cuMemsetD32Async, to, value, count, stream);
  }
}

rein_status rn_operation_submit(rn_context *context, const rn_operation *operation,
                                unsigned char *params, rn_cu_stream stream) {
  switch (operation->kind) {
  case RN_OPERATION_LAUNCH: return submit_launch(context, operation, params, stream);
  case RN_OPERATION_FILL: return submit_fill(context, operation, stream);
  default:
    return RN_CALL(context, cuMemcpyAsync, operation->copy.to, operation->copy.from,
                   operation->copy.size, stream);
  }
}

/* The driver's description of an operation's node. */
typedef union node_params {
  rn_cu_kernel_node launch;
  rn_cu_fill_node fill;
  rn_cu_copy_3d copy;
} node_params;

static rn_cu_copy_side device_side(rn_cu_address address) {
  return (rn_cu_copy_side){.memory_type = RN_CU_MEMORYTYPE_DEVICE, .address = address};
}

/* A launch's description points to `pointers`. */
static void describe_node(const rn_operation *operation, unsigned char *params, void **pointers,
                          node_params *node) {
  switch (operation->kind) {
  case RN_OPERATION_LAUNCH:
    point_to_params(operation->launch.kernel, params, pointers);
    node->launch = (rn_cu_kernel_node){.function = operation->launch.kernel->raw,
                                       .shared_bytes = operation->launch.shared_bytes,
                                       .params = pointers};
    memcpy(node->launch.grid, operation->launch.grid, sizeof node->launch.grid);
    memcpy(node->launch.block, operation->launch.block, sizeof node->launch.block);
    break;
  case RN_OPERATION_FILL:
    node->fill = (rn_cu_fill_node){.to = operation->fill.to,
                                   .value = operation->fill.value,
                                   .element_size = operation->fill.element_size,
                                   .width = operation->fill.count,
                                   .height = 1};
    break;
  case RN_OPERATION_COPY:
    node->copy = (rn_cu_copy_3d){device_side(operation->copy.from), device_side(operation->copy.to),
                                 operation->copy.size, 1, 1};
    break;
  }
}

rein_status rn_operation_add_node(rn_context *context, const rn_operation *operation,
                                  unsigned char *params, rn_cu_graph graph, rn_cu_node *node) {
  void *pointers[REIN_MAX_ARGS];
  node_params as;
  describe_node(operation, params, pointers, &as);
  switch (operation->kind) {
  case RN_OPERATION_LAUNCH:
    return RN_CALL(context, cuGraphAddKernelNode, node, graph, NULL, 0, &as.launch);
  case RN_OPERATION_FILL:
    return RN_CALL(context, cuGraphAddMemsetNode, node, graph, NULL, 0, &as.fill, context->raw);
  default:
    return RN_CALL(context, cuGraphAddMemcpyNode, node, graph, NULL, 0, &as.copy, context->raw);
  }
}

rein_status rn_operation_patch_node(rn_context *context, const rn_operation *operation,
                                    unsigned char *params, rn_cu_executable executable,
                                    rn_cu_node node) {
  void *pointers[REIN_MAX_ARGS];
  node_params as;
  describe_node(operation, params, pointers, &as);
  switch (operation->kind) {
  case RN_OPERATION_LAUNCH:
    return RN_CALL(context, cuGraphExecKernelNodeSetParams, executable, node, &as.launch);
  case RN_OPERATION_FILL:
    return RN_CALL(context, cuGraphExecMemsetNodeSetParams, executable, node, &as.fill,
                   context->raw);
  default:
    return RN_CALL(context, cuGraphExecMemcpyNodeSetParams, executable, node, &as.copy,
                   context->raw);
  }
}

void rn_operation_name_in_error(const rn_operation *operation, uint64_t number) {
  const unsigned *grid = operation->launch.grid, *block = operation->launch.block;
  switch (operation->kind) {
  case RN_OPERATION_LAUNCH:
    rn_error_prefix("the launch of kernel \"%s\" with %u x %u x %u blocks of %u x %u x %u: ",
                    operation->launch.kernel->name, grid[0], grid[1], grid[2], block[0], block[1],
                    block[2]);
    break;
  case RN_OPERATION_FILL:
    rn_error_prefix("the fill of %zu bytes at 0x%llx: ",
                    operation->fill.count * operation->fill.element_size, operation->fill.to);
    break;
  case RN_OPERATION_COPY:
    rn_error_prefix("the copy of %zu bytes to 0x%llx: ", operation->copy.size, operation->copy.to);
    break;
  }
  rn_error_prefix("a batched stream could not submit its operation %" PRIu64 ", ", number);
}
