/* Reading and writing the running group's registers. */
#ifndef RN_CPU_EXECUTE_REGISTERS_H
#define RN_CPU_EXECUTE_REGISTERS_H

#include "cpu/execute/state.h"

#define RN_VARYING UINT32_MAX /* see rn_register.varying */

/* The threads to compute for when a value is the same in every warp. */
extern const rn_mask rn_first_warp;

static inline size_t rn_warp_bytes(const rn_register *r) {
  return (size_t)RN_LANES * 4 << r->wide;
}

static inline uint64_t rn_get(const rn_register *r, uint32_t thread) {
  uint32_t lane = thread & (r->varying | (RN_LANES - 1));
  return r->wide ? ((const uint64_t *)r->data)[lane] : ((const uint32_t *)r->data)[lane];
}

/* Which of a warp's `lanes` have this value. */
static inline uint32_t rn_lanes_holding(const uint32_t *values, uint32_t lanes, uint32_t value) {
  uint32_t differing = 0;
  for (unsigned lane = 0; lane < RN_LANES; lane++)
    differing |= values[lane] ^ value;
  if (differing)
    RN_EACH_BIT (lane, lanes)
      lanes &= ~((uint32_t)(values[lane] != value) << lane);
  return lanes;
}

/* Gives each warp its own copy of a value that they share, so that rn_set() may follow. */
void rn_make_varying(const rn_block *block, rn_register *r);

static inline void rn_set(rn_register *r, uint32_t thread, uint64_t value) {
  if (r->wide)
    ((uint64_t *)r->storage)[thread] = value;
  else
    ((uint32_t *)r->storage)[thread] = (uint32_t)value;
}

/* Where to write whole warps of a new value: those of the active threads, or just one if it is not
 * `varying`. rn_end_write() then makes it the register's value for the active threads alone. */
RN_INLINE char *rn_begin_write(rn_block *block, rn_register *r, uint32_t varying) {
  if (RN_LIKELY(r->temporary | block->converged))
    return r->storage - (rn_warp_bytes(r) & ~(size_t)(int32_t)varying);
  if (!varying || !block->whole_warps) return block->scratch;
  if (!r->varying) rn_make_varying(block, r);
  return r->storage;
}

/* Copies the active threads' lanes from the block's scratch register. */
void rn_blend_scratch(rn_block *block, rn_register *r, uint32_t varying);

RN_INLINE void rn_end_write(rn_block *block, rn_register *r, char *written, uint32_t varying) {
  if (RN_UNLIKELY(written == block->scratch)) {
    rn_blend_scratch(block, r, varying);
    return;
  }
  r->data = written;
  r->varying = varying;
  r->has_pattern = false;
}

/* As rn_compute(), where waiting threads have values in the result that must stay. */
void rn_compute_for_group(rn_block *block, const rn_op *op, rn_lanes_fn *lanes);

/* Runs an op that has a loop over lanes. */
RN_INLINE void rn_compute(rn_block *block, const rn_op *op, rn_lanes_fn *lanes) {
  rn_register *result = &block->registers[op->values[0]];
  if (RN_LIKELY(result->temporary | block->converged))
    lanes(op, block->registers, &block->active, result);
  else
    rn_compute_for_group(block, op, lanes);
}

/* Gives the op's first result one value for all the active threads, and returns the next op. */
const rn_op *rn_broadcast(rn_block *block, const rn_op *op, uint64_t value);

/* One thread's sources and results, for an op that its threads carry out one after another. */
struct rn_step {
  rn_block *block;
  const rn_op *op;
  uint32_t thread;
  uint64_t in[RN_MAX_OPERANDS], out[RN_MAX_OPERANDS];
};

const rn_op *rn_run_steps(rn_block *block, const rn_op *op, rn_step_fn *take);

/* Defines the rn_op_fn `name` from an rn_step_fn. */
#define RN_STEPWISE(name, take)                                                                    \
  static const rn_op *name(rn_block *block, const rn_op *op) {                                     \
    return rn_run_steps(block, op, take);                                                          \
  }

#endif
