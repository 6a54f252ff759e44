#include "cpu/sanitize/meetings.h"

#include "base/alloc.h"
#include "cpu/execute/barriers.h"
#include "cpu/execute/collective.h"
#include "cpu/sanitize/findings.h"

/* Where a thread was, in its own function and in the kernel's. */
typedef struct position {
  const rn_ir_function *function;
  const rn_op *op, *in_kernel;
  uint64_t time;
} position;

typedef struct meeting_check {
  rn_block *block;
  uint64_t now, block_start;
  rn_mask excused_from_barriers, excused_from_exchanges;
  position warps[RN_WARPS]; /* the last access that a whole warp made */
  position threads[];       /* and the last that a thread made without all of its warp */
} meeting_check;

static void *attach(const rn_observer *self, rn_block *block) {
  (void)self;
  meeting_check *check = rn_alloc(sizeof *check + block->run->thread_count * sizeof(position));
  if (check) check->block = block;
  return check;
}

static position position_of(const rn_frame *frame, const rn_op *op, uint64_t time) {
  position at = {frame->function, op, op, time};
  for (; frame->caller; frame = frame->caller)
    at.in_kernel = frame->call;
  return at;
}

/* A cp.async is shown again at its wait, which may be in another function. */
static void before_access(void *state, const rn_access_event *event) {
  meeting_check *check = state;
  if (rn_function_has(check->block->frame->function, event->op))
    check->threads[event->thread] = position_of(check->block->frame, event->op, ++check->now);
}

static void before_batch(void *state, const rn_batch_event *batch) {
  meeting_check *check = state;
  const position at = position_of(check->block->frame, batch->op, ++check->now);
  RN_EACH_BIT (warp, batch->threads->warps) {
    const uint32_t lanes = batch->threads->lanes[warp];
    if (lanes == check->block->run->threads.lanes[warp]) {
      check->warps[warp] = at;
      continue;
    }
    RN_EACH_BIT (lane, lanes)
      check->threads[warp * RN_LANES + lane] = at;
  }
}

/* Whether some path leads from one op of the function to another. */
static bool leads_to(const rn_ir_function *function, const rn_op *from, const rn_op *to) {
  bool *seen = rn_alloc(function->op_count), found = false;
  const rn_op **pending = rn_alloc_array(function->op_count + 1, sizeof(rn_op *));
  size_t count = 0;
  if (seen && pending) pending[count++] = from + 1;
  while (count && !found) {
    for (const rn_op *op = pending[--count];
         rn_function_has(function, op) && !seen[op - function->ops]; op++) {
      seen[op - function->ops] = true;
      found |= op == to;
      if (op->flags & RN_OP_JUMPS) pending[count++] = op + op->offset;
      if (op->flags & RN_OP_ENDS) break;
    }
  }
  rn_free(seen);
  rn_free(pending);
  return found;
}

static rn_deed deed_of(const rn_block *block, uint32_t thread, const rn_op *op,
                       const char *action) {
  return rn_thread_deed(block->run->launch, block->index, thread, op, action, 0);
}

/* The last access of an absent thread that went around the meeting, or no deed. A thread that did
 * not is excused from the later ones, since those lead nowhere else. */
static rn_deed find_passer(meeting_check *check, rn_mask absent, rn_mask *excused,
                           position meeting) {
  const rn_op *cleared = NULL;
  rn_mask_remove(&absent, excused);
  rn_mask_add(excused, &absent);
  RN_EACH_THREAD (thread, &absent) {
    const position *own = &check->threads[thread], *warp = &check->warps[thread / RN_LANES];
    const position *last = own->time > warp->time ? own : warp;
    if (last->time <= check->block_start || last->op == cleared) continue;
    if (last->function == meeting.function
            ? leads_to(meeting.function, meeting.op, last->op)
            : leads_to(check->block->root->function, meeting.in_kernel, last->in_kernel))
      return deed_of(check->block, thread, last->op, "last access");
    cleared = last->op;
  }
  return (rn_deed){0};
}

static bool is_syncthreads(const rn_op *op) {
  return !(op->mode & (RN_BARRIER_COUNTED | RN_BARRIER_UNALIGNED));
}

static bool is_released(const rn_group *group, const rn_sync_event *event) {
  const uint32_t thread = rn_mask_next(&group->threads, 0);
  return group->state == RN_AT_BARRIER && rn_mask_next(event->released, thread) == thread;
}

