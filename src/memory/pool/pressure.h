/* What an allocation does when released memory is not yet free: it waits, and has it given back. */
#ifndef RN_MEMORY_POOL_PRESSURE_H
#define RN_MEMORY_POOL_PRESSURE_H

#include "memory/pool/pools.h"

/* Takes memory from the driver, with the pool's `backing_lock` held. `is_last` says that there is
 * no more to wait for or to give back. */
typedef rein_status rn_allocator(void *argument, bool is_last);

/* Calls `allocate` until it does not run out of memory, or until nothing is held but what is live.
 * `size` is about what it needs. The context is entered for both functions. */
rein_status rn_allocate_with_retries(rn_pool *pool, uint64_t size, rn_allocator *allocate,
                                     void *argument);

/* Gives back all that no live buffer needs, waiting for queued work. */
rein_status rn_pools_trim(rn_pools *pools);

#endif
