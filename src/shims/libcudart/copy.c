/* Copies and fills. Where `stream` is a pointer, NULL asks for the call that blocks. */
#include "shims/libcudart/copy.h"

#include "shims/libcudart/format.h"
#include "shims/libcudart/registry.h"

#define BAD_DIRECTION RN_RT_ERROR(InvalidMemcpyDirection)

static int memory_type(rn_rt_direction direction, bool is_target) {
  if (direction == RN_RT_INFERRED) return RN_CU_MEMORYTYPE_UNIFIED;
  rn_rt_direction also = is_target ? RN_RT_HOST_TO_DEVICE : RN_RT_DEVICE_TO_HOST;
  return direction == RN_RT_DEVICE_TO_DEVICE || direction == also ? RN_CU_MEMORYTYPE_DEVICE
                                                                  : RN_CU_MEMORYTYPE_HOST;
}

/* `side` counts its x in bytes. */
static rein_status convert_side(const rn_rt_copy_side *side, rn_rt_direction direction,
                                bool is_target, rn_cu_copy_side *out) {
  int type = memory_type(direction, is_target);
  if (direction > RN_RT_INFERRED) return BAD_DIRECTION;
  if (side->array && type == RN_CU_MEMORYTYPE_HOST) return BAD_DIRECTION;
  *out = (rn_cu_copy_side){.x_bytes = side->x,
                           .y = side->y,
                           .z = side->z,
                           .memory_type = side->array ? RN_CU_MEMORYTYPE_ARRAY : type,
                           .array = side->array,
                           .pitch = side->memory.pitch,
                           .height = side->memory.height};
  if (type == RN_CU_MEMORYTYPE_HOST)
    out->host = side->memory.pointer;
  else
    out->address = rn_rt_address(side->memory.pointer);
  return REIN_OK;
}

/* `copy` counts in bytes throughout. */
static rein_status convert(const rn_rt_copy_3d *copy, rn_cu_copy_3d *out) {
  *out = (rn_cu_copy_3d){.width_bytes = copy->extent.width,
                         .height = copy->extent.height,
                         .depth = copy->extent.depth};
  REIN_TRY(convert_side(&copy->from, copy->direction, false, &out->from));
  REIN_TRY(convert_side(&copy->to, copy->direction, true, &out->to));
  bool has_rows = out->height > 1 || out->depth > 1;
  if (has_rows && ((!copy->from.array && out->from.pitch < out->width_bytes) ||
                   (!copy->to.array && out->to.pitch < out->width_bytes)))
    return RN_RT_ERROR(InvalidPitchValue);
  return REIN_OK;
}

/* The size of the elements that a copy's width counts. */
static rein_status element_bytes(rn_cu_array from, rn_cu_array to, size_t *bytes) {
  size_t from_bytes = 0, to_bytes = 0;
  if (from) REIN_TRY(rn_rt_element_bytes(from, &from_bytes));
  if (to) REIN_TRY(rn_rt_element_bytes(to, &to_bytes));
  RN_RT_REQUIRE(!from || !to || from_bytes == to_bytes);
  *bytes = from ? from_bytes : to ? to_bytes : 1;
  return REIN_OK;
}

rein_status rn_rt_copy_to_driver(const rn_rt_copy_3d *copy, rn_cu_copy_3d *out) {
  RN_RT_REQUIRE(copy);
  if (copy->extent.width && copy->extent.height && copy->extent.depth)
    RN_RT_REQUIRE(!copy->from.array != !copy->from.memory.pointer &&
                  !copy->to.array != !copy->to.memory.pointer);
  size_t bytes;
  REIN_TRY(element_bytes(copy->from.array, copy->to.array, &bytes));
  rn_rt_copy_3d scaled = *copy;
  RN_RT_REQUIRE(
      !__builtin_mul_overflow(copy->extent.width, bytes, &scaled.extent.width) &&
      !__builtin_mul_overflow(copy->from.x, copy->from.array ? bytes : 1, &scaled.from.x) &&
      !__builtin_mul_overflow(copy->to.x, copy->to.array ? bytes : 1, &scaled.to.x));
  return convert(&scaled, out);
}

static rn_rt_copy_side restore_side(const rn_cu_copy_side *side, size_t element) {
  rn_rt_copy_side out = {.x = side->x_bytes, .y = side->y, .z = side->z};
  if (side->memory_type == RN_CU_MEMORYTYPE_ARRAY) {
    out.array = side->array;
    out.x /= element;
    return out;
  }
  bool is_host = side->memory_type == RN_CU_MEMORYTYPE_HOST;
  out.memory = (rn_rt_pitched){.pointer = is_host ? side->host : rn_rt_pointer(side->address),
                               .pitch = side->pitch,
                               .height = side->height};
  return out;
}

