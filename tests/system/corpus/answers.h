/* Comparing outputs with each other, and with the GPU's answers in answers.txt. */
#ifndef CORPUS_ANSWERS_H
#define CORPUS_ANSWERS_H

#include "cases.h"

/* Fails the test unless `found` agrees with `expected`, which came from `origin`. */
void corpus_check_outputs(const corpus_kernel *kernel, const corpus_output *found,
                          const corpus_output *expected, const char *origin);

/* The same against the recorded answer. Gives false if the kernel has none. */
bool corpus_check_answer(const corpus_kernel *kernel, const corpus_output *found);

/* Appends the kernel's line to answers.txt in `folder`. Several processes may do so at once. */
void corpus_record_answer(const corpus_kernel *kernel, const corpus_output *output,
                          const char *folder);

#endif
