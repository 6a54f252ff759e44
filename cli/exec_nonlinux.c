#include "exec.h"

cli_status cli_enter_cpu_environment(void) {
  return cli_fail("the CPU device is a drop-in driver on Linux alone");
}

cli_status cli_enter_checks(const char *checks, const char *suppressions, bool keeps_going) {
  (void)checks, (void)suppressions, (void)keeps_going;
  return cli_enter_cpu_environment();
}
