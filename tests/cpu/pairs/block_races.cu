/* Races between the threads of one block. */
#include <cooperative_groups.h>
#include <cuda/barrier>

#include "pair.h"

namespace cg = cooperative_groups;

template <class T> __global__ void reverse(T *out, bool bug) {
  __shared__ T tile[128];
  tile[threadIdx.x] = T(threadIdx.x);
  if (!bug) __syncthreads();
  out[threadIdx.x] = tile[127 - threadIdx.x];
}
PAIR(read_before_barrier, "races") { reverse<<<1, 128>>>(zeros<int>(128), bug); }
PAIR(bytes_before_barrier, "races") { reverse<<<1, 128>>>(zeros<char>(128), bug); }

__global__ void reuse_tile(const float *in, float *out, int rounds, bool bug) {
  __shared__ float tile[64];
  float sum = 0;
  for (int round = 0; round < rounds; round++) {
    tile[threadIdx.x] = in[64 * round + threadIdx.x];
    __syncthreads();
    for (int i = 0; i < 64; i++)
      sum += tile[i];
    if (!bug) __syncthreads();
  }
  out[threadIdx.x] = sum;
}
PAIR(tile_reused_too_soon, "races") {
  reuse_tile<<<1, 64>>>(zeros<float>(256), zeros<float>(64), 4, bug);
}

__global__ void sum_in_warp(int *out, bool bug) {
  __shared__ int parts[32];
  parts[threadIdx.x] = threadIdx.x;
  __syncwarp();
  for (unsigned step = 16; step; step /= 2) {
    if (threadIdx.x < step) parts[threadIdx.x] += parts[threadIdx.x + step];
    if (!bug) __syncwarp();
  }
  if (!threadIdx.x) *out = parts[0];
}
PAIR(warp_assumed_in_step, "races") { sum_in_warp<<<1, 32>>>(zeros<int>(1), bug); }

template <int SIZE> __global__ void swap_in_tiles(int *out, int flip) {
  __shared__ int values[64];
  values[threadIdx.x] = threadIdx.x;
  cg::tiled_partition<SIZE>(cg::this_thread_block()).sync();
  out[threadIdx.x] = values[threadIdx.x ^ flip];
}
PAIR(warp_barrier_for_a_block, "races") { swap_in_tiles<32><<<1, 64>>>(zeros<int>(64), bug ? 32 : 16); }
PAIR(barrier_of_too_few_lanes, "races") { swap_in_tiles<8><<<1, 64>>>(zeros<int>(64), bug ? 8 : 4); }

__global__ void count_values(const int *in, int *out, bool plain, bool early) {
  __shared__ int bins[4];
  if (threadIdx.x < 4) bins[threadIdx.x] = 0;
  __syncthreads();
  if (plain)
    bins[in[threadIdx.x]]++;
  else
    atomicAdd(&bins[in[threadIdx.x]], 1);
  if (!early) __syncthreads();
  if (threadIdx.x == blockDim.x - 1) *out = bins[0];
}
PAIR(shared_histogram, "races") { count_values<<<1, 96>>>(zeros<int>(96), zeros<int>(1), bug, false); }
PAIR(count_read_early, "races") { count_values<<<1, 96>>>(zeros<int>(96), zeros<int>(1), false, bug); }

__global__ void raise_flag(int *out, bool bug) {
  __shared__ int found;
  found = bug ? threadIdx.x : 1;
  __syncthreads();
  out[threadIdx.x] = found;
}
PAIR(stores_that_differ, "races") { raise_flag<<<1, 64>>>(zeros<int>(64), bug); }

__global__ void hand_over(int *out, bool bug) {
  __shared__ int value;
  __shared__ volatile int ready;
  if (!threadIdx.x) ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    value = out[1];
    if (!bug) __threadfence_block();
    ready = 1;
  } else if (!threadIdx.x) {
    while (!ready) {
    }
    __threadfence_block();
    *out = value;
  }
}
PAIR(shared_flag_with_no_fence, "races") { hand_over<<<1, 64>>>(zeros<int>(2), bug); }

__global__ void produce_and_consume(int *out, bool bug) {
  __shared__ int slots[32];
  if (threadIdx.x < 32) {
    if (!bug) slots[threadIdx.x] = 1;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (bug) slots[threadIdx.x] = 1;
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[threadIdx.x] = slots[threadIdx.x - 32];
  }
}
PAIR(write_after_arriving, "races") { produce_and_consume<<<1, 64>>>(zeros<int>(64), bug); }

__global__ void split_barrier(int *out, bool bug) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int values[64];
  if (!threadIdx.x) init(&barrier, blockDim.x);
  __syncthreads();
  values[threadIdx.x] = threadIdx.x;
  auto token = barrier.arrive();
  if (bug) out[threadIdx.x] = values[threadIdx.x ^ 32];
  barrier.wait(cuda::std::move(token));
  out[threadIdx.x] += values[threadIdx.x ^ 32];
}
PAIR(read_before_waiting, "races") { split_barrier<<<1, 64>>>(zeros<int>(64), bug); }

__global__ void shift_in_place(int *data, bool bug) {
  data += 65 * blockIdx.x;
  int next = data[threadIdx.x + 1];
  if (!bug) __syncthreads();
  data[threadIdx.x] = next;
}
PAIR(global_shift_in_place, "global-races") { shift_in_place<<<3, 64>>>(zeros<int>(195), bug); }

__global__ void fence_for_barrier(int *data, int *out, bool bug) {
  data[threadIdx.x] = threadIdx.x;
  __threadfence();
  if (!bug) __syncthreads();
  out[threadIdx.x] = data[threadIdx.x ^ 32];
}
PAIR(fence_is_no_barrier, "global-races") {
  fence_for_barrier<<<1, 64>>>(zeros<int>(64), zeros<int>(64), bug);
}

struct flags {
  unsigned low : 4, high : 4;
  unsigned char whole[2];
};
__global__ void set_fields(flags *f, bool bug) {
  if (!bug)
    f->whole[threadIdx.x] = 1;
  else if (threadIdx.x)
    f->high = 1;
  else
    f->low = 2;
}
PAIR(neighbouring_bit_fields, "global-races") { set_fields<<<1, 2>>>(zeros<flags>(1), bug); }

__global__ void store_and_read_back(int *out, bool bug) {
  __shared__ int cells[2];
  int *cell = &cells[out[64]];
  if (!bug || threadIdx.x < 63) *cell = 9;
  out[threadIdx.x] = cells[out[65]];
}
PAIR(reader_that_did_not_store, "races") { store_and_read_back<<<1, 64>>>(zeros<int>(66), bug); }

__global__ void shuffle_between(int *data, bool bug) {
  const int mine = bug ? data[threadIdx.x] = 1 : data[threadIdx.x];
  const int theirs = __shfl_xor_sync(~0U, mine, 1);
  data[threadIdx.x ^ 1] = theirs + 2;
}
PAIR(shuffle_orders_no_write, "global-races") { shuffle_between<<<1, 32>>>(zeros<int>(32), bug); }

__global__ void outlive_the_writer(int *data, bool bug) {
  if (threadIdx.x >= 32) data[threadIdx.x] = 1;
  if (!bug) __syncthreads();
  if (threadIdx.x >= 32) return;
  __syncwarp();
  data[threadIdx.x] = data[threadIdx.x + 32];
}
PAIR(writer_has_exited, "global-races") { outlive_the_writer<<<1, 64>>>(zeros<int>(64), bug); }
