/* Copies and fills. Their ranges are checked when they are made and again when they run, since a
 * graph can outlive its memory. */
#include "cpu/driver/copy.h"

#include <inttypes.h>

#include "base/text.h"
#include "cpu/driver/array.h"
#include "cpu/driver/capture.h"
#include "cpu/driver/stream.h"
#include "cpu/driver/virtual_memory.h"
#include "cpu/memory/address_space.h"

/* A pageable source up to this size is copied aside, so that the call need not wait. */
#define LARGEST_STAGED (64 * RN_MIB)

/* True, with the reason in `why`, unless the range is inside one region that allows the access. */
static bool range_is_bad(uint64_t address, uint64_t size, bool written, uint64_t queued_in,
                         rn_cu_detail *why) {
  rn_cpu_region region = {0};
  const char *problem;
  if (!rn_cpu_memory_find_as_of(queued_in, address, &region))
    problem = rn_cpu_memory_nearest_as_of(queued_in, address, &region) && region.freed
                  ? "are in memory that was freed"
                  : "are not in device memory";
  else if (size > region.size - (address - region.base))
    problem = "run past the end of their allocation";
  else if (written && region.read_only)
    problem = "are read-only";
  else
    return false;
  rn_format(why->text, sizeof why->text, "the %" PRIu64 " bytes to be %s at 0x%" PRIx64 " %s", size,
            written ? "written" : "read", address, problem);
  why->address = address;
  why->region = region.base;
  return true;
}

static rein_status check_range(uint64_t address, uint64_t size, bool written) {
  rn_cu_detail why;
  RN_SW_CHECK(!size || !range_is_bad(address, size, written, RN_CPU_NOW, &why), "%s", why.text);
  return REIN_OK;
}

static bool is_pageable(uint64_t address) {
  rn_cpu_region region;
  if (rn_cpu_memory_nearest(address, &region) && address - region.base < region.size) return false;
  return address && !rn_sw_find_reservation(address, &region);
}

/* Adds `count` steps of `step` to `*total`. False if that overflows. */
static bool advance(uint64_t *total, uint64_t count, uint64_t step) {
  uint64_t product;
  return !__builtin_mul_overflow(count, step, &product) &&
         !__builtin_add_overflow(*total, product, total);
}

static bool lies_within(uint64_t start, uint64_t size, uint64_t limit) {
  return start <= limit && size <= limit - start;
}

static rein_status check_layout(const rn_cu_copy_3d *copy, const rn_cu_copy_side *end) {
  int type = end->memory_type;
  RN_SW_CHECK(type == RN_CU_MEMORYTYPE_HOST || type == RN_CU_MEMORYTYPE_DEVICE ||
                  type == RN_CU_MEMORYTYPE_UNIFIED,
              "there is no memory type %d", type);
  RN_SW_CHECK((copy->height == 1 && copy->depth == 1) ||
                  lies_within(end->x_bytes, copy->width_bytes, end->pitch),
              "rows of %zu bytes at %zu do not fit in a pitch of %zu", copy->width_bytes,
              end->x_bytes, end->pitch);
  RN_SW_CHECK(copy->depth == 1 || end->height >= copy->height,
              "%zu rows do not fit in a slice of %zu", copy->height, end->height);
  return REIN_OK;
}

/* Describes a box of an array as the device memory that it is. */
static rein_status unwrap_array(const rn_cu_copy_3d *copy, rn_cu_copy_side *end) {
  const rn_sw_array *array;
  REIN_TRY(rn_sw_find_array(end->array, false, &array));
  rn_texture_level level = rn_level_of(&array->layout, 0);
  RN_SW_CHECK(lies_within(end->x_bytes, copy->width_bytes, level.pitch) &&
                  lies_within(end->y, copy->height, level.size[1]) &&
                  lies_within(end->z, copy->depth, level.size[2]),
              "%zu bytes x %zu x %zu at (%zu,%zu,%zu) do not fit an array of %" PRIu64
              " bytes x %u x %u",
              copy->width_bytes, copy->height, copy->depth, end->x_bytes, end->y, end->z,
              level.pitch, level.size[1], level.size[2]);
  end->memory_type = RN_CU_MEMORYTYPE_DEVICE;
  end->address = level.address;
  end->pitch = level.pitch;
  end->height = level.size[1];
  return REIN_OK;
}

