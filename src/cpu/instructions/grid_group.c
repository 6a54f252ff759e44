#include "cpu/instructions/grid_group.h"

#include "cpu/execute/fault.h"
#include "cpu/execute/observer.h"
#include "cpu/execute/registers.h"
#include "cpu/instructions/runtime_call.h"

#define GRID_SCOPE 1

bool rn_get_grid_handle(rn_step *step) {
  step->out[0] = (uint32_t)step->in[0] == GRID_SCOPE ? step->block->run->grid_workspace : 0;
  return true;
}

static bool has_every_thread(const rn_block *block, const rn_mask *threads) {
  rn_mask missing = block->root->members;
  rn_mask_remove(&missing, threads);
  return !missing.warps;
}

/* The grid counts each block once a round. No block arrives in the next round before all have in
 * this one, so the count never needs resetting. */
static void advance_round(rn_block *block, rn_runtime_state *state) {
  rn_run *run = block->run;
  if (!state->has_arrived && has_every_thread(block, &state->at_grid_barrier)) {
    state->has_arrived = true;
    state->grid_rounds++;
    run->grid_arrivals++;
  }
  if (!state->has_arrived || run->grid_arrivals < state->grid_rounds * run->block_count) return;
  state->past_grid_barrier = state->at_grid_barrier;
  state->at_grid_barrier = (rn_mask){0};
  state->has_arrived = false;
  const rn_mask *threads = &state->past_grid_barrier;
  if (block->observed)
    rn_observe_sync(block, &(rn_sync_event){RN_SYNC_BARRIER_COMPLETE, .threads = threads,
                                            .released = threads, .object = RN_BARRIERS});
}

rn_mask rn_wait_for_grid(rn_block *block, const rn_op *op, const rn_mask *threads) {
  if (!block->run->launch->cooperative) {
    rn_fault(block, (rn_fault_info){REIN_ERROR_LAUNCH_FAILED, op, rn_mask_next(threads, 0), 0, 0},
             "it waits for its whole grid, which needs a cooperative launch");
    return (rn_mask){0};
  }
  rn_runtime_state *state = rn_runtime_state_of(block, op);
  if (!state) return (rn_mask){0};
  /* Threads that have yet to leave the last round may have been joined by some of the next. */
  rn_mask arriving = *threads;
  rn_mask_remove(&arriving, &state->past_grid_barrier);
  rn_mask_add(&state->at_grid_barrier, &arriving);
  advance_round(block, state);
  rn_mask leaving = rn_mask_common(threads, &state->past_grid_barrier);
  rn_mask_remove(&state->past_grid_barrier, &leaving);
  return leaving;
}

bool rn_pass_grid_barrier(rn_step *step) {
  return rn_runtime_return(step, RN_RUNTIME_SUCCESS);
}

/* Both functions answer for the threads of the grid, and then for the grids, of which there is one.
 */
static bool give_both(rn_step *step, uint64_t of_threads, uint32_t of_grids) {
  return (!step->in[1] || rn_runtime_give(step, 1, &of_grids, sizeof of_grids)) &&
         rn_runtime_give(step, 0, &(uint32_t){(uint32_t)of_threads}, sizeof(uint32_t));
}

bool rn_get_grid_size(rn_step *step) {
  const rn_run *run = step->block->run;
  return give_both(step, run->block_count * run->thread_count, 1);
}

bool rn_get_grid_rank(rn_step *step) {
  return give_both(step, step->block->index * step->block->run->thread_count + step->thread, 0);
}
