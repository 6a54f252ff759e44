/* Queueing a kernel on a stream. */
#include "exec/launch.h"

#include "runtime/stream.h"

RN_INLINE rein_status blame(const rn_function *function, rein_status status) {
  if (RN_UNLIKELY(status != REIN_OK))
    rn_error_prefix("cannot launch kernel \"%s\": ", function->name);
  return status;
}

RN_INLINE rein_status check_context(const rn_function *function, const rn_stream *stream) {
  return blame(function, rn_same_context(&function->object, function->module->resource.context,
                                         stream->context));
}

RN_INLINE rein_status submit(rn_stream *stream, rn_function *function, const rein_launch_desc *desc,
                             void **params, rn_resource *const *buffers, size_t buffer_count) {
  rn_resource *module = &function->module->resource;
  rn_shape shape;
  REIN_TRY(rn_shape_check(function, desc, &shape));
  RN_WORK_ADMITTED(work, stream);
  if (RN_UNLIKELY(shape.empty)) return REIN_OK;

  static const rn_cu_launch_attribute cooperative = {.id = RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                                     .value = {1}};
  rn_cu_launch_attribute attribute;
  shape.config.stream = stream->raw;
  if (RN_UNLIKELY(shape.cooperative)) {
    attribute = cooperative;
    shape.config.attributes = &attribute;
    shape.config.attribute_count = 1;
    REIN_TRY(rn_scope_activate(&work.scope));
  }

  REIN_TRY(rn_work_claim(&work, module));
  for (size_t i = 0; i < buffer_count; i++)
    REIN_TRY(rn_work_claim(&work, buffers[i]));
  REIN_TRY(blame(function,
                 RN_SUBMIT(&work, cuLaunchKernelEx, &shape.config, function->raw, params, NULL)));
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
