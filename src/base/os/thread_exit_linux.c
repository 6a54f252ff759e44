#include "base/os/thread_exit.h"
#include "base/thread.h"

static pthread_key_t key;
static bool has_key;
static _Thread_local void (*at_exit)(void *);

static void notify(void *unused) {
  at_exit(unused);
}

static void create_key(void) {
  has_key = pthread_key_create(&key, notify) == 0;
}

bool rn_os_watch_thread_exit(void (*run)(void *)) {
  static rn_once_flag once = RN_ONCE_INIT;
  rn_once(&once, create_key);
  at_exit = run;
  return has_key && pthread_setspecific(key, &key) == 0;
}
