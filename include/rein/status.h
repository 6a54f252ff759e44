/** @file
 * Status codes.
 */
#ifndef REIN_STATUS_H
#define REIN_STATUS_H

#include "api.h"

/** REIN_OK or a REIN_ERROR_*. A code that the driver returns keeps its number, listed or not. */
typedef int32_t rein_status;

/** The driver's codes, as X(NAME, number, meaning). Each is the constant REIN_ERROR_NAME. */
#define REIN_DRIVER_ERRORS(X)                                                                      \
  X(INVALID_VALUE, 1, "an argument is out of range")                                               \
  X(OUT_OF_MEMORY, 2, "out of memory")                                                             \
  X(NOT_INITIALIZED, 3, "the driver has not started")                                              \
  X(DEINITIALIZED, 4, "the driver has shut down")                                                  \
  X(STUB_LIBRARY, 34, "the library is the toolkit's stub, not a driver")                           \
  X(DEVICE_UNAVAILABLE, 46, "the device is busy or barred by its compute mode")                    \
  X(NO_DEVICE, 100, "there is no such device")                                                     \
  X(INVALID_DEVICE, 101, "the device is not valid")                                                \
  X(INVALID_IMAGE, 200, "the data is not a usable kernel image")                                   \
  X(INVALID_CONTEXT, 201, "the context is missing or the wrong one")                               \
  X(NO_BINARY_FOR_GPU, 209, "the image has no code that this device can run")                      \
  X(ECC_UNCORRECTABLE, 214, "device memory has an uncorrectable error")                            \
  X(UNSUPPORTED_LIMIT, 215, "the device has no such limit")                                        \
  X(PEER_ACCESS_UNSUPPORTED, 217, "the device cannot address the other's memory")                  \
  X(INVALID_PTX, 218, "the PTX does not compile")                                                  \
  X(JIT_COMPILER_NOT_FOUND, 221, "the driver's PTX compiler is not installed")                     \
  X(UNSUPPORTED_PTX_VERSION, 222, "the PTX is newer than the driver")                              \
  X(INVALID_SOURCE, 300, "the source does not compile")                                            \
  X(FILE_NOT_FOUND, 301, "the file does not exist")                                                \
  X(OPERATING_SYSTEM, 304, "a system call failed")                                                 \
  X(INVALID_HANDLE, 400, "the handle cannot be used for this")                                     \
  X(ILLEGAL_STATE, 401, "the object is not in a state that allows this")                           \
  X(NOT_FOUND, 500, "nothing has that name")                                                       \
  X(NOT_READY, 600, "the work has not finished")                                                   \
  X(ILLEGAL_ADDRESS, 700, "a kernel accessed memory that is not its own")                          \
  X(LAUNCH_OUT_OF_RESOURCES, 701, "the launch needs more than a block can have")                   \
  X(LAUNCH_TIMEOUT, 702, "a kernel ran past its time limit")                                       \
  X(PEER_ACCESS_ALREADY_ENABLED, 704, "peer access is on already")                                 \
  X(PEER_ACCESS_NOT_ENABLED, 705, "peer access is not on")                                         \
  X(PRIMARY_CONTEXT_ACTIVE, 708, "the primary context is in use")                                  \
  X(CONTEXT_IS_DESTROYED, 709, "the context was reset or destroyed")                               \
  X(ASSERT, 710, "an assertion failed in a kernel")                                                \
  X(TOO_MANY_PEERS, 711, "the device has as many peers as it can")                                 \
  X(HOST_MEMORY_ALREADY_REGISTERED, 712, "the host memory is pinned already")                      \
  X(HOST_MEMORY_NOT_REGISTERED, 713, "the host memory is not pinned")                              \
  X(HARDWARE_STACK_ERROR, 714, "a kernel overflowed its stack")                                    \
  X(ILLEGAL_INSTRUCTION, 715, "a kernel ran an illegal instruction")                               \
  X(MISALIGNED_ADDRESS, 716, "a kernel accessed a misaligned address")                             \
  X(INVALID_ADDRESS_SPACE, 717, "a kernel used an address in the wrong state space")               \
  X(INVALID_PC, 718, "a kernel jumped to an address that is not code")                             \
  X(LAUNCH_FAILED, 719, "a kernel failed")                                                         \
  X(COOPERATIVE_LAUNCH_TOO_LARGE, 720, "the cooperative grid does not fit on the device")          \
  X(NOT_PERMITTED, 800, "the call is not allowed here")                                            \
  X(NOT_SUPPORTED, 801, "unsupported on this device")                                              \
  X(SYSTEM_DRIVER_MISMATCH, 803, "the driver's library and kernel module differ in version")       \
  X(STREAM_CAPTURE_UNSUPPORTED, 900, "the call is not allowed during a capture")                   \
  X(STREAM_CAPTURE_INVALIDATED, 901, "an earlier error broke the capture")                         \
  X(STREAM_CAPTURE_MERGE, 902, "the call would merge two captures")                                \
  X(STREAM_CAPTURE_UNMATCHED, 903, "the capture did not begin on this stream")                     \
  X(STREAM_CAPTURE_UNJOINED, 904, "a stream that joined the capture was never waited for")         \
  X(STREAM_CAPTURE_ISOLATION, 905, "the call would tie a capture to work outside it")              \
  X(STREAM_CAPTURE_IMPLICIT, 906, "the NULL stream would wait for a capturing stream")             \
  X(CAPTURED_EVENT, 907, "the event was last recorded in a capture")                               \
  X(STREAM_CAPTURE_WRONG_THREAD, 908, "the capture began on another thread")                       \
  X(GRAPH_EXEC_UPDATE_FAILURE, 910, "the graphs differ too much for an update")                    \
  X(INVALID_CLUSTER_SIZE, 912, "the cluster does not suit the grid, the kernel or the device")     \
  X(UNKNOWN, 999, "the driver gave no cause")

