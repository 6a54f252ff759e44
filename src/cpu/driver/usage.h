/* The statistics of a pool, or of a device's graphs. No memory is really held in reserve: the
 * figures follow a GPU's allocator, which takes memory in large chunks. */
#ifndef RN_CPU_DRIVER_USAGE_H
#define RN_CPU_DRIVER_USAGE_H

#include "cpu/driver/entry.h"

#define RN_SW_CHUNK (32 * RN_MIB)

typedef struct rn_sw_usage {
  uint64_t used, used_high, reserved, reserved_high;
} rn_sw_usage;

static inline void rn_sw_usage_add(rn_sw_usage *usage, uint64_t size) {
  usage->used += size;
  usage->reserved = RN_MAX(usage->reserved, rn_align_up(usage->used, RN_SW_CHUNK));
  usage->used_high = RN_MAX(usage->used_high, usage->used);
  usage->reserved_high = RN_MAX(usage->reserved_high, usage->reserved);
}

/* Gives back whole chunks, but keeps those in use and at least `kept` bytes. */
static inline void rn_sw_usage_trim(rn_sw_usage *usage, uint64_t kept) {
  if (kept < usage->reserved) usage->reserved = rn_align_up(RN_MAX(usage->used, kept), RN_SW_CHUNK);
}

/* `value` is what the caller gave for a high-water mark. */
static inline rein_status rn_sw_usage_reset(uint64_t *high, uint64_t current, const void *value) {
  RN_SW_CHECK(!*(const uint64_t *)value, "a high-water mark can be set only to 0");
  *high = current;
  return REIN_OK;
}

#endif
