/* Threads that do seeded, random things to a device, each predicting what its buffers hold.
 *
 * Buffers are released with work queued on them, so memory that is reused too early shows up as a
 * wrong word in some thread. Any thread may reset the context, after which each starts afresh. */
#ifndef TEST_MODEL_H
#define TEST_MODEL_H

#include "support/device.h"

typedef struct model_plan {
  rein_device device;
  uint64_t seed;
  uint64_t operations; /* over all threads */
  uint64_t resets;
} model_plan;

/* The number in that environment variable, if there is one. */
uint64_t model_setting(const char *name, uint64_t fallback);

/* Counts operations that batched streams have replayed as graphs. */
extern _Atomic uint64_t model_replayed;

/* Ends the program at the first wrong status or word, and leaves no handle behind. */
void model_run(model_plan wanted);

#endif
