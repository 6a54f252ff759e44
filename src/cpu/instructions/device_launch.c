#include "cpu/instructions/device_launch.h"

#include "cpu/execute/access.h"
#include "cpu/execute/frames.h"
#include "cpu/execute/nested.h"
#include "cpu/execute/run.h"
#include "cpu/instructions/runtime_call.h"

/* The streams that a kernel need not create. */
enum { BLOCK_STREAM, LEGACY_STREAM, THREAD_STREAM, TAIL_STREAM, FIRE_AND_FORGET_STREAM };

/* A handle that a kernel creates has one of these in its upper half. */
enum { STREAM_TAG = 0x57ea, EVENT_TAG = 0xe7e7 };

enum { NON_BLOCKING = 1, DISABLE_TIMING = 2 };
enum { DEVICE_TO_DEVICE = 3, INFERRED_DIRECTION = 4 };

static bool is_stream(uint64_t handle) {
  return handle <= FIRE_AND_FORGET_STREAM || handle >> 32 == STREAM_TAG;
}

static bool create(rn_step *step, uint64_t tag, bool has_right_flags) {
  static atomic_uint serial;
  if (!has_right_flags) return rn_runtime_return(step, RN_RUNTIME_INVALID_VALUE);
  return rn_runtime_give(step, 0, &(uint64_t){tag << 32 | serial++}, sizeof(uint64_t));
}

bool rn_create_stream(rn_step *step) {
  return create(step, STREAM_TAG, (uint32_t)step->in[1] <= NON_BLOCKING);
}

bool rn_create_event(rn_step *step) {
  return create(step, EVENT_TAG, (uint32_t)step->in[1] == DISABLE_TIMING);
}

static bool require_handle(rn_step *step, bool is_valid) {
  return rn_runtime_return(step, is_valid ? RN_RUNTIME_SUCCESS : RN_RUNTIME_INVALID_HANDLE);
}

bool rn_destroy_stream(rn_step *step) {
  return require_handle(step, step->in[0] >> 32 == STREAM_TAG);
}

bool rn_destroy_event(rn_step *step) {
  return require_handle(step, step->in[0] >> 32 == EVENT_TAG);
}

static bool use_event(rn_step *step, uint64_t event, uint64_t stream) {
  if (stream == TAIL_STREAM || stream == FIRE_AND_FORGET_STREAM)
    return rn_runtime_return(step, RN_RUNTIME_INVALID_VALUE);
  return require_handle(step, event >> 32 == EVENT_TAG && is_stream(stream));
}

bool rn_record_event(rn_step *step) {
  return use_event(step, step->in[0], step->in[1]);
}

bool rn_wait_for_event(rn_step *step) {
  return use_event(step, step->in[1], step->in[0]);
}

static rn_runtime_error queue(const rn_step *step, const rn_cpu_launch *launch,
                              const rn_transfer *transfer, uint64_t stream) {
  if (!is_stream(stream)) return RN_RUNTIME_INVALID_HANDLE;
  rein_status status = rn_queue_child(step->block->run, launch, transfer, stream == TAIL_STREAM);
  return status == REIN_OK                     ? RN_RUNTIME_SUCCESS
         : status == REIN_ERROR_LIMIT_EXCEEDED ? RN_RUNTIME_TOO_MANY_PENDING
                                               : RN_RUNTIME_OUT_OF_MEMORY;
}

/* ---- Launches ---- */

/* The kernel is the call's first argument, and the grid, block and shared bytes start at `shape`.
 */
static void read_launch(const rn_step *step, unsigned shape, rn_cpu_launch *launch) {
  launch->kernel = rn_kernel_at(step->block->run->kernel->program, step->in[0]);
  rn_read_argument(step, shape, launch->grid, sizeof launch->grid);
  rn_read_argument(step, shape + 1, launch->block, sizeof launch->block);
  launch->dynamic_shared_bytes = (uint32_t)step->in[shape + 2];
}

