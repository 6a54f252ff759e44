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

/* The thread's own, once it has set one. */
extern _Thread_local rn_hazard *rn_own_hazards;

/* Hazards mostly come and go as a stack does, so this one is usually free. */
extern _Thread_local rn_hazard *rn_likely_hazard;
RN_COLD rn_hazard *rn_hazard_find_free(void);

/* NULL if the thread has none to spare, or the system has no barrier: then count the use instead.
 */
static inline rn_hazard *rn_hazard_set(const void *thing) {
  rn_hazard *hazard = rn_likely_hazard;
  if (atomic_load_explicit(hazard, memory_order_relaxed) && !(hazard = rn_hazard_find_free()))
    return NULL;
  atomic_store_explicit(hazard, thing, memory_order_relaxed);
  atomic_signal_fence(memory_order_seq_cst);
  rn_likely_hazard = hazard + 1;
  return hazard;
}

static inline void rn_hazard_clear(rn_hazard *hazard) {
  atomic_store_explicit(hazard, NULL, memory_order_release);
  atomic_signal_fence(memory_order_seq_cst);
  rn_likely_hazard = hazard;
}

/* Takes microseconds. */
void rn_hazard_barrier(void);

bool rn_hazard_exists(const void *thing);
bool rn_hazard_is_own(const void *thing);

#endif
