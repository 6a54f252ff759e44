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
  X(PROFILER_DISABLED, 5, "another tool has taken over profiling")                                 \
  X(PROFILER_NOT_INITIALIZED, 6, "the profiler was never set up")                                  \
  X(PROFILER_ALREADY_STARTED, 7, "profiling is on already")                                        \
  X(PROFILER_ALREADY_STOPPED, 8, "profiling is off already")                                       \
  X(STUB_LIBRARY, 34, "the library is the toolkit's stub, not a driver")                           \
  X(CALL_REQUIRES_NEWER_DRIVER, 36, "the call needs a newer driver")                               \
  X(DEVICE_UNAVAILABLE, 46, "the device is busy or barred by its compute mode")                    \
  X(MULTICAST_RESOURCE_FULL, 47, "no more memory can be bound for multicast")                      \
  X(NO_DEVICE, 100, "there is no such device")                                                     \
  X(INVALID_DEVICE, 101, "the device is not valid")                                                \
  X(DEVICE_NOT_LICENSED, 102, "the virtual GPU has no licence")                                    \
  X(INVALID_IMAGE, 200, "the data is not a usable kernel image")                                   \
  X(INVALID_CONTEXT, 201, "the context is missing or the wrong one")                               \
  X(CONTEXT_ALREADY_CURRENT, 202, "the context is current already")                                \
  X(MAP_FAILED, 205, "the resource could not be mapped")                                           \
  X(UNMAP_FAILED, 206, "the resource could not be unmapped")                                       \
  X(ARRAY_IS_MAPPED, 207, "the array is still mapped")                                             \
  X(ALREADY_MAPPED, 208, "the resource is mapped already")                                         \
  X(NO_BINARY_FOR_GPU, 209, "the image has no code that this device can run")                      \
  X(ALREADY_ACQUIRED, 210, "the resource is taken already")                                        \
  X(NOT_MAPPED, 211, "the resource has no mapping")                                                \
  X(NOT_MAPPED_AS_ARRAY, 212, "the resource's mapping is no array")                                \
  X(NOT_MAPPED_AS_POINTER, 213, "the resource's mapping has no address")                           \
  X(ECC_UNCORRECTABLE, 214, "device memory has an uncorrectable error")                            \
  X(UNSUPPORTED_LIMIT, 215, "the device has no such limit")                                        \
  X(CONTEXT_ALREADY_IN_USE, 216, "another thread has sole use of the context")                     \
  X(PEER_ACCESS_UNSUPPORTED, 217, "the device cannot address the other's memory")                  \
  X(INVALID_PTX, 218, "the PTX does not compile")                                                  \
  X(INVALID_GRAPHICS_CONTEXT, 219, "the graphics API's context is unusable")                       \
  X(NVLINK_UNCORRECTABLE, 220, "an NVLink had an uncorrectable error")                             \
  X(JIT_COMPILER_NOT_FOUND, 221, "the driver's PTX compiler is not installed")                     \
  X(UNSUPPORTED_PTX_VERSION, 222, "the PTX is newer than the driver")                              \
  X(JIT_COMPILATION_DISABLED, 223, "the driver is set not to compile PTX")                         \
  X(UNSUPPORTED_EXEC_AFFINITY, 224, "the device lacks that kind of affinity")                      \
  X(UNSUPPORTED_DEVSIDE_SYNC, 225, "a kernel calls cudaDeviceSynchronize")                         \
  X(CONTAINED, 226, "the GPU contained a hardware error or a bad access to a peer")                \
  X(INSUFFICIENT_LOADER_VERSION, 227, "the fatbin is newer than the driver")                       \
  X(INVALID_SOURCE, 300, "the source does not compile")                                            \
  X(FILE_NOT_FOUND, 301, "the file does not exist")                                                \
  X(SHARED_OBJECT_SYMBOL_NOT_FOUND, 302, "a shared library lacks a symbol")                        \
  X(SHARED_OBJECT_INIT_FAILED, 303, "a shared library did not start")                              \
  X(OPERATING_SYSTEM, 304, "a system call failed")                                                 \
  X(INVALID_HANDLE, 400, "the handle cannot be used for this")                                     \
  X(ILLEGAL_STATE, 401, "the object is not in a state that allows this")                           \
  X(LOSSY_QUERY, 402, "the answer would leave out something that matters")                         \
  X(NOT_FOUND, 500, "nothing has that name")                                                       \
  X(NOT_READY, 600, "the work has not finished")                                                   \
  X(ILLEGAL_ADDRESS, 700, "a kernel accessed memory that is not its own")                          \
  X(LAUNCH_OUT_OF_RESOURCES, 701, "the launch needs more than a block can have")                   \
  X(LAUNCH_TIMEOUT, 702, "a kernel ran past its time limit")                                       \
  X(LAUNCH_INCOMPATIBLE_TEXTURING, 703, "the kernel's texturing mode does not suit")               \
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
  X(TENSOR_MEMORY_LEAK, 721, "a kernel ended without freeing its tensor memory")                   \
  X(NOT_PERMITTED, 800, "the call is not allowed here")                                            \
  X(NOT_SUPPORTED, 801, "unsupported on this device")                                              \
  X(SYSTEM_NOT_READY, 802, "a service that the GPUs need is not running")                          \
  X(SYSTEM_DRIVER_MISMATCH, 803, "the driver's library and kernel module differ in version")       \
  X(COMPAT_NOT_SUPPORTED_ON_DEVICE, 804, "this GPU lacks forward compatibility")                   \
  X(MPS_CONNECTION_FAILED, 805, "the MPS daemon cannot be reached")                                \
  X(MPS_RPC_FAILURE, 806, "a call to the MPS server broke off")                                    \
  X(MPS_SERVER_NOT_READY, 807, "the MPS server takes no clients just now")                         \
  X(MPS_MAX_CLIENTS_REACHED, 808, "the MPS server has all the clients that it can")                \
  X(MPS_MAX_CONNECTIONS_REACHED, 809, "MPS has no connection to the GPU to spare")                 \
  X(MPS_CLIENT_TERMINATED, 810, "the MPS server ended this client")                                \
  X(CDP_NOT_SUPPORTED, 811, "kernels cannot launch kernels in this set-up")                        \
  X(CDP_VERSION_MISMATCH, 812, "the module mixes two versions of dynamic parallelism")             \
  X(STREAM_CAPTURE_UNSUPPORTED, 900, "the call is not allowed during a capture")                   \
  X(STREAM_CAPTURE_INVALIDATED, 901, "an earlier error broke the capture")                         \
  X(STREAM_CAPTURE_MERGE, 902, "the call would merge two captures")                                \
  X(STREAM_CAPTURE_UNMATCHED, 903, "the capture did not begin on this stream")                     \
  X(STREAM_CAPTURE_UNJOINED, 904, "a stream that joined the capture was never waited for")         \
  X(STREAM_CAPTURE_ISOLATION, 905, "the call would tie a capture to work outside it")              \
  X(STREAM_CAPTURE_IMPLICIT, 906, "the NULL stream would wait for a capturing stream")             \
  X(CAPTURED_EVENT, 907, "the event was last recorded in a capture")                               \
  X(STREAM_CAPTURE_WRONG_THREAD, 908, "the capture began on another thread")                       \
  X(TIMEOUT, 909, "the wait ran out of time")                                                      \
  X(GRAPH_EXEC_UPDATE_FAILURE, 910, "the graphs differ too much for an update")                    \
  X(EXTERNAL_DEVICE, 911, "a device that shares data with the GPU failed")                         \
  X(INVALID_CLUSTER_SIZE, 912, "the cluster does not suit the grid, the kernel or the device")     \
  X(FUNCTION_NOT_LOADED, 913, "the kernel has yet to be loaded")                                   \
  X(INVALID_RESOURCE_TYPE, 914, "a resource is of the wrong kind")                                 \
  X(INVALID_RESOURCE_CONFIGURATION, 915, "the resources do not suffice or do not suit")            \
  X(KEY_ROTATION, 916, "the encryption keys could not be changed")                                 \
  X(STREAM_DETACHED, 917, "the stream has lost its green context")                                 \
  X(GRAPH_RECAPTURE_FAILURE, 918, "capturing the graph again did not work")                        \
  X(FABRIC_NOT_READY, 919, "the fabric between the GPUs is still starting")                        \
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
