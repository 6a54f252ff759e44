/* The threads' stacks, calls and returns. Each call has a frame with its own registers and its own
 * part of local memory, through which arguments and results pass. */
#ifndef RN_CPU_EXECUTE_FRAMES_H
#define RN_CPU_EXECUTE_FRAMES_H

#include "cpu/execute/state.h"

/* The `detail` of rn_op_call. */
typedef struct rn_call {
  const rn_ir_function *callee; /* or NULL, and the op's source is its address */
  rn_signature arguments;
} rn_call;

rn_op_fn rn_op_call, rn_op_return;

/* Gives a system call the whole of an argument, of which `step->in` has the first 8 bytes. */
void rn_read_argument(const rn_step *step, unsigned index, void *to, size_t size);

/* The block owns the frame, which has `spare` more registers, with no storage. Returns NULL if
 * memory runs out. */
rn_frame *rn_frame_create(rn_block *block, const rn_ir_function *function, uint32_t spare);

/* Takes `threads` out of the frame, which is kept for another call once it is empty. */
void rn_frame_leave(rn_block *block, rn_frame *frame, const rn_mask *threads);

/* Makes each thread's local addresses below `top` usable. If it cannot, it returns false, after a
 * fault at `op` if one is given. */
bool rn_reserve_local(rn_block *block, const rn_op *op, uint64_t top);

/* Moves each thread's `stride` bytes at `*memory` to a new array with `wider` bytes for each. */
bool rn_widen_local(const rn_run *run, char **memory, size_t stride, size_t wider);

#endif
