/* What base/thread.c needs of each system. */
#ifndef RN_BASE_OS_THREAD_H
#define RN_BASE_OS_THREAD_H

#include "base/thread.h"

/* The default on macOS, and with musl, is too small for the parser and for NVRTC. */
#define RN_LEAST_STACK_BYTES (2 * RN_MIB)

/* The new thread calls rn_thread_main(job). */
bool rn_os_thread_start(rn_thread *thread, void *job);
void rn_thread_main(void *job);

/* Has the calling thread call rn_thread_exiting() as it ends, while its thread-local variables are
 * still there. */
bool rn_os_watch_thread_exit(void);
void rn_thread_exiting(void);

#endif
