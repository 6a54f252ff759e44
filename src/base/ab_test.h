/* Finds out by timing them which of two ways to do a repeated job is the faster on this machine. */
#ifndef RN_BASE_AB_TEST_H
#define RN_BASE_AB_TEST_H

/* The slower way runs once in this many rounds, since its last time may have been bad luck. */
#define RN_AB_TEST_RETRY 16

/* Zero to begin. One thread at a time may use it. */
typedef struct rn_ab_test {
  double costs[2]; /* the latest of each way, or 0 */
  unsigned rounds;
} rn_ab_test;

/* The way to use next, 0 or 1. Way 0 goes first. */
static inline unsigned rn_ab_test_pick(const rn_ab_test *self) {
  unsigned faster = self->costs[1] < self->costs[0];
  return (self->rounds + 1) % RN_AB_TEST_RETRY ? faster : !faster;
}

/* Records what a round cost. `cost` is above 0, and in the same unit each time. */
static inline void rn_ab_test_record(rn_ab_test *self, unsigned way, double cost) {
  self->costs[way] = cost;
  self->rounds++;
}

#endif
