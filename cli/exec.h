#ifndef CLI_EXEC_H
#define CLI_EXEC_H

#include "report.h"

/* Sets the variables under which programs are built for the CPU device and have it as their driver.
 * Doing so again changes nothing. */
cli_status cli_enter_cpu_environment(void);
#define CLI_CPU_VARIABLES "LD_LIBRARY_PATH", "LD_PRELOAD", "REIN_LOG"

#endif
