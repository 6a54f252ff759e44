/* Stands in for the rest of this folder in a build with REIN_CPU_DEVICE=OFF. */
#include "cpu/driver.h"

const rn_driver *rn_cpu_driver(void) {
  return NULL;
}
