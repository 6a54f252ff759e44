#include "base/biased_lock.h"

#include "base/thread.h"

/* Long enough that the atomic operations saved outweigh the barrier, whenever that comes. */
#define STREAK_FOR_BIAS 1024
#define FIRST_BACKOFF 8
#define LONGEST_BACKOFF 256

/* A waiter looks again less and less often. Each look takes the cache line from the holder, and
 * each change of holder moves all that the lock guards, which costs ten times the work done under
 * it. */
static void spin_lock(atomic_bool *lock) {
  for (unsigned pauses = FIRST_BACKOFF;
       atomic_load_explicit(lock, memory_order_relaxed) ||
       atomic_exchange_explicit(lock, true, memory_order_acquire);) {
    for (unsigned i = 0; i < pauses; i++)
      rn_spin_pause();
    if (pauses < LONGEST_BACKOFF)
      pauses *= 2;
    else
      rn_thread_yield(); /* the holder may have lost its core */
  }
}

void rn_biased_lock_slowly(rn_biased_lock *lock) {
  spin_lock(&lock->spin);
  if (atomic_load_explicit(&lock->owner, memory_order_relaxed)) {
    atomic_store(&lock->owner, NULL);
    rn_hazard_barrier();
    while (rn_hazard_exists(lock))
      rn_thread_yield();
  }
  const void *self = rn_own_hazards;
  lock->streak = self == lock->last_taker ? lock->streak + 1 : 0;
  lock->last_taker = self;
  if (lock->streak >= STREAK_FOR_BIAS)
    atomic_store_explicit(&lock->owner, self, memory_order_release);
}
