#include "memory/extent.h"

#include <inttypes.h>

#include "base/error.h"
#include "driver/abi.h"

rein_status rn_extent_read(rein_dim dim, const char *what, int64_t least, uint64_t extent[3]) {
  if (dim.rank < 1 || dim.rank > 3)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the %s's size has rank %" PRId64 ", not 1 to 3; use REIN_DIM(x[, y[, z]])",
                   what, dim.rank);
  const int64_t given[3] = {dim.x, dim.rank > 1 ? dim.y : 1, dim.rank > 2 ? dim.z : 1};
  for (int axis = 0; axis < 3; axis++) {
    if (given[axis] < least)
      return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                     "the %s's size.%c is %" PRId64 ", but must be at least %" PRId64, what,
                     "xyz"[axis], given[axis], least);
    extent[axis] = (uint64_t)given[axis];
  }
  return REIN_OK;
}

#define ARRAY(type) RN_CU_AD_FORMAT_##type
#define TENSOR(type) RN_CU_TENSOR_MAP_DATA_TYPE_##type
#define FORMAT(id, ...) [REIN_FORMAT_##id] = {REIN_FORMAT_##id, __VA_ARGS__}

/* Tensor maps have no narrow signed types, and only ever move those bits. */
static const rn_format_info formats[] = {
    FORMAT(U8, "u8", 1, false, ARRAY(UNSIGNED_INT8), TENSOR(UINT8)),
    FORMAT(U16, "u16", 2, false, ARRAY(UNSIGNED_INT16), TENSOR(UINT16)),
    FORMAT(U32, "u32", 4, false, ARRAY(UNSIGNED_INT32), TENSOR(UINT32)),
    FORMAT(I8, "i8", 1, false, ARRAY(SIGNED_INT8), TENSOR(UINT8)),
    FORMAT(I16, "i16", 2, false, ARRAY(SIGNED_INT16), TENSOR(UINT16)),
    FORMAT(I32, "i32", 4, false, ARRAY(SIGNED_INT32), TENSOR(INT32)),
    FORMAT(F16, "f16", 2, true, ARRAY(HALF), TENSOR(FLOAT16)),
    FORMAT(F32, "f32", 4, true, ARRAY(FLOAT), TENSOR(FLOAT32)),
    FORMAT(U64, "u64", 8, false, 0, TENSOR(UINT64)),
    FORMAT(I64, "i64", 8, false, 0, TENSOR(INT64)),
    FORMAT(F64, "f64", 8, true, 0, TENSOR(FLOAT64)),
    FORMAT(BF16, "bf16", 2, true, 0, TENSOR(BFLOAT16)),
    FORMAT(TF32, "tf32", 4, true, 0, TENSOR(TFLOAT32)),
};

rein_status rn_format_find(rein_format format, const rn_format_info **info) {
  if (format < 1 || (size_t)format >= RN_COUNT(formats))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "`format` is %d; set it to a REIN_FORMAT_* constant",
                   format);
  *info = &formats[format];
  return REIN_OK;
}

rein_status rn_texel_read(rein_format format, uint32_t channels, rn_texel *texel) {
  REIN_TRY(rn_format_find(format, &texel->format));
  if (!texel->format->array_type)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "arrays and textures cannot hold %s; store its bits in an unsigned format",
                   texel->format->name);
  if (channels == 3 || channels > 4)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "an element has 1, 2 or 4 channels, not %u", channels);
  texel->channels = channels ? channels : 1;
  texel->size = texel->channels * texel->format->size;
  return REIN_OK;
}

rein_status rn_texel_from_driver(int array_type, unsigned channels, rn_texel *texel) {
  for (size_t i = 1; i < RN_COUNT(formats); i++)
    if (array_type && formats[i].array_type == array_type)
      return rn_texel_read(formats[i].id, channels, texel);
  return RN_FAIL(REIN_ERROR_NOT_SUPPORTED,
                 "the array's format, 0x%x to the driver, is none of the REIN_FORMAT_* types",
                 array_type);
}
