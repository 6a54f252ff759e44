/** @file
 * The driver's own memory pools, for drawing on the same one as another library or process.
 *
 * With `.driver_pool` in its descriptor, rein_buffer_create() allocates from such a pool, in the
 * order of its stream. The memory goes back at the first release or wait that finds its work
 * finished. These buffers need not keep their pool's handle, and rein_pool_get_stats() does not
 * count them. A pool of another context is REIN_ERROR_INVALID_CONTEXT, one that was imported
 * REIN_ERROR_INVALID_VALUE, and a capturing stream REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED.
 */
#ifndef REIN_DRIVER_POOL_H
#define REIN_DRIVER_POOL_H

#include "handle.h"

/** Gives a handle to a CUmemoryPool or cudaMemPool_t, or for NULL to the one that cudaMallocAsync
 * now uses on the context's device. The pool must outlive the handle, and rein never destroys it.
 * Needs REIN_FEATURE_DRIVER_POOLS. A pool that the device has no access to is
 * REIN_ERROR_INVALID_DEVICE.
 */
REIN_CHECKED rein_status rein_driver_pool_wrap(rein_context context, void *raw,
                                               rein_driver_pool *pool);

/** Opens a pool that another process exported with cuMemPoolExportToShareableHandle. `fd` stays
 * yours, and may be closed at once. Needs REIN_FEATURE_DRIVER_POOL_SHARING. A descriptor that the
 * device refuses gives the driver's status.
 */
REIN_CHECKED rein_status rein_driver_pool_import_fd(rein_context context, int32_t fd,
                                                    rein_driver_pool *pool);

/** A CUmemPoolPtrExportData's bytes, from cuMemPoolExportPointer. */
typedef struct rein_driver_pool_pointer {
  uint8_t bytes[64];
} rein_driver_pool_pointer;

/** A buffer over the first `size` bytes of an allocation that the other process made from an
 * imported pool. Use it only once that allocation's stream has reached it. The other process must
 * not free it first: rein_context_synchronize() after the release makes sure that this one has let
 * go. A pool that was not imported is REIN_ERROR_INVALID_VALUE, and a size past the allocation's
 * end REIN_ERROR_OUT_OF_BOUNDS.
 */
REIN_CHECKED rein_status rein_driver_pool_import_buffer(rein_driver_pool pool,
                                                        const rein_driver_pool_pointer *pointer,
                                                        size_t size, rein_buffer *buffer);

/** The driver's CUmemoryPool, valid while the handle lives. */
REIN_CHECKED rein_status rein_driver_pool_raw(rein_driver_pool pool, void **raw);

#endif
