/* What buffers with an allocation of their own share with each other, and with arrays. */
#ifndef RN_MEMORY_ALLOCATION_H
#define RN_MEMORY_ALLOCATION_H

#include "memory/pool.h"

/* Counts a buffer as live in `pool`, where a fault's message can find it; and the reverse. */
void rn_buffer_enlist(rn_buffer *buffer, rn_pool *pool);
void rn_buffer_unlist(rn_buffer *buffer);

/* Calls `allocate`, and if memory is short, empties the pools and calls it again. The context is
 * entered. */
rein_status rn_allocate_persistently(rn_context *context, rein_status (*allocate)(void *argument),
                                     void *argument);

/* Sets `*buffer`, for the caller to release, even if mapping it then fails. */
rein_status rn_growable_create(rn_pool *pool, size_t size, size_t max_size, rn_buffer **buffer);

#endif
