#ifndef CLI_EXEC_H
#define CLI_EXEC_H

#include "report.h"

/* Becomes the program `words[0]`, with the CPU device as its driver. Returns only on failure. */
cli_status cli_exec_on_cpu(const char *const *words);

#endif
