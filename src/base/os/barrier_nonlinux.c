/* macOS has no such barrier. Windows has FlushProcessWriteBuffers(), but under Wine that does
 * nothing. Without one, there are no hazard pointers, and their users fall back on atomic counts.
 */
#include "base/os/barrier.h"

bool rn_os_barrier_start(void) {
  return false;
}

void rn_os_barrier(void) {}
