/* A block's named barriers. As on a GPU they count warps, and a warp arrives once all of its
 * threads that have not exited are there. */
#ifndef RN_CPU_EXECUTE_BARRIERS_H
#define RN_CPU_EXECUTE_BARRIERS_H

#include "cpu/execute/state.h"

/* The `mode` of rn_op_barrier, whose sources are the barrier's number, its count of threads, and a
 * vote. */
enum {
  RN_BARRIER_COUNTED = 1,
  RN_BARRIER_ARRIVE = 2,
  RN_BARRIER_VOTE = 4,
  RN_BARRIER_UNALIGNED = 8
};
rn_op_fn rn_op_barrier;

/* With every thread here and none counted before, the default barrier has nothing to do. */
static inline bool rn_barrier_is_idle(const rn_block *block, const rn_op *op) {
  return !block->group_count && !(op->mode & ~(uint32_t)RN_BARRIER_UNALIGNED) && !op->values[0] &&
         !block->barriers[0].warps;
}

/* A tally has the votes in favour in its low bits, and all the votes cast from this bit up. */
#define RN_VOTERS_SHIFT 16

/* Releases the barriers that were waiting only for threads that have now exited. */
void rn_settle_barriers(rn_block *block);

/* Says what the barrier at which `thread` waits is missing, for the report of a deadlock. */
void rn_describe_barrier(const rn_block *block, uint32_t thread, rn_text *text);

#endif