rein_status rn_rt_copy_from_driver(const rn_cu_copy_3d *copy, rn_rt_copy_3d *out) {
  int from = copy->from.memory_type, to = copy->to.memory_type;
  size_t bytes;
  REIN_TRY(element_bytes(from == RN_CU_MEMORYTYPE_ARRAY ? copy->from.array : NULL,
                         to == RN_CU_MEMORYTYPE_ARRAY ? copy->to.array : NULL, &bytes));
  *out = (rn_rt_copy_3d){restore_side(&copy->from, bytes), restore_side(&copy->to, bytes),
                         .extent = {copy->width_bytes / bytes, copy->height, copy->depth}};
  if (from == RN_CU_MEMORYTYPE_UNIFIED || to == RN_CU_MEMORYTYPE_UNIFIED)
    out->direction = RN_RT_INFERRED;
  else if (from == RN_CU_MEMORYTYPE_HOST)
    out->direction = to == RN_CU_MEMORYTYPE_HOST ? RN_RT_HOST_TO_HOST : RN_RT_HOST_TO_DEVICE;
  else
    out->direction = to == RN_CU_MEMORYTYPE_HOST ? RN_RT_DEVICE_TO_HOST : RN_RT_DEVICE_TO_DEVICE;
  return REIN_OK;
}

static rn_rt_copy_side in_memory(void *pointer, size_t pitch) {
  return (rn_rt_copy_side){.memory = {.pointer = pointer, .pitch = pitch}};
}

static rn_rt_copy_side in_array(rn_cu_array array, size_t x_bytes, size_t y) {
  return (rn_rt_copy_side){.array = array, .x = x_bytes, .y = y};
}

rein_status rn_rt_flat_copy(void *to, void *from, size_t size, rn_rt_direction direction,
                            rn_cu_copy_3d *out) {
  return convert(&(rn_rt_copy_3d){in_memory(from, 0), in_memory(to, 0), {size, 1, 1}, direction},
                 out);
}

static rein_status run(const rn_cu_copy_3d *copy, const rn_cu_stream *stream) {
  if (!copy->width_bytes || !copy->height || !copy->depth) return REIN_OK;
  return stream ? DRIVER->cuMemcpy3DAsync(copy, *stream) : DRIVER->cuMemcpy3D(copy);
}

static rein_status copy_rows(rn_rt_copy_side to, rn_rt_copy_side from, size_t width, size_t height,
                             rn_rt_direction direction, const rn_cu_stream *stream) {
  rn_cu_copy_3d copy;
  to.memory.height = from.memory.height = height;
  REIN_TRY(convert(&(rn_rt_copy_3d){from, to, {width, height, 1}, direction}, &copy));
  RN_RT_REQUIRE(!height || ((to.array || to.memory.pitch >= width) &&
                            (from.array || from.memory.pitch >= width)));
  return run(&copy, stream);
}

static rein_status copy_flat(void *to, void *from, size_t size, rn_rt_direction direction,
                             const rn_cu_stream *stream) {
  if (direction > RN_RT_INFERRED) return BAD_DIRECTION;
  if (!size) return REIN_OK;
  rn_cu_address target = rn_rt_address(to), source = rn_rt_address(from);
  switch (direction) {
  case RN_RT_HOST_TO_DEVICE:
    return stream ? DRIVER->cuMemcpyHtoDAsync(target, from, size, *stream)
                  : DRIVER->cuMemcpyHtoD(target, from, size);
  case RN_RT_DEVICE_TO_HOST:
    return stream ? DRIVER->cuMemcpyDtoHAsync(to, source, size, *stream)
                  : DRIVER->cuMemcpyDtoH(to, source, size);
  case RN_RT_DEVICE_TO_DEVICE:
    return stream ? DRIVER->cuMemcpyDtoDAsync(target, source, size, *stream)
                  : DRIVER->cuMemcpyDtoD(target, source, size);
  default:
    return stream ? DRIVER->cuMemcpyAsync(target, source, size, *stream)
                  : DRIVER->cuMemcpy(target, source, size);
  }
}

RN_RT_TRANSFER(cudaMemcpy, (void *, to), (void *, from), (size_t, size),
               (rn_rt_direction, direction)) {
  return copy_flat(to, from, size, direction, stream);
}

