/* One staged transfer: host threads and the bus follow each other round a ring of pinned memory. */
#ifndef RN_MEMORY_PIPELINE_H
#define RN_MEMORY_PIPELINE_H

#include "memory/staging.h"

#define RN_RING_BYTES (32 * RN_MIB)
#define RN_RING_BATCHES 8 /* on the bus at once */

typedef struct rn_ring {
  char *memory;
  rn_cu_event passed[RN_RING_BATCHES];
} rn_ring;

/* Makes the whole transfer on `stream`, whose context is entered. */
rein_status rn_pipeline_run(rn_stream *stream, const rn_ring *ring, const rn_transfer *transfer);

#endif
