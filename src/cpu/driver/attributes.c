#include "cpu/driver/attributes.h"

/* What NVIDIA's driver reports until a synchronization policy is set. */
#define NO_POLICY (-1)

#define FIELD(member)                                                                              \
  { offsetof(rn_sw_attributes, member), sizeof(((rn_sw_attributes *)0)->member) }

static const struct {
  size_t offset, size;
} fields[] = {
    [RN_CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW] = FIELD(window.window),
    [RN_CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY] = FIELD(sync_policy),
    [RN_CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP] = FIELD(domains),
    [RN_CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN] = FIELD(domain),
    [RN_CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = FIELD(carveout),
};

static rein_status check_kept(int attribute) {
  if ((size_t)attribute < RN_COUNT(fields) && fields[attribute].size) return REIN_OK;
  return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device lacks launch attribute %d",
                    attribute);
}

static rein_status check_values(const rn_sw_attributes *values) {
  float ratio = values->window.window.hit_ratio;
  RN_SW_CHECK(ratio >= 0 && ratio <= 1, "the hit ratio is not from 0 to 1");
  RN_SW_CHECK((unsigned)values->window.window.hit <= RN_CU_ACCESS_PROPERTY_PERSISTING &&
                  (unsigned)values->window.window.miss <= RN_CU_ACCESS_PROPERTY_STREAMING,
              "a hit is normal, streaming or persisting, and a miss is normal or streaming");
  RN_SW_CHECK(values->sync_policy >= NO_POLICY &&
                  values->sync_policy <= RN_CU_SYNC_POLICY_BLOCKING_SYNC,
              "there is no synchronization policy %d", values->sync_policy);
  RN_SW_CHECK((unsigned)values->domain <= RN_CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE,
              "there is no memory domain %d", values->domain);
  RN_SW_CHECK(values->carveout >= -1 && values->carveout <= 100, "a carveout is a percentage");
  return REIN_OK;
}

rein_status rn_sw_attributes_get(const rn_sw_attributes *attributes, int attribute, void *value) {
  REIN_TRY(check_kept(attribute));
  rn_sw_attributes shown = *attributes;
  if (!shown.sync_policy) shown.sync_policy = NO_POLICY;
  memcpy(value, (const char *)&shown + fields[attribute].offset, fields[attribute].size);
  return REIN_OK;
}

rein_status rn_sw_attributes_set(rn_sw_attributes *attributes, int attribute, const void *value) {
  REIN_TRY(check_kept(attribute));
  rn_sw_attributes changed = *attributes;
  memcpy((char *)&changed + fields[attribute].offset, value, fields[attribute].size);
  REIN_TRY(check_values(&changed));
  *attributes = changed;
  return REIN_OK;
}
