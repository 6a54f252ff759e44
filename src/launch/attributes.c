/* What a launch can ask for beyond its sizes: cooperation, clusters, an early start, a priority. */
#include <inttypes.h>

#include "launch/launch.h"
#include "runtime/feature.h"

/* A larger cluster needs an opt-in. */
#define PORTABLE_CLUSTER_BLOCKS 8

#define XYZ_FORMAT "%u x %u x %u"
#define XYZ(sizes) (sizes)[0], (sizes)[1], (sizes)[2]

static void add(rn_shape *shape, int id, const void *value, size_t size) {
  rn_cu_launch_attribute *attribute = &shape->attributes[shape->config.attribute_count++];
  *attribute = (rn_cu_launch_attribute){.id = id};
  memcpy(attribute->value, value, size);
  shape->config.attributes = shape->attributes;
}

const void *rn_shape_attribute(const rn_shape *shape, int id) {
  for (unsigned i = 0; i < shape->config.attribute_count; i++)
    if (shape->attributes[i].id == id) return shape->attributes[i].value;
  return NULL;
}

static rein_status add_switch(const rn_function *function, rn_shape *shape, const char *field,
                              uint32_t value, rein_feature feature, int id) {
  if (!value) return REIN_OK;
  if (value > 1) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "`%s` is %u, not 0 or 1", field, value);
  REIN_TRY(rn_require_feature(rn_function_context(function)->device, feature));
  add(shape, id, &value, sizeof value);
  return REIN_OK;
}

static rein_status add_priority(rn_context *context, rn_shape *shape, int priority) {
  REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_PRIORITIES));
  RN_ENTER(context);
  int least, greatest;
  REIN_TRY(RN_CALL(context, cuCtxGetStreamPriorityRange, &least, &greatest));
  priority = RN_MIN(RN_MAX(priority, greatest), least);
  add(shape, RN_CU_LAUNCH_ATTRIBUTE_PRIORITY, &priority, sizeof priority);
  return REIN_OK;
}

static uint64_t product(const unsigned sizes[3]) {
  return (uint64_t)sizes[0] * sizes[1] * sizes[2];
}

/* `shape->cluster` is what the launch asks for, or zeros. */
static rein_status apply_required_cluster(const rn_function *function, rn_shape *shape) {
  unsigned required[3];
  REIN_TRY(rn_function_required_cluster(function, required));
  if (!shape->cluster[0]) memcpy(shape->cluster, required, sizeof required);
  if (!shape->cluster[0])
    return RN_FAIL(REIN_ERROR_INVALID_CLUSTER_SIZE,
                   "it runs only in clusters; set .cluster = REIN_DIM(x[, y[, z]])");
  if (!required[0] || memcmp(shape->cluster, required, sizeof required) == 0) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_CLUSTER_SIZE,
                 "the cluster is " XYZ_FORMAT ", but the kernel requires " XYZ_FORMAT
                 "; leave .cluster out",
                 XYZ(shape->cluster), XYZ(required));
}

static rein_status add_cluster(rn_function *function, const rein_dim *given, rn_shape *shape) {
  const rn_device *device = rn_function_context(function)->device;
  REIN_TRY(rn_require_feature(device, REIN_FEATURE_CLUSTER_LAUNCH));
  if (rn_dim_given(given)) {
    REIN_TRY(rn_dim_check(given, "cluster", device->max_grid, shape->cluster));
    add(shape, RN_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, shape->cluster, sizeof shape->cluster);
  }
  if (function->needs_cluster) REIN_TRY(apply_required_cluster(function, shape));
  for (int axis = 0; axis < 3; axis++)
    if (shape->config.grid[axis] % shape->cluster[axis])
      return RN_FAIL(REIN_ERROR_INVALID_CLUSTER_SIZE,
                     "grid.%c is %u blocks, which is not a multiple of the cluster's %u",
                     "xyz"[axis], shape -> config.grid[axis], shape->cluster[axis]);
  return product(shape->cluster) > PORTABLE_CLUSTER_BLOCKS
             ? rn_function_allow_large_clusters(function)
             : REIN_OK;
}

rein_status rn_shape_add_attributes(rn_function *function, const rein_launch_desc *desc,
                                    rn_shape *shape) {
  REIN_TRY(add_switch(function, shape, "cooperative", desc->cooperative,
                      REIN_FEATURE_COOPERATIVE_LAUNCH, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE));
  REIN_TRY(add_switch(function, shape, "dependent", desc->dependent, REIN_FEATURE_DEPENDENT_LAUNCH,
                      RN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION));
  if (desc->priority) REIN_TRY(add_priority(rn_function_context(function), shape, desc->priority));
  bool clustered = rn_dim_given(&desc->cluster) || function->needs_cluster;
  return clustered ? add_cluster(function, &desc->cluster, shape) : REIN_OK;
}

static rein_status check_cluster_fits(const rn_function *function, const rn_shape *shape) {
  int most;
  REIN_TRY(rn_occupancy_cluster_size(function, &shape->config, &most));
  if (product(shape->cluster) <= (uint64_t)most) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_CLUSTER_SIZE,
                 "the cluster has %" PRIu64 " blocks, but the limit for such blocks on %s is %d",
                 product(shape->cluster), rn_function_context(function)->device->name, most);
}

static rein_status check_grid_fits(const rn_function *function, const rn_shape *shape,
                                   int multiprocessors) {
  rn_context *context = rn_function_context(function);
  const rn_cu_launch_config *config = &shape->config;
  int each;
  REIN_TRY(RN_CALL(context, cuOccupancyMaxActiveBlocksPerMultiprocessor, &each, function->raw,
                   (int)product(config->block), config->shared_bytes));
  if (product(config->grid) <= (uint64_t)each * (uint64_t)multiprocessors) return REIN_OK;
  return RN_FAIL(REIN_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
                 "the cooperative grid has %" PRIu64 " blocks, but the limit is %d: %d on each of "
                 "%d multiprocessors; size the grid with rein_occupancy_blocks",
                 product(config->grid), each * multiprocessors, each, multiprocessors);
}

rein_status rn_shape_check_fit(const rn_function *function, const rn_shape *shape,
                               int multiprocessors) {
  if (shape->empty) return REIN_OK;
  if (shape->cluster[0]) REIN_TRY(rn_blame_launch(function, check_cluster_fits(function, shape)));
  if (!rn_shape_attribute(shape, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE)) return REIN_OK;
  return rn_blame_launch(function, check_grid_fits(function, shape, multiprocessors));
}
