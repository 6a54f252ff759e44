#include "cpu/execute/run.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/process.h"
#include "base/workers.h"
#include "cpu/execute/block.h"
#include "cpu/execute/fault.h"
#include "cpu/execute/nested.h"
#include "cpu/execute/schedule.h"

#define MAX_CLAIM 64        /* blocks that a worker takes from the grid at once */
#define CLAIMS_PER_WORKER 8 /* claims are small enough for the workers to finish together */
#define MAX_IDLE_ROUNDS                                                                            \
  16                      /* rounds in which its blocks only wait, before a worker starts another */
#define CLOCK_INTERVAL 16 /* blocks between two looks at the time limit */

typedef struct worker {
  rn_run *run;
  uint64_t next, end; /* claimed, but not started */
  rn_block **blocks;  /* the running ones, and then spares */
  size_t running, count, capacity;
  unsigned idle_rounds;
} worker;

static void fail_launch(rn_run *run, rein_status status, const char *cause) {
  RN_LOCKED(&run->lock);
  if (run->status != REIN_OK) return;
  run->status = status;
  run->failed_block = 0;
  rn_format(run->fault->text, sizeof run->fault->text, "kernel `%.120s`: %s",
            run->kernel->described.name, cause);
}

static bool is_cancelled(rn_run *run) {
  const atomic_bool *cancelled = run->launch->cancelled;
  if (!cancelled || !atomic_load_explicit(cancelled, memory_order_relaxed)) return false;
  fail_launch(run, REIN_ERROR_CONTEXT_IS_DESTROYED, "it was cancelled");
  return true;
}

/* The block is between turns, so its first group shows where it is. */
static bool is_late(rn_block *block) {
  const rn_run *run = block->run;
  if (!run->nest->deadline_ns || rn_now_ns() < run->nest->deadline_ns) return false;
  const rn_group *group = block->groups;
  while (group->state != RN_READY)
    group++;
  rn_fault(
      block,
      (rn_fault_info){REIN_ERROR_LAUNCH_TIMEOUT, group->op, rn_mask_next(&group->threads, 0), 0, 0},
      "still running after the time limit of %g s that REIN_CPU_TIME_LIMIT sets",
      run->nest->settings.time_limit);
  return true;
}

/* Takes the next few blocks of the grid. Once blocks wait for others they go one at a time, since a
 * block that is claimed and not started might be the one that they wait for. */
static bool claim(worker *w) {
  rn_run *run = w->run;
  uint64_t next = atomic_load_explicit(&run->next_block, memory_order_relaxed);
  if (next >= run->block_count) return false;
  uint64_t size = (run->block_count - next) / ((uint64_t)run->workers * CLAIMS_PER_WORKER);
  size = !size || run->blocks_wait ? 1 : RN_MIN(size, MAX_CLAIM);
  w->next = atomic_fetch_add(&run->next_block, size);
  w->end = RN_MIN(w->next + size, run->block_count);
  return w->next < w->end;
}

static bool add_spare(worker *w) {
  if (rn_reserve(&w->blocks, &w->capacity, w->count + 1, sizeof(rn_block *)) &&
      (w->blocks[w->count] = rn_block_create(w->run))) {
    w->count++;
    w->run->resident++;
    return true;
  }
  fail_launch(w->run, REIN_ERROR_OUT_OF_MEMORY, "the host has no memory for a block");
  return false;
}

static bool start_block(worker *w) {
  rn_run *run = w->run;
  if (w->next >= w->end && !claim(w)) return false;
  if (w->next >= atomic_load_explicit(&run->failed_block, memory_order_relaxed) ||
      is_cancelled(run))
    return false;
  if (w->running == w->count && !add_spare(w)) return false;
  rn_block *block = w->blocks[w->running++];
  rn_block_start(block, w->next++);
  return block->index % CLOCK_INTERVAL || !is_late(block);
}

/* Whether the worker may run one more block at once. */
static bool has_room(const worker *w) {
  return w->running < w->count || w->next < w->end || w->run->launch->cooperative ||
         w->run->resident < rn_cpu_multiprocessors() * rn_cpu_model.multiprocessor.blocks;
}

/* Gives each running block a turn. False once the launch has failed. */
static bool run_round(worker *w) {
  rn_run *run = w->run;
  bool idle = true;
  for (size_t i = 0; i < w->running;) {
    rn_block *block = w->blocks[i];
    rn_outcome outcome = rn_block_run(block);
    if (outcome == RN_FAULTED) return false;
    if (outcome == RN_FINISHED) {
      w->blocks[i] = w->blocks[--w->running];
      w->blocks[w->running] = block;
      idle = false;
      continue;
    }
    if (run->failed_block != UINT64_MAX || is_cancelled(run) || is_late(block)) return false;
    idle &= block->communicated && !block->progressed;
    i++;
  }
  w->idle_rounds = idle ? w->idle_rounds + 1 : 0;
  return true;
}

static void wait_for_others(worker *w) {
  w->idle_rounds = 0;
  if (!w->run->blocks_wait) w->run->blocks_wait = true;
  if (has_room(w) && start_block(w)) return;
  rn_run_children(w->run); /* they may be what the blocks wait for */
  rn_thread_yield();
}

static void work(void *argument, unsigned index) {
  (void)index;
  worker w = {.run = argument};
  while ((w.running || start_block(&w)) && run_round(&w))
    if (w.idle_rounds >= (w.run->launch->cooperative ? 1 : MAX_IDLE_ROUNDS)) wait_for_others(&w);
  for (size_t i = 0; i < w.count; i++)
    rn_block_destroy(w.blocks[i]);
  w.run->resident -= (unsigned)w.count;
  rn_free(w.blocks);
}

