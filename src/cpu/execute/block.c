/* A block's memory, and its start. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "cpu/sanitize/checks.h"

#define MAX_STACK_BYTES (2 * RN_GIB) /* for one launch */

static bool allocate_parts(rn_block *block) {
  const rn_run *run = block->run;
  size_t shared_bytes = rn_shared_bytes(run) + 1;
  /* Each thread is in at most one group. Few are ever used, so they are not zeroed. */
  block->groups = rn_realloc(NULL, (run->thread_count + 1) * sizeof *block->groups);
  block->barriers = rn_alloc_array(RN_BARRIERS, sizeof *block->barriers);
  block->votes = rn_alloc_array(run->thread_count, sizeof *block->votes);
  block->scratch = rn_alloc_aligned(run->warp_count * RN_LANES * sizeof(uint64_t), RN_CACHE_LINE);
  block->shared = rn_alloc_aligned(shared_bytes, RN_CACHE_LINE);
  if (run->settings.check_reads && !(block->shared_written = rn_alloc(shared_bytes))) return false;
  if (run->settings.check_races && !(block->races = rn_races_create(run))) return false;
  block->root = rn_frame_create(block, run->kernel->function);
  return block->groups && block->barriers && block->votes && block->scratch && block->shared &&
         block->root;
}

rn_block *rn_block_create(rn_run *run) {
  rn_block *block = rn_alloc_aligned(sizeof *block, RN_CACHE_LINE);
  if (!block) return NULL;
  block->run = run;
  block->vectors = run->kernel->program->vectors;
  const rn_ir_function *kernel = run->kernel->function;
  uint32_t base = (uint32_t)rn_align_up(RN_LOCAL_START, kernel->frame_alignment);
  if (!allocate_parts(block) || !rn_reserve_local(block, NULL, base + kernel->frame_bytes)) {
    rn_block_destroy(block);
    return NULL;
  }
  block->root->local_base = base;
  block->root->members = run->threads;
  rn_run_invariants(block);
  return block;
}

void rn_block_destroy(rn_block *block) {
  while (block->owned_frames) {
    rn_frame *frame = block->owned_frames;
    block->owned_frames = frame->next_owned;
    rn_free(frame);
  }
  rn_races_destroy(block->races);
  block->run->stack_bytes -= block->stack_bytes;
  void *parts[] = {block->groups, block->barriers, block->votes,          block->scratch,
                   block->shared, block->local,    block->shared_written, block->local_written};
  for (size_t i = 0; i < RN_COUNT(parts); i++)
    rn_free(parts[i]);
  rn_free(block);
}

static void set_id(rn_block *block, uint64_t index) {
  const uint32_t *grid = block->run->launch->grid;
  uint64_t row = index < grid[0] ? 0 : index / grid[0];
  block->index = index;
  block->id[0] = (uint32_t)(index - row * grid[0]);
  block->id[1] = row ? (uint32_t)(row % grid[1]) : 0;
  block->id[2] = row ? (uint32_t)(row / grid[1]) : 0;
}

void rn_block_start(rn_block *block, uint64_t index) {
  const rn_run *run = block->run;
  rn_frame *root = block->root;
  set_id(block, index);
  uint64_t generation = rn_cpu_memory_generation();
  if (generation != block->region_generation) memset(block->regions, 0, sizeof block->regions);
  block->region_generation = generation;
  RN_EACH_BIT (id, block->barriers_in_use)
    block->barriers[id] = (rn_barrier){0};
  block->barriers_in_use = 0;
  block->failed_waits = 0;
  block->exited = false;
  if (block->races) rn_races_join_block(block->races);
  if (block->shared_written) memset(block->shared_written, 0, rn_shared_bytes(run));
  if (block->local_written)
    memset(block->local_written, 0, run->thread_count * block->local_stride);

  root->members = run->threads;
  root->local_top = root->local_base + root->function->frame_bytes;
  rn_park(block, root, root->function->ops + root->function->entry, &run->threads, RN_READY);
}

static bool widen(const rn_block *block, char **memory, size_t stride) {
  uint32_t threads = block->run->thread_count;
  char *wider = rn_alloc_array(threads, stride);
  if (!wider) return false;
  for (uint32_t thread = 0; *memory && thread < threads; thread++)
    memcpy(wider + thread * stride, *memory + thread * block->local_stride, block->local_stride);
  rn_free(*memory);
  *memory = wider;
  return true;
}

static rn_fault_info overflow_at(const rn_block *block, const rn_op *op) {
  return (rn_fault_info){REIN_ERROR_HARDWARE_STACK_ERROR, op, rn_mask_next(&block->active, 0), 0,
                         0};
}

bool rn_charge_stack(rn_block *block, const rn_op *op, size_t bytes) {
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
  if (needed > RN_CPU_LOCAL_BYTES && op) {
    rn_fault(block, overflow_at(block, op),
             "stack overflow: %u calls deep, the thread needs %" PRIu64
             " bytes of local memory, and the limit is %d",
             block->frame->depth, needed, RN_CPU_LOCAL_BYTES);
    return false;
  }
  if (needed <= block->local_stride) return true;
  /* An odd number of 16 bytes, so that the threads' copies of a variable spread over the cache. */
  size_t stride =
      rn_align_up(RN_MAX(needed, RN_MIN(2 * block->local_stride, RN_CPU_LOCAL_BYTES)), 16) | 16;
  if (op && !rn_charge_stack(block, op, (stride - block->local_stride) * block->run->thread_count))
    return false;
  if (!widen(block, &block->local, stride) ||
      (block->run->settings.check_reads && !widen(block, &block->local_written, stride))) {
    if (op) rn_fault_memory(block, op);
    return false;
  }
  block->local_stride = stride;
  return true;
}
