/** @file
 * Occupancy: how much of a kernel a device runs at once, and the block size that makes that most.
 *
 * Like a launch, each of these opts the kernel in to the shared memory that it is asked about, and
 * a size past a limit of the device or the kernel is REIN_ERROR_INVALID_VALUE.
 */
#ifndef REIN_OCCUPANCY_H
#define REIN_OCCUPANCY_H

#include "launch.h"

/** How many blocks of `threads` threads and `shared_bytes` of dynamic shared memory fit on one
 * multiprocessor. That, times REIN_DEVICE_MULTIPROCESSOR_COUNT, is the largest cooperative grid.
 */
REIN_CHECKED rein_status rein_occupancy_blocks(rein_function function, int64_t threads,
                                               uint64_t shared_bytes, int32_t *blocks);

typedef struct rein_occupancy_desc {
  uint32_t struct_size;
  uint32_t max_threads;             /**< In a block. Default: as many as the kernel allows. */
  uint64_t shared_bytes;            /**< Dynamic shared memory of a block of any size... */
  uint64_t shared_bytes_per_thread; /**< ...and on top of that, for each of its threads. */
} rein_occupancy_desc;
#define REIN_OCCUPANCY(...) REIN_DESCRIPTOR(rein_occupancy_desc, __VA_ARGS__)

/** The largest of the block sizes that keep the most threads running, and the number of such
 * `blocks` that fills the device. Both outputs are optional. It is a starting point: the fastest
 * size is found by timing.
 */
REIN_CHECKED rein_status rein_occupancy_suggest(rein_function function,
                                                const rein_occupancy_desc *desc, int32_t *threads,
                                                int32_t *blocks);

/** How many clusters of the launch `desc` the device runs at once. Needs
 * REIN_FEATURE_CLUSTER_LAUNCH. Errors as rein_launch(); an empty grid, or a launch without
 * clusters, is REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_occupancy_clusters(rein_function function,
                                                 const rein_launch_desc *desc, int32_t *clusters);

/** The most blocks of `threads` threads and `shared_bytes` of dynamic shared memory that a cluster
 * can have on this device. More than 8 may not run on another. For a kernel that fixes its
 * cluster, it is that size. Needs REIN_FEATURE_CLUSTER_LAUNCH.
 */
REIN_CHECKED rein_status rein_occupancy_cluster_size(rein_function function, int64_t threads,
                                                     uint64_t shared_bytes, int32_t *blocks);

#endif
