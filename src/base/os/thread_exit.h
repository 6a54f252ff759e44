/* What base/thread_exit.c needs of each system. */
#ifndef RN_BASE_OS_THREAD_EXIT_H
#define RN_BASE_OS_THREAD_EXIT_H

#include <stdbool.h>

/* Has the calling thread call `run` as it ends, while its thread-local variables are still there.
 * Its argument means nothing. */
bool rn_os_watch_thread_exit(void (*run)(void *));

#endif
