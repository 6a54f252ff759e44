#include "memory/interop/os_handle.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"

rein_status rn_os_handle_open(const rein_external_desc *desc, rn_cu_os_handle *handle) {
  *handle = (rn_cu_os_handle){.win32 = {NULL, NULL}};
  if (desc->win32_handle || desc->flags & REIN_EXTERNAL_WIN32_KMT)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "this system has no Windows handles; export a file descriptor, and set `fd`");
  handle->fd = fcntl(desc->fd, F_DUPFD_CLOEXEC, 0);
  if (handle->fd >= 0) return REIN_OK;
  return errno == EBADF
             ? RN_FAIL(REIN_ERROR_INVALID_VALUE, "file descriptor %d is not open", desc->fd)
             : RN_FAIL(REIN_ERROR_OPERATING_SYSTEM, "too many files are open");
}

void rn_os_handle_close(rn_cu_os_handle handle) {
  close(handle.fd);
}
