/* The table of the device runtime's functions, and those that only answer questions. */
#include "cpu/instructions/device_runtime.h"

#include <rein/device.h>

#include "cpu/execute/access.h"
#include "cpu/instructions/device_launch.h"
#include "cpu/instructions/grid_group.h"
#include "cpu/instructions/runtime_call.h"
#include "cpu/instructions/system.h"

#define RUNTIME_VERSION 13000
#define FOUR_BYTE_BANKS 1

static bool give_int(rn_step *step, int value) {
  return rn_runtime_give(step, 0, &value, sizeof value);
}

static bool peek_at_last_error(rn_step *step) {
  const rn_runtime_state *state = step->block->runtime;
  step->out[0] = state ? state->last_errors[step->thread] : 0;
  return true;
}

static bool get_last_error(rn_step *step) {
  peek_at_last_error(step);
  if (step->out[0]) step->block->runtime->last_errors[step->thread] = 0;
  return true;
}

typedef struct error_text {
  uint32_t number;
  char name[40], meaning[52];
} error_text;

#define TEXT(constant, number, name, meaning) {number, name, meaning},
static const error_text error_texts[] = {
    RN_RUNTIME_ERRORS(TEXT){0, "unrecognized error code", "unrecognized error code"}};

/* Kernels can read only device memory, so a program that asks gets a copy of the table there. */
static bool describe_error(rn_step *step, size_t member) {
  rn_cpu_program *program = step->block->run->kernel->program;
  if (!program->error_texts) {
    uint64_t none = 0, copy = rn_cpu_memory_allocate(program->owner, RN_CPU_MEMORY_MODULE,
                                                     sizeof error_texts, 1);
    if (!copy) {
      rn_fault_memory(step->block, step->op);
      return false;
    }
    memcpy((void *)copy, error_texts, sizeof error_texts);
    if (!atomic_compare_exchange_strong(&program->error_texts, &none, copy))
      rn_cpu_memory_free(copy);
  }
  size_t row = 0;
  while (row + 1 < RN_COUNT(error_texts) && error_texts[row].number != (uint32_t)step->in[0])
    row++;
  step->out[0] = program->error_texts + row * sizeof(error_text) + member;
  return true;
}

static bool get_error_name(rn_step *step) {
  return describe_error(step, offsetof(error_text, name));
}

static bool get_error_string(rn_step *step) {
  return describe_error(step, offsetof(error_text, meaning));
}

/* cudaMalloc(pointer, size) draws on the same heap as malloc. */
static bool allocate(rn_step *step) {
  uint64_t pointer = step->in[0], size = step->in[1];
  if (!pointer) return rn_runtime_return(step, RN_RUNTIME_INVALID_VALUE);
  step->in[0] = size;
  if (!rn_system_malloc(step)) return false;
  uint64_t address = step->out[0];
  step->in[0] = pointer;
  return rn_runtime_give(step, 0, &address, sizeof address) &&
         rn_runtime_return(step, address || !size ? RN_RUNTIME_SUCCESS : RN_RUNTIME_OUT_OF_MEMORY);
}

static bool release(rn_step *step) {
  return rn_system_free(step) && rn_runtime_return(step, RN_RUNTIME_SUCCESS);
}

/* Declares the launch's context, or returns an error if it has none. */
#define CONTEXT(name)                                                                              \
  const rn_cpu_context *name = step->block->run->launch->context;                                  \
  if (!name) return rn_runtime_return(step, RN_RUNTIME_NOT_SUPPORTED)

static bool get_device(rn_step *step) {
  CONTEXT(context);
  return give_int(step, context->device);
}

static bool get_device_count(rn_step *step) {
  CONTEXT(context);
  int count = 0, ignored;
  while (context->device_attribute(&ignored, REIN_DEVICE_WARP_SIZE, count) == REIN_OK)
    count++;
  return give_int(step, count);
}

static bool get_attribute(rn_step *step) {
  CONTEXT(context);
  int value;
  rein_status status = context->device_attribute(&value, (int)step->in[1], (int)step->in[2]);
  if (status == REIN_OK) return give_int(step, value);
  return rn_runtime_return(step, status == REIN_ERROR_INVALID_DEVICE ? RN_RUNTIME_INVALID_DEVICE
                                                                     : RN_RUNTIME_INVALID_VALUE);
}

static bool get_limit(rn_step *step) {
  CONTEXT(context);
  uint32_t limit = (uint32_t)step->in[1];
  if (limit >= RN_CPU_LIMITS) return rn_runtime_return(step, RN_RUNTIME_UNSUPPORTED_LIMIT);
  return rn_runtime_give(step, 0, &(uint64_t){context->limits[limit]}, sizeof(uint64_t));
}

static bool get_cache_preference(rn_step *step) {
  CONTEXT(context);
  return give_int(step, context->cache_preference);
}

static bool get_bank_size(rn_step *step) {
  return give_int(step, FOUR_BYTE_BANKS);
}

static bool get_version(rn_step *step) {
  return give_int(step, RUNTIME_VERSION);
}

