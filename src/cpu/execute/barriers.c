#include "cpu/execute/barriers.h"

#include "cpu/execute/fault.h"
#include "cpu/execute/groups.h"
#include "cpu/execute/observer.h"
#include "cpu/execute/registers.h"

static uint32_t warps_needed(const rn_block *block, const rn_barrier *barrier) {
  return barrier->expected ? barrier->expected / RN_LANES
                           : rn_bit_count(block->root->members.warps);
}

static bool is_complete(const rn_block *block, const rn_barrier *barrier) {
  uint32_t live = block->root->members.warps, needed = warps_needed(block, barrier);
  if (!barrier->warps) return false;
  if (barrier->warps >= needed) return true;
  /* A barrier that waits only for warps that have exited is released. */
  return barrier->held.warps == live && needed <= block->run->warp_count;
}

static void report_arrival(rn_block *block, const rn_barrier *barrier, const rn_op *op,
                           const rn_mask *threads) {
  rn_observe_sync(block, &(rn_sync_event){RN_SYNC_BARRIER_ARRIVE, op, threads,
                                          .object = (uint32_t)(barrier - block->barriers)});
}

static void report_completion(rn_block *block, const rn_barrier *barrier, const rn_mask *arrived,
                              const rn_mask *released) {
  rn_observe_sync(block, &(rn_sync_event){RN_SYNC_BARRIER_COMPLETE, NULL, arrived, released,
                                          .object = (uint32_t)(barrier - block->barriers)});
}

static void release_if_complete(rn_block *block, rn_barrier *barrier) {
  if (!is_complete(block, barrier)) return;
  if (barrier->votes)
    RN_EACH_THREAD (thread, &barrier->held)
      block->votes[thread] = barrier->votes;
  if (block->observed) report_completion(block, barrier, &barrier->arrived, &barrier->held);
  rn_wake(block, &barrier->held);
  *barrier = (rn_barrier){.gathering = barrier->gathering, .expected = barrier->expected};
}

static const rn_op *op_of(const rn_block *block, unsigned warp, uint32_t lanes) {
  const rn_group *group = block->groups;
  while (!(group->threads.lanes[warp] & lanes))
    group++;
  return group->op;
}

static void count_warp_if_gathered(rn_block *block, rn_barrier *barrier, unsigned warp) {
  rn_mask gathered = {0};
  uint32_t lanes = barrier->gathering.lanes[warp];
  if (lanes != block->root->members.lanes[warp]) return;
  rn_mask_add_lanes(&gathered, warp, lanes);
  rn_mask_remove(&barrier->gathering, &gathered);
  rn_mask_add_lanes(&barrier->arrived, warp, lanes);
  barrier->warps++;
  const rn_op *op = op_of(block, warp, lanes);
  if (block->observed) report_arrival(block, barrier, op, &gathered);
  if (op->mode & RN_BARRIER_ARRIVE)
    rn_wake(block, &gathered);
  else
    rn_mask_add_lanes(&barrier->held, warp, lanes);
  release_if_complete(block, barrier);
}

/* Moves to their barrier those of a warp's `*lanes` that name the same one as the lowest. */
static bool gather(rn_block *block, const rn_op *op, unsigned warp, uint32_t *lanes) {
  const uint32_t *ids = rn_warp_data(&block->registers[op->values[0]], warp, 4);
  const uint32_t *votes = rn_warp_data(&block->registers[op->values[2]], warp, 4);
  uint32_t thread = warp * RN_LANES + rn_lowest_bit(*lanes), id = ids[thread % RN_LANES];
  uint32_t count = (uint32_t)rn_get(&block->registers[op->values[1]], thread);
  rn_fault_info info = {.status = REIN_ERROR_ILLEGAL_INSTRUCTION, .op = op, .thread = thread};
  if (id >= RN_BARRIERS) {
    rn_fault(block, info, "there is no barrier %u; they are numbered 0 to %d", id, RN_BARRIERS - 1);
    return false;
  }
  if (count % RN_LANES) {
    rn_fault(block, info, "barrier %u is to count %u threads, which is not a multiple of %d", id,
             count, RN_LANES);
    return false;
  }
  rn_barrier *barrier = &block->barriers[id];
  uint32_t team = rn_lanes_holding(ids, *lanes, id);
  *lanes &= ~team;
  block->barriers_in_use |= 1U << id;
  barrier->expected = count;
  if (op->mode & RN_BARRIER_VOTE)
    RN_EACH_BIT (lane, team)
      barrier->votes += (1U << RN_VOTERS_SHIFT) + (votes[lane] & 1);
  rn_mask_add_lanes(&barrier->gathering, warp, team);
  count_warp_if_gathered(block, barrier, warp);
  return true;
}

const rn_op *rn_op_barrier(rn_block *block, const rn_op *op) {
  if (rn_barrier_is_idle(block, op)) {
    if (RN_UNLIKELY(block->observed)) {
      report_arrival(block, block->barriers, op, &block->active);
      report_completion(block, block->barriers, &block->active, &block->active);
    }
    return op + 1;
  }
  rn_park(block, block->frame, op, &block->active, RN_AT_BARRIER);
  RN_EACH_BIT (warp, block->active.warps)
    for (uint32_t lanes = block->active.lanes[warp]; lanes;)
      if (!gather(block, op, warp, &lanes)) return NULL;
  return NULL;
}

void rn_settle_barriers(rn_block *block) {
  RN_EACH_BIT (id, block->barriers_in_use) {
    rn_barrier *barrier = &block->barriers[id];
    RN_EACH_BIT (warp, barrier->gathering.warps)
      count_warp_if_gathered(block, barrier, warp);
    release_if_complete(block, barrier);
  }
}

static uint32_t thread_count(const rn_mask *threads) {
  uint32_t count = 0;
  RN_EACH_BIT (warp, threads->warps)
    count += rn_bit_count(threads->lanes[warp]);
  return count;
}

void rn_describe_barrier(const rn_block *block, uint32_t thread, rn_text *text) {
  RN_EACH_BIT (id, block->barriers_in_use) {
    const rn_barrier *barrier = &block->barriers[id];
    rn_mask present = barrier->gathering;
    rn_mask_add(&present, &barrier->arrived);
    if (rn_mask_next(&barrier->gathering, thread) != thread &&
        rn_mask_next(&barrier->held, thread) != thread)
      continue;
    rn_text_printf(text, "barrier %u has %u of its %u threads", id, thread_count(&present),
                   barrier->expected ? barrier->expected : thread_count(&block->root->members));
  }
}
