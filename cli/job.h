/* What `rein run` is to do, read from its command line. `rein tune` has the same arguments. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include <rein/rein.h>

#include "command.h"
#include "kernel_arg.h"

/* A kernel's argument, or the value of a global. */
typedef struct cli_slot {
  cli_kernel_arg arg;
  char *global; /* its name, for free(); or NULL */
  char *bytes;  /* the host's copy of a buffer */
  rein_buffer buffer;
} cli_slot;

typedef struct cli_printout {
  const char *text;
  const cli_slot *argument; /* or NULL */
  char *global;             /* or NULL */
  cli_layout layout;        /* starts with at most the element that was asked for */
  char *bytes;
  size_t size;
} cli_printout;

typedef struct cli_job {
  rein_launch_desc shape;
  cli_slot *arguments, *settings; /* one array */
  cli_printout *printouts;
  size_t argument_count, setting_count, printout_count;
  uint64_t repeats, bytes, operations;
  rein_timing timing; /* of the repeats */
  bool cold_l2, json;
} cli_job;

#define CLI_EACH(type, item, items, count)                                                         \
  for (type *item = (items); item < (items) + (count); item++)
#define CLI_EACH_ARGUMENT(slot, job)                                                               \
  CLI_EACH(cli_slot, slot, (job)->arguments, (job)->argument_count)
#define CLI_EACH_SLOT(slot, job)                                                                   \
  CLI_EACH(cli_slot, slot, (job)->arguments, (job)->argument_count + (job)->setting_count)

/* `job` starts zeroed. Free it either way. The second reads only --arg, --set and --print. */
cli_status cli_job_parse(const cli_arguments *arguments, cli_job *job);
cli_status cli_job_parse_lists(const cli_arguments *arguments, cli_job *job);
void cli_job_free(cli_job *job);

#endif
