/** @file
 * What a device can do beyond the basics.
 *
 * A call that needs a feature which the device lacks gives REIN_ERROR_NOT_SUPPORTED, with a message
 * that names the feature, the device and the reason. rein_device_supports() foretells that.
 */
#ifndef REIN_FEATURE_H
#define REIN_FEATURE_H

#include "device.h"

/** X(NAME, number, words, and what it takes: the driver's CUDA version, the compute capability, and
 * a device attribute that must not be 0). Each is the constant REIN_FEATURE_NAME.
 */
#define REIN_FEATURES(X)                                                                           \
  X(COOPERATIVE_LAUNCH, 1, "cooperative launches", 0, 0, REIN_DEVICE_COOPERATIVE_LAUNCH)           \
  X(CLUSTER_LAUNCH, 2, "clusters of blocks", 0, 90, REIN_DEVICE_CLUSTER_LAUNCH)                    \
  X(DEPENDENT_LAUNCH, 3, "programmatic dependent launches", 0, 90, 0)                              \
  X(PRIORITIES, 4, "launch priorities", 0, 0, REIN_DEVICE_STREAM_PRIORITIES_SUPPORTED)             \
  X(CONDITIONAL_NODES, 5, "conditional graph nodes", 12030, 0, 0)                                  \
  X(GREEN_CONTEXTS, 6, "green contexts", 12050, 60, 0)                                             \
  X(MANAGED_MEMORY, 7, "managed memory", 0, 0, REIN_DEVICE_MANAGED_MEMORY)                         \
  X(HOST_REGISTER, 8, "pinning existing host memory", 0, 0, REIN_DEVICE_HOST_REGISTER_SUPPORTED)   \
  X(VIRTUAL_MEMORY, 9, "virtual memory", 0, 0, REIN_DEVICE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)    \
  X(MANAGED_HINTS, 10, "advice and prefetching for managed memory", 0, 0,                          \
    REIN_DEVICE_CONCURRENT_MANAGED_ACCESS)                                                         \
  X(SHARING, 11, "sharing between processes", 0, 0, REIN_DEVICE_IPC_EVENT_SUPPORTED)               \
  X(EXTERNAL_MEMORY, 12, "importing another API's memory", 0, 0, 0)                                \
  X(TEXTURES, 13, "arrays, textures and surfaces", 0, 0, 0)                                        \
  X(TENSOR_MAPS, 14, "tensor maps", 0, 90, 0)                                                      \
  X(SWITCH_NODES, 15, "switch nodes in graphs", 12080, 0, 0)                                       \
  X(STREAM_VALUES, 16, "waiting for and writing values in a stream", 0, 0,                         \
    REIN_DEVICE_CAN_USE_64_BIT_STREAM_MEM_OPS)                                                     \
  X(L2_POLICIES, 17, "L2 access policies", 0, 80, REIN_DEVICE_MAX_ACCESS_POLICY_WINDOW_SIZE)       \
  X(SHARING_BY_FD, 18, "sharing mappable memory by file descriptor", 0, 0,                         \
    REIN_DEVICE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED)                                       \
  X(DRIVER_POOLS, 19, "the driver's memory pools", 0, 0, REIN_DEVICE_MEMORY_POOLS_SUPPORTED)       \
  X(DRIVER_POOL_SHARING, 20, "importing another process's pool", 0, 0,                             \
    REIN_DEVICE_MEMPOOL_SUPPORTED_HANDLE_TYPES)                                                    \
  X(EXTERNAL_SEMAPHORES, 21, "importing another API's semaphores", 0, 0, 0)                        \
  X(TIMELINE_SEMAPHORES, 22, "timeline semaphores", 0, 0,                                          \
    REIN_DEVICE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED)                                              \
  X(OPENGL, 23, "mapping OpenGL's buffers and textures", 12000, 0, 0)

typedef int32_t rein_feature;
#define REIN_FEATURE_CONSTANT_(name, number, ...) REIN_FEATURE_##name = number,
enum { REIN_FEATURES(REIN_FEATURE_CONSTANT_) };
#undef REIN_FEATURE_CONSTANT_

/** Makes no context. A number that is not a feature is REIN_ERROR_INVALID_VALUE. */
REIN_CHECKED rein_status rein_device_supports(rein_device device, rein_feature feature,
                                              bool *supported);

/** Succeeds if the device has the feature, and otherwise fails as a call that needs it would. */
REIN_CHECKED rein_status rein_device_require(rein_device device, rein_feature feature);

#endif
