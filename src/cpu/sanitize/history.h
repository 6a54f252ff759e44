/* Comparing an access with those that a word has had, and choosing which of them to remember. */
#ifndef RN_CPU_SANITIZE_HISTORY_H
#define RN_CPU_SANITIZE_HISTORY_H

#include "cpu/sanitize/order.h"

/* What is the same for all the words of one instruction, copy or fill. */
typedef struct rn_visit {
  rn_order *order;
  rn_stamp floor, dead; /* as in rn_work; for shared memory, both are the block's last barrier */
  bool observes;        /* it is a strong read whose value the thread uses */
  bool ignores_own;     /* only races with other work count */

  /* The first race that it finds. */
  rn_stamp conflict, stamp;
  uintptr_t host;
} rn_visit;

/* The bits of a stamp for the part of `size` bytes at `host` that lies in the word of `host`. */
static inline rn_stamp rn_bytes_in_word(uintptr_t host, uint64_t size) {
  return ((1U << RN_MIN(size, RN_WORD)) - 1) << host % RN_WORD & RN_STAMP_BYTES;
}

/* Checks and records an access to `size` bytes at `host`, of which the first lies in `word`.
 * `stamp` lacks its bytes. `data` is what a store is about to write there, or NULL. */
void rn_visit_bytes(rn_visit *visit, rn_planes *planes, size_t word, rn_stamp stamp, uintptr_t host,
                    uint64_t size, const char *data);

/* The fast way for `count` whole words, of which each thread has `1 << shift` in turn. Returns
 * false, having done nothing, unless it is plain that the access races with nothing. */
bool rn_visit_run(const rn_visit *visit, rn_planes *planes, size_t word, unsigned count,
                  rn_stamp stamp, unsigned shift);

/* Whether the earlier access is old, or the same thread's, or from before the block's barrier. */
RN_INLINE bool rn_plainly_precedes(const rn_visit *visit, rn_stamp earlier, rn_stamp stamp) {
  return earlier < visit->floor ||
         ((rn_stamp_thread(earlier ^ stamp) == 0 || earlier < visit->order->floor) &&
          rn_stamp_actor(earlier) == visit->order->actor);
}

/* How far apart two accesses of one grid are: 0 for a thread, 1 for a warp, 2 for a block, or 3. */
RN_INLINE unsigned rn_distance(rn_stamp a, rn_stamp b) {
  if ((a ^ b) >= RN_SPAN && rn_stamp_actor(a) != rn_stamp_actor(b)) return 3;
  const uint32_t differing = rn_stamp_thread(a ^ b);
  return (unsigned)(differing > 0) + (differing >= RN_LANES);
}

/* The fast way for one word, with a whole stamp. It too may return false and do nothing. */
RN_INLINE bool rn_visit_plainly(const rn_visit *visit, const rn_planes *planes, size_t word,
                                rn_stamp stamp) {
  rn_stamp *write = &planes->plane[0][word], *first = &planes->plane[1][word];
  if (!rn_plainly_precedes(visit, *write, stamp)) return false;
  if ((stamp & (RN_STAMP_WRITES | RN_STAMP_STRONG)) == RN_STAMP_WRITES) {
    if (*write & ~stamp & RN_STAMP_BYTES && *write >= visit->dead) return false;
    for (uint32_t i = 1; i < planes->count; i++)
      if (!rn_plainly_precedes(visit, planes->plane[i][word], stamp)) return false;
    *write = stamp;
    return true;
  }
  /* Reads do not race with their like, nor do atomics whose scope is wide enough. */
  if ((stamp & (RN_STAMP_WRITES | RN_STAMP_WIDE)) == RN_STAMP_WRITES) return false;
  for (uint32_t i = RN_USUAL_PLANES; i < planes->count; i++)
    if (planes->plane[i][word] >= visit->dead) return false;
  rn_stamp *second = planes->count > 2 ? &planes->plane[2][word] : NULL;
  const bool has_second = second && *second >= visit->dead;
  if (has_second && (*second ^ stamp) & RN_STAMP_CLASS) return false;
  if (*first >= visit->dead && (*first ^ stamp) & RN_STAMP_CLASS) return false;
  if (rn_plainly_precedes(visit, *first, stamp)) {
    *first = stamp;
    return true;
  }
  if (!second) return false;
  const rn_work *work = visit->order->work;
  if (!has_second || rn_plainly_precedes(visit, *second, stamp)) {
    *second = stamp;
    return true;
  }
  if (work->communicates || RN_MIN(*first, *second) < work->start) return false;
  if (rn_distance(*first, stamp) > rn_distance(*first, *second)) *second = stamp;
  return true;
}

#endif
