/* What buffers with an allocation of their own share with each other, and with arrays. */
#ifndef RN_MEMORY_POOL_ALLOCATION_H
#define RN_MEMORY_POOL_ALLOCATION_H

#include "memory/pool/pressure.h"

/* Counts a buffer as live in `pool`, where a fault's message can find it. Unlisting it counts the
 * `held` bytes as retired, until they are noted as freed. */
void rn_buffer_enlist(rn_buffer *buffer, rn_pool *pool);
void rn_buffer_unlist(rn_buffer *buffer, size_t held);
void rn_buffer_note_freed(rn_buffer *buffer, size_t held);

/* Sets `*buffer`, for the caller to release, even if mapping it then fails. */
rein_status rn_growable_create(rn_pool *pool, size_t size, size_t max_size, rn_buffer **buffer);

#endif
