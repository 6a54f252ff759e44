/* macOS has no such barrier. Windows has FlushProcessWriteBuffers(), but under Wine that does
 * nothing. Without one, uses are counted. */
#include "base/os/barrier.h"

bool rn_os_barrier_start(void) {
  return false;
}

void rn_os_barrier(void) {}
