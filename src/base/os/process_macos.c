#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/process.h"

const char *rn_os_getenv(const char *name) {
  return issetugid() ? NULL : getenv(name);
}

long rn_os_cores(void) {
  return sysconf(_SC_NPROCESSORS_ONLN);
}

uint64_t rn_os_memory_limit(uint64_t bytes) {
  return bytes;
}

/* The code stays loaded because the library has thread-local variables. */
void rn_os_attach(void (*in_child)(void)) {
  pthread_atfork(NULL, NULL, in_child);
}
