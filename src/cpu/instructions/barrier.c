/* Barriers of a block and of a warp. */
#include "cpu/execute/barriers.h"
#include "cpu/execute/collective.h"
#include "cpu/execute/observer.h"
#include "cpu/execute/registers.h"
#include "cpu/translate/decoder.h"

enum { SYNC, ARRIVE, REDUCE };
enum { COUNT, ALL, ANY }; /* what a reduction makes of the votes */

static bool read_tally(rn_step *step) {
  uint32_t tally = step->block->votes[step->thread];
  uint32_t in_favour = tally & ((1U << RN_VOTERS_SHIFT) - 1), voters = tally >> RN_VOTERS_SHIFT;
  step->out[0] = step->op->mode == COUNT ? in_favour
                 : step->op->mode == ALL ? in_favour == voters
                                         : in_favour > 0;
  return true;
}
RN_STEPWISE(op_read_tally, read_tally)

static bool join_warp(const rn_warp *warp) {
  if (!warp->block->observed) return true;
  rn_mask threads = {0};
  rn_mask_add_lanes(&threads, warp->first_thread / RN_LANES, warp->lanes);
  rn_observe_sync(warp->block,
                  &(rn_sync_event){RN_SYNC_WARP, warp->op, &threads, .released = &threads});
  return !warp->block->faulted;
}

static bool decode_warp_barrier(rn_decoder *d) {
  static const rn_collective warp_barrier = {"bar.warp.sync", join_warp, false};
  rn_value mask = rn_in(d, 0, RN_B32);
  rn_emit(d, (rn_op){RN_COLLECTIVE(&warp_barrier), RN_VALUES(mask)});
  return rn_take(d, "sync");
}

static bool decode_barrier(rn_decoder *d) {
  if (rn_take(d, "warp")) return decode_warp_barrier(d);
  rn_take(d, "cta");
  bool aligned = rn_take(d, "aligned") || rn_is(d, "bar");
  int action = RN_TAKE_CHOICE(d, {"sync", SYNC}, {"arrive", ARRIVE}, {"red", REDUCE});
  int tally = RN_TAKE_CHOICE(d, {"popc", COUNT}, {"and", ALL}, {"or", ANY});
  uint32_t votes = action == REDUCE;
  rn_type type = tally == COUNT ? RN_U32 : RN_PRED;
  if (action == RN_ABSENT || votes != (tally != RN_ABSENT) || (votes && rn_take_type(d) != type))
    return false;
  bool counted = action == ARRIVE || rn_operand_count(d) > 1 + 2 * votes;
  rn_value id = rn_in(d, votes, RN_U32), count = counted ? rn_in(d, votes + 1, RN_U32) : 0;
  rn_value vote = votes ? rn_in(d, counted ? 3 : 2, RN_PRED) : 0;
  rn_emit(d,
          (rn_op){.run = rn_op_barrier,
                  RN_VALUES(id, count, vote),
                  .flags = RN_OP_SUSPENDS,
                  .mode = (counted ? RN_BARRIER_COUNTED : 0U) |
                          (action == ARRIVE ? RN_BARRIER_ARRIVE : 0U) |
                          (votes ? RN_BARRIER_VOTE : 0U) | (aligned ? 0U : RN_BARRIER_UNALIGNED)});
  if (!votes) return true;
  rn_value result = rn_fresh(d, type);
  rn_emit(d,
          (rn_op){.run = op_read_tally, RN_VALUES(result), .results = 1, .mode = (uint32_t)tally});
  rn_out(d, 0, type, result);
  return true;
}

static const rn_instruction instructions[] = {
    {"bar", decode_barrier, ".sync, .arrive, .red and .warp.sync"},
    {"barrier", decode_barrier, ".sync, .arrive and .red; not .cluster"},
};
RN_FAMILY(rn_barrier_family, "Barriers", instructions);
