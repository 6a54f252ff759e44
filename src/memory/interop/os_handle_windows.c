/* The driver never takes over a Windows handle, so it gets the caller's own. */
#include "memory/interop/os_handle.h"

#include "base/error.h"

rein_status rn_os_handle_open(const rein_external_desc *desc, rn_cu_os_handle *handle) {
  *handle = (rn_cu_os_handle){.win32 = {desc->win32_handle, NULL}};
  if (desc->win32_handle) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "Windows exports handles, and not file descriptors; set `win32_handle`");
}

void rn_os_handle_close(rn_cu_os_handle handle) {
  (void)handle;
}