rein_status rn_rt_symbol_range(const void *symbol, size_t offset, size_t size, bool is_target,
                               rn_rt_direction direction, void **pointer) {
  rn_cu_address address;
  size_t whole;
  REIN_TRY(rn_rt_variable(symbol, &address, &whole));
  RN_RT_REQUIRE(offset <= whole && size <= whole - offset);
  if (memory_type(direction, is_target) == RN_CU_MEMORYTYPE_HOST) return BAD_DIRECTION;
  *pointer = rn_rt_pointer(address + offset);
  return REIN_OK;
}

RN_RT_TRANSFER(cudaMemcpyToSymbol, (const void *, symbol), (void *, from), (size_t, size),
               (size_t, offset), (rn_rt_direction, direction)) {
  void *to = NULL;
  if (size) REIN_TRY(rn_rt_symbol_range(symbol, offset, size, true, direction, &to));
  return copy_flat(to, from, size, direction, stream);
}

RN_RT_TRANSFER(cudaMemcpyFromSymbol, (void *, to), (const void *, symbol), (size_t, size),
               (size_t, offset), (rn_rt_direction, direction)) {
  void *from = NULL;
  if (size) REIN_TRY(rn_rt_symbol_range(symbol, offset, size, false, direction, &from));
  return copy_flat(to, from, size, direction, stream);
}

RN_RT_TRANSFER(cudaMemcpy2D, (void *, to), (size_t, to_pitch), (void *, from), (size_t, from_pitch),
               (size_t, width), (size_t, height), (rn_rt_direction, direction)) {
  return copy_rows(in_memory(to, to_pitch), in_memory(from, from_pitch), width, height, direction,
                   stream);
}

RN_RT_TRANSFER(cudaMemcpy2DToArray, (rn_cu_array, to), (size_t, x), (size_t, y), (void *, from),
               (size_t, pitch), (size_t, width), (size_t, height), (rn_rt_direction, direction)) {
  if (!to) return REIN_ERROR_INVALID_HANDLE;
  return copy_rows(in_array(to, x, y), in_memory(from, pitch), width, height, direction, stream);
}

RN_RT_TRANSFER(cudaMemcpy2DFromArray, (void *, to), (size_t, pitch), (rn_cu_array, from),
               (size_t, x), (size_t, y), (size_t, width), (size_t, height),
               (rn_rt_direction, direction)) {
  if (!from) return REIN_ERROR_INVALID_HANDLE;
  return copy_rows(in_memory(to, pitch), in_array(from, x, y), width, height, direction, stream);
}

RN_RT_STREAM_CALL(cudaMemcpy2DArrayToArray, ptds, (rn_cu_array, to), (size_t, to_x), (size_t, to_y),
                  (rn_cu_array, from), (size_t, from_x), (size_t, from_y), (size_t, width),
                  (size_t, height), (rn_rt_direction, direction)) {
  return copy_rows(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height,
                   direction, NULL);
}

/* The oldest copies take an array for one run of bytes, which wraps from row to row. */
static rein_status row_bytes(const rn_rt_copy_side *side, size_t *bytes) {
  *bytes = SIZE_MAX;
  if (!side->array) return REIN_OK;
  rn_cu_array_shape shape;
  REIN_TRY(DRIVER->cuArray3DGetDescriptor(&shape, side->array));
  REIN_TRY(rn_rt_element_bytes(side->array, bytes));
  *bytes *= shape.width;
  RN_RT_REQUIRE(side->x < *bytes);
  return REIN_OK;
}

static void advance(rn_rt_copy_side *side, size_t row, size_t bytes) {
  if (side->array) {
    side->y += (side->x + bytes) / row;
    side->x = (side->x + bytes) % row;
  } else {
    side->memory.pointer = rn_rt_pointer(rn_rt_address(side->memory.pointer) + bytes);
  }
}

static rein_status copy_wrapping(rn_rt_copy_side to, rn_rt_copy_side from, size_t size,
                                 rn_rt_direction direction, const rn_cu_stream *stream) {
  size_t to_row, from_row;
  REIN_TRY(row_bytes(&to, &to_row));
  REIN_TRY(row_bytes(&from, &from_row));
  while (size) {
    size_t width = RN_MIN(size, RN_MIN(to_row - to.x, from_row - from.x));
    bool whole_rows = (!to.array || width == to_row) && (!from.array || width == from_row);
    size_t height = whole_rows ? size / width : 1;
    to.memory.pitch = from.memory.pitch = width;
    REIN_TRY(copy_rows(to, from, width, height, direction, stream));
    advance(&to, to_row, width * height);
    advance(&from, from_row, width * height);
    size -= width * height;
  }
  return REIN_OK;
}

