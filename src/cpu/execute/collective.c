#include "cpu/execute/collective.h"

#include "cpu/execute/groups.h"
#include "cpu/execute/observer.h"
#include "cpu/execute/registers.h"

static const rn_register *operand(const rn_group *group, unsigned index) {
  return &group->frame->registers[group->op->values[index]];
}

static const uint32_t *masks_of(const rn_frame *frame, const rn_op *op, unsigned warp) {
  return rn_warp_data(&frame->registers[op->values[op->count - 1]], warp, 4);
}

/* Writes the warp's results to the registers of the `lanes` that are at `op` in `frame`. */
static void deliver(const rn_warp *warp, rn_frame *frame, const rn_op *op, uint32_t lanes) {
  for (unsigned i = 0; i < op->results; i++) {
    rn_register *result = &frame->registers[op->values[i]];
    const rn_register from = {.data = (char *)&warp->out[i], .wide = result->wide};
    rn_mask threads;
    threads.lanes[0] = lanes;
    threads.warps = 1;
    rn_make_varying(warp->block, result);
    warp->block->vectors->blend(
        result->storage + warp->first_thread / RN_LANES * rn_warp_bytes(result), &from, &threads);
  }
}

/* Runs the collective for `lanes` of the running group, straight from its registers. */
static bool run_in_place(rn_block *block, const rn_op *op, unsigned index, uint32_t lanes) {
  rn_warp_register out[RN_MAX_OPERANDS];
  rn_warp warp;
  warp.block = block;
  warp.op = op;
  warp.first_thread = index * RN_LANES;
  warp.lanes = lanes;
  warp.out = out;
  for (unsigned i = op->results; i < op->count; i++) {
    const rn_register *source = &block->registers[op->values[i]];
    warp.in[i - op->results] = rn_warp_data(source, index, source->wide ? 8 : 4);
  }
  if (!((const rn_collective *)op->detail)->run(&warp)) return false;
  deliver(&warp, block->frame, op, lanes);
  return true;
}

/* Whether the running group has every thread that any of its threads waits for. */
static bool is_all_here(const rn_block *block, const rn_op *op) {
  if (!block->group_count) return true;
  RN_EACH_BIT (warp, block->active.warps) {
    uint32_t absent = block->root->members.lanes[warp] & ~block->active.lanes[warp];
    if (!absent) continue;
    const uint32_t *masks = masks_of(block->frame, op, warp);
    RN_EACH_BIT (lane, block->active.lanes[warp])
      if (masks[lane] & absent) return false;
  }
  return true;
}

/* Tells the observers of a collective that the lanes of its mask do not all take part in. */
static void observe_if_uneven(rn_block *block, rn_exchange_event event) {
  if (event.lanes == (event.mask & block->run->threads.lanes[event.warp])) return;
  rn_observe_exchange(block, &event);
}

static uint32_t lanes_read(const rn_frame *frame, const rn_op *op, unsigned warp, uint32_t lanes) {
  if (!((const rn_collective *)op->detail)->permutes || lanes == RN_ALL_LANES) return 0;
  const uint32_t *sources = rn_warp_data(&frame->registers[rn_sources(op)[1]], warp, 4);
  uint32_t read = 0;
  RN_EACH_BIT (lane, lanes)
    read |= 1U << sources[lane] % RN_LANES;
  return read;
}

/* Returns false after a fault. */
__attribute__((noinline)) static bool observe_teams(rn_block *block, const rn_op *op) {
  rn_mask whole = {0};
  RN_EACH_BIT (warp, block->active.warps) {
    const uint32_t *masks = masks_of(block->frame, op, warp);
    for (uint32_t rest = block->active.lanes[warp], team; rest; rest &= ~team) {
      const uint32_t mask = masks[rn_lowest_bit(rest)];
      team = rn_lanes_holding(masks, rest, mask);
      if (team == block->root->members.lanes[warp]) rn_mask_add_lanes(&whole, warp, team);
      observe_if_uneven(block, (rn_exchange_event){op, block->frame, warp, team, mask,
                                                   lanes_read(block->frame, op, warp, team)});
    }
  }
  if (whole.warps)
    rn_observe_sync(block, &(rn_sync_event){RN_SYNC_EXCHANGE, op, .threads = &whole});
  return !block->faulted;
}

const rn_op *rn_op_collective(rn_block *block, const rn_op *op) {
  if (!is_all_here(block, op)) {
    rn_park(block, block->frame, op, &block->active, RN_AT_COLLECTIVE);
    rn_settle_collectives(block, block->active.warps);
    return NULL;
  }
  if (RN_UNLIKELY(block->observed) && !observe_teams(block, op)) return NULL;
  if (((const rn_collective *)op->detail)->permutes) {
    rn_compute(block, op, block->vectors->permute);
    return op + 1;
  }
  RN_EACH_BIT (warp, block->active.warps) {
    for (uint32_t rest = block->active.lanes[warp], team; rest; rest &= ~team) {
      const uint32_t *masks = masks_of(block->frame, op, warp);
      team = rn_lanes_holding(masks, rest, masks[rn_lowest_bit(rest)]);
      if (!run_in_place(block, op, warp, team)) return NULL;
    }
  }
  return op + 1;
}

