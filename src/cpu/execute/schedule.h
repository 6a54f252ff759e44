/* Choosing which of a block's threads run, and the ops that split and end groups. The block runs
 * the group that is deepest in calls and then earliest in the code, so that groups which diverged
 * meet again. One that loops for long yields, so that every thread makes progress. */
#ifndef RN_CPU_EXECUTE_SCHEDULE_H
#define RN_CPU_EXECUTE_SCHEDULE_H

#include "cpu/execute/state.h"

typedef enum rn_outcome { RN_FINISHED, RN_PAUSED, RN_FAULTED } rn_outcome;

/* Gives the block a turn: runs it until it ends, or every group that can run has yielded. */
rn_outcome rn_block_run(rn_block *block);

/* Runs the ops before the kernel's entry, whose results serve every block. */
void rn_run_invariants(rn_block *block);

/* Branches by `offset` if its one source differs from `mode`, or if it has no source. */
rn_op_fn rn_op_jump;
rn_op_fn rn_op_exit;

#endif
