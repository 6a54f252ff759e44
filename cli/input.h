#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include <stddef.h>

#include "report.h"

/* Reads a file of up to `limit` bytes, or a pipe of up to 1 GiB. Free `*data` either way. */
cli_status cli_read_input(const char *path, size_t limit, char **data, size_t *size);

#endif
