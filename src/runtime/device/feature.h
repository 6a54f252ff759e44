/* Refusing what a device cannot do, from the same record that rein_device_supports() reads. */
#ifndef RN_RUNTIME_DEVICE_FEATURE_H
#define RN_RUNTIME_DEVICE_FEATURE_H

#include "base/macros.h"
#include "runtime/device/device.h"

/* Fills `device->features`, once its driver and target are known. */
rein_status rn_features_read(rn_device *device);

/* Fails unless it is one of the REIN_FEATURE_* constants. */
rein_status rn_feature_check(rein_feature feature);

static inline bool rn_device_has(const rn_device *device, rein_feature feature) {
  return device->features & RN_FEATURE_BIT(feature);
}

RN_COLD void rn_explain_unsupported(const rn_device *device, rein_feature feature);

/* REIN_ERROR_NOT_SUPPORTED, with the reason, unless the device has the feature. */
static inline rein_status rn_require_feature(const rn_device *device, rein_feature feature) {
  if (rn_device_has(device, feature)) return REIN_OK;
  rn_explain_unsupported(device, feature);
  return REIN_ERROR_NOT_SUPPORTED;
}

#endif
