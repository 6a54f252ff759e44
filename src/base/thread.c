#include "base/thread.h"

#include <fenv.h>
#include <sched.h>
#include <signal.h>

#include "base/alloc.h"

typedef struct start {
  void (*run)(void *);
  void *argument;
} start;

static void *begin(void *allocated) {
  start job = *(start *)allocated;
  rn_free(allocated);
  fesetenv(FE_DFL_ENV);
  job.run(job.argument);
  return NULL;
}

bool rn_thread_start(rn_thread *thread, void (*run)(void *), void *argument) {
  start *job = rn_alloc(sizeof *job);
  if (!job) return false;
  *job = (start){run, argument};

  /* The new thread inherits this mask. Faults stay deliverable so that crash handlers run. */
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (size_t i = 0; i < RN_COUNT(faults); i++)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  rn_thread started;
  bool ok = pthread_create(&started, NULL, begin, job) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);

  if (!ok)
    rn_free(job);
  else if (thread)
    *thread = started;
  else
    pthread_detach(started);
  return ok;
}

void rn_thread_join(rn_thread thread) {
  pthread_join(thread, NULL);
}

void rn_thread_yield(void) {
  sched_yield();
}
