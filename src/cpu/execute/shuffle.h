/* Seeded schedules: orders of blocks and warps that look random, and that a seed repeats. */
#ifndef RN_CPU_EXECUTE_SHUFFLE_H
#define RN_CPU_EXECUTE_SHUFFLE_H

#include "cpu/execute/state.h"

#define RN_SHUFFLED_RESIDENTS 4 /* blocks that take turns */

/* The block that starts in this place. */
uint64_t rn_shuffled_block(const rn_run *run, uint64_t place);

/* Picks a warp with threads that are ready, as a bit, and the length of its turn. */
uint32_t rn_pick_warp(rn_block *block);

#endif
