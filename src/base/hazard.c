#include "base/hazard.h"

#include "base/alloc.h"
#include "base/os/barrier.h"
#include "base/thread.h"

/* Records pass from thread to thread and are never freed, so they can be read without a lock. */
typedef struct record {
  /* The last is never free, which stops `rn_likely_hazard` at the end. */
  _Alignas(RN_CACHE_LINE) rn_hazard hazards[RN_HAZARDS_PER_THREAD + 1];
  struct record *next;
  atomic_bool taken;
} record;

static rn_hazard never_free = &never_free;

_Thread_local rn_hazard *rn_own_hazards;
_Thread_local rn_hazard *rn_likely_hazard = &never_free;

static _Thread_local rn_exit_hook exit_hook;
static _Atomic(record *) records;
static atomic_bool has_barrier;

void rn_hazards_start(void) {
  atomic_store(&has_barrier, rn_os_barrier_start());
}

void rn_hazard_barrier(void) {
  if (atomic_load(&has_barrier)) rn_os_barrier();
}

static void give_up_record(void) {
  atomic_store(&((record *)(void *)rn_own_hazards)->taken, false);
  rn_own_hazards = NULL;
  rn_likely_hazard = &never_free;
}

static record *take_record(void) {
  record *found = atomic_load(&records);
  while (found && atomic_exchange(&found->taken, true))
    found = found->next;
  if (found || !(found = rn_alloc_aligned(sizeof *found, RN_CACHE_LINE))) return found;
  atomic_init(&found->taken, true);
  atomic_init(&found->hazards[RN_HAZARDS_PER_THREAD], &never_free);
  found->next = atomic_load(&records);
  while (!atomic_compare_exchange_weak(&records, &found->next, found)) {
  }
  return found;
}

rn_hazard *rn_hazard_find_free(void) {
  if (!rn_own_hazards) {
    record *own = atomic_load(&has_barrier) ? take_record() : NULL;
    if (!own) return NULL;
    rn_at_thread_exit(&exit_hook, give_up_record);
    rn_own_hazards = own->hazards;
  }
  for (size_t i = 0; i < RN_HAZARDS_PER_THREAD; i++)
    if (!atomic_load_explicit(&rn_own_hazards[i], memory_order_relaxed)) return &rn_own_hazards[i];
  return NULL;
}

bool rn_hazard_exists(const void *thing) {
  for (const record *other = atomic_load(&records); other; other = other->next)
    for (size_t i = 0; i < RN_COUNT(other->hazards); i++)
      if (atomic_load(&other->hazards[i]) == thing) return true;
  return false;
}

bool rn_hazard_is_own(const void *thing) {
  for (size_t i = 0; rn_own_hazards && i < RN_COUNT(((record *)0)->hazards); i++)
    if (atomic_load(&rn_own_hazards[i]) == thing) return true;
  return false;
}