static bool has_valid_shape(const rn_cpu_launch *launch) {
  const rn_cpu_kernel *kernel = launch->kernel;
  const uint32_t *block = launch->block;
  for (int axis = 0; axis < 3; axis++)
    if (!launch->grid[axis] || launch->grid[axis] > rn_cpu_model.grid_size[axis] || !block[axis] ||
        block[axis] > rn_cpu_model.block.size[axis] ||
        (kernel->required_block[axis] && kernel->required_block[axis] != block[axis]))
      return false;
  return block[0] * block[1] * block[2] <= kernel->max_block_threads &&
         launch->dynamic_shared_bytes <=
             rn_cpu_model.block.shared_bytes_opt_in - kernel->static_shared_bytes;
}

static rn_runtime_error queue_launch(const rn_step *step, const rn_cpu_launch *launch,
                                     uint64_t buffer_bytes, uint64_t stream) {
  if (!launch->kernel) return RN_RUNTIME_INVALID_FUNCTION;
  if (launch->kernel->param_bytes > buffer_bytes) return RN_RUNTIME_INVALID_VALUE;
  if (!has_valid_shape(launch)) return RN_RUNTIME_INVALID_CONFIGURATION;
  return queue(step, launch, NULL, stream);
}

static bool give_buffer(rn_step *step, const rn_parameter_buffer *buffer) {
  if (!rn_runtime_return(step, buffer ? RN_RUNTIME_SUCCESS : RN_RUNTIME_OUT_OF_MEMORY))
    return false;
  step->out[0] = buffer ? buffer->address : 0;
  return true;
}

/* (alignment, size) */
bool rn_get_parameter_buffer(rn_step *step) {
  return give_buffer(step, rn_take_parameter_buffer(step->block->run, step->in[1]));
}

/* (kernel, grid, block, shared bytes) */
bool rn_get_parameter_buffer_for_launch(rn_step *step) {
  const rn_run *run = step->block->run;
  const rn_cpu_kernel *kernel = rn_kernel_at(run->kernel->program, step->in[0]);
  rn_parameter_buffer *buffer = rn_take_parameter_buffer(run, kernel ? kernel->param_bytes : 0);
  if (buffer) read_launch(step, 1, &buffer->launch);
  return give_buffer(step, buffer);
}

/* (buffer, stream) */
bool rn_launch_from_buffer(rn_step *step) {
  rn_nest *nest = step->block->run->nest;
  rn_parameter_buffer *buffer = rn_claim_parameter_buffer(nest, step->in[0]);
  if (!buffer) return rn_runtime_return(step, RN_RUNTIME_INVALID_VALUE);
  rn_runtime_error error = queue_launch(step, &buffer->launch, buffer->size, step->in[1]);
  rn_give_back_parameter_buffer(nest, buffer);
  return rn_runtime_return(step, error);
}

/* (kernel, buffer, grid, block, shared bytes, stream). A kernel with no parameters needs no buffer.
 */
bool rn_launch_device(rn_step *step) {
  rn_nest *nest = step->block->run->nest;
  rn_parameter_buffer *buffer = rn_claim_parameter_buffer(nest, step->in[1]);
  rn_cpu_launch launch = {.params = buffer ? buffer->launch.params : ""};
  read_launch(step, 2, &launch);
  rn_runtime_error error = queue_launch(step, &launch, buffer ? buffer->size : 0, step->in[5]);
  if (buffer) rn_give_back_parameter_buffer(nest, buffer);
  return rn_runtime_return(step, error);
}

/* Only the first version of the device runtime has cudaDeviceSynchronize. */
bool rn_wait_for_children(rn_step *step) {
  rn_block *block = step->block;
  if (!rn_run_children(block->run)) return rn_runtime_return(step, RN_RUNTIME_SYNC_TOO_DEEP);
  memset(block->regions, 0, sizeof block->regions); /* a child may have freed one */
  block->faulted = block->run->failed_block != UINT64_MAX;
  return !block->faulted && rn_runtime_return(step, RN_RUNTIME_SUCCESS);
}

/* ---- Copies and fills ---- */

static bool queue_transfer(rn_step *step, rn_transfer t, uint64_t stream) {
  if (!t.width || !t.rows || !t.slices) return require_handle(step, is_stream(stream));
  if ((t.rows > 1 || t.slices > 1) &&
      (t.width > t.to.pitch || (!t.fills && t.width > t.from.pitch)))
    return rn_runtime_return(step, RN_RUNTIME_INVALID_PITCH);
  return rn_runtime_return(step, queue(step, NULL, &t, stream));
}

