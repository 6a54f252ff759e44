/* A key's destructor would come too late: macOS frees thread-local variables from an earlier key.
 * This is what its C++ runtime destroys them with. */
#include "base/os/thread.h"

void _tlv_atexit(void (*run)(void *), void *argument);

static void notify(void *unused) {
  (void)unused;
  rn_thread_exiting();
}

bool rn_os_watch_thread_exit(void) {
  if (!pthread_main_np()) _tlv_atexit(notify, NULL); /* the main thread's would run in exit() */
  return true;
}
