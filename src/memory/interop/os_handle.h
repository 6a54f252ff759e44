/* The file descriptors and Windows handles by which other APIs export their objects. */
#ifndef RN_MEMORY_INTEROP_OS_HANDLE_H
#define RN_MEMORY_INTEROP_OS_HANDLE_H

#include <rein/external.h>

#include "driver/abi_interop.h"

/* Gives what to pass to the driver. It takes over a descriptor that it accepts, so that is a
 * duplicate. */
rein_status rn_os_handle_open(const rein_external_desc *desc, rn_cu_os_handle *handle);

/* For one that the driver has not taken over. */
void rn_os_handle_close(rn_cu_os_handle handle);

/* Picks the driver's name for the handle, among those for one kind of object. */
static inline int rn_os_handle_type(const rein_external_desc *desc, int fd, int win32, int kmt) {
  return !desc->win32_handle ? fd : desc->flags & REIN_EXTERNAL_WIN32_KMT ? kmt : win32;
}

#endif