static rein_status read_side(const rn_cu_copy_3d *copy, rn_cu_copy_side given, bool written,
                             rn_sw_copy_end *side) {
  if (given.memory_type == RN_CU_MEMORYTYPE_ARRAY) REIN_TRY(unwrap_array(copy, &given));
  const rn_cu_copy_side *end = &given;
  REIN_TRY(check_layout(copy, end));
  bool on_host = end->memory_type == RN_CU_MEMORYTYPE_HOST;
  uint64_t base = on_host ? (uintptr_t)end->host : end->address;
  *side = (rn_sw_copy_end){.address = base, .pitch = end->pitch, .span = copy->width_bytes};
  RN_SW_CHECK(advance(&side->slice_pitch, end->height, end->pitch) &&
                  advance(&side->address, end->z, side->slice_pitch) &&
                  advance(&side->address, end->y, end->pitch) &&
                  advance(&side->address, end->x_bytes, 1) &&
                  advance(&side->span, copy->depth - 1, side->slice_pitch) &&
                  advance(&side->span, copy->height - 1, end->pitch),
              "the copy reaches past the last address");
  side->pageable = end->memory_type != RN_CU_MEMORYTYPE_DEVICE && is_pageable(base) &&
                   is_pageable(side->address);
  return side->pageable ? REIN_OK : check_range(side->address, side->span, written);
}

static bool side_is_bad(const rn_sw_copy_end *side, bool written, rn_sw_run *run) {
  return !side->pageable &&
         range_is_bad(side->address, side->span, written, run->queued_in, &run->fault);
}

static rein_status run_copy(const rn_sw_command *command, rn_sw_run *run) {
  rn_sw_copy_end to = command->copy.to, from = command->copy.from;
  if (side_is_bad(&to, true, run) || side_is_bad(&from, false, run))
    return REIN_ERROR_ILLEGAL_ADDRESS;
  if (command->data) from.address = (uintptr_t)command->data;
  for (uint64_t slice = 0; slice < command->copy.slices; slice++)
    for (uint64_t row = 0; row < command->copy.rows; row++) {
      uint64_t target = to.address + slice * to.slice_pitch + row * to.pitch;
      uint64_t source = from.address + slice * from.slice_pitch + row * from.pitch;
      memmove((void *)target, (const void *)source, command->copy.width);
      rn_cpu_mark_written(target, command->copy.width);
    }
  return REIN_OK;
}

static uint64_t copied_bytes(const rn_sw_command *command) {
  return command->copy.width * command->copy.rows * command->copy.slices;
}

static bool is_on_host(const rn_sw_copy_end *end) {
  rn_cpu_region region;
  return end->pageable ||
         (rn_cpu_memory_nearest(end->address, &region) &&
          (region.kind == RN_CPU_MEMORY_PINNED || region.kind == RN_CPU_MEMORY_REGISTERED));
}

static void trace_copy(const rn_sw_command *command, const rn_device_span *span) {
  bool to_host = is_on_host(&command->copy.to), from_host = is_on_host(&command->copy.from);
  rn_trace_copy(span,
                to_host == from_host ? "copy"
                : to_host            ? "download"
                                     : "upload",
                copied_bytes(command));
}

static void describe_copy(const rn_sw_command *command, FILE *file) {
  fprintf(file, "\\n%" PRIu64 " bytes", copied_bytes(command));
}

static const rn_sw_command_type copy_type = {.name = "copy",
                                             .node_type = RN_CU_GRAPH_NODE_TYPE_MEMCPY,
                                             .run = run_copy,
                                             .touches_memory = true,
                                             .trace = trace_copy,
                                             .describe = describe_copy};