RN_RT_TRANSFER(cudaMemcpyToArray, (rn_cu_array, to), (size_t, x), (size_t, y), (void *, from),
               (size_t, size), (rn_rt_direction, direction)) {
  return copy_wrapping(in_array(to, x, y), in_memory(from, 0), size, direction, stream);
}

RN_RT_TRANSFER(cudaMemcpyFromArray, (void *, to), (rn_cu_array, from), (size_t, x), (size_t, y),
               (size_t, size), (rn_rt_direction, direction)) {
  return copy_wrapping(in_memory(to, 0), in_array(from, x, y), size, direction, stream);
}

RN_RT_STREAM_CALL(cudaMemcpyArrayToArray, ptds, (rn_cu_array, to), (size_t, to_x), (size_t, to_y),
                  (rn_cu_array, from), (size_t, from_x), (size_t, from_y), (size_t, size),
                  (rn_rt_direction, direction)) {
  return copy_wrapping(in_array(to, to_x, to_y), in_array(from, from_x, from_y), size, direction,
                       NULL);
}

RN_RT_TRANSFER(cudaMemcpy3D, (const rn_rt_copy_3d *, copy)) {
  rn_cu_copy_3d converted;
  REIN_TRY(rn_rt_copy_to_driver(copy, &converted));
  return run(&converted, stream);
}

RN_RT_TRANSFER(cudaMemcpyPeer, (rn_cu_address, to), (int, to_device), (rn_cu_address, from),
               (int, from_device), (size_t, size)) {
  rn_cu_context target, source;
  REIN_TRY(rn_rt_primary_context(to_device, &target));
  REIN_TRY(rn_rt_primary_context(from_device, &source));
  if (!size) return REIN_OK;
  return stream ? DRIVER->cuMemcpyPeerAsync(to, target, from, source, size, *stream)
                : DRIVER->cuMemcpyPeer(to, target, from, source, size);
}

RN_RT_TRANSFER(cudaMemcpy3DPeer, (const rn_rt_peer_copy_3d *, copy)) {
  RN_RT_REQUIRE(copy);
  rn_cu_context target, source;
  REIN_TRY(rn_rt_primary_context(copy->to_device, &target));
  REIN_TRY(rn_rt_primary_context(copy->from_device, &source));
  rn_cu_copy_3d converted;
  REIN_TRY(rn_rt_copy_to_driver(
      &(rn_rt_copy_3d){copy->from, copy->to, copy->extent, RN_RT_DEVICE_TO_DEVICE}, &converted));
  converted.to.context = target;
  converted.from.context = source;
  return stream ? DRIVER->cuMemcpy3DPeerAsync(&converted, *stream)
                : DRIVER->cuMemcpy3DPeer(&converted);
}

RN_RT_TRANSFER(cudaMemset, (rn_cu_address, to), (int, value), (size_t, size)) {
  if (!size) return REIN_OK;
  return stream ? DRIVER->cuMemsetD8Async(to, (unsigned char)value, size, *stream)
                : DRIVER->cuMemsetD8(to, (unsigned char)value, size);
}

static rein_status fill_rows(rn_cu_address to, size_t pitch, int value, size_t width, size_t height,
                             const rn_cu_stream *stream) {
  if (!width || !height) return REIN_OK;
  return stream ? DRIVER->cuMemsetD2D8Async(to, pitch, (unsigned char)value, width, height, *stream)
                : DRIVER->cuMemsetD2D8(to, pitch, (unsigned char)value, width, height);
}

RN_RT_TRANSFER(cudaMemset2D, (rn_cu_address, to), (size_t, pitch), (int, value), (size_t, width),
               (size_t, height)) {
  return fill_rows(to, pitch, value, width, height, stream);
}

RN_RT_TRANSFER(cudaMemset3D, (rn_rt_pitched, to), (int, value), (rn_rt_extent, extent)) {
  if (!extent.width || !extent.height) return REIN_OK;
  RN_RT_REQUIRE(extent.depth <= 1 || extent.height <= to.height);
  for (size_t z = 0; z < extent.depth; z++)
    REIN_TRY(fill_rows(rn_rt_address(to.pointer) + z * to.height * to.pitch, to.pitch, value,
                       extent.width, extent.height, stream));
  return REIN_OK;
}
