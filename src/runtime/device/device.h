/* Devices of both back ends. They are found once and last as long as the process. */
#ifndef RN_RUNTIME_DEVICE_DEVICE_H
#define RN_RUNTIME_DEVICE_DEVICE_H

#include <rein/device.h>

#include "base/error.h"
#include "base/list.h"
#include "base/thread.h"
#include "driver/driver.h"

typedef struct rn_device {
  rein_device id;
  const rn_driver *driver;
  rn_cu_device raw;
  char name[16]; /* "gpu:0" */
  char model[128];
  size_t total_bytes;
  int target; /* 90 for sm_90 */
  int max_grid[3], max_block[3], max_block_threads, max_shared_bytes, multiprocessors;
  int has_virtual_memory, has_rdma; /* the latter for mapped memory */
  uint64_t features;                /* see feature.h */

  _Atomic rein_status fatal; /* the first kernel fault that no reset can clear */
  _Atomic double launch_overhead_us, graph_overhead_us; /* the timer's, or 0 until it knows */

  rn_mutex lock;    /* guards what follows, and changes to the primary context */
  rn_link contexts; /* every rn_context, without a reference to it */
  unsigned closing; /* primary contexts that have left the list and are still being torn down */
  rn_condition closed;
  rn_mutex reset_lock; /* held, after `lock`, only while the driver resets */
} rn_device;

/* Calls the driver where no context is involved, and records a failure. */
#define RN_DEVICE_CALL(device, entry, ...)                                                         \
  rn_device_result(device, (device)->driver->entry(__VA_ARGS__), #entry)
rein_status rn_device_result(const rn_device *device, rein_status status, const char *entry);

/* The back end's own account of `status`, or else what the status means. `raw` may be NULL. */
rn_cu_detail rn_explain_status(const rn_driver *driver, rn_cu_context raw, rein_status status);

/* Records that the driver's `entry` gave `status`, with that account. */
void rn_device_record_failure(const rn_device *device, rn_cu_context raw, rein_status status,
                              const char *entry);

/* Records the refusal of a device call inside a host callback. */
static inline rein_status rn_fail_in_callback(void) {
  return RN_FAIL(
      REIN_ERROR_NOT_PERMITTED,
      "a host callback may only release handles, since a device call there can deadlock; "
      "signal another thread to make the call");
}

#endif
