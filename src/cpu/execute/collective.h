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
  bool permutes; /* as rn_vectors.permute does, which then serves for whole warps */
} rn_collective;

/* Its `detail` is an rn_collective, and its last source the mask of the lanes to wait for. */
rn_op_fn rn_op_collective;

#endif
