/* Sets of a block's threads, with a word for each warp and a bit for each of its lanes. */
#ifndef RN_CPU_IR_MASK_H
#define RN_CPU_IR_MASK_H

#include <stdbool.h>

#include "base/macros.h"

#define RN_LANES 32 /* of a warp: the bits of a word */
#define RN_WARPS 32 /* of a block, at most: likewise */
#define RN_MAX_THREADS (RN_WARPS * RN_LANES)
#define RN_ALL_LANES UINT32_MAX

typedef struct rn_mask {
  uint32_t lanes[RN_WARPS];
  uint32_t warps; /* those with any lane set */
} rn_mask;

static inline unsigned rn_lowest_bit(uint32_t bits) {
  return (unsigned)__builtin_ctz(bits);
}

static inline unsigned rn_highest_bit(uint32_t bits) {
  return 31 - (unsigned)__builtin_clz(bits);
}

static inline unsigned rn_bit_count(uint32_t bits) {
  return (unsigned)__builtin_popcount(bits);
}

#define RN_EACH_BIT(index, bits)                                                                   \
  for (uint32_t index##_rest = (bits), index;                                                      \
       index##_rest && (index = rn_lowest_bit(index##_rest), true);                                \
       index##_rest &= index##_rest - 1)

/* The thread of `mask` at or after `thread`, or RN_MAX_THREADS. */
static inline uint32_t rn_mask_next(const rn_mask *mask, uint32_t thread) {
  uint32_t warp = thread / RN_LANES;
  if (warp >= RN_WARPS) return thread;
  uint32_t lanes = mask->lanes[warp] >> thread % RN_LANES;
  if (lanes) return thread + rn_lowest_bit(lanes);
  uint32_t later = mask->warps >> warp >> 1;
  if (!later) return RN_MAX_THREADS;
  warp += 1 + rn_lowest_bit(later);
  return warp * RN_LANES + rn_lowest_bit(mask->lanes[warp]);
}

#define RN_EACH_THREAD(thread, mask)                                                               \
  for (uint32_t thread = rn_mask_next(mask, 0); thread < RN_MAX_THREADS;                           \
       thread = rn_mask_next(mask, thread + 1))

static inline void rn_mask_add_lanes(rn_mask *mask, unsigned warp, uint32_t lanes) {
  mask->lanes[warp] |= lanes;
  mask->warps |= (uint32_t)(lanes != 0) << warp;
}

static inline void rn_mask_add_thread(rn_mask *mask, uint32_t thread) {
  rn_mask_add_lanes(mask, thread / RN_LANES, 1U << thread % RN_LANES);
}

static inline void rn_mask_add(rn_mask *restrict mask, const rn_mask *restrict more) {
  for (unsigned warp = 0; warp < RN_WARPS; warp++)
    mask->lanes[warp] |= more->lanes[warp];
  mask->warps |= more->warps;
}

static inline void rn_mask_remove(rn_mask *mask, const rn_mask *gone) {
  RN_EACH_BIT (warp, mask->warps & gone->warps) {
    mask->lanes[warp] &= ~gone->lanes[warp];
    mask->warps &= ~((uint32_t)(mask->lanes[warp] == 0) << warp);
  }
}

static inline rn_mask rn_mask_common(const rn_mask *a, const rn_mask *b) {
  rn_mask common = {0};
  RN_EACH_BIT (warp, a->warps & b->warps)
    rn_mask_add_lanes(&common, warp, a->lanes[warp] & b->lanes[warp]);
  return common;
}

#endif
