/* The device runtime: what cuda_device_runtime_api.h declares, and libcudadevrt gives to a GPU. */
#ifndef RN_CPU_INSTRUCTIONS_DEVICE_RUNTIME_H
#define RN_CPU_INSTRUCTIONS_DEVICE_RUNTIME_H

#include "cpu/ir/code.h"

/* Ends with a NULL name. */
extern const rn_system_call rn_device_runtime[];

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

/* device_launch.c */
rn_step_fn rn_get_parameter_buffer, rn_get_parameter_buffer_for_launch, rn_launch_device,
    rn_launch_from_buffer, rn_wait_for_children, rn_create_stream, rn_destroy_stream,
    rn_create_event, rn_destroy_event, rn_record_event, rn_wait_for_event, rn_queue_copy,
    rn_queue_copy_2d, rn_queue_copy_3d, rn_queue_fill, rn_queue_fill_2d, rn_queue_fill_3d;

/* grid_group.c */
rn_step_fn rn_get_grid_handle, rn_pass_grid_barrier, rn_get_grid_size, rn_get_grid_rank;
rn_mask rn_wait_for_grid(rn_block *block, const rn_op *op, const rn_mask *threads);

#endif
