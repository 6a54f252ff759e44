/* A stream's waits for a word of memory, and its writes of one. */
#include <rein/stream_value.h>

#include <inttypes.h>

#include "memory/buffer.h"
#include "runtime/device/feature.h"

#define INVALID(...) RN_FAIL(REIN_ERROR_INVALID_VALUE, __VA_ARGS__)

static rein_status check_word(const rn_buffer *buffer, size_t offset, size_t size, uint64_t value) {
  if (size != 4 && size != 8) return INVALID("a stream's word has 4 or 8 bytes, not %zu", size);
  if (size == 4 && value > UINT32_MAX)
    return INVALID("%" PRIu64 " does not fit a word of 4 bytes", value);
  if ((buffer->address + offset) % size)
    return INVALID("the word at offset %zu of %s is not aligned to its %zu bytes", offset,
                   RN_NAME(buffer), size);
  if (buffer->kind == REIN_MEMORY_MANAGED)
    return INVALID("%s is managed memory, where a stream cannot watch or write a word; use a "
                   "device or pinned buffer",
                   RN_NAME(buffer));
  return REIN_OK;
}

static rein_status queue(rein_stream stream, rein_buffer buffer, size_t offset, size_t size,
                         rn_buffer_access access, rn_cu_memory_operation operation) {
  RN_PIN(stream, on, stream);
  RN_PIN(buffer, memory, buffer);
  RN_WORK(work, on);
  REIN_TRY(rn_require_feature(on->context->device, REIN_FEATURE_STREAM_VALUES));
  REIN_TRY(check_word(memory, offset, size, operation.value));
  REIN_TRY(rn_buffer_check(memory, on->context, offset, size, access));
  REIN_TRY(rn_work_claim(&work, memory->owner));
  operation.address = memory->address + offset;
  rein_status status = RN_CALL(on->context, cuStreamBatchMemOp, on->raw, 1, &operation, 0);
  if (status == REIN_ERROR_INVALID_VALUE)
    rn_error_append("; %s must not be from a driver's pool, as cudaMallocAsync's memory is",
                    RN_NAME(memory));
  REIN_TRY(status);
  rn_work_stamp(&work, memory->owner);
  return REIN_OK;
}

rein_status rein_stream_wait_value(rein_stream stream, rein_buffer buffer, size_t offset,
                                   size_t size, rein_wait_condition condition, uint64_t value) {
  if (condition < REIN_WAIT_GEQ || condition > REIN_WAIT_NOR)
    return INVALID("`condition` is %d; set it to a REIN_WAIT_* constant", condition);
  int type = size == 4 ? RN_CU_STREAM_MEM_OP_WAIT_VALUE_32 : RN_CU_STREAM_MEM_OP_WAIT_VALUE_64;
  return queue(
      stream, buffer, offset, size, RN_READ,
      (rn_cu_memory_operation){.type = type, .value = value, .flags = (unsigned)condition});
}

rein_status rein_stream_write_value(rein_stream stream, rein_buffer buffer, size_t offset,
                                    size_t size, uint64_t value) {
  int type = size == 4 ? RN_CU_STREAM_MEM_OP_WRITE_VALUE_32 : RN_CU_STREAM_MEM_OP_WRITE_VALUE_64;
  return queue(stream, buffer, offset, size, RN_WRITE,
               (rn_cu_memory_operation){.type = type, .value = value});
}
