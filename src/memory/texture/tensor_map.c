/* Tensor maps. The driver answers every broken rule with the same bare status, so each is checked
 * here. */
#include <rein/tensor_map.h>

#include <inttypes.h>

#include "base/alloc.h"
#include "memory/buffer.h"
#include "memory/extent.h"
#include "memory/texture/accessor.h"
#include "object/descriptor.h"
#include "runtime/device/feature.h"

#define ALIGNMENT 16
#define MOST_ELEMENTS (UINT64_C(1) << 32)
#define STRIDE_LIMIT (UINT64_C(1) << 40)
#define MOST_BOX_ELEMENTS 256
#define MOST_PIXELS 1024
#define LONGEST_STEP 8
#define INVALID(...) RN_FAIL(REIN_ERROR_INVALID_VALUE, __VA_ARGS__)

_Static_assert(sizeof(rn_cu_tensor_map) == sizeof(rein_tensor_map_bytes), "one is the other");

static rein_status dispose(rn_resource *resource) {
  rn_free(resource);
  return REIN_OK;
}

static rein_status destroy(rn_object *object) {
  return rn_accessor_defer_free(object, dispose);
}

static const rn_class map_class = {.kind = RN_KIND_tensor_map,
                                   .destroy = destroy,
                                   .describe = rn_accessor_describe,
                                   .settle = rn_resource_settle};

static rein_status check_range(const char *field, unsigned axis, uint64_t value, uint64_t most) {
  if (value >= 1 && value <= most) return REIN_OK;
  return INVALID("%s[%u] is %" PRIu64 ", but must be 1 to %" PRIu64, field, axis, value, most);
}

static bool is_im2col(const rein_tensor_map_desc *desc) {
  return desc->flags & REIN_TENSOR_MAP_IM2COL;
}

static rein_status check_box(const rein_tensor_map_desc *desc, unsigned axis) {
  if (!is_im2col(desc) || axis == 0)
    return check_range("box", axis, desc->box[axis], MOST_BOX_ELEMENTS);
  if (axis == 1) return check_range("box", axis, desc->box[axis], MOST_PIXELS);
  return desc->box[axis]
             ? INVALID("box[%u] is set, but an im2col tile has only channels and pixels", axis)
             : REIN_OK;
}

/* `axis` counts the dimensions between the channels and the images. */
static rein_status check_corners(const rein_tensor_map_desc *desc, unsigned axis) {
  static const int32_t limits[REIN_TENSOR_MAX_RANK + 1] = {[3] = 32768, [4] = 128, [5] = 16};
  int32_t lower = desc->lower_corner[axis], upper = desc->upper_corner[axis],
          limit = limits[desc->rank];
  if (!is_im2col(desc) || axis + 2 >= desc->rank)
    return lower || upper ? INVALID("corner %u is set, which takes REIN_TENSOR_MAP_IM2COL and a "
                                    "`rank` of %u or more",
                                    axis, axis + 3)
                          : REIN_OK;
  if (RN_MIN(lower, upper) < -limit || RN_MAX(lower, upper) >= limit)
    return INVALID(
        "lower_corner[%u] and upper_corner[%u] are %d and %d, but at rank %u each must be %d to %d",
        axis, axis, lower, upper, desc->rank, -limit, limit - 1);
  if ((int64_t)desc->shape[axis + 1] + upper <= lower)
    return INVALID("lower_corner[%u] and upper_corner[%u] leave none of the %" PRIu64
                   " pixels between them",
                   axis, axis, desc->shape[axis + 1]);
  return REIN_OK;
}

/* Checks one dimension, and fills in its defaults. */
static rein_status complete_axis(rein_tensor_map_desc *desc, unsigned axis, unsigned element_size) {
  uint64_t *stride = &desc->strides[axis];
  if (axis >= desc->rank)
    return desc->shape[axis] || *stride || desc->box[axis] || desc->steps[axis]
               ? INVALID("dimension %u is set, but `rank` is %u", axis, desc->rank)
               : REIN_OK;
  if (!desc->steps[axis]) desc->steps[axis] = 1;
  REIN_TRY(check_range("shape", axis, desc->shape[axis], MOST_ELEMENTS));
  REIN_TRY(check_box(desc, axis));
  REIN_TRY(check_range("steps", axis, desc->steps[axis], axis ? LONGEST_STEP : 1));

  uint64_t dense = axis ? rn_reach(0, desc->shape[axis - 1], stride[-1]) : element_size;
  if (!*stride) *stride = dense;
  if (axis == 0 && *stride != dense)
    return INVALID("strides[0] is %" PRIu64 ", but dimension 0 has adjacent elements; leave it 0, "
                   "and give a row's pitch in strides[1]",
                   *stride);
  if (axis > 0 && (*stride % ALIGNMENT || *stride >= STRIDE_LIMIT))
    return INVALID("strides[%u] comes to %" PRIu64 " bytes, but must be a multiple of %d, below "
                   "2^40; pad the rows, as rein_buffer_create_pitched does",
                   axis, *stride, ALIGNMENT);
  return REIN_OK;
}

/* The driver numbers these sizes from 1, starting with `smallest`. */
static rein_status encode_size(const char *field, uint32_t bytes, uint32_t smallest, int *code) {
  for (*code = 0; *code <= 3; ++*code)
    if (bytes == (*code ? smallest << (*code - 1) : 0)) return REIN_OK;
  return INVALID("%s is %u, but must be 0, %u, %u or %u", field, bytes, smallest, 2 * smallest,
                 4 * smallest);
}