/* The members of cudaFuncAttributes that every version of it has. */
typedef struct kernel_attributes {
  uint64_t shared_bytes, constant_bytes, local_bytes;
  int32_t max_block_threads, registers, ptx_target, binary_target;
  int32_t caches_in_l1, max_dynamic_shared_bytes;
} kernel_attributes;

static bool get_kernel_attributes(rn_step *step) {
  const rn_cpu_program *program = step->block->run->kernel->program;
  const rn_cpu_kernel *kernel = rn_kernel_at(program, step->in[1]);
  if (!kernel) return rn_runtime_return(step, RN_RUNTIME_INVALID_FUNCTION);
  const kernel_attributes attributes = {
      .shared_bytes = kernel->static_shared_bytes,
      .constant_bytes = kernel->constant_bytes,
      .local_bytes = kernel->local_bytes,
      .max_block_threads = (int32_t)kernel->max_block_threads,
      .registers = (int32_t)kernel->registers,
      .ptx_target = program->target,
      .binary_target = rn_cpu_model.target,
      .max_dynamic_shared_bytes =
          (int32_t)(rn_cpu_model.block.shared_bytes - kernel->static_shared_bytes)};
  return rn_runtime_give(step, 0, &attributes, sizeof attributes);
}

/* (blocks, kernel, threads, dynamic shared bytes) */
static bool get_occupancy(rn_step *step) {
  CONTEXT(context);
  const rn_cpu_kernel *kernel = rn_kernel_at(step->block->run->kernel->program, step->in[1]);
  int threads = (int)step->in[2];
  if (!kernel) return rn_runtime_return(step, RN_RUNTIME_INVALID_FUNCTION);
  if (threads <= 0) return rn_runtime_return(step, RN_RUNTIME_INVALID_VALUE);
  if ((uint32_t)threads > kernel->max_block_threads || step->in[3] > UINT32_MAX)
    return give_int(step, 0);
  return give_int(step, (int)context->resident_blocks((unsigned)threads,
                                                      kernel->static_shared_bytes + step->in[3]));
}

const rn_system_call rn_device_runtime[] = {
    {"GetParameterBuffer", 2, .run = rn_get_parameter_buffer},
    {"GetParameterBufferV2", 4, .run = rn_get_parameter_buffer_for_launch},
    {"LaunchDevice", 6, .run = rn_launch_device},
    {"LaunchDeviceV2", 2, .run = rn_launch_from_buffer},
    {"DeviceSynchronize", 0, .run = rn_wait_for_children},
    {"DeviceSynchronizeDeprecationAvoidance", 0, .run = rn_wait_for_children},
    {"StreamCreateWithFlags", 2, .run = rn_create_stream},
    {"StreamDestroy", 1, .run = rn_destroy_stream},
    {"StreamWaitEvent", 3, .run = rn_wait_for_event},
    {"EventCreateWithFlags", 2, .run = rn_create_event},
    {"EventRecord", 2, .run = rn_record_event},
    {"EventRecordWithFlags", 3, .run = rn_record_event},
    {"EventDestroy", 1, .run = rn_destroy_event},
    {"MemcpyAsync", 5, .run = rn_queue_copy},
    {"Memcpy2DAsync", 8, .run = rn_queue_copy_2d},
    {"Memcpy3DAsync", 2, .run = rn_queue_copy_3d},
    {"MemsetAsync", 4, .run = rn_queue_fill},
    {"Memset2DAsync", 6, .run = rn_queue_fill_2d},
    {"Memset3DAsync", 4, .run = rn_queue_fill_3d},
    {"Malloc", 2, .run = allocate},
    {"Free", 1, .run = release},
    {"GetLastError", 0, .run = get_last_error},
    {"PeekAtLastError", 0, .run = peek_at_last_error},
    {"GetErrorName", 1, .run = get_error_name},
    {"GetErrorString", 1, .run = get_error_string},
    {"GetDevice", 1, .run = get_device},
    {"GetDeviceCount", 1, .run = get_device_count},
    {"DeviceGetAttribute", 3, .run = get_attribute},
    {"DeviceGetLimit", 2, .run = get_limit},
    {"DeviceGetCacheConfig", 1, .run = get_cache_preference},
    {"DeviceGetSharedMemConfig", 1, .run = get_bank_size},
    {"RuntimeGetVersion", 1, .run = get_version},
    {"FuncGetAttributes", 2, .run = get_kernel_attributes},
    {"OccupancyMaxActiveBlocksPerMultiprocessor", 4, .run = get_occupancy},
    {"OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", 5, .run = get_occupancy},
    {"CGGetIntrinsicHandle", 1, .run = rn_get_grid_handle},
    {"CGSynchronize", 2, .run = rn_pass_grid_barrier, .wait = rn_wait_for_grid},
    {"CGSynchronizeGrid", 2, .run = rn_pass_grid_barrier, .wait = rn_wait_for_grid},
    {"CGGetSize", 3, .run = rn_get_grid_size},
    {"CGGetRank", 3, .run = rn_get_grid_rank},
    {0},
};
