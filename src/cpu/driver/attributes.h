/* The hints that a stream and a kernel node both keep. The device has no cache and no memory
 * domains, so they are read back, and change nothing. */
#ifndef RN_CPU_DRIVER_ATTRIBUTES_H
#define RN_CPU_DRIVER_ATTRIBUTES_H

#include "cpu/driver/entry.h"

/* Zero holds the defaults. */
typedef struct rn_sw_attributes {
  rn_cu_attribute_value window;
  int sync_policy, domain, carveout;
  unsigned char domains[2];
} rn_sw_attributes;

/* `attribute` is an RN_CU_LAUNCH_ATTRIBUTE. Only its own member of `value` is touched. */
rein_status rn_sw_attributes_get(const rn_sw_attributes *attributes, int attribute, void *value);
rein_status rn_sw_attributes_set(rn_sw_attributes *attributes, int attribute, const void *value);

#endif
