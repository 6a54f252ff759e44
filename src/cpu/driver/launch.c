#include "cpu/driver/launch.h"

#include <rein/device.h>

#include "base/environment.h"
#include "base/text.h"
#include "cpu/driver/attributes.h"
#include "cpu/driver/library.h"
#include "cpu/driver/stream.h"

static rein_status check_extent(const char *what, const unsigned extent[3], int first_attribute) {
  for (int axis = 0; axis < 3; axis++) {
    int most;
    REIN_TRY(rn_sw_cuDeviceGetAttribute(&most, first_attribute + axis, 0));
    RN_SW_CHECK(extent[axis] && extent[axis] <= (unsigned)most,
                "the %s's %c is %u, outside 1 to %d", what, "xyz"[axis], extent[axis], most);
  }
  return REIN_OK;
}

static rein_status check_shape(const rn_sw_function *function, const rn_cu_kernel_node *shape) {
  const rn_cpu_kernel *kernel = function->kernel;
  const unsigned *block = shape->block, *required = kernel->required_block;
  REIN_TRY(check_extent("grid", shape->grid, REIN_DEVICE_MAX_GRID_DIM_X));
  REIN_TRY(check_extent("block", block, REIN_DEVICE_MAX_BLOCK_DIM_X));
  RN_SW_CHECK(block[0] * block[1] * block[2] <= kernel->max_block_threads,
              "a block of %s has at most %u threads", kernel->name, kernel->max_block_threads);
  RN_SW_CHECK(!required[0] || !memcmp(block, required, sizeof shape->block),
              "%s requires a block of %u x %u x %u", kernel->name, required[0], required[1],
              required[2]);
  RN_SW_CHECK(shape->shared_bytes <= rn_sw_dynamic_shared_limit(function),
              "%s is allowed %u bytes of dynamic shared memory, not %u", kernel->name,
              rn_sw_dynamic_shared_limit(function), shape->shared_bytes);
  return REIN_OK;
}

static rein_status gather_params(const rn_cpu_kernel *kernel, void **params, char *packed) {
  for (uint32_t i = 0; i < kernel->param_count; i++) {
    RN_SW_CHECK(params && params[i], "argument %u of %s is missing", i, kernel->name);
    memcpy(packed + kernel->params[i].offset, params[i], kernel->params[i].size);
  }
  return REIN_OK;
}

static rein_status read_extra(const rn_cpu_kernel *kernel, void **extra, char *packed) {
  const void *buffer = NULL;
  const size_t *size = NULL;
  for (; *extra != RN_CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == RN_CU_LAUNCH_PARAM_BUFFER_POINTER)
      buffer = extra[1];
    else if (*extra == RN_CU_LAUNCH_PARAM_BUFFER_SIZE)
      size = extra[1];
    else
      return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "`extra` has an unknown marker");
  }
  if (!kernel->param_count) return REIN_OK;
  RN_SW_CHECK(buffer && size, "`extra` needs both a buffer and its size");
  const rn_param *last = &kernel->params[kernel->param_count - 1];
  uint32_t needed = last->offset + last->size;
  if (*size != needed)
    return RN_SW_FAIL(*size > needed ? REIN_ERROR_LAUNCH_OUT_OF_RESOURCES
                                     : REIN_ERROR_INVALID_VALUE,
                      "%s takes %u bytes of arguments, not %zu", kernel->name, needed, *size);
  memcpy(packed, buffer, needed);
  return REIN_OK;
}

static rein_status check_loaded_in(const rn_sw_command *command, const rn_sw_context *context) {
  RN_SW_FIND(rn_sw_function, function, command->kernel.function, &rn_sw_function_class);
  if (function->context == context) return REIN_OK;
  return RN_SW_FAIL(REIN_ERROR_INVALID_HANDLE, "%s and the stream belong to different contexts",
                    function->kernel->name);
}

/* A kernel's `data` has its parameters, and then any descriptions of its buffers. */
static size_t buffers_offset(const rn_cpu_kernel *kernel) {
  return rn_align_up(kernel->param_bytes, _Alignof(rn_cu_argument));
}

static _Thread_local struct {
  void **params;
  const rn_cu_argument *buffers;
  uint32_t count;
} described;

bool rn_sw_wants_buffers(void) {
  return rn_env("REIN_CPU_CHECK");
}

void rn_sw_describe_buffers(void **params, const rn_cu_argument *buffers, uint32_t count) {
  described.params = params;
  described.buffers = buffers;
  described.count = count;
}

static rein_status run_kernel(const rn_sw_command *command, rn_sw_run *run) {
  rn_cpu_launch launch = command->kernel.launch;
  launch.params = command->data;
  launch.buffers = (const void *)((const char *)command->data + buffers_offset(launch.kernel));
  launch.cancelled = run->cancelled;
  launch.queued_in = run->queued_in;
  launch.context = &run->context;
  launch.position = run->position;
  rn_cpu_fault fault = {.address = 0};
  return rn_sw_pass_fault(run, rn_cpu_run(&launch, &fault), &fault);
}

/* A PTX name has no character that would need escaping. */
static void describe_kernel(const rn_sw_command *command, FILE *file) {
  if (!rn_sw_find(command->kernel.function, &rn_sw_function_class)) return;
  const rn_cpu_launch *launch = &command->kernel.launch;
  fprintf(file, "\\n%s\\ngrid %u x %u x %u\\nblock %u x %u x %u", launch->kernel->name,
          launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0], launch->block[1],
          launch->block[2]);
}

