#include "cpu/execute/frames.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "cpu/execute/fault.h"
#include "cpu/execute/groups.h"
#include "cpu/execute/observer.h"
#include "cpu/execute/registers.h"

#define MAX_CALL_DEPTH 16384
#define MAX_STACK_BYTES (2 * RN_GIB) /* for one launch */

static char *local_memory(const rn_block *block, uint32_t thread, uint32_t address) {
  return block->local + thread * block->local_stride + (address - RN_LOCAL_START);
}

bool rn_widen_local(const rn_run *run, char **memory, size_t stride, size_t wider) {
  char *moved = rn_alloc_array(run->thread_count, wider);
  if (!moved) return false;
  for (uint32_t thread = 0; *memory && thread < run->thread_count; thread++)
    memcpy(moved + thread * wider, *memory + thread * stride, stride);
  rn_free(*memory);
  *memory = moved;
  return true;
}

static rn_fault_info overflow_at(const rn_block *block, const rn_op *op) {
  return (rn_fault_info){REIN_ERROR_HARDWARE_STACK_ERROR, op, rn_mask_next(&block->active, 0), 0,
                         0};
}

/* Counts host memory that a call or an alloca is about to take, or faults. Runaway recursion in
 * many large blocks at once would otherwise exhaust the host. */
static bool charge_stack(rn_block *block, const rn_op *op, size_t bytes) {
  block->stack_bytes += bytes;
  if (atomic_fetch_add(&block->run->stack_bytes, bytes) + bytes <= MAX_STACK_BYTES) return true;
  rn_fault(block, overflow_at(block, op),
           "stack overflow: %u calls deep, the running blocks' stacks need more than the limit of "
           "%zu GiB",
           block->frame->depth, MAX_STACK_BYTES / RN_GIB);
  return false;
}

bool rn_reserve_local(rn_block *block, const rn_op *op, uint64_t top) {
  uint64_t needed = top - RN_LOCAL_START;
  if (needed > rn_cpu_model.thread.local_bytes && op) {
    rn_fault(block, overflow_at(block, op),
             "stack overflow: %u calls deep, the thread needs %" PRIu64
             " bytes of local memory, and the limit is %u",
             block->frame->depth, needed, rn_cpu_model.thread.local_bytes);
    return false;
  }
  if (needed <= block->local_stride) return true;
  /* An odd number of 16 bytes, so that the threads' copies of a variable spread over the cache. */
  size_t stride =
      rn_align_up(RN_MAX(needed, RN_MIN(2 * block->local_stride, rn_cpu_model.thread.local_bytes)),
                  16) |
      16;
  if (op && !charge_stack(block, op, (stride - block->local_stride) * block->run->thread_count))
    return false;
  if (!rn_widen_local(block->run, &block->local, block->local_stride, stride)) {
    if (op) rn_fault_memory(block, op);
    return false;
  }
  block->local_stride = stride;
  return true;
}

static size_t header_bytes(uint32_t registers) {
  return rn_align_up(sizeof(rn_frame) + registers * (sizeof(rn_register) + sizeof(rn_pattern)),
                     RN_CACHE_LINE);
}

static size_t frame_size(const rn_block *block, const rn_ir_function *function, uint32_t spare) {
  return header_bytes(function->register_count + spare) +
         (size_t)function->words * (block->run->warp_count + 1) * RN_LANES * 4;
}

rn_frame *rn_frame_create(rn_block *block, const rn_ir_function *function, uint32_t spare) {
  const uint32_t registers = function->register_count + spare;
  size_t size = frame_size(block, function, spare);
  rn_frame *frame = rn_alloc_aligned(size, RN_CACHE_LINE);
  if (!frame) return NULL;
  frame->function = function;
  frame->patterns = (rn_pattern *)(frame->registers + registers);
  memcpy(frame->registers, function->registers, function->register_count * sizeof(rn_register));
  char *next = (char *)frame + header_bytes(registers);
  for (uint32_t i = function->constant_count; i < function->register_count; i++) {
    rn_register *r = &frame->registers[i];
    r->data = next;
    r->storage = next + rn_warp_bytes(r);
    next = r->storage + block->run->warp_count * rn_warp_bytes(r);
  }
  frame->next_owned = block->owned_frames;
  block->owned_frames = frame;

  return frame;
}

