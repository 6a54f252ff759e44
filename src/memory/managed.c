/* Advice about managed memory, and prefetching it. */
#include <rein/managed.h>

#include "memory/buffer.h"
#include "runtime/device/feature.h"

static rein_status check_hint(rn_context *context, const rn_buffer *buffer, size_t offset,
                              size_t size) {
  REIN_TRY(rn_buffer_check(buffer, context, offset, size, RN_READ));
  if (buffer->kind != REIN_MEMORY_MANAGED)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "%s is %s memory, which never moves; create it with REIN_MEMORY_MANAGED",
                   RN_NAME(buffer), rn_memory_kind_name(buffer->kind));
  return rn_require_feature(context->device, REIN_FEATURE_MANAGED_HINTS);
}

static rein_status find_location(const rn_buffer *buffer, rein_device location, rn_cu_device *raw) {
  const rn_device *home = buffer->resource.context->device;
  *raw = RN_CU_HOST_LOCATION;
  if (location.kind == 0 && location.index == 0) return REIN_OK;
  if (location.kind != home->id.kind)
    return RN_FAIL(REIN_ERROR_INVALID_DEVICE,
                   "%s is on %s, and can move only to a device of that kind or to REIN_HOST",
                   RN_NAME(buffer), home->name);
  RN_DEVICE(device, location);
  *raw = device->raw;
  return REIN_OK;
}

rein_status rein_buffer_advise(rein_buffer buffer, size_t offset, size_t size, rein_advice advice,
                               rein_device location) {
  if (advice < REIN_ADVISE_SET_READ_MOSTLY || advice > REIN_ADVISE_UNSET_ACCESSED_BY)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%d is not advice; use a REIN_ADVISE_* constant",
                   advice);
  RN_PIN(buffer, self, buffer);
  rn_context *context = self->resource.context;
  RN_ENTER(context);
  rn_cu_device where;
  REIN_TRY(check_hint(context, self, offset, size));
  REIN_TRY(find_location(self, location, &where));
  if (size == 0) return REIN_OK;
  return RN_CALL(context, cuMemAdvise, self->address + offset, size, advice, where);
}

rein_status rein_prefetch(rein_stream stream, rein_buffer buffer, size_t offset, size_t size,
                          rein_device location) {
  RN_PIN(stream, queue, stream);
  RN_PIN(buffer, self, buffer);
  RN_WORK(work, queue);
  rn_cu_device where;
  REIN_TRY(check_hint(queue->context, self, offset, size));
  REIN_TRY(find_location(self, location, &where));
  REIN_TRY(rn_work_refuse_capture(&work, "rein_prefetch", "prefetch before launching the graph"));
  if (size == 0) return REIN_OK;
  REIN_TRY(rn_work_claim(&work, self->owner));
  REIN_TRY(
      RN_CALL(queue->context, cuMemPrefetchAsync, self->address + offset, size, where, queue->raw));
  rn_work_stamp(&work, self->owner);
  return REIN_OK;
}
