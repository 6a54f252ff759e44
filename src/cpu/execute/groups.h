/* The groups of a block that are not running, and the fuel that makes the running one give way. */
#ifndef RN_CPU_EXECUTE_GROUPS_H
#define RN_CPU_EXECUTE_GROUPS_H

#include "cpu/execute/state.h"

#define RN_FUEL (1 << 18)   /* ops that a group may run in loops and calls before it yields */
#define RN_POLLS_PER_TURN 4 /* a loop that polls yields after this many rounds */

static inline bool rn_is_waiting(rn_group_state state) {
  return state >= RN_AT_BARRIER;
}

/* Adds threads that are in no group to the group at `op`, making it if there is none. */
void rn_park(rn_block *block, rn_frame *frame, const rn_op *op, const rn_mask *threads,
             rn_group_state state);

/* Lets waiting threads go on after their op. */
void rn_wake(rn_block *block, const rn_mask *threads);

static inline void rn_remove_group(rn_block *block, rn_group *group) {
  block->waiting_count -= rn_is_waiting(group->state);
  const rn_group *last = &block->groups[--block->group_count];
  if (group != last) *group = *last;
}

/* Spends `ops` of fuel, and says whether the running group stays ready or yields. */
static inline rn_group_state rn_spend_fuel(rn_block *block, int64_t ops) {
  block->fuel -= (int32_t)ops + (block->polled ? RN_FUEL / RN_POLLS_PER_TURN : 0);
  if (RN_LIKELY(block->fuel > 0)) {
    block->polled = false;
    return RN_READY;
  }
  if (!block->polled) block->failed_waits = 0;
  block->polled = false;
  block->fuel = RN_FUEL;
  return RN_YIELDED;
}

/* Notes that the running group may be waiting for another thread's write, so that it yields soon.
 */
static inline void rn_note_poll(rn_block *block) {
  block->polled = block->communicated = true;
  block->failed_waits = 0;
}

#endif
