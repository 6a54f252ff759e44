#include "cpu/sanitize/meetings.h"

#include "base/alloc.h"
#include "cpu/execute/barriers.h"
#include "cpu/execute/collective.h"
#include "cpu/sanitize/findings.h"

typedef struct meeting_check {
  rn_block *block;
  struct {
    const rn_op *op;
    uint32_t thread;
  } arrivals[RN_BARRIERS]; /* the last at each barrier */
} meeting_check;

static void *attach(const rn_observer *self, rn_block *block) {
  (void)self;
  meeting_check *check = rn_alloc(sizeof *check);
  if (check) check->block = block;
  return check;
}

static rn_deed deed_of(const rn_block *block, uint32_t thread, const rn_op *op, const char *action) {
  return rn_thread_deed(block->run->launch, block->index, thread, op, action, 0);
}

static uint32_t count_of(const rn_mask *threads) {
  uint32_t count = 0;
  RN_EACH_BIT (warp, threads->warps)
    count += rn_bit_count(threads->lanes[warp]);
  return count;
}

/* A barrier with a count is for some whole warps, and so it may lack only lanes of a last one. */
static void check_attendance(rn_block *block, const rn_sync_event *event, rn_deed deed) {
  const rn_run *run = block->run;
  uint32_t wanted = run->thread_count, came = count_of(event->threads);
  if (deed.op->mode & RN_BARRIER_COUNTED) {
    wanted = block->barriers[event->object].expected;
    RN_EACH_BIT (warp, event->threads->warps)
      wanted -= RN_MIN(wanted, RN_LANES - rn_bit_count(run->threads.lanes[warp]));
  }
  if (came >= wanted) return;
  char reason[100];
  rn_format(reason, sizeof reason, "as %u of its %u threads have exited without it", wanted - came, wanted);
  rn_report_in_block(
      block, &(rn_finding){RN_CHECK_BARRIERS, "a barrier that some threads never reach", reason,
                           "Move the barrier out of the branch, or guard the work with an `if` "
                           "where threads now return early.",
                           deed, .space = RN_SPACE_SHARED});
}

/* All threads must come to __syncthreads() by the same instruction. */
static void check_instruction(rn_block *block, const rn_sync_event *event, rn_deed deed) {
  if (deed.op->mode & (RN_BARRIER_COUNTED | RN_BARRIER_UNALIGNED)) return;
  for (const rn_group *group = block->groups; group < block->groups + block->group_count; group++) {
    if (group->state != RN_AT_BARRIER || group->op == deed.op ||
        group->op->mode & (RN_BARRIER_COUNTED | RN_BARRIER_UNALIGNED))
      continue;
    const uint32_t thread = rn_mask_next(&group->threads, 0);
    if (rn_mask_next(event->released, thread) != thread) continue;
    rn_report_in_block(
        block, &(rn_finding){RN_CHECK_BARRIERS, "divergent barrier", "as it is met by another one",
                             "Make every thread of the block run the same __syncthreads().", deed,
                             deed_of(block, thread, group->op, "barrier"), .space = RN_SPACE_SHARED});
    return;
  }
}

static void synchronize(void *state, const rn_sync_event *event) {
  meeting_check *check = state;
  if (event->object >= RN_BARRIERS) return;
  if (event->kind == RN_SYNC_BARRIER_ARRIVE) {
    check->arrivals[event->object].op = event->op;
    check->arrivals[event->object].thread = rn_mask_next(event->threads, 0);
  }
  if (event->kind != RN_SYNC_BARRIER_COMPLETE) return;
  rn_block *block = check->block;
  if (!block->exited && !block->group_count) return;
  const rn_deed deed = deed_of(block, check->arrivals[event->object].thread,
                               check->arrivals[event->object].op, "barrier");
  check_attendance(block, event, deed);
  if (!block->faulted) check_instruction(block, event, deed);
}

static void uneven_exchange(void *state, const rn_exchange_event *event) {
  rn_block *block = ((meeting_check *)state)->block;
  const uint32_t unnamed = event->lanes & ~event->mask;
  const uint32_t thread = event->warp * RN_LANES + rn_lowest_bit(unnamed ? unnamed : event->lanes);
  char reason[100];
  rn_format(reason, sizeof reason, "as its mask is 0x%08x, and lanes 0x%08x came", event->mask, event->lanes);
  rn_report_in_block(
      block,
      &(rn_finding){RN_CHECK_BARRIERS,
                    unnamed ? "a warp exchange whose mask leaves out its own thread"
                            : "a warp exchange that some of its threads never reach",
                    reason, "Let every lane of the mask run it, or take the mask from a __ballot_sync() before the branch.",
                    deed_of(block, thread, event->op, ((const rn_collective *)event->op->detail)->name),
                    .space = RN_SPACE_SHARED});
}

const rn_observer rn_meeting_check = {
    .attach = attach,
    .detach = rn_free,
    .synchronize = synchronize,
    .uneven_exchange = uneven_exchange,
};
