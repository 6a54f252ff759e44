/* The values of `rein run --arg`. */
#ifndef CLI_KERNEL_ARG_H
#define CLI_KERNEL_ARG_H

#include <rein/args.h>

#include "array.h"
#include "report.h"

/* A number, a struct or a buffer. */
typedef struct cli_kernel_arg {
  const char *text;
  bool is_buffer;
  cli_layout layout; /* if it is known; of a number, only the element */
  rein_arg number;
  char *input;        /* the file that fills the buffer or the struct, for free(); or NULL */
  const char *output; /* the file that receives the buffer, or NULL */
  size_t size;        /* of a buffer with no input */
} cli_kernel_arg;

/* `arg` starts zeroed, and points into `text`. */
cli_status cli_parse_kernel_arg(const char *text, cli_kernel_arg *arg);

#endif
