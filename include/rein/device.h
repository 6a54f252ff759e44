/** @file
 * Finding devices and asking about them.
 *
 * The first call about a GPU opens the driver: $REIN_DRIVER if that is set, else the system's.
 * Any function here can then fail with REIN_ERROR_NO_DRIVER, _STUB_LIBRARY, _DRIVER_TOO_OLD or
 * _NO_DEVICE, and the message says what was tried.
 */
#ifndef REIN_DEVICE_H
#define REIN_DEVICE_H

#include "error.h"

typedef int32_t rein_device_kind;
enum {
  REIN_GPU = 1, /**< An NVIDIA GPU, through its driver. */
  REIN_CPU = 2, /**< rein's software device, which runs PTX on the host's cores. */
};

/** A plain value: copy it freely, or write `(rein_device){REIN_GPU, 1}`. Zero is "none". */
typedef struct rein_device {
  rein_device_kind kind;
  int32_t index;
} rein_device;

/** Device attributes, as X(NAME, the driver's number). Each is the constant REIN_DEVICE_NAME. */
#define REIN_DEVICE_ATTRIBUTES(X)                                                                  \
  X(MAX_THREADS_PER_BLOCK, 1)                                                                      \
  X(MAX_BLOCK_DIM_X, 2)                                                                            \
  X(MAX_BLOCK_DIM_Y, 3)                                                                            \
  X(MAX_BLOCK_DIM_Z, 4)                                                                            \
  X(MAX_GRID_DIM_X, 5)                                                                             \
  X(MAX_GRID_DIM_Y, 6)                                                                             \
  X(MAX_GRID_DIM_Z, 7)                                                                             \
  X(MAX_SHARED_MEMORY_PER_BLOCK, 8)                                                                \
  X(TOTAL_CONSTANT_MEMORY, 9)                                                                      \
  X(WARP_SIZE, 10)                                                                                 \
  X(MAX_REGISTERS_PER_BLOCK, 12)                                                                   \
  X(CLOCK_RATE, 13)                                                                                \
  X(MULTIPROCESSOR_COUNT, 16)                                                                      \
  X(KERNEL_EXEC_TIMEOUT, 17)                                                                       \
  X(INTEGRATED, 18)                                                                                \
  X(CAN_MAP_HOST_MEMORY, 19)                                                                       \
  X(COMPUTE_MODE, 20)                                                                              \
  X(CONCURRENT_KERNELS, 31)                                                                        \
  X(ECC_ENABLED, 32)                                                                               \
  X(PCI_BUS_ID, 33)                                                                                \
  X(PCI_DEVICE_ID, 34)                                                                             \
  X(MEMORY_CLOCK_RATE, 36)                                                                         \
  X(GLOBAL_MEMORY_BUS_WIDTH, 37)                                                                   \
  X(L2_CACHE_SIZE, 38)                                                                             \
  X(MAX_THREADS_PER_MULTIPROCESSOR, 39)                                                            \
  X(ASYNC_ENGINE_COUNT, 40)                                                                        \
  X(UNIFIED_ADDRESSING, 41)                                                                        \
  X(PCI_DOMAIN_ID, 50)                                                                             \
  X(COMPUTE_CAPABILITY_MAJOR, 75)                                                                  \
  X(COMPUTE_CAPABILITY_MINOR, 76)                                                                  \
  X(STREAM_PRIORITIES_SUPPORTED, 78)                                                               \
  X(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81)                                                      \
  X(MAX_REGISTERS_PER_MULTIPROCESSOR, 82)                                                          \
  X(MANAGED_MEMORY, 83)                                                                            \
  X(CONCURRENT_MANAGED_ACCESS, 89)                                                                 \
  X(COOPERATIVE_LAUNCH, 95)                                                                        \
  X(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                                         \
  X(HOST_REGISTER_SUPPORTED, 99)                                                                   \
  X(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102)                                                      \
  X(HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 103)                                              \
  X(MAX_BLOCKS_PER_MULTIPROCESSOR, 106)                                                            \
  X(MAX_PERSISTING_L2_CACHE_SIZE, 108)                                                             \
  X(MAX_ACCESS_POLICY_WINDOW_SIZE, 109)                                                            \
  X(READ_ONLY_HOST_REGISTER_SUPPORTED, 113)                                                        \
  X(TIMELINE_SEMAPHORE_INTEROP_SUPPORTED, 114)                                                     \
  X(MEMORY_POOLS_SUPPORTED, 115)                                                                   \
  X(MEMPOOL_SUPPORTED_HANDLE_TYPES, 119)                                                           \
  X(CAN_USE_64_BIT_STREAM_MEM_OPS, 122)                                                            \
  X(IPC_EVENT_SUPPORTED, 125)                                                                      \
  X(CLUSTER_LAUNCH, 120)

/** A REIN_DEVICE_* constant, or any other CU_DEVICE_ATTRIBUTE_* number. */
typedef int32_t rein_device_attribute_id;
#define REIN_DEVICE_CONSTANT_(name, number) REIN_DEVICE_##name = number,
enum { REIN_DEVICE_ATTRIBUTES(REIN_DEVICE_CONSTANT_) };
#undef REIN_DEVICE_CONSTANT_

/** Finds "gpu", "gpu:N", "cpu", "cpu:N", or "auto": a GPU if there is one, else the CPU. NULL means
 * $REIN_DEVICE, or "gpu" if that is unset. Any other text is REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_device_find(const char *name, rein_device *device);

/** Names a device to every API: Vulkan's `deviceUUID`, OpenGL's GL_DEVICE_UUID_EXT and nvidia-smi's
 * are these bytes. */
typedef struct rein_uuid {
  uint8_t bytes[16];
} rein_uuid;

/** Finds the GPU or CPU device with that UUID. If there is none it is REIN_ERROR_NO_DEVICE, or the
 * reason why there are no GPUs. */
REIN_CHECKED rein_status rein_device_find_uuid(const rein_uuid *uuid, rein_device *device);

/** The device's UUID. A CPU device's is the same on every machine. */
REIN_CHECKED rein_status rein_device_uuid(rein_device device, rein_uuid *uuid);

/** How many devices of a kind there are. With no GPU, the count is 0 and the status says why. */
REIN_CHECKED rein_status rein_device_count(rein_device_kind kind, int32_t *count);

/** The model, such as "NVIDIA H200". The string lasts as long as the process. */
REIN_CHECKED rein_status rein_device_name(rein_device device, const char **name);

/** One line for people to read. It starts with the name that rein_device_find() takes. */
REIN_CHECKED rein_status rein_device_describe(rein_device device, char *text, size_t capacity,
                                              size_t *length);

/** An attribute that the driver does not know is REIN_ERROR_INVALID_VALUE. */
REIN_CHECKED rein_status rein_device_attribute(rein_device device, rein_device_attribute_id id,
                                               int32_t *value);

/** Both outputs are optional. Asking for the free bytes retains the primary context for the length
 * of the call, which takes a good part of a second on a GPU where it is not active.
 */
REIN_CHECKED rein_status rein_device_memory(rein_device device, size_t *free_bytes,
                                            size_t *total_bytes);

/** The CUDA version of the device's driver, as 1000 * major + 10 * minor. */
REIN_CHECKED rein_status rein_device_driver_version(rein_device device, int32_t *version);

/** The driver's CUdevice. */
REIN_CHECKED rein_status rein_device_raw(rein_device device, int32_t *raw);

#endif