/** rein's own codes, in the same form. */
#define REIN_OWN_ERRORS(X)                                                                         \
  X(NO_DRIVER, 10000, "no CUDA driver is installed")                                               \
  X(DRIVER_TOO_OLD, 10001, "the driver is too old")                                                \
  X(STALE_HANDLE, 10002, "the handle was released")                                                \
  X(FORKED, 10003, "the process forked after it first used rein")                                  \
  X(OUT_OF_BOUNDS, 10004, "the range does not lie inside the buffer")                              \
  X(ARGUMENT_MISMATCH, 10005, "the arguments do not match the kernel's parameters")                \
  X(UNDEFINED_SYMBOL, 10006, "no input defines a symbol")                                          \
  X(DUPLICATE_SYMBOL, 10007, "two inputs define a symbol")                                         \
  X(LINK_FAILED, 10008, "the inputs do not link")                                                  \
  X(LIMIT_EXCEEDED, 10009, "the input is past one of rein's limits")                               \
  X(NO_COMPILER, 10010, "a compiler library is not installed")                                     \
  X(COMPILER_CRASHED, 10011, "the compiler crashed, or was killed")

#define REIN_STATUS_CONSTANT_(name, number, meaning) REIN_ERROR_##name = number,
enum {
  REIN_OK = 0,
  REIN_DRIVER_ERRORS(REIN_STATUS_CONSTANT_) REIN_OWN_ERRORS(REIN_STATUS_CONSTANT_)
};
#undef REIN_STATUS_CONSTANT_

/** The constant's name, such as "REIN_ERROR_NOT_READY", or "REIN_ERROR_UNLISTED". Static. */
REIN_API const char *rein_status_name(rein_status status);

/** What the status means in general; rein_last_error() has the particulars. Static. */
REIN_API const char *rein_status_meaning(rein_status status);

#endif