/* The waiting threads of one warp that are at the same kind of op with the same mask. */
typedef struct meeting {
  const rn_op *op;
  uint32_t mask, lanes;
  unsigned count;
  const rn_group *groups[RN_LANES];
} meeting;

static bool is_same_kind(const rn_op *a, const rn_op *b) {
  return a->detail == b->detail && a->mode == b->mode && a->results == b->results &&
         a->count == b->count;
}

static meeting meeting_of(const rn_block *block, const rn_group *first, unsigned warp,
                          unsigned lane) {
  meeting m = {.op = first->op, .mask = masks_of(first->frame, first->op, warp)[lane]};
  for (const rn_group *group = block->groups; group < block->groups + block->group_count; group++) {
    uint32_t lanes = group->threads.lanes[warp];
    if (group->state != RN_AT_COLLECTIVE || !lanes || !is_same_kind(group->op, m.op)) continue;
    lanes = rn_lanes_holding(masks_of(group->frame, group->op, warp), lanes, m.mask);
    if (lanes) m.groups[m.count++] = group;
    m.lanes |= lanes;
  }
  return m;
}

/* Gathers the sources from each group's registers, runs the collective once, and delivers to each.
 */
static bool run_meeting(rn_block *block, const meeting *m, unsigned index) {
  rn_warp_register registers[RN_MAX_OPERANDS];
  rn_warp warp = {block, m->op, index * RN_LANES, m->lanes, .out = registers};
  for (unsigned i = m->op->results; i < m->op->count; i++) {
    rn_warp_register *copy = &registers[i];
    *copy = (rn_warp_register){.u64 = {0}};
    warp.in[i - m->op->results] = copy;
    for (unsigned k = 0; k < m->count; k++) {
      const rn_register *source = operand(m->groups[k], i);
      rn_register into = {.storage = (char *)copy, .wide = source->wide};
      RN_EACH_BIT (lane, m->groups[k]->threads.lanes[index] & m->lanes)
        rn_set(&into, lane, rn_get(source, warp.first_thread + lane));
    }
  }
  if (!((const rn_collective *)m->op->detail)->run(&warp)) return false;
  for (unsigned k = 0; k < m->count; k++) {
    const rn_group *group = m->groups[k];
    deliver(&warp, group->frame, group->op, group->threads.lanes[index] & m->lanes);
  }
  return true;
}

static void observe_meeting(rn_block *block, const meeting *m, unsigned warp) {
  rn_exchange_event event = {m->op, NULL, warp, m->lanes, m->mask, 0};
  for (unsigned k = 0; k < m->count; k++) {
    const rn_group *group = m->groups[k];
    if (group->op == m->op) event.frame = group->frame;
    event.read |= lanes_read(group->frame, group->op, warp, group->threads.lanes[warp] & m->lanes);
  }
  observe_if_uneven(block, event);
  if (m->lanes != block->root->members.lanes[warp]) return;
  rn_mask whole = {0};
  rn_mask_add_lanes(&whole, warp, m->lanes);
  rn_observe_sync(block, &(rn_sync_event){RN_SYNC_EXCHANGE, m->op, .threads = &whole});
}

void rn_settle_collectives(rn_block *block, uint32_t warps) {
  rn_mask done = {0}, seen = {0};
  for (const rn_group *group = block->groups; group < block->groups + block->group_count; group++) {
    if (group->state != RN_AT_COLLECTIVE) continue;
    RN_EACH_BIT (warp, group->threads.warps & warps) {
      for (uint32_t rest; (rest = group->threads.lanes[warp] & ~seen.lanes[warp]);) {
        meeting m = meeting_of(block, group, warp, rn_lowest_bit(rest));
        rn_mask_add_lanes(&seen, warp, m.lanes);
        if (m.mask & block->root->members.lanes[warp] & ~m.lanes) continue;
        if (block->observed) observe_meeting(block, &m, warp);
        if (block->faulted || !run_meeting(block, &m, warp)) return;
        rn_mask_add_lanes(&done, warp, m.lanes);
      }
    }
  }
  if (done.warps) rn_wake(block, &done);
}

void rn_describe_collective(const rn_block *block, const rn_group *group, rn_text *text) {
  uint32_t thread = rn_mask_next(&group->threads, 0);
  meeting m = meeting_of(block, group, thread / RN_LANES, thread % RN_LANES);
  rn_text_printf(text, "`%s` waits for lanes 0x%08x of the warp, and only 0x%08x came",
                 ((const rn_collective *)group->op->detail)->name, m.mask, m.lanes);
}
