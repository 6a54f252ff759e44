/* Instructions that the threads of a warp carry out together. They wait for one another, even at
 * different instructions or in different calls. */
#ifndef RN_CPU_EXECUTE_COLLECTIVE_H
#define RN_CPU_EXECUTE_COLLECTIVE_H

#include "cpu/execute/state.h"

/* One register of a warp. */
typedef union rn_warp_register {
  uint32_t u32[RN_LANES];
  uint64_t u64[RN_LANES];
} rn_warp_register;

/* One warp's sources and results for a collective. */
typedef struct rn_warp {
  rn_block *block;
  const rn_op *op; /* with its `mode` and `offset` */
  uint32_t first_thread;
  uint32_t lanes; /* those that take part; the other lanes' results are ignored */
  const rn_warp_register *in[RN_MAX_OPERANDS];
  rn_warp_register *out; /* one for each result */
} rn_warp;

typedef struct rn_collective {
  const char *name;
  bool (*run)(const rn_warp *warp); /* false after a fault */
  bool permutes; /* it does what rn_vectors.permute does, which is used where no thread waits */
} rn_collective;

/* Begins the initializer of a collective op. Its last source is the mask of the lanes to wait for.
 */
#define RN_COLLECTIVE(collective)                                                                  \
  .run = rn_op_collective, .flags = RN_OP_SUSPENDS | RN_OP_HOLDS, .detail = (collective)
rn_op_fn rn_op_collective;

/* Carries out the collectives of `warps` that have all their threads, and wakes those threads. */
void rn_settle_collectives(rn_block *block, uint32_t warps);

/* Says which lanes the waiting `group` is missing, for the report of a deadlock. */
void rn_describe_collective(const rn_block *block, const rn_group *group, rn_text *text);

#endif