static rein_status check_tile(const rein_tensor_map_desc *desc, unsigned element_size,
                              const rn_device *device) {
  uint64_t row = (uint64_t)desc->box[0] * element_size, bytes = row;
  if (row % ALIGNMENT)
    return INVALID("box[0] covers %" PRIu64 " bytes, but a tile's row must be a multiple of %d",
                   row, ALIGNMENT);
  if (desc->swizzle_bytes && row > desc->swizzle_bytes)
    return INVALID("box[0] covers %" PRIu64
                   " bytes, but a tile's row must fit in its swizzle of %u",
                   row, desc->swizzle_bytes);
  if (is_im2col(desc)) bytes *= desc->box[1];
  for (unsigned axis = 1; !is_im2col(desc) && axis < desc->rank; axis++)
    bytes *= (desc->box[axis] + desc->steps[axis] - 1) / desc->steps[axis];
  if (bytes > (uint64_t)device->max_shared_bytes)
    return INVALID("a tile has %" PRIu64 " bytes, but a block on %s has %d of shared memory", bytes,
                   device->name, device->max_shared_bytes);
  return REIN_OK;
}

static rein_status complete(rein_tensor_map_desc *desc, const rn_format_info *format) {
  if (desc->flags & ~(unsigned)(REIN_TENSOR_MAP_FILL_NAN | REIN_TENSOR_MAP_IM2COL))
    return INVALID("0x%x is not a set of tensor map flags", desc->flags);
  if (desc->flags & REIN_TENSOR_MAP_FILL_NAN && !format->is_float)
    return INVALID("REIN_TENSOR_MAP_FILL_NAN is for floats, not %s", format->name);
  unsigned least_rank = is_im2col(desc) ? 3 : 1;
  if (desc->rank < least_rank || desc->rank > REIN_TENSOR_MAX_RANK)
    return INVALID("`rank` is %u, but must be %u to %d", desc->rank, least_rank,
                   REIN_TENSOR_MAX_RANK);
  for (unsigned axis = 0; axis < REIN_TENSOR_MAX_RANK; axis++)
    REIN_TRY(complete_axis(desc, axis, format->size));
  for (unsigned axis = 0; axis < RN_COUNT(desc->lower_corner); axis++)
    REIN_TRY(check_corners(desc, axis));
  return REIN_OK;
}

static rein_status check_memory(const rein_tensor_map_desc *desc, const rn_buffer *buffer) {
  if (buffer->address % ALIGNMENT)
    return INVALID("a tensor must start at a multiple of %d bytes, but %s is at 0x%llx", ALIGNMENT,
                   RN_NAME(buffer), buffer->address);
  uint64_t end = desc->strides[0];
  for (unsigned axis = 0; axis < desc->rank; axis++)
    end = rn_reach(end, desc->shape[axis] - 1, desc->strides[axis]);
  return rn_buffer_check(buffer, buffer->resource.context, 0, end, RN_ADDRESS);
}

rein_status rein_tensor_map_create(rein_buffer buffer, const rein_tensor_map_desc *desc,
                                   rein_tensor_map *map) {
  RN_OUTPUT(map);
  RN_REQUIRE(desc);
  RN_DESCRIPTOR(rein_tensor_map_desc, tensor, desc);
  RN_PIN(buffer, memory, buffer);
  rn_context *context = memory->resource.context;
  RN_ENTER(context);
  const rn_format_info *format;
  int swizzle, promotion;
  REIN_TRY(rn_format_find(tensor.format, &format));
  REIN_TRY(complete(&tensor, format));
  REIN_TRY(encode_size("swizzle_bytes", tensor.swizzle_bytes, 32, &swizzle));
  REIN_TRY(encode_size("l2_promotion_bytes", tensor.l2_promotion_bytes, 64, &promotion));
  REIN_TRY(check_tile(&tensor, format->size, context->device));
  REIN_TRY(check_memory(&tensor, memory));
  REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_TENSOR_MAPS));

  RN_OWNED rn_tensor_map *self = NULL;
  REIN_TRY(rn_accessor_new(&map_class, memory->owner, tensor.label, &self));
  int fill = tensor.flags & REIN_TENSOR_MAP_FILL_NAN
                 ? RN_CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                 : RN_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  if (is_im2col(&tensor))
    REIN_TRY(RN_CALL(context, cuTensorMapEncodeIm2col, &self->map, format->tensor_type, tensor.rank,
                     (void *)(uintptr_t)memory->address, tensor.shape, tensor.strides + 1,
                     tensor.lower_corner, tensor.upper_corner, tensor.box[0], tensor.box[1],
                     tensor.steps, RN_CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, promotion, fill));
  else
    REIN_TRY(RN_CALL(context, cuTensorMapEncodeTiled, &self->map, format->tensor_type, tensor.rank,
                     (void *)(uintptr_t)memory->address, tensor.shape, tensor.strides + 1,
                     tensor.box, tensor.steps, RN_CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, promotion,
                     fill));
  return RN_PUBLISH(RN_RETAIN(self), map);
}

rein_status rein_tensor_map_raw(rein_tensor_map map, rein_tensor_map_bytes *raw) {
  RN_OUTPUT(raw);
  RN_PIN(tensor_map, self, map);
  REIN_TRY(rn_accessor_expose(self));
  memcpy(raw, &self->map, sizeof *raw);
  return REIN_OK;
}
