#include "launch/fit.h"

#include <inttypes.h>

rein_status rn_largest_cluster(const rn_function *function, const rn_cu_launch_config *launch,
                               int *blocks) {
  /* With no stream, so that a capture is left alone. */
  rn_cu_launch_config config = *launch;
  config.stream = NULL;
  config.attributes = NULL;
  config.attribute_count = 0;
  return RN_CALL(rn_function_context(function), cuOccupancyMaxPotentialClusterSize, blocks,
                 function->raw, &config);
}

static rein_status check_cluster_fits(const rn_function *function, const rn_shape *shape) {
  int most;
  REIN_TRY(rn_largest_cluster(function, &shape->config, &most));
  if (rn_volume(shape->cluster) <= (uint64_t)most) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_CLUSTER_SIZE,
                 "the cluster has %" PRIu64 " blocks, but the limit for such blocks on %s is %d",
                 rn_volume(shape->cluster), rn_function_context(function)->device->name, most);
}

static rein_status check_grid_fits(const rn_function *function, const rn_shape *shape,
                                   int multiprocessors) {
  rn_context *context = rn_function_context(function);
  const rn_cu_launch_config *config = &shape->config;
  int each;
  REIN_TRY(RN_CALL(context, cuOccupancyMaxActiveBlocksPerMultiprocessor, &each, function->raw,
                   (int)rn_volume(config->block), config->shared_bytes));
  if (rn_volume(config->grid) <= (uint64_t)each * (uint64_t)multiprocessors) return REIN_OK;
  return RN_FAIL(REIN_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
                 "the cooperative grid has %" PRIu64 " blocks, but the limit is %d: %d on each of "
                 "%d multiprocessors; size the grid with rein_occupancy_blocks",
                 rn_volume(config->grid), each * multiprocessors, each, multiprocessors);
}

rein_status rn_shape_check_fit(const rn_function *function, const rn_shape *shape,
                               int multiprocessors) {
  if (shape->empty) return REIN_OK;
  if (shape->cluster[0]) REIN_TRY(rn_launch_result(function, check_cluster_fits(function, shape)));
  if (!rn_shape_attribute(shape, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE)) return REIN_OK;
  return rn_launch_result(function, check_grid_fits(function, shape, multiprocessors));
}
