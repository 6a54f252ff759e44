/* A spin lock that costs no atomic operation while one thread alone keeps taking it. The first
 * other thread to come pays for a barrier, and ends that bias. Zero is unlocked. */
#ifndef RN_BASE_BIASED_LOCK_H
#define RN_BASE_BIASED_LOCK_H

#include "base/hazard.h"

typedef struct rn_biased_lock {
  _Atomic(const void *) owner; /* the thread that it is biased to, known by its rn_own_hazards */
  atomic_bool spin;
  const void *last_taker;
  unsigned streak; /* how many times in a row that thread has taken it */
} rn_biased_lock;

typedef struct rn_biased_hold {
  rn_biased_lock *lock;
  rn_hazard *hazard; /* NULL if `spin` is held instead */
} rn_biased_hold;

void rn_biased_lock_slowly(rn_biased_lock *lock);

static inline rn_biased_hold rn_biased_lock_take(rn_biased_lock *lock) {
  const void *self = rn_own_hazards;
  bool is_owner = self && atomic_load_explicit(&lock->owner, memory_order_relaxed) == self;
  rn_hazard *hazard = is_owner ? rn_hazard_set(lock) : NULL;
  if (hazard && atomic_load_explicit(&lock->owner, memory_order_acquire) == self)
    return (rn_biased_hold){lock, hazard};
  if (hazard) rn_hazard_clear(hazard);
  rn_biased_lock_slowly(lock);
  return (rn_biased_hold){lock, NULL};
}

static inline void rn_biased_unlock(rn_biased_hold *hold) {
  if (hold->hazard)
    rn_hazard_clear(hold->hazard);
  else
    atomic_store_explicit(&hold->lock->spin, false, memory_order_release);
}

/* Holds `lock` to the end of the scope. */
#define RN_BIASED_LOCKED(lock)                                                                     \
  RN_AT_EXIT(rn_biased_unlock) rn_biased_hold biased_hold_ = rn_biased_lock_take(lock)

#endif
