/* The values of `rein run --arg`. */
#ifndef CLI_KERNEL_ARG_H
#define CLI_KERNEL_ARG_H

#include <rein/args.h>

#include "report.h"

/* A number, or a buffer if it has an input or an output. */
typedef struct cli_kernel_arg {
  const char *text;
  rein_arg number;
  char *input;        /* the file that fills the buffer, for free(); or NULL */
  const char *output; /* the file that receives the buffer, or NULL */
  size_t size;        /* of a buffer with no input */
} cli_kernel_arg;

/* `arg` starts zeroed, and points into `text`. */
cli_status cli_parse_kernel_arg(const char *text, cli_kernel_arg *arg);

#endif
