// Thrust's algorithms, each thread on its own.
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/partition.h>
#include <thrust/random.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include "corpus.cuh"

using thrust::seq;

// These take their scratch space from the device's heap.
KERNEL(sequential_sorts) {
  u32 keys[40], count = 20 + x % 21;
  short values[40];
  for (u32 i = 0; i < 40; i++) keys[i] = in[t * 40 + i], values[i] = short(i);
  thrust::stable_sort_by_key(seq, keys, keys + count, values,
                             [](u32 a, u32 b) { return a % 13 < b % 13; });
  results << values;
  thrust::sort(seq, keys, keys + count);
  results << keys << u32(thrust::lower_bound(seq, keys, keys + count, x) - keys);
}

KERNEL(sequential_passes) {
  u32 items[24];
  auto squares = thrust::make_transform_iterator(thrust::counting_iterator<u32>(x),
                                                 [](u32 i) { return i * i >> 29; });
  thrust::inclusive_scan(seq, squares, squares + 24, items);
  u32 *end = thrust::unique(seq, items, items + 24);
  u32 *odd = thrust::stable_partition(seq, items, end, [](u32 i) { return i % 2 == 0; });
  results << u32(odd - items);
  for (u32 *item = items; item != end; item++) results << *item;
}

KERNEL(random_engines) {
  thrust::minstd_rand linear(x);
  thrust::taus88 taus(x);
  thrust::ranlux48 lux(x);
  linear.discard(in[t + 64]), lux.discard(30);
  results << linear() << taus() << u64(lux()) << thrust::uniform_int_distribution<int>(-9, 99)(taus);
}
