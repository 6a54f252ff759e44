/* Queueing a kernel on a stream. */
#include "base/alloc.h"
#include "launch/arguments.h"
#include "launch/fit.h"
#include "runtime/work.h"

RN_INLINE rein_status check_context(const rn_function *function, const rn_stream *stream) {
  return rn_launch_result(
      function, rn_same_context(&function->object, rn_function_context(function), stream->context));
}

/* A launch with attributes, on a share of the device, or in a capture. */
static rein_status submit_special(rn_work *work, rn_function *function, const rn_shape *shape,
                                  void **params) {
  rn_context *context = work->stream->context;
  rn_green_context *green = work->stream->green;
  int multiprocessors = green ? green->multiprocessors : context->device->multiprocessors;
  REIN_TRY(rn_scope_activate(&work->scope));
  if (green) REIN_TRY(rn_work_claim(work, &green->resource));
  /* The driver's refusal would end a capture. Otherwise the check need only explain one. */
  if (work->recording.active) REIN_TRY(rn_shape_check_fit(function, shape, multiprocessors));
  rein_status status =
      context->driver->cuLaunchKernelEx(&shape->config, function->raw, params, NULL);
  if (status != REIN_OK) REIN_TRY(rn_shape_check_fit(function, shape, multiprocessors));
  return rn_launch_result(function, rn_context_result(context, status, "cuLaunchKernelEx"));
}

static bool is_dependent(const rn_shape *shape) {
  return shape->config.attribute_count &&
         rn_shape_attribute(shape, RN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
}

/* In a capture, the driver turns a dependent launch into a programmatic edge. A caller's own may
 * count on all but the previous kernel having ended, which is not so if rein started that one
 * early. */
static rein_status record(rn_work *work, rn_function *function, rn_shape *shape, void **params) {
  rn_stream *stream = work->stream;
  bool may_overlap = function->overlaps_start &&
                     shape->config.attribute_count == is_dependent(shape) && !stream->green;
  rn_predecessor last = RN_AFTER_OTHER_WORK;
  if (may_overlap || is_dependent(shape))
    REIN_TRY(rn_recording_find_predecessor(&work->recording, stream->context, stream->raw, &last));
  bool overlaps = may_overlap && last != RN_AFTER_OTHER_WORK;
  if (overlaps || last == RN_AFTER_EARLY_KERNEL) rn_shape_set_dependent(shape, overlaps);
  REIN_TRY(submit_special(work, function, shape, params));
  return overlaps ? rn_recording_note_early_start(&work->recording, stream->context, stream->raw)
                  : REIN_OK;
}

/* The driver checks other attributes only when it is given the launch, so they are not held. */
static rein_status hold_or_flush(rn_work *work, const rn_function *function, const rn_shape *shape,
                                 void **params, bool *held) {
  bool dependent = is_dependent(shape);
  *held = rn_work_can_hold(work) && function->kernel && shape->config.attribute_count == dependent;
  if (!*held) return rn_work_flush(work);
  rn_operation launch = {
      .kind = RN_OPERATION_LAUNCH,
      .dependent = dependent,
      .launch = {.kernel = function->kernel, .shared_bytes = shape->config.shared_bytes}};
  memcpy(launch.launch.grid, shape->config.grid, sizeof launch.launch.grid);
  memcpy(launch.launch.block, shape->config.block, sizeof launch.launch.block);
  return rn_work_hold(work, &launch, params);
}

/* Out of line, so that the usual launch's code stays short. */
__attribute__((noinline)) static rein_status dispatch_unusual(rn_work *work, rn_function *function,
                                                              rn_shape *shape, void **params) {
  if (work->stream->tracked.batch) {
    bool held;
    REIN_TRY(hold_or_flush(work, function, shape, params, &held));
    if (held) return REIN_OK;
  }
  return work->recording.active ? record(work, function, shape, params)
                                : submit_special(work, function, shape, params);
}

/* `used` has room for the module after its `count` resources. */
RN_INLINE rein_status submit(rn_stream *stream, rn_function *function, const rein_launch_desc *desc,
                             void **params, rn_resource **used, size_t count) {
  rn_shape shape;
  REIN_TRY(rn_shape_check(function, desc, &shape));
  RN_WORK_UNFLUSHED(work, stream);
  if (RN_UNLIKELY(shape.empty)) return REIN_OK;

  shape.config.stream = stream->raw;
  used[count++] = &function->module->resource;
  REIN_TRY(rn_work_claim_all(&work, used, count));
  if (RN_UNLIKELY(stream->tracked.batch || stream->green || shape.config.attribute_count ||
                  work.recording.active))
    REIN_TRY(dispatch_unusual(&work, function, &shape, params));
  else
    REIN_TRY(rn_launch_result(
        function, RN_SUBMIT(&work, cuLaunchKernelEx, &shape.config, function->raw, params, NULL)));
  rn_work_stamp_all(&work, used, count);
  return REIN_OK;
}

/* For a device that checks the bounds of views, and names buffers in its reports. */
RN_COLD static rein_status submit_described(rn_stream *stream, rn_function *function,
                                            const rein_launch_desc *desc, const rein_arg *args,
                                            rn_arguments *bound) {
  rn_cu_argument *buffers = rn_alloc_array(bound->buffer_count, sizeof *buffers);
  if (!buffers) return rn_fail_memory();
  const rn_driver *driver = stream->context->driver;
  driver->describe_buffers(bound->params, buffers,
                           rn_arguments_describe(bound, args, function->param_count, buffers));
  rein_status status =
      submit(stream, function, desc, bound->params, bound->buffers, bound->buffer_count);
  driver->describe_buffers(NULL, NULL, 0);
  rn_free(buffers);
  return status;
}

rein_status rein_launch(rein_stream stream, rein_function function, const rein_launch_desc *desc,
                        const rein_arg *args, size_t count) {
  RN_PIN(stream, queue, stream);
  RN_PIN(function, kernel, function);
  REIN_TRY(check_context(kernel, queue));
  RN_ARGUMENTS(bound, kernel, args, count);
  const rn_driver *driver = queue->context->driver;
  if (RN_UNLIKELY(driver->wants_buffers) && bound.buffer_count && driver->wants_buffers())
    return submit_described(queue, kernel, desc, args, &bound);
  return submit(queue, kernel, desc, bound.params, bound.buffers, bound.buffer_count);
}

rein_status rein_launch_unchecked(rein_stream stream, rein_function function,
                                  const rein_launch_desc *desc, void **params) {
  RN_PIN(stream, queue, stream);
  RN_PIN(function, kernel, function);
  REIN_TRY(check_context(kernel, queue));
  if (kernel->param_count > 0) RN_REQUIRE(params);
  return submit(queue, kernel, desc, params, (rn_resource *[1]){0}, 0);
}