/* NULL after a fault. */
static rn_frame *acquire(rn_block *block, const rn_op *op, const rn_ir_function *function) {
  for (rn_frame **link = &block->spare_frames; *link; link = &(*link)->next_spare) {
    rn_frame *frame = *link;
    if (frame->function != function) continue;
    *link = frame->next_spare;
    return frame;
  }
  if (!charge_stack(block, op, frame_size(block, function, 0))) return NULL;
  rn_frame *frame = rn_frame_create(block, function, 0);
  if (!frame) rn_fault_memory(block, op);
  return frame;
}

void rn_frame_leave(rn_block *block, rn_frame *frame, const rn_mask *threads) {
  rn_mask_remove(&frame->members, threads);
  if (frame->members.warps || frame == block->root) return;
  frame->next_spare = block->spare_frames;
  block->spare_frames = frame;
}

RN_INLINE void copy_each(const rn_mask *threads, char *to, const char *from, size_t size,
                         size_t stride) {
  RN_EACH_BIT (warp, threads->warps) {
    RN_EACH_BIT (lane, threads->lanes[warp]) {
      size_t offset = (warp * RN_LANES + lane) * stride;
      memcpy(to + offset, from + offset, size);
    }
  }
}

static void report_local(rn_block *block, rn_storage_kind kind, const rn_op *op,
                         const rn_mask *threads, uint32_t address, uint32_t size) {
  if (block->observed)
    rn_observe_storage(block,
                       &(rn_storage_event){kind, op, threads, RN_SPACE_LOCAL, address, size});
}

static void copy_slot(rn_block *block, const rn_op *op, const rn_mask *threads, uint32_t to,
                      uint32_t from, uint32_t size) {
  if (!size) return;
  char *target = local_memory(block, 0, to);
  const char *source = local_memory(block, 0, from);
  if (size == 8)
    copy_each(threads, target, source, 8, block->local_stride);
  else if (size == 4)
    copy_each(threads, target, source, 4, block->local_stride);
  else
    copy_each(threads, target, source, size, block->local_stride);
  report_local(block, RN_STORAGE_PASSED, op, threads, to, size);
}

static void pass_arguments(rn_block *block, const rn_frame *frame) {
  const rn_signature *given = &((const rn_call *)frame->call->detail)->arguments;
  const rn_signature *taken = &frame->function->signature;
  for (uint32_t i = taken->results, k = given->results; i < taken->count; i++, k++) {
    uint32_t to = frame->local_base + taken->slots[i].offset, size = taken->slots[i].size;
    uint32_t from = k < given->count ? frame->caller->local_base + given->slots[k].offset : 0;
    if (taken->variadic && i + 1 == taken->count) {
      RN_EACH_THREAD (thread, &frame->members)
        memcpy(local_memory(block, thread, to), &from, sizeof from);
    } else {
      from += given->slots[k].is_real && size == sizeof(float) ? (uint32_t)sizeof(double) : 0;
      copy_slot(block, frame->call, &frame->members, to, from, RN_MIN(size, given->slots[k].size));
    }
  }
}

static bool enter(rn_block *block, const rn_op *op, const rn_ir_function *callee,
                  const rn_mask *threads) {
  rn_frame *caller = block->frame;
  if (caller->depth == MAX_CALL_DEPTH) {
    rn_fault(block,
             (rn_fault_info){REIN_ERROR_HARDWARE_STACK_ERROR, op, rn_mask_next(threads, 0), 0, 0},
             "stack overflow: calling `%.100s` %u calls deep", callee->name, caller->depth);
    return false;
  }
  uint64_t base = rn_align_up(caller->local_top, callee->frame_alignment);
  if (!rn_reserve_local(block, op, base + callee->frame_bytes)) return false;
  rn_frame *frame = acquire(block, op, callee);
  if (!frame) return false;
  frame->caller = caller;
  frame->call = op;
  frame->members = *threads;
  frame->depth = caller->depth + 1;
  frame->local_base = (uint32_t)base;
  frame->local_top = frame->local_base + callee->frame_bytes;
  report_local(block, RN_STORAGE_ALLOCATED, op, threads, frame->local_base, callee->frame_bytes);
  pass_arguments(block, frame);
  rn_park(block, frame, callee->ops, threads, rn_spend_fuel(block, callee->op_count));
  return true;
}

void rn_read_argument(const rn_step *step, unsigned index, void *to, size_t size) {
  const rn_signature *given = &((const rn_call *)step->op->detail)->arguments;
  const rn_frame_slot slot = given->slots[given->results + index];
  uint32_t address = step->block->frame->local_base + slot.offset;
  memset(to, 0, size);
  if (slot.size)
    memcpy(to, local_memory(step->block, step->thread, address), RN_MIN(slot.size, size));
}