static bool queue_copy(rn_step *step, rn_transfer t, uint32_t direction, uint64_t stream) {
  if (direction != DEVICE_TO_DEVICE && direction != INFERRED_DIRECTION)
    return rn_runtime_return(step, RN_RUNTIME_INVALID_DIRECTION);
  return queue_transfer(step, t, stream);
}

static bool queue_fill(rn_step *step, rn_transfer t, uint64_t value, uint64_t stream) {
  t.fills = true;
  t.value = (uint8_t)value;
  return queue_transfer(step, t, stream);
}

/* (to, from, size, direction, stream) */
bool rn_queue_copy(rn_step *step) {
  const uint64_t *in = step->in;
  rn_transfer t = {{.address = in[0]}, {.address = in[1]}, .width = in[2], .rows = 1, .slices = 1};
  return queue_copy(step, t, (uint32_t)in[3], in[4]);
}

/* (to, its pitch, from, its pitch, width, rows, direction, stream) */
bool rn_queue_copy_2d(rn_step *step) {
  const uint64_t *in = step->in;
  rn_transfer t = {
      {in[0], in[1], 0}, {in[2], in[3], 0}, .width = in[4], .rows = in[5], .slices = 1};
  return queue_copy(step, t, (uint32_t)in[6], in[7]);
}

/* cudaPitchedPtr, cudaPos or cudaExtent, and cudaMemcpy3DParms. */
typedef struct pitched {
  uint64_t address, pitch, width, rows;
} pitched;

typedef struct triple {
  uint64_t x, y, z;
} triple;

typedef struct copy_3d {
  struct {
    uint64_t array;
    triple position;
    pitched memory;
  } from, to;
  triple extent;
  uint32_t direction;
} copy_3d;

static rn_transfer_end end_at(pitched memory, triple at) {
  return (rn_transfer_end){memory.address + at.x + (at.y + at.z * memory.rows) * memory.pitch,
                           memory.pitch, memory.pitch * memory.rows};
}

/* (description, stream) */
bool rn_queue_copy_3d(rn_step *step) {
  if (!step->in[0]) return rn_runtime_return(step, RN_RUNTIME_INVALID_VALUE);
  const copy_3d *c =
      rn_resolve(step->block, step->op, step->thread,
                 (rn_memory_access){RN_SPACE_GENERIC, RN_READS, step->in[0], sizeof *c, 8, NULL});
  if (!c) return false;
  if (c->from.array || c->to.array) return rn_runtime_return(step, RN_RUNTIME_INVALID_VALUE);
  rn_transfer t = {end_at(c->to.memory, c->to.position), end_at(c->from.memory, c->from.position),
                   .width = c->extent.x, .rows = c->extent.y, .slices = c->extent.z};
  return queue_copy(step, t, c->direction, step->in[1]);
}

/* (to, value, size, stream) */
bool rn_queue_fill(rn_step *step) {
  const uint64_t *in = step->in;
  rn_transfer t = {{.address = in[0]}, .width = in[2], .rows = 1, .slices = 1};
  return queue_fill(step, t, in[1], in[3]);
}

/* (to, pitch, value, width, rows, stream) */
bool rn_queue_fill_2d(rn_step *step) {
  const uint64_t *in = step->in;
  rn_transfer t = {{in[0], in[1], 0}, .width = in[3], .rows = in[4], .slices = 1};
  return queue_fill(step, t, in[2], in[5]);
}

/* (pitched pointer, value, extent, stream) */
bool rn_queue_fill_3d(rn_step *step) {
  pitched to;
  triple extent;
  rn_read_argument(step, 0, &to, sizeof to);
  rn_read_argument(step, 2, &extent, sizeof extent);
  rn_transfer t = {end_at(to, (triple){0}), .width = extent.x, .rows = extent.y,
                   .slices = extent.z};
  return queue_fill(step, t, step->in[1], step->in[3]);
}
