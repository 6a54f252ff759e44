/* The copies that are other spellings of cuMemcpy3DAsync: with one row of an array, between peers,
 * and in batches. */
#include "cpu/driver/array.h"
#include "cpu/driver/stream.h"

static rn_cu_copy_side in_array(rn_cu_array array, size_t offset) {
  return (rn_cu_copy_side){
      .memory_type = RN_CU_MEMORYTYPE_ARRAY, .array = array, .x_bytes = offset};
}

static rn_cu_copy_side in_memory(rn_cu_address address) {
  return (rn_cu_copy_side){.memory_type = RN_CU_MEMORYTYPE_UNIFIED, .address = address};
}

static rein_status copy_row(rn_cu_copy_side to, rn_cu_copy_side from, size_t size) {
  return rn_sw_cuMemcpy3D(&(rn_cu_copy_3d){from, to, size, 1, 1});
}

rein_status rn_sw_cuMemcpyHtoA(rn_cu_array to, size_t to_offset, const void *from, size_t size) {
  return copy_row(in_array(to, to_offset), in_memory((uintptr_t)from), size);
}

rein_status rn_sw_cuMemcpyAtoH(void *to, rn_cu_array from, size_t from_offset, size_t size) {
  return copy_row(in_memory((uintptr_t)to), in_array(from, from_offset), size);
}

rein_status rn_sw_cuMemcpyDtoA(rn_cu_array to, size_t to_offset, rn_cu_address from, size_t size) {
  rn_cu_copy_side device = {.memory_type = RN_CU_MEMORYTYPE_DEVICE, .address = from};
  return copy_row(in_array(to, to_offset), device, size);
}

rein_status rn_sw_cuMemcpyAtoD(rn_cu_address to, rn_cu_array from, size_t from_offset,
                               size_t size) {
  rn_cu_copy_side device = {.memory_type = RN_CU_MEMORYTYPE_DEVICE, .address = to};
  return copy_row(device, in_array(from, from_offset), size);
}

rein_status rn_sw_cuMemcpyAtoA(rn_cu_array to, size_t to_offset, rn_cu_array from,
                               size_t from_offset, size_t size) {
  return copy_row(in_array(to, to_offset), in_array(from, from_offset), size);
}

rein_status rn_sw_cuMemcpyHtoAAsync(rn_cu_array to, size_t to_offset, const void *from, size_t size,
                                    rn_cu_stream stream) {
  return rn_sw_cuMemcpy3DAsync(
      &(rn_cu_copy_3d){in_memory((uintptr_t)from), in_array(to, to_offset), size, 1, 1}, stream);
}

rein_status rn_sw_cuMemcpyAtoHAsync(void *to, rn_cu_array from, size_t from_offset, size_t size,
                                    rn_cu_stream stream) {
  return rn_sw_cuMemcpy3DAsync(
      &(rn_cu_copy_3d){in_array(from, from_offset), in_memory((uintptr_t)to), size, 1, 1}, stream);
}

static rein_status check_peers(const rn_cu_copy_3d *copy) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(copy);
  RN_SW_CONTEXT(source, copy->from.context);
  RN_SW_CONTEXT(target, copy->to.context);
  return REIN_OK;
}

rein_status rn_sw_cuMemcpy3DPeer(const rn_cu_copy_3d *copy) {
  REIN_TRY(check_peers(copy));
  return rn_sw_cuMemcpy3D(copy);
}

rein_status rn_sw_cuMemcpy3DPeerAsync(const rn_cu_copy_3d *copy, rn_cu_stream stream) {
  REIN_TRY(check_peers(copy));
  return rn_sw_cuMemcpy3DAsync(copy, stream);
}

static rein_status check_batch(size_t count, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  RN_SW_CHECK(queue != queue->context->legacy, "a batch cannot go on the legacy stream");
  RN_SW_CHECK(count, "the batch is empty");
  return REIN_OK;
}

/* Any copy is done with pageable memory when its call returns, which satisfies every order. */
static rein_status check_hints(int source_order, unsigned flags) {
  RN_SW_CHECK(source_order >= RN_CU_MEMCPY_SRC_ACCESS_ORDER_STREAM &&
                  source_order <= RN_CU_MEMCPY_SRC_ACCESS_ORDER_ANY,
              "there is no access order %d", source_order);
  return rn_sw_check_flags(flags, RN_CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE);
}

static rein_status check_attributes(const rn_cu_copy_attributes *attributes, const size_t *starts,
                                    size_t count, size_t copies) {
  RN_SW_CHECK(attributes && starts && count, "the batch has no attributes");
  for (size_t i = 0; i < count; i++) {
    RN_SW_CHECK(starts[i] < copies && (i ? starts[i] > starts[i - 1] : starts[i] == 0),
                "the attributes must start at copy 0, and go up within the batch");
    REIN_TRY(check_hints(attributes[i].source_order, attributes[i].flags));
  }
  return REIN_OK;
}

