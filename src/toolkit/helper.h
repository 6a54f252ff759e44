/* rein's helper program, which runs the compilers and ends them when this process ends. */
#ifndef RN_TOOLKIT_HELPER_H
#define RN_TOOLKIT_HELPER_H

#include "base/program.h"
#include "base/string_list.h"

#define RN_HELPER_NAME "rein-compile-worker"

/* Its arguments are the id of the process that it serves, and then either of these. */
#define RN_HELPER_SERVE "serve" /* it answers the messages of protocol.h */
#define RN_HELPER_RUN "run"     /* it sends one byte, and runs the program that follows */

/* What it prints about a program that it runs. The first is also how nvcc words it. */
#define RN_HELPER_DIED "died due to signal"
#define RN_HELPER_CANNOT_RUN "error: cannot run "

/* A miss is REIN_ERROR_NO_COMPILER, and says where it looked. */
rein_status rn_helper_find(char path[PATH_MAX]);

/* Starts a helper in the mode RN_HELPER_SERVE. */
rein_status rn_helper_start(rn_program *helper);

/* Runs a program in `folder`, which is also its TMPDIR, and appends all that it prints to `output`.
 * If `folder` is a scratch folder, the helper removes it once `program` is closed or this process
 * dies. Where there is no helper the program runs by itself, and is left to finish. */
rein_status rn_helper_run(const rn_strings *words, const char *folder, rn_program *program,
                          rn_text *output);

#endif
