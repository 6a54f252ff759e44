/** @file
 * Launching kernels.
 */
#ifndef REIN_LAUNCH_H
#define REIN_LAUNCH_H

#include "args.h"

/** A size in 1 to 3 dimensions. Those past `rank` count as 1, so a computed 0 stays a 0. */
typedef struct rein_dim {
  int64_t rank;
  int64_t x, y, z;
} rein_dim;

/** @cond */
#ifdef __cplusplus
#define REIN_DIM_OF_(rank, x, y, z, ...) (rein_dim{rank, int64_t(x), int64_t(y), int64_t(z)})
#else
#define REIN_DIM_OF_(rank, x, y, z, ...)                                                           \
  ((rein_dim){rank, (int64_t)(x), (int64_t)(y), (int64_t)(z)})
#endif
#define REIN_4TH_(x, y, z, rank, ...) rank
/** @endcond */

/** REIN_DIM(x), REIN_DIM(x, y) or REIN_DIM(x, y, z). */
#define REIN_DIM(...) REIN_DIM_OF_(REIN_4TH_(__VA_ARGS__, 3, 2, 1, 0), __VA_ARGS__, 1, 1, 1)

typedef struct rein_launch_desc {
  uint32_t struct_size;
  uint32_t cooperative;  /**< 1: all blocks run at once, so that the grid can synchronise. */
  rein_dim grid;         /**< In blocks. An empty grid launches nothing, and succeeds. */
  rein_dim block;        /**< In threads. */
  uint64_t shared_bytes; /**< Dynamic shared memory. rein opts in to more than 48 KiB by itself. */
  /** In blocks, which run together and can reach each other's shared memory. It must divide the
   * grid. Default: none, or the kernel's own. Needs REIN_FEATURE_CLUSTER_LAUNCH. */
  rein_dim cluster;
  /** 1: the kernel may start before the stream's previous kernel ends, and must itself wait for
   * that one's results with `griddepcontrol.wait`. Needs REIN_FEATURE_DEPENDENT_LAUNCH. */
  uint32_t dependent;
  /** Lower runs first; clamped to rein_context_priority_range(). Default: the stream's. */
  int32_t priority;
} rein_launch_desc;
#define REIN_LAUNCH(...) REIN_DESCRIPTOR(rein_launch_desc, __VA_ARGS__)

/** Queues a kernel. The arguments are copied, and the kernel and its buffers stay alive until it
 * has run. It blocks only when the driver's queue is full. A fault in the kernel is reported by the
 * next call that waits for it.
 *
 * - REIN_ERROR_ARGUMENT_MISMATCH: the arguments do not fit the parameters (see args.h).
 * - REIN_ERROR_INVALID_VALUE: a missing dimension, an empty block, or a value past a limit of the
 *   device or the kernel. The message gives the value and the limit.
 * - REIN_ERROR_INVALID_CLUSTER_SIZE: the cluster does not suit the grid, the kernel or the device.
 * - REIN_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE: the blocks do not all fit on the device at once.
 * - REIN_ERROR_OUT_OF_BOUNDS: an offset past the end of its buffer.
 * - REIN_ERROR_INVALID_CONTEXT: the function or a buffer is not from the stream's context.
 */
REIN_CHECKED rein_status rein_launch(rein_stream stream, rein_function function,
                                     const rein_launch_desc *desc, const rein_arg *args,
                                     size_t count);

/** As rein_launch(), but `params` is the driver's array of pointers to the arguments. They are not
 * checked, and rein sees no buffer among them.
 */
REIN_CHECKED rein_status rein_launch_unchecked(rein_stream stream, rein_function function,
                                               const rein_launch_desc *desc, void **params);

#endif
