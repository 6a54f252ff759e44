/* Pools, as the rest of the driver sees them. */
#ifndef RN_CPU_DRIVER_POOL_H
#define RN_CPU_DRIVER_POOL_H

#include "cpu/driver/entry.h"

/* The pool of the allocation at `base`, or NULL. */
rn_cu_pool rn_sw_pool_of(uint64_t base);

#endif
