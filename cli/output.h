/* Output files that appear whole, and all together, or not at all.
 *
 * A file is written beside its place and then renamed, so it may also be an input. A symbolic link
 * is followed and kept. Pipes, devices and /dev/stdout are written to directly. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stddef.h>

#include "report.h"

typedef struct cli_output {
  const char *path;
  const void *data;
  size_t size;
} cli_output;

/* Finds, before slow work, paths that cannot be written or that name one file twice. It reads only
 * `path`, and leaves nothing behind. */
cli_status cli_check_outputs(const cli_output *outputs, size_t count);

cli_status cli_write_outputs(const cli_output *outputs, size_t count);

#endif
