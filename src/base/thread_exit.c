#include "base/thread_exit.h"

#include <stddef.h>

#include "base/os/thread_exit.h"

static _Thread_local rn_exit_hook *hooks;

static void run_hooks(void *unused) {
  (void)unused;
  while (hooks) {
    rn_exit_hook hook = *hooks;
    hooks->run = NULL;
    hooks = hook.next;
    hook.run();
  }
}

void rn_at_thread_exit(rn_exit_hook *hook, void (*run)(void)) {
  if (hook->run || (!hooks && !rn_os_watch_thread_exit(run_hooks))) return;
  *hook = (rn_exit_hook){.next = hooks, .run = run};
  hooks = hook;
}
