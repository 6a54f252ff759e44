#include <stdlib.h>
#include <unistd.h>

#include "base/os/process.h"
#include "base/process.h"

const char *rn_os_getenv(const char *name) {
  return issetugid() ? NULL : getenv(name);
}

long rn_os_cores(void) {
  return sysconf(_SC_NPROCESSORS_ONLN);
}

uint64_t rn_memory_allowance(void) {
  return rn_host_memory();
}
