#include "exec.h"

cli_status cli_enter_cpu_environment(void) {
  return cli_fail("the CPU device is a drop-in driver on Linux alone");
}
