/* rein_copy_box(): copies in up to three dimensions between buffers, arrays and the host. */
#include <rein/pitched.h>

#include <inttypes.h>

#include "memory/buffer.h"
#include "memory/pointer.h"
#include "memory/texture/array.h"
#include "memory/transfer/copy.h"
#include "object/descriptor.h"

#define INVALID(...) RN_FAIL(REIN_ERROR_INVALID_VALUE, __VA_ARGS__)

typedef struct box {
  rn_context *context;
  uint64_t size[3]; /* bytes, rows, slices */
} box;

/* One end of the copy. In linear memory, `side` starts at the box's first byte. */
typedef struct box_end {
  rn_pin pin;
  rn_resource *memory; /* NULL for the host's */
  rn_cu_copy_side side;
  uint64_t span; /* from its first byte to the end of its last */
} box_end;

static void unpin_end(box_end *end) {
  rn_unpin(&end->pin);
}

static bool is_empty(const box *copy) {
  return !copy->size[0] || !copy->size[1] || !copy->size[2];
}

static rein_status check_within(const box *copy, int axis, uint64_t start, uint64_t limit,
                                const char *whole) {
  static const char *const units[] = {"bytes", "rows", "slices"};
  if (start <= limit && copy->size[axis] <= limit - start) return REIN_OK;
  return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS,
                 "%" PRIu64 " %s at %c = %" PRIu64 " run past the end of %s, which has %" PRIu64,
                 copy->size[axis], units[axis], "xyz"[axis], start, whole, limit);
}

static rein_status read_array(const box *copy, const rein_place_desc *place,
                              rn_buffer_access access, box_end *end) {
  REIN_TRY(rn_handle_pin(place->array.id, RN_KIND_array, &end->pin));
  rn_array *array = end->pin.object;
  REIN_TRY(rn_same_context(&array->object, array->resource.context, copy->context));
  if (access == RN_WRITE && array->read_only)
    return RN_FAIL(REIN_ERROR_NOT_PERMITTED,
                   "%s was registered as read-only, so it cannot be written", RN_NAME(array));
  if (place->pitch || place->slice_rows)
    return INVALID("an array has a layout of its own; leave `pitch` and `slice_rows` zero");
  if (place->x % array->texel.size || copy->size[0] % array->texel.size)
    return INVALID("x and the box's width are in bytes, and must be multiples of the %u-byte "
                   "elements of %s",
                   array->texel.size, RN_NAME(array));
  REIN_TRY(check_within(copy, 0, place->x, array->extent[0] * array->texel.size, RN_NAME(array)));
  REIN_TRY(check_within(copy, 1, place->y, array->extent[1], RN_NAME(array)));
  REIN_TRY(check_within(copy, 2, place->z, array->extent[2], RN_NAME(array)));
  end->memory = array->owner;
  end->side = (rn_cu_copy_side){.memory_type = RN_CU_MEMORYTYPE_ARRAY,
                                .array = array->raw,
                                .x_bytes = place->x,
                                .y = place->y,
                                .z = place->z};
  return REIN_OK;
}

/* Leaves the box's offset in `side.address`. */
static rein_status read_rows(const box *copy, const rein_place_desc *place, box_end *end) {
  const uint64_t *size = copy->size;
  uint64_t pitch = place->pitch ? place->pitch : size[0];
  uint64_t rows = place->slice_rows ? place->slice_rows : size[1];
  if (is_empty(copy)) return REIN_OK;
  if (pitch > INT32_MAX)
    return INVALID("the pitch is %" PRIu64 ", but must be below 2 GiB; use rein_copy for each row",
                   pitch);
  if (place->pitch || place->y || place->z || size[1] > 1 || size[2] > 1)
    REIN_TRY(check_within(copy, 0, place->x, pitch, "a row (`pitch`)"));
  if (place->slice_rows || place->z || size[2] > 1)
    REIN_TRY(check_within(copy, 1, place->y, rows, "a slice (`slice_rows`)"));
  end->side =
      (rn_cu_copy_side){.memory_type = RN_CU_MEMORYTYPE_UNIFIED,
                        .address = rn_reach(place->x, rn_reach(place->y, place->z, rows), pitch),
                        .pitch = pitch,
                        .height = size[2] > 1 ? rows : size[1]};
  end->span = rn_reach(size[0], rn_reach(size[1] - 1, size[2] - 1, rows), pitch);
  return REIN_OK;
}

static rein_status read_buffer(const box *copy, const rein_place_desc *place,
                               rn_buffer_access access, box_end *end) {
  REIN_TRY(rn_handle_pin(place->buffer.id, RN_KIND_buffer, &end->pin));
  const rn_buffer *buffer = end->pin.object;
  REIN_TRY(read_rows(copy, place, end));
  REIN_TRY(rn_buffer_check(buffer, copy->context, end->side.address, end->span, access));
  end->memory = buffer->owner;
  end->side.address += buffer->address;
  end->side.memory_type = rn_copy_memory_type(buffer->kind);
  return REIN_OK;
}

