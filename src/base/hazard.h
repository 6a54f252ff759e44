/* Hazard pointers: a thread announces what it is using with a plain store, and the rare thread that
 * wants to destroy that thing pays for a barrier on every core. A launch would otherwise spend most
 * of rein's time on a dozen atomic operations.
 *
 * The user sets a hazard, and then checks that the thing is still valid. The destroyer marks it
 * invalid, calls rn_hazard_barrier(), and then asks rn_hazard_exists(). One sees the other. */
#ifndef RN_BASE_HAZARD_H
#define RN_BASE_HAZARD_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/macros.h"

#define RN_HAZARDS_PER_THREAD 16

typedef _Atomic(const void *) rn_hazard;

/* Asks the system for the barrier, once. It is quickest before the process has threads. */
void rn_hazards_start(void);

extern _Thread_local rn_hazard *rn_own_hazards;
rn_hazard *rn_hazards_claim(void);

/* NULL if the thread has none to spare, or the system has no barrier: then count the use instead.
 */
static inline rn_hazard *rn_hazard_set(const void *thing) {
  rn_hazard *hazards = rn_own_hazards;
  if (RN_UNLIKELY(!hazards) && !(hazards = rn_hazards_claim())) return NULL;
  for (rn_hazard *hazard = hazards; hazard < hazards + RN_HAZARDS_PER_THREAD; hazard++) {
    if (atomic_load_explicit(hazard, memory_order_relaxed)) continue;
    atomic_store_explicit(hazard, thing, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return hazard;
  }
  return NULL;
}

static inline void rn_hazard_clear(rn_hazard *hazard) {
  atomic_store_explicit(hazard, NULL, memory_order_release);
  atomic_signal_fence(memory_order_seq_cst);
}

/* Takes microseconds. */
void rn_hazard_barrier(void);

bool rn_hazard_exists(const void *thing);

#endif
