// CUB's block and warp primitives.
#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_run_length_decode.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_shuffle.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_exchange.cuh>
#include <cub/warp/warp_merge_sort.cuh>

#include "corpus.cuh"

constexpr int THREADS = 128, ITEMS = 4, TILE = THREADS * ITEMS;

// A primitive with storage of its own, once the block has finished with any earlier use.
template <class Primitive> __device__ typename Primitive::TempStorage &storage() {
  __shared__ typename Primitive::TempStorage room;
  __syncthreads();
  return room;
}
template <class Primitive> __device__ Primitive block() { return Primitive(storage<Primitive>()); }

template <class Primitive, int LANES> __device__ Primitive warp() {
  __shared__ typename Primitive::TempStorage all[THREADS / LANES];
  __syncthreads();
  return Primitive(all[threadIdx.x / LANES]);
}

template <class T> __device__ void load(const u32 *in, T (&items)[ITEMS], u32 mask = ~0u) {
  for (int i = 0; i < ITEMS; i++)
    items[i] = T(int(in[blockIdx.x * TILE + threadIdx.x * ITEMS + i] & mask));
}

struct Less {
  template <class T> __device__ bool operator()(T a, T b) const { return a < b; }
};
struct Differ {
  __device__ bool operator()(u32 a, u32 b) const { return a != b; }
};

// Composing affine maps is associative but not commutative, so it shows any change of order.
struct Affine {
  u32 scale, offset;
};
struct Compose {
  __device__ Affine operator()(Affine f, Affine g) const {
    return {f.scale * g.scale, f.offset * g.scale + g.offset};
  }
};

KERNEL(radix_sort_pairs) {
  float keys[ITEMS];
  u16 values[ITEMS];
  load(in, keys), load(in + 1, values);
  block<cub::BlockRadixSort<float, THREADS, ITEMS, u16>>().SortDescendingBlockedToStriped(keys,
                                                                                          values);
  results << keys << values;
}

KERNEL(radix_rank_by_match) {
  u32 keys[ITEMS];
  int ranks[ITEMS];
  load(in, keys);
  cub::BFEDigitExtractor<u32> digit(3, 5);
  block<cub::BlockRadixRankMatch<THREADS, 5, false>>().RankKeys(keys, ranks, digit);
  results << ranks;
  block<cub::BlockRadixRankMatchEarlyCounts<THREADS, 5, true, cub::BLOCK_SCAN_WARP_SCANS,
                                            cub::WARP_MATCH_ATOMIC_OR>>()
      .RankKeys(keys, ranks, digit);
  results << ranks;
}

KERNEL(merge_sort) {
  i64 keys[ITEMS];
  u32 values[ITEMS];
  load(in, keys, 0x800000ff), load(in, values);
  block<cub::BlockMergeSort<i64, THREADS, ITEMS, u32>>().StableSort(keys, values, Less());
  results << keys << values;
  warp<cub::WarpMergeSort<u32, ITEMS, 8>, 8>().Sort(values, Less());
  results << values;
}

KERNEL(block_scans) {
  Affine maps[2] = {{x | 1, t}, {in[t + 999] | 1, x}}, whole;
  block<cub::BlockScan<Affine, THREADS, cub::BLOCK_SCAN_RAKING_MEMOIZE>>().InclusiveScan(
      maps, maps, Compose(), whole);
  u64 sum;
  block<cub::BlockScan<u64, THREADS, cub::BLOCK_SCAN_WARP_SCANS>>().ExclusiveSum(wide(in, t), sum);
  double real;
  block<cub::BlockScan<double, THREADS, cub::BLOCK_SCAN_WARP_SCANS>>().InclusiveSum(x, real);
  results << maps << whole << sum << real;
}

KERNEL(block_reductions) {
  u32 sum = block<cub::BlockReduce<u32, THREADS>>().Sum(x);
  float partial = block<cub::BlockReduce<float, THREADS>>().Sum(float(x >> 20), 77);
  Affine map = block<cub::BlockReduce<Affine, THREADS, cub::BLOCK_REDUCE_RAKING>>().Reduce(
      Affine{x | 1, t}, Compose());
  using Pair = cub::KeyValuePair<int, int>;
  Pair most = block<cub::BlockReduce<Pair, THREADS, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>>()
                  .Reduce(Pair(t, x), cub::ArgMax());
  if (threadIdx.x == 0) results << sum << partial << map << most;
}

KERNEL(warp_primitives) {
  int scan;
  warp<cub::WarpScan<int, 16>, 16>().ExclusiveScan(int(x), scan, -5, cuda::maximum<>());
  u32 segment = warp<cub::WarpReduce<u32>, 32>().HeadSegmentedSum(x, x % 5 == 0);
  int least = warp<cub::WarpReduce<int, 8>, 8>().Reduce(int(x), cuda::minimum<>());
  u32 items[ITEMS], striped[ITEMS];
  load(in, items);
  warp<cub::WarpExchange<u32, ITEMS, 4, cub::WARP_EXCHANGE_SHUFFLE>, 4>().BlockedToStriped(items,
                                                                                           striped);
  results << scan << (x % 5 ? 0 : segment) << (t % 8 ? 0 : least) << striped;
}

