/* Running a case on the driver `cu`. */
#ifndef TEST_TEXTURE_RUN_H
#define TEST_TEXTURE_RUN_H

#include "cpu/texture/cases.h"

/* Four words from each thread, or the array's bytes after a store. */
typedef struct results {
  rein_status status; /* of the first call that failed */
  size_t words;
  uint32_t *values; /* the caller frees them */
} results;

void write_kernel(const texture_case *self, char *ptx, size_t capacity);
results run_case(const texture_case *self);

#endif
