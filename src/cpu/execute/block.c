#include "cpu/execute/block.h"

#include <string.h>

#include "base/alloc.h"
#include "cpu/execute/frames.h"
#include "cpu/execute/groups.h"
#include "cpu/execute/observer.h"
#include "cpu/execute/replay.h"
#include "cpu/execute/schedule.h"

static const rn_vectors *vectors_for(rn_vector_set set) {
#ifdef __x86_64__
  if (set == RN_AVX512) return &rn_vectors_avx512;
  if (set == RN_AVX2) return &rn_vectors_avx2;
#endif
  (void)set;
  return &rn_vectors_baseline;
}

static bool allocate_parts(rn_block *block) {
  const rn_run *run = block->run;
  size_t shared_bytes = rn_shared_bytes(run) + 1;
  /* Each thread is in at most one group. Few are ever used, so they are not zeroed. */
  block->groups = rn_realloc(NULL, (run->thread_count + 1) * sizeof *block->groups);
  block->barriers = rn_alloc_array(RN_BARRIERS, sizeof *block->barriers);
  block->votes = rn_alloc_array(run->thread_count, sizeof *block->votes);
  block->scratch = rn_alloc_aligned(run->warp_count * RN_LANES * sizeof(uint64_t), RN_CACHE_LINE);
  block->shared = rn_alloc_aligned(shared_bytes, RN_CACHE_LINE);
  block->root = rn_frame_create(block, run->kernel->function, rn_replay_registers(run));
  return block->groups && block->barriers && block->votes && block->scratch && block->shared &&
         block->root;
}

rn_block *rn_block_create(rn_run *run) {
  rn_block *block = rn_alloc_aligned(sizeof *block, RN_CACHE_LINE);
  if (!block) return NULL;
  block->run = run;
  block->vectors = vectors_for(run->kernel->program->vector_set);
  const rn_ir_function *kernel = run->kernel->function;
  uint32_t base = (uint32_t)rn_align_up(run->kernel->program->stack_start, kernel->frame_alignment);
  if (!allocate_parts(block) || !rn_reserve_local(block, NULL, base + kernel->frame_bytes) ||
      !rn_attach_observers(block)) {
    rn_block_destroy(block);
    return NULL;
  }
  block->root->local_base = base;
  block->root->members = run->threads;
  rn_run_invariants(block);
  return block;
}

void rn_block_destroy(rn_block *block) {
  rn_detach_observers(block);
  rn_recording_free(block->recording);
  rn_recording_free(block->replay);
  while (block->owned_frames) {
    rn_frame *frame = block->owned_frames;
    block->owned_frames = frame->next_owned;
    rn_free(frame);
  }

  block->run->stack_bytes -= block->stack_bytes;
  void *parts[] = {block->groups, block->barriers, block->votes,  block->scratch,
                   block->shared, block->local,    block->runtime};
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
  block->is_fresh = true;
  /* A grid's first block is often unlike the rest, and a worker may get no second. */
  if (++block->starts == 2 && rn_replay_registers(run)) rn_begin_recording(block);
  if (block->runtime) *block->runtime = (rn_runtime_state){0};

  root->members = run->threads;
  root->local_top = root->local_base + root->function->frame_bytes;
  rn_park(block, root, root->function->ops + root->function->entry, &run->threads, RN_READY);
  if (block->observed)
    rn_observe_sync(block, &(rn_sync_event){RN_SYNC_BLOCK_START, .threads = &run->threads});
}
