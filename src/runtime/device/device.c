#include "runtime/device/device.h"

#include "base/error.h"
#include "base/text.h"
#include "driver/statuses.h"

rn_cu_detail rn_explain_status(const rn_driver *driver, rn_cu_context raw, rein_status status) {
  rn_cu_detail detail = {0};
  if (!driver->detail || !driver->detail(raw, status, &detail))
    rn_format(detail.text, sizeof detail.text, "%s", rein_status_meaning(status));
  return detail;
}

void rn_device_record_failure(const rn_device *device, rn_cu_context raw, rein_status status,
                              const char *entry) {
  rn_error_set(status, "%s failed on %s: %s", entry, device->name,
               rn_explain_status(device->driver, raw, status).text);
  rn_error_append_status(status);
}

rein_status rn_device_result(const rn_device *device, rein_status status, const char *entry) {
  if (status == REIN_OK) return REIN_OK;
  rein_status fatal = atomic_load(&device->fatal);
  if (fatal != REIN_OK) {
    status = fatal;
    rn_error_set(status,
                 "%s has been unusable since %s; no reset clears that, so restart the process",
                 device->name, rein_status_meaning(fatal));
  } else {
    rn_device_record_failure(device, NULL, status, entry);
  }
  rn_error_set_driver_call(entry);
  return status;
}