rein_status rn_sw_copy_command(const rn_cu_copy_3d *copy, rn_sw_command *command) {
  RN_SW_CHECK(copy->width_bytes && copy->height && copy->depth, "the copy covers no bytes");
  *command = (rn_sw_command){
      .type = &copy_type,
      .copy = {.width = copy->width_bytes, .rows = copy->height, .slices = copy->depth}};
  REIN_TRY(read_side(copy, copy->to, true, &command->copy.to));
  return read_side(copy, copy->from, false, &command->copy.from);
}

/* The driver is done with pageable memory by the time that the call returns. */
static rein_status submit_copy(rn_sw_stream *stream, const rn_cu_copy_3d *copy) {
  if (!copy->width_bytes || !copy->height || !copy->depth) return REIN_OK;
  rn_sw_command command;
  REIN_TRY(rn_sw_copy_command(copy, &command));
  const rn_sw_copy_end *to = &command.copy.to, *from = &command.copy.from;
  if (stream->capture_point.capture || !(to->pageable || from->pageable))
    return rn_sw_submit(stream, &command);
  bool one_row = from->span == copy->width_bytes;
  if (!to->pageable && one_row && from->span <= LARGEST_STAGED && !rn_sw_stream_idle(stream))
    command.data = rn_memdup((const void *)from->address, from->span);
  if (command.data) return rn_sw_submit(stream, &command);
  REIN_TRY(rn_sw_check_implicit_order(stream));
  return rn_sw_run_on_caller(stream, &command);
}

static rein_status submit_linear(rn_sw_stream *stream, uint64_t to, uint64_t from, size_t size) {
  rn_cu_copy_3d copy = {.from = {.memory_type = RN_CU_MEMORYTYPE_UNIFIED, .address = from},
                        .to = {.memory_type = RN_CU_MEMORYTYPE_UNIFIED, .address = to},
                        .width_bytes = size,
                        .height = 1,
                        .depth = 1};
  return submit_copy(stream, &copy);
}

rein_status rn_sw_cuMemcpyAsync(rn_cu_address to, rn_cu_address from, size_t size,
                                rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  return submit_linear(queue, to, from, size);
}

rein_status rn_sw_cuMemcpyHtoDAsync(rn_cu_address to, const void *from, size_t size,
                                    rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  REIN_TRY(check_range(to, size, true));
  return submit_linear(queue, to, (uintptr_t)from, size);
}

rein_status rn_sw_cuMemcpyDtoHAsync(void *to, rn_cu_address from, size_t size,
                                    rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  REIN_TRY(check_range(from, size, false));
  return submit_linear(queue, (uintptr_t)to, from, size);
}

rein_status rn_sw_cuMemcpyDtoDAsync(rn_cu_address to, rn_cu_address from, size_t size,
                                    rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  REIN_TRY(check_range(to, size, true));
  REIN_TRY(check_range(from, size, false));
  return submit_linear(queue, to, from, size);
}

rein_status rn_sw_cuMemcpy3DAsync(const rn_cu_copy_3d *copy, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  RN_SW_REQUIRE(copy);
  return submit_copy(queue, copy);
}

#define SIDE(side)                                                                                 \
  {                                                                                                \
    .x_bytes = (side).x_bytes, .y = (side).y, .memory_type = (side).memory_type,                   \
    .host = (side).host, .address = (side).address, .array = (side).array, .pitch = (side).pitch   \
  }

rein_status rn_sw_cuMemcpy2DAsync(const rn_cu_copy_2d *copy, rn_cu_stream stream) {
  RN_SW_REQUIRE(copy);
  rn_cu_copy_3d box = {SIDE(copy->from), SIDE(copy->to), copy->width_bytes, copy->height, 1};
  return rn_sw_cuMemcpy3DAsync(&box, stream);
}

static void fill_row(char *to, size_t size, uint32_t value, size_t element_size) {
  memcpy(to, &value, element_size);
  for (size_t done = element_size, step; done < size; done += step) {
    step = RN_MIN(RN_MIN(done, size - done), 16 * RN_KIB);
    memcpy(to + done, to, step);
  }
  rn_cpu_mark_written((uintptr_t)to, size);
}