// A logical warp whose size is no power of two goes through shared memory.
KERNEL(odd_warps) {
  __shared__ cub::WarpScan<u32, 13>::TempStorage scans[THREADS / 32];
  __shared__ cub::WarpReduce<u32, 13>::TempStorage sums[THREADS / 32];
  if (t % 32 >= 13) return;
  u32 scan;
  cub::WarpScan<u32, 13>(scans[threadIdx.x / 32]).InclusiveSum(x, scan);
  u32 sum = cub::WarpReduce<u32, 13>(sums[threadIdx.x / 32]).Sum(x);
  results << scan << (t % 32 ? 0 : sum);
}

KERNEL(histograms) {
  __shared__ u32 sorted[THREADS], counted[THREADS];
  u8 samples[ITEMS];
  load(in, samples, THREADS - 1);
  block<cub::BlockHistogram<u8, THREADS, ITEMS, THREADS, cub::BLOCK_HISTO_ATOMIC>>().Histogram(
      samples, counted);
  block<cub::BlockHistogram<u8, THREADS, ITEMS, THREADS, cub::BLOCK_HISTO_SORT>>().Histogram(
      samples, sorted);
  __syncthreads();
  results << sorted[threadIdx.x] << counted[threadIdx.x];
}

KERNEL(load_exchange_store) {
  u32 items[ITEMS], streamed[ITEMS];
  int ranks[ITEMS];
  block<cub::BlockLoad<u32, THREADS, ITEMS, cub::BLOCK_LOAD_VECTORIZE>>().Load(
      const_cast<u32 *>(in) + blockIdx.x * TILE, items);
  block<cub::BlockLoad<u32, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED>>().Load(
      cub::CacheModifiedInputIterator<cub::LOAD_CS, u32>(in + 3), streamed, 333, 7u);
  for (int i = 0; i < ITEMS; i++) {
    items[i] ^= streamed[i] + cub::ThreadLoad<cub::LOAD_LDG>(in + t + i);
    ranks[i] = (threadIdx.x * ITEMS + i) * 37 % TILE;
  }
  block<cub::BlockExchange<u32, THREADS, ITEMS>>().ScatterToStriped(items, ranks);
  block<cub::BlockStore<u32, THREADS, ITEMS, cub::BLOCK_STORE_TRANSPOSE>>().Store(
      out + blockIdx.x * TILE, items, 500);
}

KERNEL(neighbours) {
  u32 items[ITEMS], heads[ITEMS], tails[ITEMS], steps[ITEMS], rotated;
  load(in, items, 3);
  block<cub::BlockDiscontinuity<u32, THREADS>>().FlagHeadsAndTails(heads, tails, items, Differ());
  block<cub::BlockAdjacentDifference<u32, THREADS>>().SubtractLeft(items, steps,
                                                                   cuda::std::minus<>());
  block<cub::BlockShuffle<u32, THREADS>>().Rotate(x, rotated, 45);
  results << heads << tails << steps << rotated;
}

KERNEL(run_length_decode) {
  using Decode = cub::BlockRunLengthDecode<u32, THREADS, 2, ITEMS>;
  u32 values[2] = {x, ~x}, lengths[2] = {x % 7 + 1, x / 7 % 3 + 1}, total = 0;
  Decode decode(storage<Decode>(), values, lengths, total);
  for (u32 start = 0; start < total; start += TILE) {
    u32 items[ITEMS], offsets[ITEMS];
    decode.RunLengthDecode(items, offsets, start);
    for (int i = 0; i < ITEMS; i++)
      if (start + threadIdx.x * ITEMS + i < total) results << items[i] + offsets[i];
  }
}

// The device-wide scan: each block polls its predecessors' tiles. The first block to start clears
// the tiles, which is a kernel of its own in CUB.
__device__ u64 tile_words[128];
__device__ u32 next_tile, tiles_ready;

KERNEL(decoupled_look_back) {
  using State = cub::ScanTileState<u32>;
  using Sum = cuda::std::plus<>;
  using Prefix = cub::TilePrefixCallbackOp<u32, Sum, State>;
  __shared__ u32 tile;
  __shared__ Prefix::TempStorage look_back;
  State state;
  state.d_tile_descriptors = reinterpret_cast<State::TxnWord *>(tile_words);
  if (threadIdx.x == 0) tile = atomicAdd(&next_tile, 1);
  __syncthreads();
  if (tile == 0 && threadIdx.x < 32) tile_words[threadIdx.x] = cub::SCAN_TILE_OOB;
  if (tile == 0) tile_words[32 + threadIdx.x] = cub::SCAN_TILE_INVALID;
  __threadfence(), __syncthreads();
  if (tile == 0 && threadIdx.x == 0) atomicExch(&tiles_ready, 1);
  while (!*(volatile u32 *)&tiles_ready) {}
  __threadfence();

  u32 i = tile * 64 + threadIdx.x, total;
  auto scan = block<cub::BlockScan<u32, 64>>();
  if (tile == 0) {
    scan.InclusiveSum(in[i], out[i], total);
    if (threadIdx.x == 0) state.SetInclusive(0, total);
  } else {
    Prefix prefix(state, look_back, Sum(), tile);
    scan.InclusiveSum(in[i], out[i], prefix);
  }
}
