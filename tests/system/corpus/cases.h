/* The rows of cases.tsv. */
#ifndef CORPUS_CASES_H
#define CORPUS_CASES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CORPUS_FOLDER TEST_SOURCE_DIR "/system/corpus"
enum { CORPUS_WORDS = 4096, CORPUS_FIELD = 64, CORPUS_PATH = 4096 };

typedef struct corpus_output {
  uint32_t words[CORPUS_WORDS];
} corpus_output;

typedef struct corpus_kernel {
  char file[CORPUS_FIELD], name[CORPUS_FIELD], builds[CORPUS_FIELD];
  uint32_t grid, block, shared_bytes, cooperative;
  unsigned float_bits; /* 32 or 64, or 0 if the output is exact */
  double tolerance;
} corpus_kernel;

/* Fills `kernels` from the table, and gives their count. */
size_t corpus_read_kernels(corpus_kernel *kernels, size_t capacity);

/* Where `build` comes in the kernel's list of builds, from 0, or -1. */
int corpus_build_position(const corpus_kernel *kernel, const char *build);

#endif
