/* The usual launch, in under half the instructions of launch.c: hot handles, numbers and buffers,
 * no attribute, no capture and nothing to wait for. It only asks whether all is well. At the first
 * doubt it leaves everything as it was, and launch.c decides and explains. */
#include "launch/launch.h"
#include "memory/buffer.h"
#include "runtime/stream.h"

/* The context's hazard comes first in the row, then the stream's, the function's and the buffers'.
 */
#define MOST_BUFFERS (RN_HAZARDS_IN_A_ROW - 3)

RN_INLINE void set_hazard(rn_hazard *hazard, const void *thing) {
  atomic_store_explicit(hazard, thing, memory_order_relaxed);
  atomic_signal_fence(memory_order_seq_cst);
}

/* The object, or NULL. `*next` moves past the hazard that this sets, which it may do either way. */
RN_INLINE void *pin(uint64_t id, rn_kind kind, rn_hazard **next) {
  rn_slot *slot = rn_id_slot(id);
  if (RN_UNLIKELY(!slot || rn_id_kind(id) != kind || !rn_slot_is_hot(slot, id))) return NULL;
  set_hazard((*next)++, slot);
  return RN_LIKELY(rn_slot_is_hot(slot, id)) ? slot->object : NULL;
}

RN_INLINE void unpin(rn_hazard *hazard) {
  rn_slot *slot = (rn_slot *)atomic_load_explicit(hazard, memory_order_relaxed);
  atomic_store_explicit(hazard, NULL, memory_order_release);
  atomic_signal_fence(memory_order_seq_cst);
  if (RN_UNLIKELY(!(atomic_load_explicit(&slot->state, memory_order_relaxed) & RN_SLOT_LIVE)))
    rn_unpin_released(slot);
}

RN_INLINE bool read_dim(const rein_dim *dim, const int limits[3], unsigned sizes[3]) {
  uint64_t x = (uint64_t)dim->x, y = 1, z = 1;
  if (dim->rank != 1) {
    if (dim->rank != 2 && dim->rank != 3) return false;
    y = (uint64_t)dim->y;
    z = dim->rank == 3 ? (uint64_t)dim->z : 1;
    if (y - 1 >= (unsigned)limits[1] || z - 1 >= (unsigned)limits[2]) return false;
  }
  sizes[0] = (unsigned)x;
  sizes[1] = (unsigned)y;
  sizes[2] = (unsigned)z;
  return x - 1 < (unsigned)limits[0];
}

RN_INLINE bool read_shape(const rn_function *function, const rn_device *device,
                          const rein_launch_desc *desc, rn_cu_launch_config *config) {
  if (!desc || desc->struct_size != sizeof *desc || desc->cooperative || desc->dependent ||
      desc->priority || rn_dim_given(&desc->cluster) || function->needs_cluster)
    return false;
  config->shared_bytes = (unsigned)desc->shared_bytes;
  return read_dim(&desc->grid, device->max_grid, config->grid) &&
         read_dim(&desc->block, device->max_block, config->block) &&
         config->block[0] * config->block[1] * config->block[2] <=
             (unsigned)function->max_block_threads &&
         desc->shared_bytes <= (uint64_t)atomic_load(&function->dynamic_shared_bytes);
}

RN_INLINE bool is_ready(const rn_stream *stream) {
  rn_context *context = stream->context;
  unsigned long long id = context->id;
  if (rn_context_lost(context) || rn_stream_is_special(stream) || stream->green) return false;
  if (context->origin != RN_ORIGIN_PRIVATE &&
      (context->driver->cuCtxGetId(context->raw, &id) != REIN_OK || id != context->id))
    return false;
  int state;
  return !rn_stream_may_capture(stream) ||
         (context->driver->cuStreamIsCapturing(stream->raw, &state) == REIN_OK &&
          state == RN_CU_STREAM_CAPTURE_STATUS_NONE);
}

/* Whether the stream already follows whatever an earlier owner queued on the same memory. */
RN_INLINE bool needs_no_wait(const rn_resource *resource, const rn_stream *stream) {
  uint64_t lane = RN_LANE_BIT(stream->lane);
  return !(resource->inherited.lanes & ~lane) ||
         (stream->lane != RN_LANE_EVERYTHING && atomic_load(&resource->lanes) & lane);
}

RN_INLINE bool try_launch(rn_hazard *row, rn_hazard **next, rein_stream stream_handle,
                          rein_function function_handle, const rein_launch_desc *desc,
                          const rein_arg *args, size_t count) {
  rn_stream *stream = pin(stream_handle.id, RN_KIND_stream, next);
  rn_function *function = stream ? pin(function_handle.id, RN_KIND_function, next) : NULL;
  if (RN_UNLIKELY(!function)) return false;
  rn_context *context = stream->context;
  rn_cu_launch_config config = {.stream = stream->raw};
  if (RN_UNLIKELY(rn_function_context(function) != context || !function->knows_params ||
                  count != function->param_count || count > REIN_MAX_ARGS || (count && !args) ||
                  !read_shape(function, context->device, desc, &config)))
    return false;

  void *params[REIN_MAX_ARGS];
  uint64_t addresses[MOST_BUFFERS];
  rn_resource *used[MOST_BUFFERS + 1];
  size_t buffers = 0;
  for (size_t i = 0; i < count; i++) {
    const rein_arg *arg = &args[i];
    if (RN_UNLIKELY(!rn_param_takes_scalar(&function->params[i], arg))) return false;
    if (arg->kind != REIN_ARG_BUFFER) {
      if (RN_UNLIKELY(!rn_param_holds_value(&function->params[i], arg))) return false;
      params[i] = (void *)&arg->value;
      continue;
    }
    const rn_buffer *buffer = buffers < MOST_BUFFERS ? pin(arg->value, RN_KIND_buffer, next) : NULL;
    if (RN_UNLIKELY(!buffer || buffer->resource.context != context || arg->extent > buffer->size ||
                    !rn_param_takes_buffer(&function->params[i], function) ||
                    !needs_no_wait(buffer->owner, stream)))
      return false;
    addresses[buffers] = buffer->address + arg->extent;
    params[i] = &addresses[buffers];
    used[buffers++] = buffer->owner;
  }
  used[buffers] = &function->module->resource;

  set_hazard(row, context);
  if (RN_UNLIKELY(!is_ready(stream) || context->driver->cuLaunchKernelEx(&config, function->raw,
                                                                         params, NULL) != REIN_OK))
    return false;
  rn_stream_stamp_all(stream, used, buffers + 1);
  return true;
}

rein_status rein_launch(rein_stream stream, rein_function function, const rein_launch_desc *desc,
                        const rein_arg *args, size_t count) {
  rn_hazard *row = rn_hazard_row();
  if (RN_LIKELY(row && !rn_process_forked() && !rn_in_callback)) {
    rn_hazard *next = row + 1;
    set_hazard(row, row); /* the row is taken, until the last unpin has run any deleter */
    bool launched = try_launch(row, &next, stream, function, desc, args, count);
    atomic_store_explicit(row, row, memory_order_release);
    while (--next > row)
      unpin(next);
    atomic_store_explicit(row, NULL, memory_order_release);
    if (RN_LIKELY(launched)) return REIN_OK;
  }
  return rn_launch_in_full(stream, function, desc, args, count);
}
