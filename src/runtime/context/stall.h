/* Waiting for all of a context's work in the one way that no capture forbids or is broken by. */
#ifndef RN_RUNTIME_CONTEXT_STALL_H
#define RN_RUNTIME_CONTEXT_STALL_H

#include "runtime/context/failure.h"

/* The context is current, and the thread is in relaxed capture mode. It takes about a millisecond
 * beyond the wait. */
rein_status rn_stall(rn_context *context);

#endif
