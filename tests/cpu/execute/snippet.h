/* Running a few lines of PTX as a kernel, `k`. Each thread starts with:
 *
 *   %t, %lane, %b   its index in the block and in the warp, and the block's index
 *   %g              its index in the grid
 *   %mem            the address of SNIPPET_BYTES zeroed bytes, which the test can read afterwards
 *   %r0 to %r31, %d0 to %d15 (64 bits), %h0 to %h3 (16 bits), %f0 to %f3, %p0 to %p7
 *   s               4,096 bytes of shared memory, whose address is in %s
 *
 * Its result is what it has in %r0, at first 0, when it gets to the end or to the label DONE. */
#ifndef TEST_EXECUTE_SNIPPET_H
#define TEST_EXECUTE_SNIPPET_H

#include "base/macros.h"
#include "support/device.h"

#define SNIPPET_BYTES 65536
#define SNIPPET_THREADS 8192

typedef struct snippet {
  const char *body;
  const char *declarations; /* before the kernel */
  unsigned threads, blocks; /* 1 if not given */
  unsigned shared_bytes;
  bool cooperative;
} snippet;

typedef struct outcome {
  uint32_t results[SNIPPET_THREADS];
  uint32_t memory[SNIPPET_BYTES / 4];
} outcome;

/* The last snippet's. */
extern outcome ran;

/* Returns the first failure of loading, launching and waiting. */
rein_status try_snippet(rein_context context, snippet code);

/* The PTX line on which the last snippet's text first has `words`. */
unsigned snippet_line(const char *words);

#define RUN(...)                                                                                   \
  assert_ok(try_snippet(((const test_device *)*state)->context, (snippet){.body = __VA_ARGS__}))

/* A GPU takes tens of milliseconds to compile each snippet. */
#define ON_GPU (((const test_device *)*state)->device.kind == REIN_GPU)

/* Checks `count` results against an expression of the thread's index `g`. */
#define assert_results(count, expected)                                                            \
  for (uint32_t g = 0; g < (count); g++)                                                           \
  check_result(g, (uint32_t)(expected), __FILE__, __LINE__)
void check_result(uint32_t thread, uint32_t expected, const char *file, int line);

#endif
