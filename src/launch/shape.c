#include "launch/shape.h"

#include <inttypes.h>

#include "object/descriptor.h"
#include "runtime/device/feature.h"

/* A larger cluster needs an opt-in. */
#define PORTABLE_CLUSTER_BLOCKS 8

#define XYZ_FORMAT "%u x %u x %u"
#define XYZ(sizes) (sizes)[0], (sizes)[1], (sizes)[2]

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

static bool is_given(const rein_dim *dim) {
  return dim->rank | dim->x;
}

static rein_status check_sizes(const rn_function *function, const rein_launch_desc *desc,
                               rn_cu_launch_config *config) {
  const rn_device *device = rn_function_context(function)->device;
  REIN_TRY(check_dim(&desc->grid, "grid", 0, device->max_grid, config->grid));
  REIN_TRY(check_dim(&desc->block, "block", 1, device->max_block, config->block));
  uint64_t threads = rn_volume(config->block);
  if (RN_UNLIKELY(threads > (uint64_t)function->max_block_threads))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the block has %" PRIu64 " threads, but the limit is %d%s", threads,
                   function->max_block_threads,
                   function->max_block_threads < device->max_block_threads
                       ? " for this kernel's registers or launch bounds"
                       : "");
  return REIN_OK;
}

static void add_attribute(rn_shape *shape, int id, const void *value, size_t size) {
  rn_cu_launch_attribute *attribute = &shape->attributes[shape->config.attribute_count++];
  *attribute = (rn_cu_launch_attribute){.id = id};
  memcpy(attribute->value, value, size);
  shape->config.attributes = shape->attributes;
}

void rn_shape_set_dependent(rn_shape *shape, bool dependent) {
  const int id = RN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  unsigned others = 0;
  for (unsigned i = 0; i < shape->config.attribute_count; i++)
    if (shape->attributes[i].id != id) shape->attributes[others++] = shape->attributes[i];
  shape->config.attribute_count = others;
  if (dependent) add_attribute(shape, id, &(int){1}, sizeof(int));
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
  add_attribute(shape, id, &value, sizeof value);
  return REIN_OK;
}

static rein_status add_priority(rn_context *context, rn_shape *shape, int priority) {
  REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_PRIORITIES));
  RN_ENTER(context);
  int least, greatest;
  REIN_TRY(RN_CALL(context, cuCtxGetStreamPriorityRange, &least, &greatest));
  priority = RN_MIN(RN_MAX(priority, greatest), least);
  add_attribute(shape, RN_CU_LAUNCH_ATTRIBUTE_PRIORITY, &priority, sizeof priority);
  return REIN_OK;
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
  if (is_given(given)) {
    REIN_TRY(check_dim(given, "cluster", 1, device->max_grid, shape->cluster));
    add_attribute(shape, RN_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, shape->cluster,
                  sizeof shape->cluster);
  }
  if (function->needs_cluster) REIN_TRY(apply_required_cluster(function, shape));
  for (int axis = 0; axis < 3; axis++)
    if (shape->config.grid[axis] % shape->cluster[axis])
      return RN_FAIL(REIN_ERROR_INVALID_CLUSTER_SIZE,
                     "grid.%c is %u blocks, which is not a multiple of the cluster's %u",
                     "xyz"[axis], shape -> config.grid[axis], shape->cluster[axis]);
  return rn_volume(shape->cluster) > PORTABLE_CLUSTER_BLOCKS
             ? rn_function_allow_large_clusters(function)
             : REIN_OK;
}

/* What a launch can ask for beyond its sizes. Out of line, so that others pay nothing for it. */
__attribute__((noinline)) static rein_status
add_attributes(rn_function *function, const rein_launch_desc *desc, rn_shape *shape) {
  REIN_TRY(add_switch(function, shape, "cooperative", desc->cooperative,
                      REIN_FEATURE_COOPERATIVE_LAUNCH, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE));
  REIN_TRY(add_switch(function, shape, "dependent", desc->dependent, REIN_FEATURE_DEPENDENT_LAUNCH,
                      RN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION));
  if (desc->priority) REIN_TRY(add_priority(rn_function_context(function), shape, desc->priority));
  bool clustered = is_given(&desc->cluster) || function->needs_cluster;
  return clustered ? add_cluster(function, &desc->cluster, shape) : REIN_OK;
}

rein_status rn_shape_check(rn_function *function, const rein_launch_desc *desc, rn_shape *shape) {
  RN_DESCRIPTOR_IN_PLACE(rein_launch_desc, desc);
  rn_cu_launch_config *config = &shape->config;
  *config = (rn_cu_launch_config){.shared_bytes = (unsigned)desc->shared_bytes};
  shape->cluster[0] = shape->cluster[1] = shape->cluster[2] = 0;
  REIN_TRY(rn_launch_result(function, check_sizes(function, desc, config)));
  if (RN_UNLIKELY(desc->cooperative || desc->dependent || desc->priority ||
                  is_given(&desc->cluster) || function->needs_cluster))
    REIN_TRY(rn_launch_result(function, add_attributes(function, desc, shape)));
  shape->empty = !config->grid[0] || !config->grid[1] || !config->grid[2];
  return desc->shared_bytes ? rn_function_allow_shared(function, desc->shared_bytes) : REIN_OK;
}
