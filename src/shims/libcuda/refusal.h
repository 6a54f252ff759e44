/* Telling a program why a call that the drop-in lacks has failed. */
#ifndef RN_SHIMS_LIBCUDA_REFUSAL_H
#define RN_SHIMS_LIBCUDA_REFUSAL_H

#include <rein/status.h>

/* Logs the cause, and gives NOT_SUPPORTED. `caller` is an address in the code that called. */
rein_status rn_drop_in_refuse(const char *entry, const void *caller);

#endif
