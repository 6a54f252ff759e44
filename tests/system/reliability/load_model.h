/* Threads that allocate, use and release memory of every kind on streams of every kind, at random.
 * Where model.h predicts what buffers hold, this one judges what rein does with their memory.
 *
 * Order: a buffer's kernels write its own tag, late, and others look for it, so two owners whose
 * work overlaps on a byte are seen. A wait that succeeds must find its kernels finished. False
 * failures: each thread keeps within its share of the limit, so no allocation may fail. Held bytes:
 * never past the limit, after a trim only the pages that live buffers touch, and behind a stream
 * that is held up no more than the documented backlog. */
#ifndef TEST_LOAD_MODEL_H
#define TEST_LOAD_MODEL_H

#include "support/device.h"

typedef struct load_plan {
  rein_device device;
  uint64_t seed;
  unsigned operations; /* of each thread */
  unsigned threads;    /* a lone one also begins captures as another library would */
  bool judges_order, has_limit, has_floods;
} load_plan;

/* Works in a context of its own, and ends the program at the first fault. */
void load_model_run(load_plan wanted);

#endif
