// Cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "corpus.cuh"

namespace cg = cooperative_groups;

template <u32 SIZE> __device__ void use_tile(Results &results, u32 x) {
  auto tile = cg::tiled_partition<SIZE>(cg::this_thread_block());
  results << tile.shfl(x, 5 % SIZE) << tile.any(x % 9 == 0) << tile.all(x % 9)
          << cg::reduce(tile, x, cg::plus<u32>()) << cg::inclusive_scan(tile, x)
          << tile.meta_group_rank();
  if constexpr (SIZE <= 32)
    results << tile.shfl_up(x, 1) << tile.shfl_down(u64(x) << 9, 3) << tile.shfl_xor(x, SIZE / 2)
            << tile.ballot(x & 1) << tile.match_any(x % 3);
}

KERNEL(small_tiles) {
  use_tile<1>(results, x), use_tile<2>(results, x), use_tile<4>(results, x);
  use_tile<8>(results, x), use_tile<16>(results, x), use_tile<32>(results, x);
}

KERNEL(tiles_of_several_warps) { use_tile<64>(results, x), use_tile<128>(results, x); }

// Neighbouring tiles of one warp loop for different times.
KERNEL(diverging_tiles) {
  auto tile = cg::tiled_partition<4>(cg::this_thread_block());
  for (u32 rounds = tile.shfl(x, 0) % 7; rounds; rounds--) {
    x += rounds % 2 ? cg::reduce(tile, x, cg::bit_xor<u32>()) : tile.shfl_xor(x, 1);
    tile.sync();
  }
  cg::thread_group sized = cg::tiled_partition(cg::this_thread_block(), n / 512);
  sized.sync();
  results << x << u32(sized.thread_rank());
}

KERNEL(partitions) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  auto labelled = cg::labeled_partition(warp, x % 5);
  results << labelled.size() << labelled.thread_rank() << labelled.shfl(x, 0)
          << cg::reduce(labelled, int(x), cg::less<int>()) << cg::exclusive_scan(labelled, x)
          << cg::reduce(labelled, double(x), cg::plus<double>());
  auto half = cg::binary_partition(warp, x >> 31);
  results << half.ballot(x & 2) << half.shfl_down(x, 1) * (half.thread_rank() + 1 < half.size())
          << cg::reduce(half, wide(in, t), [](u64 a, u64 b) { return a > b ? a : b; });
}

// Which threads coalesce is the device's choice, so only totals are kept.
KERNEL(coalesced_tickets) {
  if (x % 3 == 0) return;
  auto active = cg::coalesced_threads();
  u32 first = cg::invoke_one_broadcast(active, [&] { return atomicAdd(out, active.size()); });
  out[8 + first + active.thread_rank()] += 1;
  cuda::atomic_ref<u32, cuda::thread_scope_device> total(out[1]);
  cg::reduce_update_async(active, total, x, cg::plus<u32>());
}

KERNEL(group_copies) {
  __shared__ alignas(16) u32 tiles[2][256];
  auto block = cg::this_thread_block();
  cg::memcpy_async(block, tiles[0], in, sizeof tiles[0]);
  for (u32 batch = 1; batch < 5; batch++) {
    cg::memcpy_async(block, tiles[batch % 2], in + batch * 257 + blockIdx.x, sizeof tiles[0]);
    cg::wait_prior<1>(block);
    results << tiles[(batch - 1) % 2][x % 256];
    block.sync();
  }
  cg::wait(block);
}

KERNEL(grid_sync) {
  auto grid = cg::this_grid();
  u32 size = grid.size();
  for (u32 round = 0; round < 5; round++) {
    out[t] = x;
    grid.sync();
    x = x * 3 + out[(t * 7 + 301) % size];
    auto token = grid.barrier_arrive();
    grid.barrier_wait(static_cast<decltype(token) &&>(token));
  }
  out[size + t] = x + grid.is_valid();
}

KERNEL(block_votes) {
  results << __syncthreads_count(x & 1) << __syncthreads_and(x != 0) << __syncthreads_or(x < 99);
  int same;
  results << __match_all_sync(WHOLE_WARP, u64(t / 32), &same) << same
          << __reduce_or_sync(WHOLE_WARP, 1u << x % 32) << __fns(x, t % 32, int(t % 7) - 3);
}