static rein_status note_failure(rein_status status, size_t index, size_t *failed) {
  if (failed) *failed = status == REIN_OK ? SIZE_MAX : index;
  return status;
}

rein_status rn_sw_cuMemcpyBatchAsync(rn_cu_address *to, rn_cu_address *from, size_t *sizes,
                                     size_t count, rn_cu_copy_attributes *attributes,
                                     size_t *starts, size_t attribute_count, size_t *failed,
                                     rn_cu_stream stream) {
  if (failed) *failed = SIZE_MAX;
  REIN_TRY(check_batch(count, stream));
  RN_SW_CHECK(to && from && sizes, "one of the batch's lists is NULL");
  REIN_TRY(check_attributes(attributes, starts, attribute_count, count));
  for (size_t i = 0; i < count; i++)
    REIN_TRY(note_failure(rn_sw_cuMemcpyAsync(to[i], from[i], sizes[i], stream), i, failed));
  return REIN_OK;
}

rein_status rn_sw_cuMemcpyBatchAsync_v2(rn_cu_address *to, rn_cu_address *from, size_t *sizes,
                                        size_t count, rn_cu_copy_attributes *attributes,
                                        size_t *starts, size_t attribute_count,
                                        rn_cu_stream stream) {
  return rn_sw_cuMemcpyBatchAsync(to, from, sizes, count, attributes, starts, attribute_count, NULL,
                                  stream);
}

/* If the side is an array, its texels are the copy's elements. */
static rein_status find_element_size(const rn_cu_batched_side *side, size_t *size) {
  RN_SW_ENTER();
  if (side->type == RN_CU_MEMCPY_OPERAND_TYPE_POINTER) return REIN_OK;
  RN_SW_CHECK(side->type == RN_CU_MEMCPY_OPERAND_TYPE_ARRAY, "there is no operand type %d",
              side->type);
  const rn_sw_array *array;
  REIN_TRY(rn_sw_find_array(side->array, false, &array));
  size_t own = rn_texel_bytes(array->layout.format);
  RN_SW_CHECK(!*size || *size == own, "the arrays' elements differ in size");
  *size = own;
  return REIN_OK;
}

/* What overflows comes out too large for any memory. */
static size_t bytes_of(size_t elements, size_t size) {
  return elements > SIZE_MAX / size ? SIZE_MAX : elements * size;
}

static rn_cu_copy_side side_in_bytes(const rn_cu_batched_side *side, const size_t extent[3],
                                     size_t size) {
  rn_cu_copy_side found;
  if (side->type == RN_CU_MEMCPY_OPERAND_TYPE_ARRAY) {
    found = in_array(side->array, bytes_of(side->offset[0], size));
    found.y = side->offset[1];
    found.z = side->offset[2];
  } else {
    found = in_memory(side->address);
    found.pitch = bytes_of(side->lengths[0] ? side->lengths[0] : extent[0], size);
    found.height = side->lengths[1] ? side->lengths[1] : extent[1];
  }
  return found;
}

static rein_status submit_box(const rn_cu_batched_copy *copy, rn_cu_stream stream) {
  const size_t *extent = copy->extent;
  size_t size = 0;
  RN_SW_CHECK(extent[0] && extent[1] && extent[2], "the copy covers no bytes");
  REIN_TRY(check_hints(copy->source_order, copy->flags));
  REIN_TRY(find_element_size(&copy->from, &size));
  REIN_TRY(find_element_size(&copy->to, &size));
  if (!size) size = 1;
  return rn_sw_cuMemcpy3DAsync(&(rn_cu_copy_3d){side_in_bytes(&copy->from, extent, size),
                                                side_in_bytes(&copy->to, extent, size),
                                                bytes_of(extent[0], size), extent[1], extent[2]},
                               stream);
}

rein_status rn_sw_cuMemcpy3DBatchAsync(size_t count, rn_cu_batched_copy *copies, size_t *failed,
                                       unsigned long long flags, rn_cu_stream stream) {
  if (failed) *failed = SIZE_MAX;
  REIN_TRY(check_batch(count, stream));
  RN_SW_REQUIRE(copies);
  REIN_TRY(rn_sw_check_flags(flags, 0));
  for (size_t i = 0; i < count; i++)
    REIN_TRY(note_failure(submit_box(&copies[i], stream), i, failed));
  return REIN_OK;
}

rein_status rn_sw_cuMemcpy3DBatchAsync_v2(size_t count, rn_cu_batched_copy *copies,
                                          unsigned long long flags, rn_cu_stream stream) {
  return rn_sw_cuMemcpy3DBatchAsync(count, copies, NULL, flags, stream);
}
