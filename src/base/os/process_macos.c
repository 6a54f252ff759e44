#include <stdlib.h>
#include <unistd.h>

#include "base/os/process.h"

const char *rn_os_getenv(const char *name) {
  return issetugid() ? NULL : getenv(name);
}

long rn_os_cores(void) {
  return sysconf(_SC_NPROCESSORS_ONLN);
}
