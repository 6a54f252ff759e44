#include "cpu/instructions/system.h"

#include <inttypes.h>
#include <string.h>

#include "cpu/execute/access.h"
#include "cpu/execute/fault.h"
#include "cpu/instructions/printf.h"

/* __assertfail(condition, file, line, function, bytes of a character) */
static bool fail_assertion(rn_step *step) {
  RN_AT_EXIT(rn_text_free) rn_text condition = {0};
  RN_AT_EXIT(rn_text_free) rn_text file = {0};
  if (rn_read_string(step, step->in[0], SIZE_MAX, &condition) &&
      rn_read_string(step, step->in[1], SIZE_MAX, &file))
    rn_fault(step->block,
             (rn_fault_info){.status = REIN_ERROR_ASSERT, .op = step->op, .thread = step->thread},
             "assertion `%.160s` failed at %s:%u", rn_text_string(&condition),
             rn_text_string(&file), (uint32_t)step->in[2]);
  return false;
}

static void report_heap(const rn_step *step, rn_storage_kind kind, uint64_t address,
                        uint64_t size) {
  if (!step->block->observed) return;
  rn_mask thread = {0};
  rn_mask_add_thread(&thread, step->thread);
  rn_observe_storage(step->block,
                     &(rn_storage_event){kind, step->op, &thread, RN_SPACE_GLOBAL, address, size});
}

bool rn_system_malloc(rn_step *step) {
  const rn_run *run = step->block->run;
  rn_cpu_program *program = run->kernel->program;
  uint64_t size = step->in[0], limit = run->launch->context
                                           ? run->launch->context->limits[RN_CPU_HEAP_LIMIT]
                                           : rn_cpu_model.heap_bytes;
  step->out[0] = 0;
  if (!size || size > limit) return true;
  if (atomic_fetch_add(&program->heap_used, (int64_t)size) <= (int64_t)(limit - size))
    step->out[0] = rn_cpu_memory_allocate(program->owner, RN_CPU_MEMORY_HEAP, size, 16);
  if (step->out[0])
    report_heap(step, RN_STORAGE_ALLOCATED, step->out[0], size);
  else
    program->heap_used -= (int64_t)size;
  return true;
}

bool rn_system_free(rn_step *step) {
  rn_block *block = step->block;
  uint64_t address = step->in[0];
  rn_cpu_region region;
  if (!address) return true;
  bool known = rn_cpu_memory_nearest(address, &region) && region.kind == RN_CPU_MEMORY_HEAP &&
               region.base == address;
  if (known && !region.freed) report_heap(step, RN_STORAGE_FREED, address, region.size);
  if (!known || !rn_cpu_memory_free(address)) {
    rn_fault(block, (rn_fault_info){REIN_ERROR_ILLEGAL_ADDRESS, step->op, step->thread, address, 0},
             "free() of 0x%" PRIx64 ", which %s", address,
             known ? "was freed already" : "is not a live block from malloc()");
    return false;
  }
  block->run->kernel->program->heap_used -= (int64_t)region.size;
  memset(block->regions, 0, sizeof block->regions);
  return true;
}

/* The driver's handle of a graph's condition is the address of its value. */
static bool set_condition(rn_step *step) {
  uint32_t *value =
      rn_resolve(step->block, step->op, step->thread,
                 (rn_memory_access){RN_SPACE_GLOBAL, RN_WRITES, step->in[0], 4, 4, NULL});
  if (value) __atomic_store_n(value, (uint32_t)step->in[1], __ATOMIC_RELEASE);
  return value;
}

const rn_system_call rn_system_calls[] = {
    {"vprintf", 2, .run = rn_system_print},
    {"__assertfail", 5, .run = fail_assertion},
    {"malloc", 1, .run = rn_system_malloc},
    {"free", 1, .run = rn_system_free},
    {"cudaGraphSetConditional", 2, .run = set_condition},
    {0},
};