static rein_status run_fill(const rn_sw_command *command, rn_sw_run *run) {
  uint64_t to = command->fill.to, pitch = command->fill.pitch, width = command->fill.width;
  if (range_is_bad(to, (command->fill.rows - 1) * pitch + width, true, run->queued_in, &run->fault))
    return REIN_ERROR_ILLEGAL_ADDRESS;
  for (uint64_t row = 0; row < command->fill.rows; row++)
    fill_row((char *)(to + row * pitch), width, command->fill.value, command->fill.element_size);
  return REIN_OK;
}

static void trace_fill(const rn_sw_command *command, const rn_device_span *span) {
  rn_trace_copy(span, "fill", command->fill.width * command->fill.rows);
}

static void describe_fill(const rn_sw_command *command, FILE *file) {
  fprintf(file, "\\n%" PRIu64 " bytes", command->fill.width * command->fill.rows);
}

static const rn_sw_command_type fill_type = {.name = "fill",
                                             .node_type = RN_CU_GRAPH_NODE_TYPE_MEMSET,
                                             .run = run_fill,
                                             .touches_memory = true,
                                             .trace = trace_fill,
                                             .describe = describe_fill};

rein_status rn_sw_fill_command(const rn_cu_fill_node *fill, rn_sw_command *command) {
  unsigned size = fill->element_size;
  uint64_t width = 0, span = 0, pitch = fill->height > 1 ? fill->pitch : 0;
  RN_SW_CHECK(fill->width && fill->height, "the fill covers no bytes");
  RN_SW_CHECK(size == 1 || size == 2 || size == 4, "an element has 1, 2 or 4 bytes, not %u", size);
  RN_SW_CHECK((fill->to | pitch) % size == 0,
              "0x%llx, or its pitch, is not aligned to its elements", fill->to);
  RN_SW_CHECK(advance(&width, fill->width, size) && advance(&span, fill->height - 1, pitch) &&
                  advance(&span, width, 1),
              "there are too many elements");
  RN_SW_CHECK(fill->height == 1 || pitch >= width, "the rows do not fit in their pitch");
  *command = (rn_sw_command){.type = &fill_type,
                             .fill = {fill->to, width, fill->height, pitch, fill->value, size}};
  return check_range(fill->to, span, true);
}

static rein_status submit_fill(const rn_cu_fill_node *fill, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  if (!fill->width || !fill->height) return REIN_OK;
  rn_sw_command command;
  REIN_TRY(rn_sw_fill_command(fill, &command));
  return rn_sw_submit(queue, &command);
}

rein_status rn_sw_cuMemsetD8Async(rn_cu_address to, unsigned char value, size_t count,
                                  rn_cu_stream stream) {
  return submit_fill(&(rn_cu_fill_node){to, 0, value, sizeof value, count, 1}, stream);
}

rein_status rn_sw_cuMemsetD16Async(rn_cu_address to, unsigned short value, size_t count,
                                   rn_cu_stream stream) {
  return submit_fill(&(rn_cu_fill_node){to, 0, value, sizeof value, count, 1}, stream);
}

rein_status rn_sw_cuMemsetD32Async(rn_cu_address to, unsigned value, size_t count,
                                   rn_cu_stream stream) {
  return submit_fill(&(rn_cu_fill_node){to, 0, value, sizeof value, count, 1}, stream);
}

rein_status rn_sw_cuMemsetD2D8Async(rn_cu_address to, size_t pitch, unsigned char value,
                                    size_t width, size_t height, rn_cu_stream stream) {
  return submit_fill(&(rn_cu_fill_node){to, pitch, value, sizeof value, width, height}, stream);
}

rein_status rn_sw_cuMemsetD2D16Async(rn_cu_address to, size_t pitch, unsigned short value,
                                     size_t width, size_t height, rn_cu_stream stream) {
  return submit_fill(&(rn_cu_fill_node){to, pitch, value, sizeof value, width, height}, stream);
}

rein_status rn_sw_cuMemsetD2D32Async(rn_cu_address to, size_t pitch, unsigned value, size_t width,
                                     size_t height, rn_cu_stream stream) {
  return submit_fill(&(rn_cu_fill_node){to, pitch, value, sizeof value, width, height}, stream);
}
