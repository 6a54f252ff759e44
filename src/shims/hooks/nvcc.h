/* Changing nvcc's options, so that it compiles for the CPU device whatever a project names. */
#ifndef RN_SHIMS_HOOKS_NVCC_H
#define RN_SHIMS_HOOKS_NVCC_H

#include "shims/hooks/words.h"

/* What a command's options said. Zero is a command with none. */
typedef struct rn_nvcc_request {
  int architecture; /* the best for the device of those named, such as 90; or 0 */
  char suffix[2];   /* the "a" of sm_90a */
  bool only_virtual, only_cubin, only_lto_ir, optimises_at_link;
  bool runs_once; /* it reads standard input, or runs the program */
  bool stays_as_written;
} rn_nvcc_request;

/* Takes the architectures and link-time optimisation out of `words`, and out of the files of
 * options that they name. Adds what it learns to `request`. */
void rn_nvcc_strip(rn_words *words, rn_nvcc_request *request);

/* The option to give in their place, for free(), or NULL if there is no such attempt. The first is
 * for the device; the second is for a source or a toolkit that refuses the first. */
char *rn_nvcc_target(const rn_nvcc_request *request, bool second_attempt);

#endif
