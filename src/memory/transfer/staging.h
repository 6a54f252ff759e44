/* Large transfers of pageable memory, pipelined through pinned chunks on several threads. One
 * thread cannot copy host memory as fast as the bus can carry it. */
#ifndef RN_MEMORY_TRANSFER_STAGING_H
#define RN_MEMORY_TRANSFER_STAGING_H

#include "memory/buffer.h"

typedef struct rn_host_transfer {
  bool upload;
  void *host;
  rn_cu_address device;
  size_t size;
} rn_host_transfer;

/* Whether staging would beat the driver's own pageable copy. */
bool rn_staging_pays(const rn_buffer *buffer, size_t size);

/* Waits for the stream and makes the whole transfer. If other transfers have all the staging
 * memory, or none can be pinned, it leaves `*done` false. */
rein_status rn_staging_run(rn_work *work, const rn_host_transfer *transfer, bool *done);

#endif
