#include <rein/occupancy.h>

#include "launch/fit.h"
#include "object/descriptor.h"
#include "runtime/device/feature.h"

#define WARP_SIZE 32

/* Checks one block as a launch would, whatever the kernel says of clusters. */
static rein_status check_block(rn_function *function, int64_t threads, uint64_t shared_bytes) {
  if (threads < 1 || threads > function->max_block_threads)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "a block of kernel \"%s\" has 1 to %d threads, not %lld", function->name,
                   function->max_block_threads, (long long)threads);
  return rn_function_allow_shared(function, shared_bytes);
}

static rein_status count_blocks(rn_function *function, int64_t threads, uint64_t shared_bytes,
                                int *blocks) {
  REIN_TRY(check_block(function, threads, shared_bytes));
  return RN_CALL(rn_function_context(function), cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks,
                 function->raw, (int)threads, shared_bytes);
}

rein_status rein_occupancy_blocks(rein_function function, int64_t threads, uint64_t shared_bytes,
                                  int32_t *blocks) {
  RN_OUTPUT(blocks);
  RN_PIN(function, kernel, function);
  RN_ENTER(rn_function_context(kernel));
  return count_blocks(kernel, threads, shared_bytes, blocks);
}

/* The most threads that the limits and the shared memory leave a block. */
static rein_status largest_block(rn_function *function, const rein_occupancy_desc *desc,
                                 int *threads) {
  uint64_t most = (uint64_t)function->max_block_threads, each = desc->shared_bytes_per_thread;
  if (desc->max_threads) most = RN_MIN(most, desc->max_threads);
  uint64_t one_thread;
  if (__builtin_add_overflow(desc->shared_bytes, each, &one_thread)) one_thread = UINT64_MAX;
  REIN_TRY(rn_function_allow_shared(function, one_thread));
  if (each) {
    uint64_t fitting = (rn_function_most_shared(function) - desc->shared_bytes) / each;
    if (fitting < most) most = fitting < WARP_SIZE ? fitting : fitting / WARP_SIZE * WARP_SIZE;
  }
  *threads = (int)most;
  return REIN_OK;
}

/* The driver's own search takes a callback with no argument of the caller's, and passes over sizes
 * that need an opt-in. */
rein_status rein_occupancy_suggest(rein_function function, const rein_occupancy_desc *desc,
                                   int32_t *threads, int32_t *blocks) {
  RN_SET(threads, 0);
  RN_SET(blocks, 0);
  RN_DESCRIPTOR(rein_occupancy_desc, wanted, desc);
  RN_PIN(function, kernel, function);
  rn_context *context = rn_function_context(kernel);
  RN_ENTER(context);
  int size, best_size = 0, best_count = 0;
  REIN_TRY(largest_block(kernel, &wanted, &size));
  for (; size > 0; size = (size - 1) / WARP_SIZE * WARP_SIZE) {
    int count;
    REIN_TRY(count_blocks(kernel, size,
                          wanted.shared_bytes + (uint64_t)size * wanted.shared_bytes_per_thread,
                          &count));
    if (count * size <= best_count * best_size) continue;
    best_size = size;
    best_count = count;
  }
  if (!best_size)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "no block of kernel \"%s\" fits on %s", kernel->name,
                   context->device->name);
  RN_SET(threads, best_size);
  RN_SET(blocks, best_count * context->device->multiprocessors);
  return REIN_OK;
}

rein_status rein_occupancy_clusters(rein_function function, const rein_launch_desc *desc,
                                    int32_t *clusters) {
  RN_OUTPUT(clusters);
  RN_PIN(function, kernel, function);
  rn_context *context = rn_function_context(kernel);
  RN_ENTER(context);
  REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_CLUSTER_LAUNCH));
  rn_shape shape;
  REIN_TRY(rn_shape_check(kernel, desc, &shape));
  if (shape.empty || !shape.cluster[0])
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the launch of kernel \"%s\" has no clusters; set .grid and .cluster",
                   kernel->name);
  REIN_TRY(rn_shape_check_fit(kernel, &shape, context->device->multiprocessors));
  return RN_CALL(context, cuOccupancyMaxActiveClusters, clusters, kernel->raw, &shape.config);
}

rein_status rein_occupancy_cluster_size(rein_function function, int64_t threads,
                                        uint64_t shared_bytes, int32_t *blocks) {
  RN_OUTPUT(blocks);
  RN_PIN(function, kernel, function);
  rn_context *context = rn_function_context(kernel);
  RN_ENTER(context);
  REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_CLUSTER_LAUNCH));
  REIN_TRY(check_block(kernel, threads, shared_bytes));
  REIN_TRY(rn_function_allow_large_clusters(kernel));
  rn_cu_launch_config config = {.block = {(unsigned)threads, 1, 1},
                                .shared_bytes = (unsigned)shared_bytes};
  REIN_TRY(rn_function_required_cluster(kernel, config.grid));
  if (!config.grid[0]) config.grid[0] = config.grid[1] = config.grid[2] = 1;
  return rn_largest_cluster(kernel, &config, blocks);
}
