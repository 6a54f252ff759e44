#include "base/workers.h"

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/environment.h"
#include "base/process.h"
#include "base/thread.h"

/* Waking a sleeping thread takes tens of microseconds, so both sides poll this long first. */
#define POLL_NS 50000

typedef enum worker_state { IDLE, OFFERED, RUNNING } worker_state;

typedef struct worker {
  struct worker *next;
  rn_mutex lock;
  rn_condition changed;
  _Atomic worker_state state;
  void (*run)(void *, unsigned);
  void *argument;
  unsigned index;
  const rn_env_snapshot *environment;
} worker;

static rn_mutex idle_lock = RN_MUTEX_INIT;
static worker *idle;

static void set_state(worker *self, worker_state state) {
  RN_LOCKED(&self->lock);
  atomic_store(&self->state, state);
  rn_wake_all(&self->changed);
}

static void await_state(worker *self, worker_state state) {
  for (uint64_t deadline = rn_now_ns() + POLL_NS; rn_now_ns() < deadline; rn_thread_yield())
    if (atomic_load(&self->state) == state) return;
  RN_LOCKED(&self->lock);
  while (atomic_load(&self->state) != state)
    rn_wait(&self->changed, &self->lock);
}

/* Only one of the worker and the thread that hired it gets the call that is on offer. */
static bool take_offer(worker *self, worker_state next) {
  worker_state offered = OFFERED;
  return atomic_compare_exchange_strong(&self->state, &offered, next);
}

static void serve(void *argument) {
  worker *self = argument;
  for (;;) {
    await_state(self, OFFERED);
    if (!take_offer(self, RUNNING)) continue;
    rn_thread_env = self->environment;
    self->run(self->argument, self->index);
    set_state(self, IDLE);
  }
}

static worker *hire(void) {
  rn_lock(&idle_lock);
  worker *found = idle;
  if (found) idle = found->next;
  rn_unlock(&idle_lock);
  if (found) return found;

  found = rn_alloc_aligned(sizeof *found, RN_CACHE_LINE);
  if (!found) return NULL;
  *found = (worker){.lock = RN_MUTEX_INIT, .changed = RN_CONDITION_INIT};
  if (rn_thread_start(NULL, serve, found)) return found;
  rn_free(found);
  return NULL;
}

static void dismiss(worker *hired) {
  RN_LOCKED(&idle_lock);
  hired->next = idle;
  idle = hired;
}

void rn_parallel(unsigned count, void (*run)(void *argument, unsigned index), void *argument) {
  if (count == 0) return;
  worker *team = NULL;
  unsigned index = 1;
  for (worker *hired; index < count && (hired = hire()); index++) {
    hired->next = team;
    team = hired;
    hired->run = run;
    hired->argument = argument;
    hired->index = index;
    hired->environment = rn_thread_env;
    set_state(hired, OFFERED);
  }

  run(argument, 0);
  for (; index < count; index++)
    run(argument, index);

  while (team) {
    worker *hired = team;
    team = hired->next;
    /* On a busy machine a worker can wait milliseconds for a core, to find nothing left to do. */
    if (take_offer(hired, IDLE)) run(argument, hired->index);
    await_state(hired, IDLE);
    dismiss(hired);
  }
}
