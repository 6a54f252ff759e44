/* All that the race detector remembers of an access to a word of 4 bytes, in 63 bits. The time is
 * at the top, so a stamp compares as its time does, and a time is a stamp with nothing else in it.
 *
 * Times come from one counter, a span at a time, and each span belongs to one block of one piece of
 * work. So a time also says who made the access. */
#ifndef RN_CPU_SANITIZE_STAMP_H
#define RN_CPU_SANITIZE_STAMP_H

#include <stdatomic.h>

#include "cpu/ir/mask.h"

typedef uint64_t rn_stamp;

#define RN_STAMP_BYTES 0xfU /* a bit for each byte of the word */
#define RN_STAMP_WRITES 0x10U
#define RN_STAMP_STRONG 0x20U
#define RN_STAMP_WIDE 0x40U   /* its scope takes in every thread that can reach the word */
#define RN_STAMP_ATOMIC 0x80U /* for a read, that it is only a guess for a compare-and-swap */
#define RN_STAMP_CLASS 0xffU  /* all of those */

#define RN_SITE_SHIFT 8 /* the work's number for the op, or 0 */
#define RN_THREAD_SHIFT 19
#define RN_TIME_SHIFT 29
#define RN_SPAN_SHIFT 33
#define RN_SITES (1U << (RN_THREAD_SHIFT - RN_SITE_SHIFT))
#define RN_TICK ((rn_stamp)1 << RN_TIME_SHIFT)
#define RN_SPAN ((rn_stamp)1 << RN_SPAN_SHIFT)

static inline uint32_t rn_stamp_thread(rn_stamp stamp) {
  return stamp >> RN_THREAD_SHIFT & (RN_MAX_THREADS - 1);
}

/* The number of a piece of work in the upper half, and the index of a block in the lower. */
typedef uint64_t rn_actor;

#define RN_REMEMBERED_SPANS (1U << 21)
extern _Atomic rn_actor *rn_span_actors;

/* The answer is wrong once the span is forgotten. */
static inline rn_actor rn_stamp_actor(rn_stamp stamp) {
  return atomic_load_explicit(&rn_span_actors[(stamp >> RN_SPAN_SHIFT) % RN_REMEMBERED_SPANS],
                              memory_order_relaxed);
}

#endif
