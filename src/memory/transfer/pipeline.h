/* One staged transfer: host threads and the bus follow each other round a ring of pinned memory. */
#ifndef RN_MEMORY_TRANSFER_PIPELINE_H
#define RN_MEMORY_TRANSFER_PIPELINE_H

#include "base/ab_test.h"
#include "memory/transfer/staging.h"

#define RN_RING_BYTES (32 * RN_MIB)
#define RN_RING_BATCHES 8 /* on the bus at once */
/* From here on the ring is reused so often that it may stay in the cache. Stores through the cache
 * are then a third faster on one host and half as fast on another, so both kinds are timed. */
#define RN_LONG_UPLOAD (256 * RN_MIB)

typedef struct rn_ring {
  char *memory;
  rn_cu_event passed[RN_RING_BATCHES];
  rn_ab_test long_uploads;
} rn_ring;

/* Makes the whole transfer on `stream`, whose context is entered. */
rein_status rn_pipeline_run(rn_stream *stream, rn_ring *ring, const rn_host_transfer *transfer);

#endif
