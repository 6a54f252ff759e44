/* The device runtime's functions for the group of all the threads of a cooperative grid. */
#ifndef RN_CPU_INSTRUCTIONS_GRID_GROUP_H
#define RN_CPU_INSTRUCTIONS_GRID_GROUP_H

#include "cpu/ir/code.h"

rn_step_fn rn_get_grid_handle, rn_pass_grid_barrier, rn_get_grid_size, rn_get_grid_rank;
rn_mask rn_wait_for_grid(rn_block *block, const rn_op *op, const rn_mask *threads);

#endif
