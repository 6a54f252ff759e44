/* Buffers that are a range of addresses, and what is mapped into them. */
#ifndef RN_MEMORY_POOL_RESERVATION_H
#define RN_MEMORY_POOL_RESERVATION_H

#include "memory/pool/pool.h"

/* As rn_mappable_create(). */
rein_status rn_reservation_create(rn_pool *pool, size_t size, rn_buffer **buffer);

#endif
