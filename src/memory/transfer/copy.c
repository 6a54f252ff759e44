/* Queued copies between buffers, and fills. */
#include <rein/copy.h>

#include "memory/buffer.h"
#include "memory/transfer/copy.h"

rein_status rn_copy_check_overlap(const rn_buffer *to, size_t to_offset, const rn_buffer *from,
                                  size_t from_offset, size_t size) {
  rn_cu_address target = to->address + to_offset, source = from->address + from_offset;
  if (target < source + size && source < target + size)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the source and the destination overlap in %s; copy through a second buffer",
                   RN_NAME(to));
  return REIN_OK;
}

rein_status rn_copy_check(rn_context *context, const rn_buffer *to, size_t to_offset,
                          const rn_buffer *from, size_t from_offset, size_t size) {
  REIN_TRY(rn_buffer_check(to, context, to_offset, size, RN_WRITE));
  REIN_TRY(rn_buffer_check(from, context, from_offset, size, RN_READ));
  return rn_copy_check_overlap(to, to_offset, from, from_offset, size);
}

static rn_cu_copy_side side_of(const rn_buffer *buffer, size_t offset) {
  return (rn_cu_copy_side){.memory_type = rn_copy_memory_type(buffer->kind),
                           .address = buffer->address + offset};
}

rn_cu_copy_3d rn_copy_describe(const rn_buffer *to, size_t to_offset, const rn_buffer *from,
                               size_t from_offset, size_t size) {
  return (rn_cu_copy_3d){side_of(from, from_offset), side_of(to, to_offset), size, 1, 1};
}

/* The host can see other memory change, so a batched stream does not hold up work on it. */
static bool can_hold(const rn_work *work, const rn_buffer *to, const rn_buffer *from) {
  return rn_work_can_hold(work) && to->kind == REIN_MEMORY_DEVICE &&
         from->kind == REIN_MEMORY_DEVICE;
}

static rein_status submit(rn_work *work, const rn_operation *operation) {
  REIN_TRY(rn_work_flush(work));
  REIN_TRY(rn_scope_activate(&work->scope));
  return rn_operation_submit(work->stream->context, operation, NULL, work->stream->raw);
}

rein_status rn_copy_queue(rn_work *work, const rn_buffer *to, size_t to_offset,
                          const rn_buffer *from, size_t from_offset, size_t size) {
  REIN_TRY(rn_work_claim(work, to->owner));
  REIN_TRY(rn_work_claim(work, from->owner));
  if (work->recording.active &&
      (to->kind == REIN_MEMORY_MANAGED || from->kind == REIN_MEMORY_MANAGED)) {
    rn_cu_copy_3d node = rn_copy_describe(to, to_offset, from, from_offset, size);
    return RN_CALL(work->stream->context, cuMemcpy3DAsync, &node, work->stream->raw);
  }
  rn_operation copy = {.kind = RN_OPERATION_COPY,
                       .copy = {to->address + to_offset, from->address + from_offset, size}};
  REIN_TRY(can_hold(work, to, from) ? rn_work_hold(work, &copy, NULL) : submit(work, &copy));
  rn_work_stamp(work, to->owner);
  rn_work_stamp(work, from->owner);
  return REIN_OK;
}

rein_status rein_copy(rein_stream stream, rein_buffer to, size_t to_offset, rein_buffer from,
                      size_t from_offset, size_t size) {
  RN_PIN(stream, queue, stream);
  RN_PIN(buffer, target, to);
  RN_PIN(buffer, source, from);
  RN_WORK_UNFLUSHED(work, queue);
  REIN_TRY(rn_copy_check(queue->context, target, to_offset, source, from_offset, size));
  return size ? rn_copy_queue(&work, target, to_offset, source, from_offset, size) : REIN_OK;
}

static rein_status require_pinned(rein_buffer buffer, const char *instead) {
  RN_PIN(buffer, self, buffer);
  if (self->kind == REIN_MEMORY_PINNED) return REIN_OK;
  return RN_FAIL(
      REIN_ERROR_INVALID_VALUE,
      "%s is %s memory, but an asynchronous transfer needs a pinned buffer; create it with "
      "REIN_MEMORY_PINNED, or use rein_copy or %s",
      RN_NAME(self), rn_memory_kind_name(self->kind), instead);
}

rein_status rein_upload_async(rein_stream stream, rein_buffer buffer, size_t offset,
                              rein_buffer pinned, size_t pinned_offset, size_t size) {
  REIN_TRY(require_pinned(pinned, "rein_upload"));
  return rein_copy(stream, buffer, offset, pinned, pinned_offset, size);
}

rein_status rein_download_async(rein_stream stream, rein_buffer pinned, size_t pinned_offset,
                                rein_buffer buffer, size_t offset, size_t size) {
  REIN_TRY(require_pinned(pinned, "rein_download"));
  return rein_copy(stream, pinned, pinned_offset, buffer, offset, size);
}

rein_status rn_fill_check(rn_context *context, const rn_buffer *buffer, size_t offset,
                          const void *pattern, size_t pattern_size, size_t size) {
  RN_REQUIRE(pattern);
  if (pattern_size != 1 && pattern_size != 2 && pattern_size != 4)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "a fill's pattern has 1, 2 or 4 bytes, not %zu",
                   pattern_size);
  REIN_TRY(rn_buffer_check(buffer, context, offset, size, RN_WRITE));
  if ((buffer->address + offset) % pattern_size || size % pattern_size)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "a fill of %zu bytes at offset %zu of %s is not aligned: both must be multiples "
                   "of the %zu-byte pattern",
                   size, offset, RN_NAME(buffer), pattern_size);
  return REIN_OK;
}

rein_status rein_fill(rein_stream stream, rein_buffer buffer, size_t offset, const void *pattern,
                      size_t pattern_size, size_t size) {
  RN_PIN(stream, queue, stream);
  RN_PIN(buffer, target, buffer);
  RN_WORK_UNFLUSHED(work, queue);
  REIN_TRY(rn_fill_check(queue->context, target, offset, pattern, pattern_size, size));
  if (size == 0) return REIN_OK;

  rn_operation fill = {.kind = RN_OPERATION_FILL,
                       .fill = {.to = target->address + offset,
                                .count = size / pattern_size,
                                .element_size = (unsigned)pattern_size}};
  memcpy(&fill.fill.value, pattern, pattern_size);
  REIN_TRY(rn_work_claim(&work, target->owner));
  REIN_TRY(can_hold(&work, target, target) ? rn_work_hold(&work, &fill, NULL)
                                           : submit(&work, &fill));
  rn_work_stamp(&work, target->owner);
  return REIN_OK;
}
