/* Buffers as DLPack tensors. */
#include "base/alloc.h"
#include "memory/buffer.h"
#include "memory/interop/tensor.h"
#include "object/descriptor.h"

typedef struct loan {
  rn_dl_versioned versioned; /* the consumer is given one of these two */
  rn_dl_legacy legacy;
  rein_buffer buffer;   /* a handle, whose release is safe in a callback and after a fork */
  int64_t dimensions[]; /* the shape, then the strides */
} loan;

static void end_loan(loan *self) {
  rein_scope_exit(&self->buffer);
  rn_free(self);
}

static void delete_versioned(rn_dl_versioned *tensor) {
  end_loan(tensor->manager);
}

static void delete_legacy(rn_dl_legacy *tensor) {
  end_loan(tensor->manager);
}

/* `*length` becomes the shape if the layout has none. */
static rein_status fill_defaults(const rn_buffer *buffer, rein_tensor_desc *layout,
                                 int64_t *length) {
  size_t element;
  if (!layout->dtype) layout->dtype = REIN_DTYPE_U8;
  REIN_TRY(rn_dtype_size(layout->dtype, &element));
  REIN_TRY(rn_buffer_check(buffer, buffer->resource.context, layout->offset, 0, RN_READ));
  size_t alignment = RN_MIN(element & -element, 8), rest = buffer->size - layout->offset;
  if ((buffer->address + layout->offset) % alignment != 0)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "offset %llu of %s is not aligned for elements of %zu bytes",
                   (unsigned long long)layout->offset, RN_NAME(buffer), element);
  if (layout->shape || layout->rank > 0) return REIN_OK;
  if (layout->strides) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "strides need a shape");
  if (rest % element != 0)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "%zu bytes of %s are not whole elements of %zu bytes; give a shape", rest,
                   RN_NAME(buffer), element);
  *length = (int64_t)(rest / element);
  layout->shape = length;
  layout->rank = 1;
  return REIN_OK;
}

/* It also marks the layout read-only if the buffer is, or any of its mapped pages. */
static rein_status check_fit(const rn_buffer *buffer, rein_tensor_desc *layout) {
  rn_tensor_span span;
  REIN_TRY(rn_tensor_measure(layout, &span));
  if (span.before > layout->offset)
    return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS,
                   "the tensor's negative strides reach %llu bytes before the start of %s",
                   (unsigned long long)(span.before - layout->offset), RN_NAME(buffer));
  size_t start = layout->offset - span.before;
  REIN_TRY(rn_buffer_check(buffer, buffer->resource.context, start, span.size, RN_READ));
  RN_DIVERTED(attempt);
  layout->read_only |=
      rn_buffer_check(buffer, buffer->resource.context, start, span.size, RN_WRITE) != REIN_OK;
  return REIN_OK;
}

static int32_t device_type(const rn_buffer *buffer) {
  if (buffer->resource.context->driver->capabilities.shares_host_memory) return RN_DL_CPU;
  if (buffer->kind == REIN_MEMORY_DEVICE) return RN_DL_CUDA;
  return buffer->kind == REIN_MEMORY_PINNED ? RN_DL_CUDA_HOST : RN_DL_CUDA_MANAGED;
}

/* The offset goes into the pointer, because some consumers ignore `byte_offset`. */
static rn_dl_tensor describe(const rn_buffer *buffer, const rein_tensor_desc *layout,
                             int64_t *dimensions) {
  uintptr_t start = buffer->host ? (uintptr_t)buffer->host : (uintptr_t)buffer->address;
  rn_dl_tensor tensor = {.data = (void *)(start + layout->offset),
                         .device_type = device_type(buffer),
                         .rank = (int32_t)layout->rank,
                         .code = (uint8_t)layout->dtype,
                         .bits = (uint8_t)(layout->dtype >> 8),
                         .lanes = (uint16_t)(layout->dtype >> 16),
                         .shape = dimensions,
                         .strides = dimensions + layout->rank};
  if (tensor.device_type == RN_DL_CUDA) tensor.device_id = buffer->resource.context->device->raw;
  uint64_t count = 1; /* it can wrap only if the tensor is empty */
  for (uint32_t i = layout->rank; i-- > 0; count *= (uint64_t)RN_MAX(layout->shape[i], 1)) {
    tensor.shape[i] = layout->shape[i];
    tensor.strides[i] = layout->strides ? layout->strides[i] : (int64_t)count;
  }
  return tensor;
}

static rein_status begin_loan(rein_buffer buffer, const rein_tensor_desc *desc, bool legacy,
                              loan **made) {
  RN_DESCRIPTOR(rein_tensor_desc, layout, desc);
  RN_PIN(buffer, memory, buffer);
  int64_t length;
  REIN_TRY(rn_context_check(memory->resource.context));
  REIN_TRY(fill_defaults(memory, &layout, &length));
  REIN_TRY(check_fit(memory, &layout));
  if (legacy && layout.read_only)
    return RN_FAIL(REIN_ERROR_NOT_PERMITTED,
                   "a legacy tensor over %s cannot be read-only; use rein_buffer_to_dlpack",
                   RN_NAME(memory));

  loan *self = rn_alloc(sizeof *self + 2 * sizeof(int64_t) * layout.rank);
  if (!self) return rn_fail_memory();
  rein_status status = RN_PUBLISH(RN_RETAIN(memory), &self->buffer);
  if (status != REIN_OK) {
    rn_free(self);
    return status;
  }
  rn_resource_declare(memory->owner, RN_CONTEXT_TIMELINE);
  rn_dl_tensor tensor = describe(memory, &layout, self->dimensions);
  self->legacy = (rn_dl_legacy){.tensor = tensor, .manager = self, .deleter = delete_legacy};
  self->versioned = (rn_dl_versioned){.major = RN_DL_MAJOR_VERSION,
                                      .manager = self,
                                      .deleter = delete_versioned,
                                      .flags = layout.read_only ? RN_DL_READ_ONLY : 0,
                                      .tensor = tensor};
  *made = self;
  return REIN_OK;
}

rein_status rein_buffer_to_dlpack(rein_buffer buffer, const rein_tensor_desc *desc,
                                  struct DLManagedTensorVersioned **tensor) {
  RN_REQUIRE(tensor);
  *tensor = NULL;
  loan *made;
  REIN_TRY(begin_loan(buffer, desc, false, &made));
  *tensor = &made->versioned;
  return REIN_OK;
}

rein_status rein_buffer_to_dlpack_legacy(rein_buffer buffer, const rein_tensor_desc *desc,
                                         struct DLManagedTensor **tensor) {
  RN_REQUIRE(tensor);
  *tensor = NULL;
  loan *made;
  REIN_TRY(begin_loan(buffer, desc, true, &made));
  *tensor = &made->legacy;
  return REIN_OK;
}
