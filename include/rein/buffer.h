/** @file
 * Buffers: memory that kernels can use.
 *
 * rein notes each use that it is handed, so a buffer may be released while work that uses it is
 * queued, on any stream. Ordering the data between streams stays your job. A buffer works with the
 * streams of its own context; with any other it is REIN_ERROR_INVALID_CONTEXT.
 */
#ifndef REIN_BUFFER_H
#define REIN_BUFFER_H

#include "device.h"
#include "handle.h"

typedef int32_t rein_memory_kind;
enum {
  REIN_MEMORY_DEVICE = 0,  /**< On the device. */
  REIN_MEMORY_PINNED = 1,  /**< On the host, page-locked; kernels can reach it too. */
  REIN_MEMORY_MANAGED = 2, /**< Moves between host and device on demand. */
};

/** A buffer has at most one of a flag, a `max_size` and a `driver_pool`, and only if it is device
 * memory.
 */
typedef uint32_t rein_buffer_flags;
enum {
  REIN_BUFFER_DEFAULT = 0,
  /** Device memory for rein_buffer_export(): an allocation of its own, in whole 2 MiB pages. It
   * also suits CUDA-aware MPI best. Needs REIN_FEATURE_SHARING. */
  REIN_BUFFER_SHAREABLE = 1,
  /** Addresses with no memory behind them until rein_buffer_map(). Needs
     REIN_FEATURE_VIRTUAL_MEMORY. */
  REIN_BUFFER_RESERVED = 2,
  /** Device memory, in whole pages, that rein_buffer_map() can also put at other addresses. Needs
     REIN_FEATURE_VIRTUAL_MEMORY. */
  REIN_BUFFER_MAPPABLE = 4,
  /** The same, and rein_buffer_export_fd() takes it. Needs REIN_FEATURE_SHARING_BY_FD. */
  REIN_BUFFER_SHAREABLE_BY_FD = 8,
};

typedef struct rein_buffer_desc {
  uint32_t struct_size;
  rein_memory_kind kind;
  const char *label; /**< Copied. */
  rein_buffer_flags flags;
  uint32_t reserved; /**< Zero. */
  /** If not 0, how far rein_buffer_grow() can take it. This costs addresses and no memory. It
   * needs REIN_FEATURE_VIRTUAL_MEMORY. */
  uint64_t max_size;
  rein_driver_pool driver_pool; /**< If not zero, where the memory comes from. See driver_pool.h. */
} rein_buffer_desc;
#define REIN_BUFFER(...) REIN_DESCRIPTOR(rein_buffer_desc, __VA_ARGS__)

/** Allocates `size` uninitialised bytes, aligned to 256, in the stream's context. Size 0 is valid.
 * Device and pinned memory come from the pools of pool.h. This blocks only to wait for released
 * buffers: when memory is short, or when queued work holds up more than 1 GiB of them and more than
 * the peak of live bytes. If it does not fit beside the live ones, it is REIN_ERROR_OUT_OF_MEMORY.
 */
REIN_CHECKED rein_status rein_buffer_create(rein_stream stream, size_t size,
                                            const rein_buffer_desc *desc, rein_buffer *buffer);

/** Makes a buffer that was created with a `max_size` at least `size` bytes long. It keeps its
 * address and contents, so queued work, graphs and views stay valid; the new bytes are
 * uninitialised. On failure it is unchanged. A size past `max_size` is REIN_ERROR_OUT_OF_BOUNDS,
 * and any other buffer REIN_ERROR_INVALID_VALUE. Blocks and runs out of memory as
 * rein_buffer_create() does.
 */
REIN_CHECKED rein_status rein_buffer_grow(rein_buffer buffer, size_t size);

/** A buffer over part of another, which it keeps alive. A range that does not fit is
 * REIN_ERROR_OUT_OF_BOUNDS.
 */
REIN_CHECKED rein_status rein_buffer_view(rein_buffer parent, size_t offset, size_t size,
                                          rein_buffer *view);

/** Gives a handle to memory that someone else allocated. It must outlive the work queued on it, and
 * rein never frees it. An address that the driver does not know is REIN_ERROR_INVALID_VALUE, and a
 * size past the end of its allocation REIN_ERROR_OUT_OF_BOUNDS.
 */
REIN_CHECKED rein_status rein_buffer_wrap(rein_context context, uint64_t address, size_t size,
                                          rein_buffer *buffer);

/** Set `struct_size` before the call, as REIN_POINTER_INFO_INIT does. */
typedef struct rein_pointer_info {
  uint32_t struct_size;
  uint32_t known; /**< 0 for ordinary host memory or no memory at all; then so is the rest. */
  rein_memory_kind kind;
  uint32_t reserved;
  rein_device device; /**< Which it was allocated or registered on. */
  /** The driver's allocation or reserved range around the address. A pool's holds many buffers. */
  uint64_t base, size;
  void *host; /**< The host's pointer to the same byte, or NULL for device memory. */
} rein_pointer_info;
#define REIN_POINTER_INFO_INIT                                                                     \
  { sizeof(rein_pointer_info), 0, 0, 0, {0, 0}, 0, 0, NULL }

/** Says what the context's driver knows of any address, whoever allocated it. */
REIN_CHECKED rein_status rein_pointer_get_info(rein_context context, uint64_t address,
                                               rein_pointer_info *info);

typedef uint32_t rein_register_flags;
enum {
  REIN_REGISTER_DEFAULT = 0,
  REIN_REGISTER_READ_ONLY = 1, /**< Nothing will write to it; needed for a read-only mapping. */
};

/** Pins your own host memory and makes it a pinned buffer. The release that ends the buffer waits
 * for the device, so that the memory can be freed after it; a release in a callback cannot, and is
 * complete only after the next wait. The device may know the memory by another address than the
 * host. Memory that is pinned already is REIN_ERROR_HOST_MEMORY_ALREADY_REGISTERED. Needs
 * REIN_FEATURE_HOST_REGISTER.
 */
REIN_CHECKED rein_status rein_buffer_register(rein_context context, const void *host, size_t size,
                                              rein_register_flags flags, rein_buffer *buffer);

/** The size in bytes, as it was asked for. */
REIN_CHECKED rein_status rein_buffer_size(rein_buffer buffer, size_t *size);

/** Where the memory is. */
REIN_CHECKED rein_status rein_buffer_kind(rein_buffer buffer, rein_memory_kind *kind);

/** The host's pointer to a pinned or managed buffer, valid while the buffer lives and its context
 * is not reset. It is for the host's own reads and writes: to hand the memory to another CUDA
 * library, take rein_buffer_raw(). Device memory is REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_buffer_host(rein_buffer buffer, void **host);

/** The device address (a CUdeviceptr), valid while the buffer lives; 0 for an empty allocation.
 * rein cannot see uses of it, so after its release the memory waits for all work in the context
 * before it is reused. As with cudaMallocAsync, the memory is yours in the order of the stream that
 * created it; rein_buffer_use() makes it so on another.
 */
REIN_CHECKED rein_status rein_buffer_raw(rein_buffer buffer, uint64_t *address);

/** Declares that work which rein cannot see will use the buffer on `stream`, at any time until its
 * release: a kernel that follows a pointer stored in another buffer, say. Call it before queueing
 * that work. In a capture, the graph keeps the buffer alive.
 */
REIN_CHECKED rein_status rein_buffer_use(rein_buffer buffer, rein_stream stream);

/** A new handle to the buffer's context. */
REIN_CHECKED rein_status rein_buffer_context(rein_buffer buffer, rein_context *context);

#endif
