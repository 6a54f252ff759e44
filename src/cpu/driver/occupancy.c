/* How many blocks of a kernel the device holds at once. */
#include "cpu/driver/library.h"

/* The one flag is about caches, which do not limit this device. */
#define DISABLE_CACHING_OVERRIDE 1

static unsigned blocks_that_fit(const rn_sw_function *function, unsigned threads, size_t shared) {
  const rn_cpu_kernel *kernel = function->kernel;
  if (threads > kernel->max_block_threads || shared > rn_sw_dynamic_shared_limit(function))
    return 0;
  return rn_sw_resident_blocks(threads, kernel->static_shared_bytes + shared);
}

rein_status rn_sw_cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, rn_cu_function function,
                                                              int threads, size_t shared_bytes) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(blocks);
  RN_SW_FUNCTION(self, function, NULL);
  RN_SW_CHECK(threads > 0, "a block cannot have %d threads", threads);
  *blocks = (int)blocks_that_fit(self, (unsigned)threads, shared_bytes);
  return REIN_OK;
}

rein_status rn_sw_cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes,
                                                          rn_cu_function function, int blocks,
                                                          int threads) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(shared_bytes);
  RN_SW_FUNCTION(self, function, NULL);
  RN_SW_CHECK(threads > 0 && blocks > 0 &&
                  (unsigned)blocks <= blocks_that_fit(self, (unsigned)threads, 0),
              "a multiprocessor cannot hold %d blocks of %d threads", blocks, threads);
  *shared_bytes = RN_MIN(rn_cpu_model.block.shared_bytes_opt_in / (unsigned)blocks -
                             self->kernel->static_shared_bytes,
                         rn_sw_dynamic_shared_limit(self));
  return REIN_OK;
}

static rein_status most_threads(rn_cu_function function, int *threads) {
  RN_SW_ENTER();
  RN_SW_FUNCTION(self, function, NULL);
  *threads = (int)self->kernel->max_block_threads;
  return REIN_OK;
}

/* Holds no lock, since it calls the caller's function. */
rein_status rn_sw_cuOccupancyMaxPotentialBlockSize(int *grid, int *block, rn_cu_function function,
                                                   rn_cu_shared_for_block shared_for,
                                                   size_t shared_bytes, int limit) {
  int most, best = 0;
  REIN_TRY(most_threads(function, &most));
  RN_SW_CHECK(grid && block && limit >= 0, "an output is NULL, or the limit is negative");
  *grid = *block = 0;
  for (int threads = limit ? RN_MIN(limit, most) : most; threads > 0;
       threads = (threads - 1) / (int)rn_cpu_model.warp_size * (int)rn_cpu_model.warp_size) {
    int blocks;
    REIN_TRY(rn_sw_cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, function, threads, shared_for ? shared_for(threads) : shared_bytes));
    if (blocks * threads <= best) continue;
    best = blocks * threads;
    *block = threads;
    *grid = blocks * (int)rn_cpu_multiprocessors();
  }
  return REIN_OK;
}

rein_status rn_sw_cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, rn_cu_function function, int threads, size_t shared_bytes, unsigned flags) {
  REIN_TRY(rn_sw_check_flags(flags, DISABLE_CACHING_OVERRIDE));
  return rn_sw_cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

rein_status rn_sw_cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block,
                                                            rn_cu_function function,
                                                            rn_cu_shared_for_block shared_for,
                                                            size_t shared_bytes, int limit,
                                                            unsigned flags) {
  REIN_TRY(rn_sw_check_flags(flags, DISABLE_CACHING_OVERRIDE));
  return rn_sw_cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_for, shared_bytes,
                                                limit);
}
