/* A key's destructor would come too late: macOS frees thread-local variables from an earlier key.
 * This is what its C++ runtime destroys them with. */
#include <pthread.h>

#include "base/os/thread_exit.h"

void _tlv_atexit(void (*run)(void *), void *argument);

bool rn_os_watch_thread_exit(void (*run)(void *)) {
  if (!pthread_main_np()) _tlv_atexit(run, NULL); /* the main thread's would run in exit() */
  return true;
}