static void trace_kernel(const rn_sw_command *command, const rn_device_span *span) {
  const rn_cpu_launch *launch = &command->kernel.launch;
  rn_trace_kernel(span, launch->kernel->name, launch->grid, launch->block);
}

static const rn_sw_command_type kernel_type = {.name = "kernel",
                                               .node_type = RN_CU_GRAPH_NODE_TYPE_KERNEL,
                                               .check = check_loaded_in,
                                               .run = run_kernel,
                                               .touches_memory = true,
                                               .trace = trace_kernel,
                                               .describe = describe_kernel};

rein_status rn_sw_kernel_command(const rn_cu_kernel_node *kernel, rn_sw_command *command) {
  RN_SW_REQUIRE(kernel);
  RN_SW_FUNCTION(function, kernel->function, NULL);
  REIN_TRY(check_shape(function, kernel));
  RN_SW_CHECK(!kernel->params || !kernel->extra, "the arguments are given in two ways at once");
  const rn_cpu_kernel *code = function->kernel;
  const uint32_t buffer_count = kernel->params == described.params ? described.count : 0;
  const size_t buffer_bytes = buffer_count * sizeof *described.buffers;
  char *packed = rn_alloc(buffers_offset(code) + buffer_bytes + 1);
  if (!packed) return rn_sw_fail_memory();
  if (buffer_count) memcpy(packed + buffers_offset(code), described.buffers, buffer_bytes);
  rein_status status = kernel->extra ? read_extra(code, kernel->extra, packed)
                                     : gather_params(code, kernel->params, packed);
  if (status != REIN_OK) {
    rn_free(packed);
    return status;
  }
  *command = (rn_sw_command){.type = &kernel_type,
                             .data = packed,
                             .data_size = buffers_offset(code) + buffer_bytes,
                             .kernel = {.function = rn_sw_handle(function),
                                        .launch = {.kernel = code,
                                                   .dynamic_shared_bytes = kernel->shared_bytes,
                                                   .buffer_count = buffer_count}}};
  memcpy(command->kernel.launch.grid, kernel->grid, sizeof kernel->grid);
  memcpy(command->kernel.launch.block, kernel->block, sizeof kernel->block);
  return REIN_OK;
}

static unsigned most_resident_blocks(const rn_cpu_launch *launch) {
  unsigned threads = launch->block[0] * launch->block[1] * launch->block[2];
  unsigned shared = launch->kernel->static_shared_bytes + launch->dynamic_shared_bytes;
  return rn_sw_resident_blocks(threads, shared) * rn_cpu_multiprocessors();
}

rein_status rn_sw_set_launch_attribute(rn_sw_command *command, int attribute, const void *value) {
  if (attribute == RN_CU_LAUNCH_ATTRIBUTE_PRIORITY)
    memcpy(&command->kernel.priority, value, sizeof command->kernel.priority);
  if (attribute == RN_CU_LAUNCH_ATTRIBUTE_IGNORE || attribute == RN_CU_LAUNCH_ATTRIBUTE_PRIORITY)
    return REIN_OK;
  /* This allows a kernel to start early, and none here does. */
  if (attribute == RN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) return REIN_OK;
  if (attribute != RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
    return rn_sw_attributes_set(&(rn_sw_attributes){0}, attribute, value);
  int cooperative;
  memcpy(&cooperative, value, sizeof cooperative);
  const uint32_t *grid = command->kernel.launch.grid;
  unsigned most = most_resident_blocks(&command->kernel.launch);
  if (cooperative && (uint64_t)grid[0] * grid[1] * grid[2] > most)
    return RN_SW_FAIL(REIN_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
                      "a cooperative grid of such blocks has at most %u", most);
  command->kernel.launch.cooperative = cooperative;
  return REIN_OK;
}

rein_status rn_sw_cuLaunchKernelEx(const rn_cu_launch_config *config, rn_cu_function function,
                                   void **params, void **extra) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(config);
  RN_SW_STREAM(stream, config->stream);
  if (config->attribute_count) RN_SW_REQUIRE(config->attributes);
  RN_SW_FUNCTION(found, function, stream->context);
  rn_cu_kernel_node kernel = {.function = rn_sw_handle(found),
                              .shared_bytes = config->shared_bytes,
                              .params = params,
                              .extra = extra};
  memcpy(kernel.grid, config->grid, sizeof kernel.grid);
  memcpy(kernel.block, config->block, sizeof kernel.block);
  rn_sw_command command;
  REIN_TRY(rn_sw_kernel_command(&kernel, &command));
  rein_status status = check_loaded_in(&command, stream->context);
  for (unsigned i = 0; status == REIN_OK && i < config->attribute_count; i++)
    status =
        rn_sw_set_launch_attribute(&command, config->attributes[i].id, config->attributes[i].value);
  if (status == REIN_OK) return rn_sw_submit(stream, &command);
  rn_free(command.data);
  return status;
}

rein_status rn_sw_cuLaunchKernel(rn_cu_function function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, rn_cu_stream stream,
                                 void **params, void **extra) {
  rn_cu_launch_config config = {
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, NULL, 0};
  return rn_sw_cuLaunchKernelEx(&config, function, params, extra);
}

rein_status rn_sw_cuLaunchCooperativeKernel(rn_cu_function function, unsigned grid_x,
                                            unsigned grid_y, unsigned grid_z, unsigned block_x,
                                            unsigned block_y, unsigned block_z,
                                            unsigned shared_bytes, rn_cu_stream stream,
                                            void **params) {
  rn_cu_launch_attribute cooperative = {.id = RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {1}};
  rn_cu_launch_config config = {
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, &cooperative, 1};
  return rn_sw_cuLaunchKernelEx(&config, function, params, NULL);
}
