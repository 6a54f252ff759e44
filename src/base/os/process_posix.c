#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/os/process.h"
#include "base/pages.h"
#include "base/process.h"

uint64_t rn_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * RN_NS_PER_S + (uint64_t)now.tv_nsec;
}

uint32_t rn_process_id(void) {
  return (uint32_t)getpid();
}

uint64_t rn_host_memory(void) {
  return (uint64_t)sysconf(_SC_PHYS_PAGES) * rn_page_size();
}

/* The code stays loaded by `-z nodelete` on Linux, and on macOS by having thread-local variables.
 */
void rn_os_attach(void (*in_child)(void)) {
  pthread_atfork(NULL, NULL, in_child);
}
