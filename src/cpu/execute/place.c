#include "cpu/execute/place.h"

#include <inttypes.h>

#include "base/error.h"
#include "cpu/execute/access.h"
#include "ptx/cxx_name.h"

uint32_t rn_shared_index(const rn_kernel *kernel, uint32_t id) {
  for (uint32_t low = 0, high = kernel->shared_count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (kernel->shared[middle].id == id) return middle;
    if (kernel->shared[middle].id < id)
      low = middle + 1;
    else
      high = middle;
  }
  return kernel->shared_count;
}

uint64_t rn_shared_size(const rn_run *run, uint32_t index) {
  const rn_kernel *kernel = run->kernel;
  return index < kernel->shared_count ? kernel->program->entities[kernel->shared[index].id].size
                                      : run->launch->dynamic_shared_bytes;
}

/* The symbol of a function's variable spells out the whole function, which is left out. */
static void name_variable(rn_place *place, const char *symbol) {
  RN_DIVERTED(attempt);
  RN_AT_EXIT(rn_cxx_name_free) rn_cxx_name readable = {0};
  const char *name = rn_cxx_name_read(symbol, &readable) == REIN_OK ? readable.text.data : symbol;
  if (strncmp(symbol, "_ZZ", 3) == 0 && strrchr(name, ':')) name = strrchr(name, ':') + 1;
  rn_format(place->name, sizeof place->name, "%s", name);
}

static void describe_stray(rn_place *place, uint64_t address) {
  bool windowed = rn_in_window(address, RN_SHARED_WINDOW) || rn_in_window(address, RN_LOCAL_WINDOW);
  rn_format(place->text, sizeof place->text, "address 0x%" PRIx64 ", which is %s", address,
            windowed         ? "not in global memory"
            : address < 4096 ? "a null pointer"
                             : "in no buffer of this device");
}

rn_place rn_global_place(const rn_cpu_program *program, uint64_t queued_in, uint64_t address) {
  rn_place place = {.size = 0};
  rn_cpu_region region;
  if (!rn_cpu_memory_nearest_as_of(queued_in, address, &region)) {
    describe_stray(&place, address);
    return place;
  }
  place.offset = (int64_t)(address - region.base);
  place.size = region.size;
  place.region = region.base;
  place.is_released = region.freed && address - region.base < region.size;
  for (uint32_t id = 0; program && id < program->entity_count && !region.freed; id++)
    if (program->entities[id].name && program->entities[id].address == region.base)
      name_variable(&place, program->entities[id].name);
  if (*place.name)
    rn_format(place.text, sizeof place.text,
              "offset %" PRId64 " of the %" PRIu64 "-byte variable `%s`", place.offset, place.size,
              place.name);
  else
    rn_format(place.text, sizeof place.text, "offset %" PRId64 " of %s %" PRIu64 "-byte %s",
              place.offset, region.freed ? "a released" : "a", region.size,
              region.kind == RN_CPU_MEMORY_HEAP ? "block from malloc" : "buffer");
  return place;
}

static uint64_t distance(const rn_run *run, uint32_t index, uint64_t address) {
  uint64_t start = rn_shared_start(run, index), end = start + rn_shared_size(run, index);
  return address < start ? start - address : address < end ? 0 : address - end + 1;
}

/* The nearest of those that the address was computed from, or else the nearest of all. */
static uint32_t meant_array(const rn_block *block, const rn_op *op, uint64_t address) {
  const rn_run *run = block->run;
  const rn_ir_function *function = block->frame->function;
  uint32_t best = UINT32_MAX;
  RN_EACH_BIT (bit, rn_function_has(function, op) ? op->site.origins : 0) {
    if (!function->origins[bit].is_shared) continue;
    uint32_t i = rn_shared_index(run->kernel, function->origins[bit].which);
    if (best == UINT32_MAX || distance(run, i, address) < distance(run, best, address)) best = i;
  }
  if (best != UINT32_MAX || address < RN_RESERVED_START + RN_RESERVED_BYTES) return best;
  for (uint32_t i = 0; i < run->kernel->shared_count + !!run->launch->dynamic_shared_bytes; i++)
    if (best == UINT32_MAX || distance(run, i, address) < distance(run, best, address)) best = i;
  return best;
}

/* With gaps between the variables, an offset in the whole would mean nothing to the user. */
static void add_array(rn_place *place, const rn_run *run, uint32_t index, uint64_t address) {
  const rn_kernel *kernel = run->kernel;
  place->offset = (int32_t)(address - rn_shared_start(run, index));
  place->size = rn_shared_size(run, index);
  if (index < kernel->shared_count)
    name_variable(place, kernel->program->entities[kernel->shared[index].id].name);
  size_t kept = run->shared_gap ? 0 : strlen(place->text);
  char *text = place->text + kept;
  if (*place->name)
    rn_format(text, sizeof place->text - kept,
              "%soffset %" PRId64 " of the %" PRIu64 "-byte shared array `%s`", kept ? ", or " : "",
              place->offset, place->size, place->name);
  else if (kernel->shared_count || !place->size)
    rn_format(text, sizeof place->text - kept,
              "%soffset %" PRId64 " of the %" PRIu64 " bytes of dynamic shared memory",
              kept ? ", or " : "", place->offset, place->size);
}

rn_place rn_place_in_block(const rn_block *block, const rn_op *op, rn_space space,
                           uint64_t address) {
  const rn_run *run = block->run;
  if (space == RN_SPACE_GLOBAL)
    return rn_global_place(run->kernel->program, run->launch->queued_in, address);
  uint64_t start = RN_SHARED_START, end = run->shared_end;
  if (space == RN_SPACE_PARAM) {
    start = RN_PARAM_START, end = start + run->launch->kernel->param_bytes;
  } else if (space == RN_SPACE_LOCAL) {
    start = RN_LOCAL_START, end = block->frame->local_top;
  } else if (run->reserved_bytes && address < RN_RESERVED_START + RN_RESERVED_BYTES) {
    start = RN_RESERVED_START, end = start + RN_RESERVED_BYTES;
  }
  rn_place place = {.offset = (int32_t)(address - start), .size = end - start};
  rn_format(place.text, sizeof place.text,
            "offset %" PRId64 " of the %" PRIu64 " bytes of %s memory", place.offset, place.size,
            space == RN_SPACE_PARAM ? "parameter" : rn_space_names[space]);
  uint32_t array = space == RN_SPACE_SHARED ? meant_array(block, op, address) : UINT32_MAX;
  if (array != UINT32_MAX) add_array(&place, run, array, address);
  return place;
}
