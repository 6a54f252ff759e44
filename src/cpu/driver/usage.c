#include "cpu/driver/usage.h"

rn_link rn_sw_pool_usages = {&rn_sw_pool_usages, &rn_sw_pool_usages};

void rn_sw_usage_add(rn_sw_usage *usage, uint64_t size) {
  usage->used += size;
  usage->reserved = RN_MAX(usage->reserved, rn_align_up(usage->used, RN_SW_CHUNK));
  usage->used_high = RN_MAX(usage->used_high, usage->used);
  usage->reserved_high = RN_MAX(usage->reserved_high, usage->reserved);
}

void rn_sw_usage_trim(rn_sw_usage *usage, uint64_t kept) {
  if (kept < usage->reserved) usage->reserved = rn_align_up(RN_MAX(usage->used, kept), RN_SW_CHUNK);
}

rein_status rn_sw_usage_reset(uint64_t *high, uint64_t current, const void *value) {
  RN_SW_CHECK(!*(const uint64_t *)value, "a high-water mark can be set only to 0");
  *high = current;
  return REIN_OK;
}

void rn_sw_pools_release(void) {
  RN_LIST_EACH (rn_sw_usage, usage, &rn_sw_pool_usages, link) {
    rn_sw_usage_trim(usage, usage->release_threshold);
  }
}
