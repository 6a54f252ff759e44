/* The back ends, and the list of devices that each has. */
#ifndef RN_RUNTIME_DEVICE_BACKEND_H
#define RN_RUNTIME_DEVICE_BACKEND_H

#include "runtime/device/device.h"

/* "gpu" or "cpu"; NULL for a kind that does not exist. */
const char *rn_backend_name(rein_device_kind kind);

/* Starts the back end on first use. There is at least one device, or it fails with the reason. */
rein_status rn_backend_devices(rein_device_kind kind, rn_device **devices, int *count);

/* Also refuses a forked child and a host callback. */
rein_status rn_device_get(rein_device id, rn_device **device);

/* Declares `rn_device *name`, or returns the failure. */
#define RN_DEVICE(name, id)                                                                        \
  rn_device *name;                                                                                 \
  REIN_TRY(rn_device_get(id, &name))

#endif
