#include "base/thread.h"

#include <fenv.h>

#include "base/alloc.h"
#include "base/os/thread.h"

typedef struct start {
  void (*run)(void *);
  void *argument;
} start;

void rn_thread_main(void *job) {
  start copy = *(start *)job;
  rn_free(job);
  fesetenv(FE_DFL_ENV);
  copy.run(copy.argument);
}

bool rn_thread_start(rn_thread *thread, void (*run)(void *), void *argument) {
  start *job = rn_alloc(sizeof *job);
  if (!job) return false;
  *job = (start){run, argument};
  if (rn_os_thread_start(thread, job)) return true;
  rn_free(job);
  return false;
}

static _Thread_local rn_exit_hook *hooks;

void rn_thread_exiting(void) {
  while (hooks) {
    rn_exit_hook hook = *hooks;
    hooks->run = NULL;
    hooks = hook.next;
    hook.run();
  }
}

void rn_at_thread_exit(rn_exit_hook *hook, void (*run)(void)) {
  if (hook->run || (!hooks && !rn_os_watch_thread_exit())) return;
  *hook = (rn_exit_hook){.next = hooks, .run = run};
  hooks = hook;
}
