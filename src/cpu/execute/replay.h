/* Doing once what every block does alike.
 *
 * A kernel's loop counters, and the branches and addresses that follow from them and from the
 * thread's index, are usually the same in every block, as in a tree reduction or a scan. So a
 * worker records the start of one block, and for the later ones replays only the ops that depend on
 * the block's index or on memory, each with the threads and the other sources that it had then.
 *
 * A recording ends at the first op that may make threads wait, or at a branch that splits a group
 * by data. A branch on data that went one way is checked at each replay. At the end, or if a check
 * fails, the block is put in the state that it would have reached, and runs on as usual. */
#ifndef RN_CPU_EXECUTE_REPLAY_H
#define RN_CPU_EXECUTE_REPLAY_H

#include "cpu/execute/state.h"

/* The registers that a kernel's frame needs for recorded values; 0 if this grid records nothing. */
uint32_t rn_replay_registers(const rn_run *run);

/* Sets `block->recording` for a block that is about to start, unless memory runs out. */
void rn_begin_recording(rn_block *block);

/* Notes the op that the running group is about to run, or NULL once the block has finished. This
 * may end the recording, which becomes `block->replay` if it saves enough work. */
void rn_record(rn_block *block, const rn_op *op);

/* Replays for a block that has just started, and leaves its groups ready to go on. It may fault. */
void rn_replay_block(rn_block *block);

void rn_recording_free(rn_recording *recording);

#endif
