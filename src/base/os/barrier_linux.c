#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/barrier.h"

bool rn_os_barrier_start(void) {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void rn_os_barrier(void) {
  syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}
