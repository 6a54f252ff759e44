/* Queueing a kernel on a stream. */
#include "launch/arguments.h"
#include "launch/fit.h"
#include "runtime/work.h"

RN_INLINE rein_status check_context(const rn_function *function, const rn_stream *stream) {
  return rn_launch_result(
      function, rn_same_context(&function->object, rn_function_context(function), stream->context));
}

/* A launch with attributes, or on a share of the device. */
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

RN_INLINE rein_status submit(rn_stream *stream, rn_function *function, const rein_launch_desc *desc,
                             void **params, rn_resource *const *buffers, size_t buffer_count) {
  rn_resource *module = &function->module->resource;
  rn_shape shape;
  REIN_TRY(rn_shape_check(function, desc, &shape));
  RN_WORK_ADMITTED(work, stream);
  if (RN_UNLIKELY(shape.empty)) return REIN_OK;

  shape.config.stream = stream->raw;
  REIN_TRY(rn_work_claim(&work, module));
  for (size_t i = 0; i < buffer_count; i++)
    REIN_TRY(rn_work_claim(&work, buffers[i]));
  if (RN_UNLIKELY(shape.config.attribute_count || stream->green))
    REIN_TRY(submit_special(&work, function, &shape, params));
  else
    REIN_TRY(rn_launch_result(
        function, RN_SUBMIT(&work, cuLaunchKernelEx, &shape.config, function->raw, params, NULL)));
  rn_work_stamp(&work, module);
  rn_work_stamp_all(&work, buffers, buffer_count);
  return REIN_OK;
}

rein_status rein_launch(rein_stream stream, rein_function function, const rein_launch_desc *desc,
                        const rein_arg *args, size_t count) {
  RN_PIN(stream, queue, stream);
  RN_PIN(function, kernel, function);
  REIN_TRY(check_context(kernel, queue));
  RN_ARGUMENTS(bound, kernel, args, count);
  return submit(queue, kernel, desc, bound.params, bound.buffers, bound.buffer_count);
}

rein_status rein_launch_unchecked(rein_stream stream, rein_function function,
                                  const rein_launch_desc *desc, void **params) {
  RN_PIN(stream, queue, stream);
  RN_PIN(function, kernel, function);
  REIN_TRY(check_context(kernel, queue));
  if (kernel->param_count > 0) RN_REQUIRE(params);
  return submit(queue, kernel, desc, params, NULL, 0);
}
