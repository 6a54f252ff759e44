/* Making a block's state, which then runs many of the grid's blocks, one after another. */
#ifndef RN_CPU_EXECUTE_BLOCK_H
#define RN_CPU_EXECUTE_BLOCK_H

#include "cpu/execute/state.h"

/* Returns NULL if memory runs out. */
rn_block *rn_block_create(rn_run *run);
void rn_block_destroy(rn_block *block);

/* Puts every thread at the start of the kernel, as the grid's block `index`. */
void rn_block_start(rn_block *block, uint64_t index);

#endif
