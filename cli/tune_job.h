/* What `rein tune` is to do, read from its command line and its files. Reading it makes no use of
 * the device, so that each of several processes can start from it. */
#ifndef CLI_TUNE_JOB_H
#define CLI_TUNE_JOB_H

#include "job.h"
#include "link.h"

/* How one argument is compared. */
typedef struct cli_comparand {
  rein_format format;
  bool ignored;
  char *reference; /* or NULL */
} cli_comparand;

/* Zero is empty. */
typedef struct cli_tune_job {
  const cli_arguments *arguments;
  cli_job job;
  cli_build build;
  rein_source source;
  const char **params, **constraints;
  char *problem, *imported;
  size_t imported_size;
  cli_comparand comparands[REIN_MAX_ARGS];
  rein_tolerance tolerance;
  rein_search_desc search; /* without its outputs and its progress */
} cli_tune_job;

/* Free it either way. */
cli_status cli_tune_job_read(const cli_arguments *arguments, cli_tune_job *tune);
void cli_tune_job_free(cli_tune_job *tune);

/* Takes the results in that file in place of those that it has imported. */
cli_status cli_tune_job_import(cli_tune_job *tune, const char *path);

#endif
