#ifndef CLI_EXEC_H
#define CLI_EXEC_H

#include <stdbool.h>

#include "report.h"

/* Sets the variables under which programs are built for the CPU device and have it as their driver.
 * Doing so again changes nothing. */
cli_status cli_enter_cpu_environment(void);
#define CLI_CPU_VARIABLES "LD_LIBRARY_PATH", "LD_PRELOAD", "REIN_LOG"

/* Sets those that turn checks on. `suppressions` is a file, or NULL. */
cli_status cli_enter_checks(const char *checks, const char *suppressions, bool keeps_going);

#endif