static rein_status read_host(const box *copy, const rein_place_desc *place, box_end *end) {
  REIN_TRY(read_rows(copy, place, end));
  uint64_t start = rn_reach((uintptr_t)place->host, end->side.address, 1);
  if (rn_reach(start, end->span, 1) > PTRDIFF_MAX)
    return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS, "the box runs past the end of the host's memory");
  rn_pointer_attributes attributes;
  REIN_TRY(rn_pointer_query(copy->context, start, &attributes));
  if (attributes.known && attributes.kind == REIN_MEMORY_DEVICE)
    return INVALID("%p is device memory, not host memory; wrap it with rein_buffer_wrap",
                   place->host);
  end->side.address = start;
  end->side.host = (void *)(uintptr_t)start;
  if (attributes.kind != REIN_MEMORY_MANAGED) end->side.memory_type = RN_CU_MEMORYTYPE_HOST;
  return REIN_OK;
}

static rein_status read_place(const box *copy, const rein_place_desc *given,
                              rn_buffer_access access, box_end *end) {
  RN_DESCRIPTOR(rein_place_desc, place, given);
  if (place.reserved) return INVALID("rein_place_desc.reserved is not zero");
  if (!!place.buffer.id + !!place.array.id + !!place.host != 1)
    return INVALID("set exactly one of `buffer`, `array` and `host`");
  return place.buffer.id  ? read_buffer(copy, &place, access, end)
         : place.array.id ? read_array(copy, &place, access, end)
                          : read_host(copy, &place, end);
}

static rein_status read_end(const box *copy, const rein_place_desc *given, rn_buffer_access access,
                            box_end *end) {
  rein_status status = read_place(copy, given, access, end);
  if (status != REIN_OK)
    rn_error_prefix("the copy's %s: ", access == RN_WRITE ? "destination" : "source");
  return status;
}

static bool intersect(uint64_t first, uint64_t second, uint64_t size) {
  return first < second + size && second < first + size;
}

static uint64_t row_start(const box *copy, const rn_cu_copy_side *side, uint64_t index) {
  uint64_t slice = index / copy->size[1], row = index % copy->size[1];
  return side->address + (slice * side->height + row) * side->pitch;
}

/* Boxes that interleave, such as two halves of an image, are fine. Rows come in address order. */
static bool overlap(const box *copy, const box_end *to, const box_end *from) {
  const rn_cu_copy_side *a = &to->side, *b = &from->side;
  if (a->array || b->array)
    return a->array == b->array && intersect(a->x_bytes, b->x_bytes, copy->size[0]) &&
           intersect(a->y, b->y, copy->size[1]) && intersect(a->z, b->z, copy->size[2]);
  if (a->address >= b->address + from->span || b->address >= a->address + to->span) return false;
  uint64_t rows = copy->size[1] * copy->size[2];
  for (uint64_t i = 0, j = 0; i < rows && j < rows;) {
    uint64_t first = row_start(copy, a, i), second = row_start(copy, b, j);
    if (intersect(first, second, copy->size[0])) return true;
    ++*(first < second ? &i : &j);
  }
  return false;
}

static rein_status submit(rn_work *work, const box *copy, const box_end *to, const box_end *from) {
  if (overlap(copy, to, from))
    return INVALID("the source and the destination overlap; copy through a second buffer");
  if (to->memory) REIN_TRY(rn_work_claim(work, to->memory));
  if (from->memory) REIN_TRY(rn_work_claim(work, from->memory));
  rn_cu_copy_3d whole = {from->side, to->side, copy->size[0], copy->size[1], copy->size[2]};
  REIN_TRY(RN_CALL(copy->context, cuMemcpy3DAsync, &whole, work->stream->raw));
  if (to->memory) rn_work_stamp(work, to->memory);
  if (from->memory) rn_work_stamp(work, from->memory);
  return REIN_OK;
}

rein_status rein_copy_box(rein_stream stream, const rein_place_desc *to,
                          const rein_place_desc *from, rein_dim size) {
  RN_REQUIRE(to);
  RN_REQUIRE(from);
  RN_PIN(stream, queue, stream);
  RN_AT_EXIT(unpin_end) box_end target = {0};
  RN_AT_EXIT(unpin_end) box_end source = {0};
  RN_WORK(work, queue);
  box copy = {.context = queue->context};
  REIN_TRY(rn_extent_read(size, "box", 0, copy.size));
  REIN_TRY(read_end(&copy, to, RN_WRITE, &target));
  REIN_TRY(read_end(&copy, from, RN_READ, &source));
  if (!target.memory && !source.memory)
    return INVALID("both ends of the copy are `host`; one must be a buffer or an array");
  bool blocks = !target.memory || !source.memory;
  if (blocks)
    REIN_TRY(rn_work_refuse_capture(&work, "rein_copy_box with `host`", "use a pinned buffer"));
  if (!is_empty(&copy)) REIN_TRY(submit(&work, &copy, &target, &source));
  return blocks ? rn_work_wait(&work) : REIN_OK;
}
