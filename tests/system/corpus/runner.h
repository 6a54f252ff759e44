/* Running a kernel of the corpus on one device. */
#ifndef CORPUS_RUNNER_H
#define CORPUS_RUNNER_H

#include <rein/rein.h>

#include "cases.h"

/* Starts with only `device` set. It keeps its module from one kernel to the next. */
typedef struct corpus_runner {
  rein_device device;
  rein_context context;
  rein_module module;
  char loaded[2 * CORPUS_FIELD]; /* the module's file and build */
} corpus_runner;

/* Fails with REIN_ERROR_NO_COMPILER if this machine cannot make the
 * build. After any failure the next run has a new context, so that one fault fails one case. */
rein_status corpus_run(corpus_runner *runner, const corpus_kernel *kernel, const char *build,
                       corpus_output *output);

void corpus_runner_close(corpus_runner *runner);

#endif
