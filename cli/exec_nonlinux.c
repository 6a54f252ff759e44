#include "exec.h"

cli_status cli_exec_on_cpu(const char *const *words) {
  return cli_fail("cannot run '%s': the CPU device is a drop-in driver on Linux alone", words[0]);
}
