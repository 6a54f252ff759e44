#include "cpu/execute/groups.h"

void rn_park(rn_block *block, rn_frame *frame, const rn_op *op, const rn_mask *threads,
             rn_group_state state) {
  rn_group *group = block->groups, *end = group + block->group_count;
  for (; group < end; group++) {
    if (group->op != op || group->frame != frame ||
        rn_is_waiting(group->state) != rn_is_waiting(state))
      continue;
    rn_mask_add(&group->threads, threads);
    /* A yielded group stays yielded, or else two groups that spin could starve a third. */
    group->state = RN_MAX(group->state, state);
    return;
  }
  group->threads = *threads;
  group->state = state;
  group->frame = frame;
  group->op = op;
  block->group_count++;
  block->waiting_count += rn_is_waiting(state);
}

void rn_wake(rn_block *block, const rn_mask *threads) {
  for (uint32_t i = block->group_count; i--;) {
    rn_group *group = &block->groups[i];
    if (!rn_is_waiting(group->state) || !(group->threads.warps & threads->warps)) continue;
    rn_group woken = {rn_mask_common(&group->threads, threads), RN_READY, group->frame,
                      group->op + 1};
    if (!woken.threads.warps) continue;
    rn_mask_remove(&group->threads, threads);
    if (!group->threads.warps) rn_remove_group(block, group);
    rn_park(block, woken.frame, woken.op, &woken.threads, RN_READY);
  }
}
