/* How a function of the device runtime gives its results and its errors. */
#ifndef RN_CPU_INSTRUCTIONS_RUNTIME_CALL_H
#define RN_CPU_INSTRUCTIONS_RUNTIME_CALL_H

#include "cpu/ir/code.h"

/* The runtime's errors that these functions give: X(constant, number, name, meaning). */
#define RN_RUNTIME_ERRORS(X)                                                                       \
  X(SUCCESS, 0, "cudaSuccess", "no error")                                                         \
  X(INVALID_VALUE, 1, "cudaErrorInvalidValue", "invalid argument")                                 \
  X(OUT_OF_MEMORY, 2, "cudaErrorMemoryAllocation", "out of memory")                                \
  X(INVALID_CONFIGURATION, 9, "cudaErrorInvalidConfiguration", "invalid configuration argument")   \
  X(INVALID_PITCH, 12, "cudaErrorInvalidPitchValue", "invalid pitch argument")                     \
  X(INVALID_DIRECTION, 21, "cudaErrorInvalidMemcpyDirection", "invalid copy direction for memcpy") \
  X(SYNC_TOO_DEEP, 68, "cudaErrorSyncDepthExceeded", "too many grids wait for their children")     \
  X(TOO_MANY_PENDING, 69, "cudaErrorLaunchPendingCountExceeded", "too many launches are pending")  \
  X(INVALID_FUNCTION, 98, "cudaErrorInvalidDeviceFunction", "invalid device function")             \
  X(INVALID_DEVICE, 101, "cudaErrorInvalidDevice", "invalid device ordinal")                       \
  X(UNSUPPORTED_LIMIT, 215, "cudaErrorUnsupportedLimit",                                           \
    "limit is not supported on this architecture")                                                 \
  X(INVALID_HANDLE, 400, "cudaErrorInvalidResourceHandle", "invalid resource handle")              \
  X(NOT_SUPPORTED, 801, "cudaErrorNotSupported", "operation not supported")

#define RN_RUNTIME_ENUMERATOR(constant, number, name, meaning) RN_RUNTIME_##constant = (number),
typedef enum rn_runtime_error { RN_RUNTIME_ERRORS(RN_RUNTIME_ENUMERATOR) } rn_runtime_error;

/* The block's state, which is made on first need. NULL after a fault. */
struct rn_runtime_state *rn_runtime_state_of(rn_block *block, const rn_op *op);

/* Makes `error` the call's result and, unless it is success, the thread's last error. These return
 * false after a fault. */
bool rn_runtime_return(rn_step *step, rn_runtime_error error);

/* Stores a value through one of the call's pointers, and returns success. */
bool rn_runtime_give(rn_step *step, unsigned pointer, const void *value, uint32_t size);

#endif