static void check_attendance(meeting_check *check, const rn_sync_event *event,
                             const rn_group *group) {
  rn_block *block = check->block;
  const uint32_t expected = block->barriers[event->object].expected;
  rn_mask absent = block->run->threads;
  rn_mask_remove(&absent, &block->root->members);
  /* A barrier with a count is for some whole warps. */
  if (group->op->mode & RN_BARRIER_COUNTED &&
      rn_bit_count(event->threads->warps) >= expected / RN_LANES) {
    rn_mask others = {0};
    RN_EACH_BIT (warp, absent.warps & ~event->threads->warps)
      rn_mask_add_lanes(&others, warp, RN_ALL_LANES);
    rn_mask_remove(&absent, &others);
  }
  const rn_deed passer = find_passer(check, absent, &check->excused_from_barriers,
                                     position_of(group->frame, group->op, 0));
  if (!passer.action) return;
  rn_report_in_block(
      block,
      &(rn_finding){
          RN_CHECK_BARRIERS, "divergent barrier", "as some threads go around it and never reach it",
          "Move the barrier out of the branch, or give every thread the same number of rounds.",
          deed_of(block, rn_mask_next(&group->threads, 0), group->op, "barrier"), passer,
          .space = RN_SPACE_SHARED});
}

/* All threads must come to __syncthreads() by the same instruction. */
static void check_instruction(rn_block *block, const rn_sync_event *event, const rn_group *first) {
  for (const rn_group *group = first; group < block->groups + block->group_count; group++) {
    if (group->op == first->op || !is_released(group, event) || !is_syncthreads(group->op))
      continue;
    rn_report_in_block(
        block, &(rn_finding){RN_CHECK_BARRIERS, "divergent barrier",
                             "as some threads wait at another and never reach it",
                             "Make every thread of the block run the same __syncthreads().",
                             deed_of(block, rn_mask_next(&first->threads, 0), first->op, "barrier"),
                             deed_of(block, rn_mask_next(&group->threads, 0), group->op, "barrier"),
                             .space = RN_SPACE_SHARED});
    return;
  }
}

static void synchronize(void *state, const rn_sync_event *event) {
  meeting_check *check = state;
  rn_block *block = check->block;
  if (event->kind == RN_SYNC_BLOCK_START) {
    check->block_start = check->now;
    check->excused_from_barriers = check->excused_from_exchanges = (rn_mask){0};
  }
  /* A barrier that nobody had to wait at is the running group's. */
  if (event->kind == RN_SYNC_BARRIER_ARRIVE && event->op && block->exited && !block->group_count)
    check_attendance(check, event, &(rn_group){block->active, RN_READY, block->frame, event->op});
  if (event->kind != RN_SYNC_BARRIER_COMPLETE || event->object >= RN_BARRIERS) return;
  for (const rn_group *group = block->groups; group < block->groups + block->group_count; group++) {
    if (!is_released(group, event)) continue;
    if (block->exited) check_attendance(check, event, group);
    if (!block->faulted && is_syncthreads(group->op)) check_instruction(block, event, group);
    return;
  }
}

static void uneven_exchange(void *state, const rn_exchange_event *event) {
  meeting_check *check = state;
  rn_block *block = check->block;
  const uint32_t unnamed = event->lanes & ~event->mask;
  const uint32_t missing = event->mask & block->run->threads.lanes[event->warp] & ~event->lanes;
  rn_mask absent = {0};
  rn_mask_add_lanes(&absent, event->warp, missing);
  const rn_deed passer = find_passer(check, absent, &check->excused_from_exchanges,
                                     position_of(event->frame, event->op, 0));
  if (!unnamed && !passer.action && !(event->read & missing)) return;
  const uint32_t thread = event->warp * RN_LANES + rn_lowest_bit(unnamed ? unnamed : event->lanes);
  char reason[120];
  rn_format(reason, sizeof reason, "%s (the mask is 0x%08x, and lanes 0x%08x came)",
            unnamed ? "as a thread is not in its own mask" : "as some threads never reach it",
            event->mask, event->lanes);
  rn_report_in_block(block, &(rn_finding){RN_CHECK_BARRIERS, "divergent warp exchange", reason,
                                          "Let every lane of the mask run it, or take the mask "
                                          "from a __ballot_sync() before the branch.",
                                          deed_of(block, thread, event->op,
                                                  ((const rn_collective *)event->op->detail)->name),
                                          passer, .space = RN_SPACE_SHARED});
}

const rn_observer rn_meeting_check = {
    .attach = attach,
    .detach = rn_free,
    .before_access = before_access,
    .before_batch = before_batch,
    .synchronize = synchronize,
    .uneven_exchange = uneven_exchange,
};
