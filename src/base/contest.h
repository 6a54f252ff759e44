/* Finds out by trial which of two ways to do a repeated job is the faster on this machine. */
#ifndef RN_BASE_CONTEST_H
#define RN_BASE_CONTEST_H

/* The loser runs once in so many rounds, as its last time may have been bad luck. */
#define RN_CONTEST_REMATCH 16

/* Zero to begin. One thread at a time may use it. */
typedef struct rn_contest {
  double costs[2]; /* the latest of each way, or 0 */
  unsigned rounds;
} rn_contest;

/* The way to use next, 0 or 1. Way 0 goes first. */
static inline unsigned rn_contest_pick(const rn_contest *self) {
  unsigned leader = self->costs[1] < self->costs[0];
  return (self->rounds + 1) % RN_CONTEST_REMATCH ? leader : !leader;
}

/* `cost` is above 0, and in the same unit each time. */
static inline void rn_contest_score(rn_contest *self, unsigned way, double cost) {
  self->costs[way] = cost;
  self->rounds++;
}

#endif