static void derive_sizes(rn_run *run) {
  static _Atomic uint64_t launches;
  const rn_cpu_launch *launch = run->launch;
  run->serial = ++launches;
  run->block_count = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
  run->workers = (unsigned)RN_MIN(run->nest->settings.threads, run->block_count);
  run->thread_count = launch->block[0] * launch->block[1] * launch->block[2];
  run->warp_count = (run->thread_count + RN_LANES - 1) / RN_LANES;
  for (uint32_t warp = 0; warp < run->warp_count; warp++)
    rn_mask_add_lanes(&run->threads, warp,
                      RN_ALL_LANES >>
                          (RN_LANES - RN_MIN(run->thread_count - warp * RN_LANES, RN_LANES)));
  run->shared_end = launch->dynamic_shared_bytes
                        ? run->kernel->dynamic_shared_start + launch->dynamic_shared_bytes
                        : RN_SHARED_START + launch->kernel->static_shared_bytes;
  run->reserved_bytes = run->kernel->program->reserves_shared ? RN_RESERVED_BYTES : 0;
}

/* Cooperative groups keep a grid's barrier here: a word for the size, and a counter. */
static bool add_workspace(rn_run *run) {
  const uint32_t contents[2] = {sizeof contents, 0};
  run->grid_workspace = rn_cpu_memory_allocate(run->kernel->program->owner, RN_CPU_MEMORY_MODULE,
                                               sizeof contents, sizeof contents);
  if (run->grid_workspace) memcpy((void *)run->grid_workspace, contents, sizeof contents);
  return run->grid_workspace;
}

/* A grid's work, and then its tail launches, go to the front of `pending`. */
static rein_status run_grid(rn_nest *nest, const rn_cpu_launch *launch, unsigned waiting_ancestors,
                            rn_link *pending, rn_cpu_fault *fault) {
  rn_run run = {.nest = nest,
                .waiting_ancestors = waiting_ancestors,
                .launch = launch,
                .kernel = RN_CONTAINER(launch->kernel, const rn_kernel, described),
                .failed_block = UINT64_MAX,
                .running_children = RN_MUTEX_INIT,
                .lock = RN_MUTEX_INIT,
                .fault = fault};
  rn_list_init(&run.children);
  rn_list_init(&run.tails);
  derive_sizes(&run);
  if (launch->kernel->unsupported)
    fail_launch(&run, REIN_ERROR_NOT_SUPPORTED, launch->kernel->unsupported);
  else if (launch->cooperative && !add_workspace(&run))
    fail_launch(&run, REIN_ERROR_OUT_OF_MEMORY, "the host is out of memory");
  else if (run.workers && run.thread_count)
    rn_parallel(run.workers, work, &run);
  if (run.grid_workspace) rn_cpu_memory_free(run.grid_workspace);
  if (run.printed) fflush(stdout);
  rn_list_splice(&run.children, &run.tails);
  rn_list_splice(&run.children, pending);
  rn_list_splice(pending, &run.children);
  return run.status;
}

/* Does the work, and all that it queues, until `status` is a failure. It empties the list. */
static rein_status run_pending(rn_nest *nest, rn_link *pending, unsigned waiting_ancestors,
                               rein_status status, rn_cpu_fault *fault) {
  for (rn_child *child; (child = RN_LIST_FIRST(rn_child, pending, link));) {
    rn_list_remove(&child->link);
    if (status == REIN_OK)
      status = child->launch.kernel
                   ? run_grid(nest, &child->launch, waiting_ancestors, pending, fault)
                   : rn_run_transfer(nest, child, fault);
    nest->pending--;
    rn_free(child);
  }
  return status;
}

bool rn_run_children(rn_run *run) {
  if (run->waiting_ancestors >= RN_MAX_WAITING_GRIDS) return false;
  RN_LOCKED(&run->running_children);
  rn_link pending;
  rn_list_init(&pending);
  rn_lock(&run->lock);
  rn_list_splice(&pending, &run->children);
  rein_status before = run->status;
  rn_unlock(&run->lock);
  rn_cpu_fault fault = {.address = 0};
  rein_status status = run_pending(run->nest, &pending, run->waiting_ancestors + 1, before, &fault);
  rn_lock(&run->lock);
  if (status != REIN_OK && run->status == REIN_OK) {
    run->status = status;
    run->failed_block = 0;
    *run->fault = fault;
  }
  rn_unlock(&run->lock);
  return true;
}

rein_status rn_run_grid(const rn_cpu_launch *launch, const rn_observers *observers,
                        rn_cpu_fault *fault) {
  rn_nest nest = {.observers = *observers, .lock = RN_MUTEX_INIT};
  *fault = (rn_cpu_fault){0};
  if (!rn_read_settings(&nest.settings, fault->text, sizeof fault->text))
    return REIN_ERROR_INVALID_VALUE;
  if (nest.settings.time_limit > 0)
    nest.deadline_ns = rn_now_ns() + (uint64_t)(nest.settings.time_limit * 1e9);
  rn_link pending;
  rn_list_init(&pending);
  rein_status status = run_grid(&nest, launch, 0, &pending, fault);
  status = run_pending(&nest, &pending, 0, status, fault);
  rn_free_parameter_buffers(&nest);
  return status;
}
