/* Tickets: the driver's interprocess handles, with enough around them to refuse a wrong one. */
#ifndef RN_MEMORY_INTEROP_TICKET_H
#define RN_MEMORY_INTEROP_TICKET_H

#include <rein/share.h>

#include "object/object.h"
#include "runtime/device/device.h"

typedef struct rn_shared {
  rn_cu_ipc_handle handle;
  uint64_t offset, size; /* of a buffer, in the handle's allocation */
} rn_shared;

void rn_ticket_write(const rn_device *device, rn_kind kind, const rn_shared *shared,
                     rein_ticket *ticket);

/* Fails unless another process wrote it, for that kind of object and of device. */
rein_status rn_ticket_read(const rn_device *device, rn_kind kind, const rein_ticket *ticket,
                           rn_shared *shared);

#endif
