/* The device's memory and events are private to their process. */
#include "cpu/driver/entry.h"

static rein_status refuse(void) {
  REIN_TRY(rn_sw_admit());
  return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device shares nothing between processes");
}

rein_status rn_sw_cuIpcGetMemHandle(rn_cu_ipc_handle *handle, rn_cu_address address) {
  (void)handle, (void)address;
  return refuse();
}

rein_status rn_sw_cuIpcOpenMemHandle(rn_cu_address *address, rn_cu_ipc_handle handle,
                                     unsigned flags) {
  (void)address, (void)handle, (void)flags;
  return refuse();
}

rein_status rn_sw_cuIpcCloseMemHandle(rn_cu_address address) {
  (void)address;
  return refuse();
}

rein_status rn_sw_cuIpcGetEventHandle(rn_cu_ipc_handle *handle, rn_cu_event event) {
  (void)handle, (void)event;
  return refuse();
}

rein_status rn_sw_cuIpcOpenEventHandle(rn_cu_event *event, rn_cu_ipc_handle handle) {
  (void)event, (void)handle;
  return refuse();
}
