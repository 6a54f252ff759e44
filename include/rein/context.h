/** @file
 * Contexts. A context owns a device's memory, modules and streams.
 *
 * Use the primary context unless you need isolation: it is the one that the CUDA runtime, PyTorch
 * and cuBLAS share. No rein call needs a context to be current. A context ends when its handles and
 * every object made in it are released; that last release waits for the work still queued.
 */
#ifndef REIN_CONTEXT_H
#define REIN_CONTEXT_H

#include "device.h"
#include "handle.h"

/** At most one scheduler, with any of the other flags. The scheduler is how the host waits. */
typedef uint32_t rein_context_flags;
enum {
  REIN_CONTEXT_SCHEDULE_AUTO = 0,          /**< Spin if there are cores to spare, else yield. */
  REIN_CONTEXT_SCHEDULE_SPIN = 1,          /**< Lowest latency; keeps a core busy. */
  REIN_CONTEXT_SCHEDULE_YIELD = 2,         /**< Poll, letting other threads run. */
  REIN_CONTEXT_SCHEDULE_BLOCKING_SYNC = 4, /**< Sleep until woken. */
  REIN_CONTEXT_MAP_HOST = 8,               /**< Kernels may use pinned memory. Always on. */
  REIN_CONTEXT_RESIZE_LOCAL_MEMORY = 16,   /**< Keep local memory at its largest size so far. */
};

/** Retains the device's primary context, creating it if nobody holds it, and does not make it
 * current. It is destroyed when its last user, in rein or outside, releases it.
 */
REIN_CHECKED rein_status rein_primary_retain(rein_device device, rein_context *context);

/** Whether the primary context exists, and its flags. Both outputs are optional. */
REIN_CHECKED rein_status rein_primary_state(rein_device device, bool *active,
                                            rein_context_flags *flags);

/** Sets the flags that the primary context will be created with. While it is active this is
 * REIN_ERROR_PRIMARY_CONTEXT_ACTIVE, and the message says what holds it; rein_context_set_flags()
 * changes an active one. Two schedulers, or an unknown flag, is REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_primary_set_flags(rein_device device, rein_context_flags flags);

/** Destroys the primary context's memory, modules, streams and flags, for every user in the
 * process. Blocks until rein calls that are using it have returned. Older objects then give
 * REIN_ERROR_CONTEXT_IS_DESTROYED and still need releasing; the next retain makes a new context.
 * This clears a kernel fault on the CPU device. On a GPU only a new process does.
 */
REIN_CHECKED rein_status rein_primary_reset(rein_device device);

/** Creates a private context, which shares nothing with the primary one and is not made current. */
REIN_CHECKED rein_status rein_context_create(rein_device device, rein_context_flags flags,
                                             rein_context *context);

/** Gives a handle to a CUcontext of `device`, or to the thread's current one if `raw` is NULL. A
 * primary context is retained. Any other must outlive the objects made in it, and rein never
 * destroys it. No such context on that device is REIN_ERROR_INVALID_CONTEXT.
 */
REIN_CHECKED rein_status rein_context_wrap(rein_device device, void *raw, rein_context *context);

/** Retains the primary context and makes it current on this thread, in place of the current one,
 * for the sake of other libraries. Release the handle as usual: the thread holds a reference of its
 * own until rein_context_close() or its exit.
 */
REIN_CHECKED rein_status rein_context_open(rein_device device, rein_context *context);

/** Undoes this thread's latest rein_context_open(): what was current before is current again. With
 * none to undo, or with a later push outstanding, it is REIN_ERROR_ILLEGAL_STATE.
 */
REIN_CHECKED rein_status rein_context_close(void);

/** Pushes the context on this thread's stack of current contexts. It stays alive until popped. */
REIN_CHECKED rein_status rein_context_push(rein_context context);

/** Undoes this thread's latest rein_context_push(). With none to undo, or if another context has
 * been left current on top of it, it is REIN_ERROR_ILLEGAL_STATE.
 */
REIN_CHECKED rein_status rein_context_pop(void);

/** Changes the flags at once, for every user of the context. Errors as rein_primary_set_flags();
 * for a context that is not primary it needs a CUDA 12.1 driver.
 */
REIN_CHECKED rein_status rein_context_set_flags(rein_context context, rein_context_flags flags);

/** The flags in force. */
REIN_CHECKED rein_status rein_context_get_flags(rein_context context, rein_context_flags *flags);

/** The version of the driver API that made the context, which is not the driver's own version:
 * today's drivers say 3020, major 3, minor 2. All three outputs are optional.
 */
REIN_CHECKED rein_status rein_context_api_version(rein_context context, uint32_t *version,
                                                  uint32_t *major, uint32_t *minor);

/** The range of stream priorities; `greatest` is the lower number. Both outputs are optional. */
REIN_CHECKED rein_status rein_context_priority_range(rein_context context, int32_t *least,
                                                     int32_t *greatest);

/** Blocks until all work in the context has finished, and reports a kernel's fault. While a stream
 * that rein knows is capturing, it is REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED.
 */
REIN_CHECKED rein_status rein_context_synchronize(rein_context context);

/** Whether a reset or a kernel's fault has made the context unusable, and the status that its calls
 * then give, or REIN_OK. It does not wait, so it knows nothing of kernels that are still running.
 * Both outputs are optional.
 */
REIN_CHECKED rein_status rein_context_is_lost(rein_context context, bool *lost, rein_status *cause);

/** The context's device. */
REIN_CHECKED rein_status rein_context_device(rein_context context, rein_device *device);

/** The driver's CUcontext, valid while the context lives. */
REIN_CHECKED rein_status rein_context_raw(rein_context context, void **raw);

#endif
