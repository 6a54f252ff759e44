/* Buffers that grow in place: a reserved address range, mapped from its start as far as needed. */
#ifndef RN_MEMORY_POOL_GROWABLE_H
#define RN_MEMORY_POOL_GROWABLE_H

#include "memory/pool/pool.h"

/* Sets `*buffer`, for the caller to release, even if mapping it then fails. */
rein_status rn_growable_create(rn_pool *pool, size_t size, size_t max_size, rn_buffer **buffer);

#endif
