/* The limits on a launch that only the driver's occupancy calculation can tell. */
#ifndef RN_LAUNCH_FIT_H
#define RN_LAUNCH_FIT_H

#include "launch/shape.h"

/* Whether a cluster, or a cooperative grid, fits the device. It asks the driver, so it is too slow
 * for every launch. The context is entered. */
rein_status rn_shape_check_fit(const rn_function *function, const rn_shape *shape,
                               int multiprocessors);

/* The most blocks that a cluster of this launch could have. */
rein_status rn_largest_cluster(const rn_function *function, const rn_cu_launch_config *launch,
                               int *blocks);

#endif
