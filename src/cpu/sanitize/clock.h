/* A vector clock: a time for each of any number of keys, and 0 for the rest. Clocks never change
 * and share their parts, so a copy is a reference, and a merge costs only as much as the two
 * differ. NULL is the empty clock. Any thread may use a clock to which it holds a reference.
 *
 * When memory runs out, the result is a clock that knows everything, so no race is invented. */
#ifndef RN_CPU_SANITIZE_CLOCK_H
#define RN_CPU_SANITIZE_CLOCK_H

#include <stdint.h>

typedef struct rn_clock rn_clock;

uint64_t rn_clock_time(const rn_clock *clock, uint64_t key);

/* These replace `*clock` with one whose times are the later of both. */
void rn_clock_merge(rn_clock **clock, rn_clock *other);
void rn_clock_advance(rn_clock **clock, uint64_t key, uint64_t time);

void rn_clock_clear(rn_clock **clock);

#endif
