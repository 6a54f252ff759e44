/* Checking a launch's dimensions against the limits of the device and the kernel. */
#include <inttypes.h>

#include "launch/launch.h"
#include "object/descriptor.h"

RN_COLD static rein_status fail_rank(const rein_dim *dim, const char *what) {
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "the %s has rank %" PRId64 ", not 1 to 3; set .%s = REIN_DIM(x[, y[, z]])", what,
                 dim->rank, what);
}

RN_INLINE rein_status check_axis(int64_t given, const char *what, int axis, int64_t least,
                                 const int limits[3], unsigned sizes[3]) {
  sizes[axis] = (unsigned)given;
  if (RN_LIKELY(given >= least && given <= limits[axis])) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "%s.%c is %" PRId64 ", but the device's limit is %" PRId64 " to %d", what,
                 "xyz"[axis], given, least, limits[axis]);
}

RN_INLINE rein_status check_dim(const rein_dim *dim, const char *what, int64_t least,
                                const int limits[3], unsigned sizes[3]) {
  if (RN_UNLIKELY(dim->rank < 1 || dim->rank > 3)) return fail_rank(dim, what);
  sizes[1] = sizes[2] = 1;
  REIN_TRY(check_axis(dim->x, what, 0, least, limits, sizes));
  if (dim->rank == 1) return REIN_OK;
  REIN_TRY(check_axis(dim->y, what, 1, least, limits, sizes));
  return dim->rank == 2 ? REIN_OK : check_axis(dim->z, what, 2, least, limits, sizes);
}

rein_status rn_dim_check(const rein_dim *dim, const char *what, const int limits[3],
                         unsigned sizes[3]) {
  return check_dim(dim, what, 1, limits, sizes);
}

static rein_status check_sizes(const rn_function *function, const rein_launch_desc *desc,
                               rn_cu_launch_config *config) {
  const rn_device *device = rn_function_context(function)->device;
  REIN_TRY(check_dim(&desc->grid, "grid", 0, device->max_grid, config->grid));
  REIN_TRY(check_dim(&desc->block, "block", 1, device->max_block, config->block));
  uint64_t threads = (uint64_t)config->block[0] * config->block[1] * config->block[2];
  if (RN_UNLIKELY(threads > (uint64_t)function->max_block_threads))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the block has %" PRIu64 " threads, but the limit is %d%s", threads,
                   function->max_block_threads,
                   function->max_block_threads < device->max_block_threads
                       ? " for this kernel's registers or launch bounds"
                       : "");
  return REIN_OK;
}

rein_status rn_shape_check(rn_function *function, const rein_launch_desc *desc, rn_shape *shape) {
  RN_DESCRIPTOR_IN_PLACE(rein_launch_desc, desc);
  rn_cu_launch_config *config = &shape->config;
  *config = (rn_cu_launch_config){.shared_bytes = (unsigned)desc->shared_bytes};
  shape->cluster[0] = shape->cluster[1] = shape->cluster[2] = 0;
  REIN_TRY(rn_blame_launch(function, check_sizes(function, desc, config)));
  if (RN_UNLIKELY(desc->cooperative || desc->dependent || desc->priority ||
                  rn_dim_given(&desc->cluster) || function->needs_cluster))
    REIN_TRY(rn_blame_launch(function, rn_shape_add_attributes(function, desc, shape)));
  shape->empty = !config->grid[0] || !config->grid[1] || !config->grid[2];
  return desc->shared_bytes ? rn_function_allow_shared(function, desc->shared_bytes) : REIN_OK;
}