static bool call_system(rn_block *block, const rn_op *op, const rn_system_call *system,
                        const rn_mask *threads) {
  const rn_signature *given = &((const rn_call *)op->detail)->arguments;
  uint32_t base = block->frame->local_base;
  rn_step step = {.block = block, .op = op};
  rn_mask ready;
  if (system->wait) {
    rn_mask waiting = *threads;
    ready = system->wait(block, op, threads);
    rn_mask_remove(&waiting, &ready);
    block->communicated = true;
    if (waiting.warps) rn_park(block, block->frame, op, &waiting, RN_YIELDED);
    if (!ready.warps) return !block->faulted;
    threads = &ready;
  }
  RN_EACH_THREAD (thread, threads) {
    step.thread = thread;
    for (uint32_t i = 0; i < system->parameters; i++)
      rn_read_argument(&step, i, &step.in[i], sizeof step.in[i]);
    if (!system->run(&step)) return false;
    if (given->results && given->slots[0].size)
      memcpy(local_memory(block, thread, base + given->slots[0].offset), &step.out[0],
             RN_MIN(given->slots[0].size, 8));
  }
  rn_park(block, block->frame, op + 1, threads, RN_READY);
  return true;
}

static bool call(rn_block *block, const rn_op *op, const rn_ir_function *callee,
                 const rn_mask *threads) {
  return callee->system ? call_system(block, op, callee->system, threads)
                        : enter(block, op, callee, threads);
}

static const rn_ir_function *function_at(rn_block *block, const rn_op *op, uint32_t thread,
                                         uint64_t address) {
  const rn_cpu_program *program = block->run->kernel->program;
  const rn_signature *given = &((const rn_call *)op->detail)->arguments;
  uint64_t id = (address - RN_CODE_START) / RN_CODE_SPACING;
  const rn_entity *entity =
      id < program->entity_count && address % RN_CODE_SPACING == 0 ? &program->entities[id] : NULL;
  const rn_ir_function *callee = entity && !entity->kernel ? entity->function : NULL;
  rn_fault_info info = {REIN_ERROR_INVALID_PC, op, thread, address, 0};
  if (!callee || (!callee->ops && !callee->system && !callee->unsupported))
    rn_fault(block, info, "call through 0x%" PRIx64 ", which is not a function of this module",
             address);
  else if (!rn_takes_arguments(&callee->signature, given))
    rn_fault(block, info, "call of `%.100s` through a pointer, with the wrong number of arguments",
             callee->name);
  else if (callee->unsupported)
    rn_fault(block, (rn_fault_info){REIN_ERROR_NOT_SUPPORTED, op, thread, 0, 0},
             "call of `%.100s`, which is unsupported on this device: %s", callee->name,
             callee->unsupported);
  return block->faulted ? NULL : callee;
}

const rn_op *rn_op_call(rn_block *block, const rn_op *op) {
  const rn_ir_function *callee = ((const rn_call *)op->detail)->callee;
  if (callee) {
    call(block, op, callee, &block->active);
    return NULL;
  }
  const rn_register *pointers = &block->registers[op->values[0]];
  for (rn_mask rest = block->active; rest.warps;) {
    uint32_t first = rn_mask_next(&rest, 0);
    uint64_t address = rn_get(pointers, first);
    rn_mask callers = {0};
    RN_EACH_THREAD (thread, &rest)
      if (rn_get(pointers, thread) == address) rn_mask_add_thread(&callers, thread);
    callee = function_at(block, op, first, pointers->wide ? address : RN_CODE_WINDOW + address);
    if (!callee || !call(block, op, callee, &callers)) break;
    rn_mask_remove(&rest, &callers);
  }
  return NULL;
}

const rn_op *rn_op_return(rn_block *block, const rn_op *op) {
  rn_frame *frame = block->frame;
  const rn_signature *wanted = &((const rn_call *)frame->call->detail)->arguments;
  const rn_signature *given = &frame->function->signature;
  for (uint32_t i = 0; i < RN_MIN(wanted->results, given->results); i++)
    copy_slot(block, op, &block->active, frame->caller->local_base + wanted->slots[i].offset,
              frame->local_base + given->slots[i].offset,
              RN_MIN(wanted->slots[i].size, given->slots[i].size));
  rn_park(block, frame->caller, frame->call + 1, &block->active, RN_READY);
  rn_frame_leave(block, frame, &block->active);
  return NULL;
}
