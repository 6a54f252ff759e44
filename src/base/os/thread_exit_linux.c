#include "base/os/thread.h"

static pthread_key_t key;
static bool has_key;

static void notify(void *unused) {
  (void)unused;
  rn_thread_exiting();
}

static void create_key(void) {
  has_key = pthread_key_create(&key, notify) == 0;
}

bool rn_os_watch_thread_exit(void) {
  static rn_once_flag once = RN_ONCE_INIT;
  rn_once(&once, create_key);
  return has_key && pthread_setspecific(key, &key) == 0;
}
