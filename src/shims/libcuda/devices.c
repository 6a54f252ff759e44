/* Statuses, devices and contexts. */
#include <rein/device.h>

#include "base/text.h"
#include "shims/libcuda/adapters.h"

#define ROW(name, number, meaning) {number, "CUDA_ERROR_" #name, meaning},
static const struct status_row {
  rein_status status;
  const char *name, *meaning;
} statuses[] = {{REIN_OK, "CUDA_SUCCESS", "no error"}, REIN_DRIVER_ERRORS(ROW)};

static rein_status describe_status(rein_status status, bool by_name, const char **text) {
  RN_SW_REQUIRE(text);
  *text = NULL;
  for (const struct status_row *row = statuses; row < statuses + RN_COUNT(statuses); row++)
    if (row->status == status) *text = by_name ? row->name : row->meaning;
  return *text ? REIN_OK : REIN_ERROR_INVALID_VALUE;
}

rein_status rn_sw_cuGetErrorName(rein_status status, const char **name) {
  return describe_status(status, true, name);
}

rein_status rn_sw_cuGetErrorString(rein_status status, const char **text) {
  return describe_status(status, false, text);
}

rein_status rn_sw_cuDeviceComputeCapability(int *major, int *minor, rn_cu_device device) {
  REIN_TRY(rn_sw_cuDeviceGetAttribute(major, REIN_DEVICE_COMPUTE_CAPABILITY_MAJOR, device));
  return rn_sw_cuDeviceGetAttribute(minor, REIN_DEVICE_COMPUTE_CAPABILITY_MINOR, device);
}

rein_status rn_sw_cuDeviceGetUuid(char *uuid, rn_cu_device device) {
  char bytes[16] = "rein CPU device";
  RN_SW_REQUIRE(uuid);
  REIN_TRY(rn_sw_cuDeviceGet(&device, device));
  bytes[sizeof bytes - 1] = (char)device;
  memcpy(uuid, bytes, sizeof bytes);
  return REIN_OK;
}

rein_status rn_sw_cuDeviceGetUuid_v2(char *uuid, rn_cu_device device) {
  return rn_sw_cuDeviceGetUuid(uuid, device);
}

rein_status rn_sw_cuDeviceGetPCIBusId(char *text, int capacity, rn_cu_device device) {
  RN_SW_CHECK(text && capacity > 0, "there is no room for the text");
  REIN_TRY(rn_sw_cuDeviceGet(&device, device));
  rn_format(text, (size_t)capacity, "0000:00:00.0"); /* as its attributes say */
  return REIN_OK;
}

rein_status rn_sw_cuCtxCreate_v3(rn_cu_context *context, void *affinity, int count, unsigned flags,
                                 rn_cu_device device) {
  return rn_sw_cuCtxCreate_v4(context, &(rn_context_options){affinity, count, NULL}, flags, device);
}

rein_status rn_sw_cuCtxCreate_v4(rn_cu_context *context, const rn_context_options *options,
                                 unsigned flags, rn_cu_device device) {
  if (options && (options->affinity_count || options->graphics))
    return RN_SW_LACKS("execution affinity or graphics");
  return rn_sw_cuCtxCreate(context, flags, device);
}

static void leave(const rn_cu_context *entered) {
  rn_cu_context popped;
  if (*entered) rn_sw_cuCtxPopCurrent(&popped);
}

/* NULL means the current context. */
#define WITHIN(context)                                                                            \
  if (context) REIN_TRY(rn_sw_cuCtxPushCurrent(context));                                          \
  RN_AT_EXIT(leave) const rn_cu_context entered = context

rein_status rn_sw_cuCtxGetDevice_v2(rn_cu_device *device, rn_cu_context context) {
  WITHIN(context);
  return rn_sw_cuCtxGetDevice(device);
}

rein_status rn_sw_cuCtxSynchronize_v2(rn_cu_context context) {
  WITHIN(context);
  return rn_sw_cuCtxSynchronize();
}
