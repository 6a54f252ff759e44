#include "cpu/execute/schedule.h"

#include "cpu/execute/barriers.h"
#include "cpu/execute/collective.h"
#include "cpu/execute/fault.h"
#include "cpu/execute/frames.h"
#include "cpu/execute/groups.h"
#include "cpu/execute/observer.h"
#include "cpu/execute/registers.h"
#include "cpu/execute/replay.h"

static void note_convergence(rn_block *block) {
  const rn_mask *members = &block->frame->members;
  uint32_t missing = 0;
  RN_EACH_BIT (warp, block->active.warps)
    missing |= members->lanes[warp] ^ block->active.lanes[warp];
  block->whole_warps = !missing;
  block->converged = !missing && members->warps == block->active.warps;
}

static bool goes_before(const rn_group *a, const rn_group *b) {
  if (a->frame == b->frame) return a->op < b->op;
  return a->frame->depth != b->frame->depth ? a->frame->depth > b->frame->depth
                                            : (uintptr_t)a->frame < (uintptr_t)b->frame;
}

/* Makes the next ready group the running one, and returns its op; NULL if there is none. */
static const rn_op *take_group(rn_block *block) {
  rn_group *best = NULL;
  for (rn_group *group = block->groups; group < block->groups + block->group_count; group++)
    if (group->state == RN_READY && (!best || goes_before(group, best))) best = group;
  if (!best) return NULL;

  const rn_op *op = best->op;
  rn_frame *frame = block->frame = best->frame;
  block->registers = frame->registers;
  block->active = best->threads;
  rn_remove_group(block, best);
  block->stop = frame->function->ops + frame->function->op_count;
  for (const rn_group *group = block->groups; group < block->groups + block->group_count; group++)
    if (group->frame == frame && !rn_is_waiting(group->state) && group->op > op)
      block->stop = RN_MIN(block->stop, group->op);
  if (block->group_count)
    note_convergence(block);
  else
    block->converged = block->whole_warps = true;
  return op;
}

/* Returns the op at which the group caught up with another, or NULL. */
RN_INLINE const rn_op *run_group(rn_block *block, const rn_op *op, bool may_record) {
  while (op < block->stop) {
    if (may_record && block->recording) rn_record(block, op);
    if (op->lanes) {
      rn_compute(block, op, op->lanes);
      op++;
    } else if (!(op = op->run(block, op))) {
      break;
    }
  }
  return op;
}

void rn_run_invariants(rn_block *block) {
  const rn_ir_function *kernel = block->root->function;
  rn_park(block, block->root, kernel->ops, &block->run->threads, RN_READY);
  take_group(block);
  block->stop = kernel->ops + kernel->entry;
  run_group(block, kernel->ops, false);
}

RN_COLD static void report_deadlock(rn_block *block) {
  const rn_group *first = block->groups;
  for (const rn_group *group = first; group < block->groups + block->group_count; group++)
    if (rn_mask_next(&group->threads, 0) < rn_mask_next(&first->threads, 0)) first = group;
  uint32_t thread = rn_mask_next(&first->threads, 0);
  rn_text text = {0};
  if (first->state == RN_AT_BARRIER)
    rn_describe_barrier(block, thread, &text);
  else
    rn_describe_collective(block, first, &text);
  if (block->group_count > 1) {
    const rn_group *other = &block->groups[first == block->groups];
    rn_text_printf(
        &text, ", while %s waits too",
        rn_locate_thread(block->run, rn_mask_next(&other->threads, 0), other->op->site).text);
  }
  rn_fault(block,
           (rn_fault_info){.status = REIN_ERROR_LAUNCH_FAILED, .op = first->op, .thread = thread},
           "a barrier can never complete: %s", rn_text_string(&text));
  rn_text_free(&text);
}

static rn_outcome finish(rn_block *block) {
  if (block->recording) rn_record(block, NULL);
  if (block->observed)
    rn_observe_sync(block, &(rn_sync_event){RN_SYNC_BLOCK_END, .threads = &block->run->threads});
  return block->faulted ? RN_FAULTED : RN_FINISHED;
}

rn_outcome rn_block_run(rn_block *block) {
  block->fuel = RN_FUEL;
  block->polled = block->communicated = block->progressed = false;
  if (block->is_fresh && block->replay) rn_replay_block(block);
  block->is_fresh = false;
  if (block->faulted) return RN_FAULTED;
  for (const rn_op *op; (op = take_group(block));) {
    op = block->recording ? run_group(block, op, true) : run_group(block, op, false);
    if (block->faulted) return RN_FAULTED;
    if (op) rn_park(block, block->frame, op, &block->active, RN_READY);
  }
  if (!block->group_count) return finish(block);
  if (block->group_count == block->waiting_count) {
    report_deadlock(block);
    return RN_FAULTED;
  }
  for (rn_group *group = block->groups; group < block->groups + block->group_count; group++)
    if (group->state == RN_YIELDED) group->state = RN_READY;
  return RN_PAUSED;
}

static void exit_threads(rn_block *block, const rn_mask *threads) {
  block->progressed = block->exited = true;
  block->failed_waits = 0;
  for (rn_frame *frame = block->frame, *caller; frame; frame = caller) {
    caller = frame->caller;
    rn_frame_leave(block, frame, threads);
  }
  if (!block->waiting_count) return;
  rn_settle_collectives(block, threads->warps);
  rn_settle_barriers(block);
}

const rn_op *rn_op_exit(rn_block *block, const rn_op *op) {
  (void)op;
  if (block->group_count || block->frame != block->root) exit_threads(block, &block->active);
  return NULL;
}

/* Splits the running group. The threads whose predicate is `going` run on, and the rest wait at the
 * later op `place`. Those that would only wait to exit do so now, which keeps the others converged.
 */
static void diverge(rn_block *block, rn_sides sides, bool going, const rn_op *place) {
  const uint32_t flip = going ? RN_ALL_LANES : 0;
  rn_mask staying;
  for (unsigned warp = 0; warp < RN_WARPS; warp++) {
    staying.lanes[warp] = block->active.lanes[warp] & (block->truth[warp] ^ flip);
    block->active.lanes[warp] ^= staying.lanes[warp];
  }
  block->active.warps = going ? sides.holding : sides.failing;
  staying.warps = going ? sides.failing : sides.holding;
  if (place->run == rn_op_exit && !block->waiting_count) {
    exit_threads(block, &staying);
    note_convergence(block);
    return;
  }
  rn_park(block, block->frame, place, &staying, RN_READY);
  block->stop = RN_MIN(block->stop, place);
  block->converged = false;
  block->whole_warps &= !(sides.holding & sides.failing);
}

static const rn_op *loop_back(rn_block *block, const rn_op *op) {
  const rn_op *target = op + op->offset;
  rn_group_state state = rn_spend_fuel(block, 1 - op->offset);
  if (state == RN_READY) return target;
  rn_park(block, block->frame, target, &block->active, state);
  return NULL;
}

const rn_op *rn_op_jump(rn_block *block, const rn_op *op) {
  const rn_op *target = op + op->offset;
  if (op->count) {
    const bool jumps_if = !op->mode;
    rn_sides sides =
        block->vectors->split(&block->registers[op->values[0]], &block->active, block->truth);
    if (!(jumps_if ? sides.holding : sides.failing) || target == op + 1) return op + 1;
    if (sides.holding && sides.failing && target > op) {
      diverge(block, sides, !jumps_if, target);
      return op + 1;
    }
    if (sides.holding && sides.failing) diverge(block, sides, jumps_if, op + 1);
  }
  return target > op ? target : loop_back(block, op);
}
