/* The driver's pools, and buffers from them. */
#ifndef RN_MEMORY_POOL_DRIVER_POOL_H
#define RN_MEMORY_POOL_DRIVER_POOL_H

#include "memory/pool/pool.h"

/* As rn_mappable_create(), where `own` is rein's pool. */
rein_status rn_driver_pool_allocate(rein_driver_pool pool, rn_pool *own, rn_stream *stream,
                                    size_t size, rn_buffer **buffer);

/* Fails if the buffer is from a driver's pool that `peer` has no access to. That is for the pool's
 * owner to change. */
rein_status rn_driver_pool_check_peer(const rn_buffer *buffer, const rn_device *peer);

#endif
