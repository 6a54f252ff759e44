#include "cpu/execute/shuffle.h"

/* Libraries count on a block starting no later than those that wait for it. So blocks change places
 * only within a window, all of which can be resident at once. */
#define WINDOW 256
#define LONGEST_TURN 512 /* in fuel */
#define GOLDEN 0x9e3779b97f4a7c15U

static uint64_t mixed(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

/* Follows one place through the swaps of a Fisher-Yates shuffle. */
uint64_t rn_shuffled_block(const rn_run *run, uint64_t place) {
  const uint64_t first = place - place % WINDOW, count = RN_MIN(run->block_count - first, WINDOW);
  const uint64_t key = mixed(run->nest->settings.seed * GOLDEN + first);
  place -= first;
  for (uint64_t i = RN_MAX(place, 1); i < count; i++) {
    const uint64_t other = mixed(key + i * GOLDEN) % (i + 1);
    place = place == i ? other : place == other ? i : place;
  }
  return first + place;
}

uint32_t rn_pick_warp(rn_block *block) {
  uint32_t ready = 0;
  for (const rn_group *group = block->groups; group < block->groups + block->group_count; group++)
    if (group->state == RN_READY) ready |= group->threads.warps;
  if (!ready) return 0;
  const uint64_t key = mixed(block->run->nest->settings.seed * GOLDEN + block->index);
  const uint64_t draw = mixed(key + ++block->picks * GOLDEN);
  block->fuel = 1 + (int32_t)((draw >> 32) % LONGEST_TURN);
  for (uint32_t skipped = (uint32_t)draw % rn_bit_count(ready); skipped; skipped--)
    ready &= ready - 1;
  return ready & -ready;
}
