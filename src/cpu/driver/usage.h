/* The statistics of a pool, or of a device's graphs. No memory is really held in reserve: the
 * figures follow a GPU's allocator, which takes memory in large chunks. */
#ifndef RN_CPU_DRIVER_USAGE_H
#define RN_CPU_DRIVER_USAGE_H

#include "base/list.h"
#include "cpu/driver/entry.h"

#define RN_SW_CHUNK (32 * RN_MIB)

typedef struct rn_sw_usage {
  uint64_t used, used_high, reserved, reserved_high;
  uint64_t release_threshold; /* of a pool */
  rn_link link;               /* in rn_sw_pool_usages */
} rn_sw_usage;

void rn_sw_usage_add(rn_sw_usage *usage, uint64_t size);

/* Gives back whole chunks, but keeps those in use and at least `kept` bytes. */
void rn_sw_usage_trim(rn_sw_usage *usage, uint64_t kept);

/* `value` is what the caller gave for a high-water mark. */
rein_status rn_sw_usage_reset(uint64_t *high, uint64_t current, const void *value);

/* The usage of every pool that has a handle. */
extern rn_link rn_sw_pool_usages;

/* For a call that synchronizes: each pool shrinks to its release threshold. */
void rn_sw_pools_release(void);

#endif
