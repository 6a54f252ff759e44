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

static pthread_key_t exit_key;
static bool has_exit_key;

static void run_exit_hooks(void *first) {
  for (rn_exit_hook *hook = first, *next; hook; hook = next) {
    void (*run)(void) = hook->run;
    next = hook->next;
    hook->run = NULL;
    run();
  }
}

static void create_exit_key(void) {
  has_exit_key = pthread_key_create(&exit_key, run_exit_hooks) == 0;
}

void rn_at_thread_exit(rn_exit_hook *hook, void (*run)(void)) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (hook->run) return;
  pthread_once(&once, create_exit_key);
  if (!has_exit_key) return;
  hook->next = pthread_getspecific(exit_key);
  if (pthread_setspecific(exit_key, hook) == 0) hook->run = run;
}
