/* Copies and fills. Their ranges are checked when they are made and again when they run, since a
 * graph can outlive its memory. */
#include <inttypes.h>

#include "base/text.h"
#include "cpu/address_space.h"
#include "cpu/driver/memory.h"
#include "cpu/driver/queue.h"

/* A larger pageable source is not staged: the caller waits for its turn. */
#define LARGEST_STAGED (64 * RN_MIB)

/* Describes a range that is not inside one usable region. */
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

rein_status rn_sw_copy_command(uint64_t to, uint64_t from, uint64_t size, rn_sw_command *command) {
  *command = (rn_sw_command){.kind = RN_SW_COPY,
                             .copy = {to, from, size, is_pageable(to), is_pageable(from)}};
  if (!command->copy.to_pageable) REIN_TRY(check_range(to, size, true));
  return command->copy.from_pageable ? REIN_OK : check_range(from, size, false);
}

rein_status rn_sw_run_copy(const rn_sw_command *command, rn_sw_run *run) {
  uint64_t to = command->copy.to, from = command->copy.from, size = command->copy.size;
  if ((!command->copy.to_pageable && range_is_bad(to, size, true, run->queued_in, &run->fault)) ||
      (!command->copy.from_pageable &&
       range_is_bad(from, size, false, run->queued_in, &run->fault)))
    return REIN_ERROR_ILLEGAL_ADDRESS;
  memmove((void *)to, command->data ? command->data : (void *)from, size);
  rn_cpu_mark_written(to, size);
  return REIN_OK;
}

/* The driver is done with pageable memory by the time that the call returns. */
static rein_status submit_copy(rn_sw_stream *stream, uint64_t to, uint64_t from, size_t size) {
  if (!size) return REIN_OK;
  rn_sw_command command;
  REIN_TRY(rn_sw_copy_command(to, from, size, &command));
  if (stream->frontier.capture || !(command.copy.to_pageable || command.copy.from_pageable))
    return rn_sw_submit(stream, &command);
  if (!command.copy.to_pageable && size <= LARGEST_STAGED && !rn_sw_stream_idle(stream))
    command.data = rn_memdup((const void *)from, size);
  return command.data ? rn_sw_submit(stream, &command) : rn_sw_run_in_turn(stream, &command);
}

rein_status rn_sw_cuMemcpyAsync(rn_cu_address to, rn_cu_address from, size_t size,
                                rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  return submit_copy(queue, to, from, size);
}

rein_status rn_sw_cuMemcpyHtoDAsync(rn_cu_address to, const void *from, size_t size,
                                    rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  REIN_TRY(check_range(to, size, true));
  return submit_copy(queue, to, (uintptr_t)from, size);
}

rein_status rn_sw_cuMemcpyDtoHAsync(void *to, rn_cu_address from, size_t size,
                                    rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  REIN_TRY(check_range(from, size, false));
  return submit_copy(queue, (uintptr_t)to, from, size);
}

rein_status rn_sw_fill_command(uint64_t to, uint32_t value, uint32_t element_size, uint64_t count,
                               rn_sw_command *command) {
  RN_SW_CHECK(element_size == 1 || element_size == 2 || element_size == 4,
              "an element has 1, 2 or 4 bytes, not %" PRIu32, element_size);
  RN_SW_CHECK(to % element_size == 0, "0x%" PRIx64 " is not aligned to its elements", to);
  RN_SW_CHECK(count <= UINT64_MAX / element_size, "there are too many elements");
  *command = (rn_sw_command){.kind = RN_SW_FILL, .fill = {to, count, value, element_size}};
  return check_range(to, count * element_size, true);
}

rein_status rn_sw_run_fill(const rn_sw_command *command, rn_sw_run *run) {
  size_t width = command->fill.element_size, size = command->fill.count * width;
  if (range_is_bad(command->fill.to, size, true, run->queued_in, &run->fault))
    return REIN_ERROR_ILLEGAL_ADDRESS;
  char *to = (char *)command->fill.to;
  memcpy(to, &command->fill.value, width);
  for (size_t done = width, step; done < size; done += step) {
    step = RN_MIN(RN_MIN(done, size - done), 16 * RN_KIB);
    memcpy(to + done, to, step);
  }
  rn_cpu_mark_written(command->fill.to, size);
  return REIN_OK;
}

static rein_status fill(uint64_t to, uint32_t value, uint32_t element_size, size_t count,
                        rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  if (!count) return REIN_OK;
  rn_sw_command command;
  REIN_TRY(rn_sw_fill_command(to, value, element_size, count, &command));
  return rn_sw_submit(queue, &command);
}

rein_status rn_sw_cuMemsetD8Async(rn_cu_address to, unsigned char value, size_t count,
                                  rn_cu_stream stream) {
  return fill(to, value, sizeof value, count, stream);
}

rein_status rn_sw_cuMemsetD16Async(rn_cu_address to, unsigned short value, size_t count,
                                   rn_cu_stream stream) {
  return fill(to, value, sizeof value, count, stream);
}

rein_status rn_sw_cuMemsetD32Async(rn_cu_address to, unsigned value, size_t count,
                                   rn_cu_stream stream) {
  return fill(to, value, sizeof value, count, stream);
}
