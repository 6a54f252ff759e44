#include "memory/interop/tensor.h"

#include "base/error.h"

rein_status rn_dtype_size(rein_dtype dtype, size_t *size) {
  unsigned bits = (dtype >> 8 & 0xff) * (dtype >> 16);
  *size = bits / 8;
  if (bits == 0) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the tensor's elements have no bits");
  if (bits % 8 != 0)
    return RN_FAIL(
        REIN_ERROR_NOT_SUPPORTED,
        "the tensor's elements have %u bits, which is not whole bytes; share it as bytes", bits);
  return REIN_OK;
}

static rein_status check_shape(const rein_tensor_desc *layout, bool *empty) {
  if (layout->rank > REIN_TENSOR_RANK_LIMIT)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "the tensor has %u dimensions, and the limit is %d",
                   layout->rank, REIN_TENSOR_RANK_LIMIT);
  if (layout->rank > 0 && !layout->shape)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the tensor has rank %u but no shape", layout->rank);
  for (uint32_t i = 0; i < layout->rank; i++) {
    if (layout->shape[i] < 0)
      return RN_FAIL(REIN_ERROR_INVALID_VALUE, "dimension %u of the tensor has the size %lld", i,
                     (long long)layout->shape[i]);
    *empty |= layout->shape[i] == 0;
  }
  return REIN_OK;
}

/* False on overflow. */
static bool measure(const rein_tensor_desc *layout, int64_t element, rn_tensor_span *span) {
  int64_t count = 1, lowest = 0, highest = 0, reach, size;
  for (uint32_t i = layout->rank; i-- > 0;) {
    int64_t length = layout->shape[i], stride = layout->strides ? layout->strides[i] : count;
    span->row_major &= length == 1 || stride == count;
    int64_t *end = stride < 0 ? &lowest : &highest;
    if (__builtin_mul_overflow(length - 1, stride, &reach) ||
        __builtin_add_overflow(*end, reach, end) || __builtin_mul_overflow(count, length, &count))
      return false;
  }
  if (__builtin_sub_overflow(highest, lowest, &size) || __builtin_add_overflow(size, 1, &size) ||
      __builtin_mul_overflow(size, element, &size))
    return false;
  span->before = (uint64_t)(-lowest * element);
  span->size = (uint64_t)size;
  return true;
}

rein_status rn_tensor_measure(const rein_tensor_desc *layout, rn_tensor_span *span) {
  *span = (rn_tensor_span){.row_major = true};
  size_t element;
  bool empty = false;
  REIN_TRY(rn_dtype_size(layout->dtype, &element));
  REIN_TRY(check_shape(layout, &empty));
  if (empty || measure(layout, (int64_t)element, span)) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the tensor's shape and strides overflow 64 bits");
}
