/* What follows from a driver's status, beyond its meaning. */
#ifndef RN_DRIVER_STATUSES_H
#define RN_DRIVER_STATUSES_H

#include <stdbool.h>

#include <rein/status.h>

typedef enum rn_fault_kind {
  RN_NO_FAULT,
  RN_KERNEL_FAULT,
  RN_SYSTEM_FAULT, /* as fatal, but not to be looked for in a kernel */
} rn_fault_kind;

/* After a fault, the context can do no more work. */
rn_fault_kind rn_fault_kind_of(rein_status status);

/* Adds the status's number to the failure just recorded, and what to do if its cause lies in the
 * machine's set-up. */
void rn_error_append_status(rein_status status);

#endif
