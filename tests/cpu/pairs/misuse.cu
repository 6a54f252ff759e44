// Bounds, copies in flight, barriers, uninitialised reads, leaks and refused calls. See pair.h.
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline_primitives.h>

#include "pair.h"

#define T threadIdx.x
#define ALL_LANES 0xffffffff

// ---- Bounds ----

__global__ void shift_store(int *out, int shift) {
  __shared__ int a[64], b[64], c[64];
  a[T] = b[T] = c[T] = T;
  __syncthreads();
  b[(int)T + shift] = 7;
  __syncthreads();
  out[T] = a[63 - T] + b[63 - T] + c[63 - T];
}
PAIR(store_into_next_array, "bounds") {
  shift_store<<<1, 64>>>(zeros<int>(64), bug);
}
PAIR(store_into_previous_array, "bounds") {
  shift_store<<<1, 64>>>(zeros<int>(64), -bug);
}
PAIR(store_far_into_next_array, "bounds") {
  shift_store<<<1, 64>>>(zeros<int>(64), bug ? 128 : 0);
}

__global__ void transpose(int *out, int pitch) {
  __shared__ int tile[8][8], after[64];
  tile[T / 8][T % 8] = after[T] = T;
  __syncthreads();
  out[T] = (&tile[0][0])[T % 8 * pitch + T / 8] + after[63 - T];
}
PAIR(wrong_pitch_of_tile, "bounds") {
  transpose<<<1, 64>>>(zeros<int>(64), bug ? 9 : 8);
}

__global__ void count_values(int *out, int kinds) {
  __shared__ int bins[16];
  extern __shared__ int spare[];
  if (T < 16) bins[T] = spare[T] = 0;
  __syncthreads();
  atomicAdd(&bins[T % kinds], 1);
  __syncthreads();
  if (T < 16) out[T] = bins[T] + spare[15 - T];
}
PAIR(atomic_into_dynamic_memory, "bounds") {
  count_values<<<1, 64, 64>>>(zeros<int>(16), bug ? 17 : 16);
}

__device__ __noinline__ void clear(int *array, int count) {
  for (int i = T; i < count; i += blockDim.x)
    array[i] = 0;
}
__global__ void clear_both(int *out, int count) {
  __shared__ int first[32], second[32];
  clear(first, count);
  __syncthreads();
  clear(second, 32);
  __syncthreads();
  out[T] = first[31 - T] + second[31 - T];
}
PAIR(overrun_in_callee, "bounds") {
  clear_both<<<1, 32>>>(zeros<int>(32), bug ? 33 : 32);
}

__global__ void ping_pong(int *out, int rounds, int width) {
  __shared__ int ping[32], pong[32];
  extern __shared__ int spare[];
  int *from = ping, *to = pong;
  ping[T] = spare[T] = T;
  for (int i = 0; i < rounds; i++) {
    __syncthreads();
    to[T] = from[(T + 1) % width];
    int *old = from;
    from = to, to = old;
  }
  out[T] = from[T] + spare[T];
}
PAIR(overrun_of_swapped_arrays, "bounds") {
  ping_pong<<<1, 32, 128>>>(zeros<int>(32), 5, bug ? 33 : 32);
}

// ---- Asynchronous copies ----

enum slip { NONE, NO_WAIT, NO_COMMIT, OVERWRITE, WAIT_AFTER_BARRIER };

__global__ void stage(int *out, const int *in, slip what) {
  __shared__ int tile[64];
  __pipeline_memcpy_async(&tile[T], &in[T], 4);
  if (what != NO_COMMIT) __pipeline_commit();
  if (what == OVERWRITE) tile[T] = 5;
  if (what != NO_WAIT && what != WAIT_AFTER_BARRIER) __pipeline_wait_prior(0);
  __syncthreads();
  if (what == WAIT_AFTER_BARRIER) __pipeline_wait_prior(0);
  out[T] = tile[63 - T];
}
static void run_stage(slip what) {
  stage<<<1, 64>>>(zeros<int>(64), zeros<int>(64), what);
}
PAIR(copy_not_awaited, "async-copies") {
  run_stage(bug ? NO_WAIT : NONE);
}
PAIR(copy_not_committed, "async-copies") {
  run_stage(bug ? NO_COMMIT : NONE);
}
PAIR(store_under_copy, "async-copies") {
  run_stage(bug ? OVERWRITE : NONE);
}
PAIR(wait_after_barrier, "races") {
  run_stage(bug ? WAIT_AFTER_BARRIER : NONE);
}

__global__ void double_buffer(int *out, const int4 *in, int pending) {
  __shared__ int4 tiles[2][32];
  __pipeline_memcpy_async(&tiles[0][T], &in[T], 16);
  __pipeline_commit();
  for (int i = 0; i < 4; i++) {
    if (i < 3) __pipeline_memcpy_async(&tiles[(i + 1) % 2][T], &in[32 * (i + 1) + T], 16);
    __pipeline_commit();
    __pipeline_wait_prior(pending);
    __syncthreads();
    out[T] += tiles[i % 2][31 - T].w;
    __syncthreads();
  }
}
PAIR(too_many_groups_pending, "async-copies") {
  double_buffer<<<1, 32>>>(zeros<int>(32), zeros<int4>(128), bug ? 2 : 1);
}

__global__ void stage_by_mbarrier(int *out, const int *in, bool waits) {
  __shared__ int tile[64];
  __shared__ __mbarrier_t ready;
  if (T == 0) __mbarrier_init(&ready, 64);
  __syncthreads();
  __pipeline_memcpy_async(&tile[T], &in[T], 4);
  __pipeline_arrive_on(&ready);
  __mbarrier_token_t token = __mbarrier_arrive(&ready);
  if (!waits) __syncthreads();
  while (waits && !__mbarrier_test_wait(&ready, token)) {
  }
  out[T] = tile[63 - T];
}
PAIR(mbarrier_of_copy_not_awaited, "async-copies") {
  stage_by_mbarrier<<<1, 64>>>(zeros<int>(64), zeros<int>(64), !bug);
}

// ---- Barriers and warp exchanges ----

__global__ void barrier_for_some(int *out, int count) {
  if (T < count) __syncthreads();
  out[T] = T;
}
PAIR(barrier_skipped_by_warp, "barriers") {
  barrier_for_some<<<1, 64>>>(zeros<int>(64), bug ? 32 : 64);
}
PAIR(barrier_skipped_by_lanes, "barriers") {
  barrier_for_some<<<1, 32>>>(zeros<int>(64), bug ? 20 : 32);
}

// The fix returns early, which is allowed.
__global__ void barrier_in_loop(int *data, int count, int threads) {
  if (T >= threads) return;
#pragma unroll 1
  for (int i = T; i < count; i += threads) {
    data[i]++;
    __syncthreads();
  }
}
PAIR(barrier_in_uneven_loop, "barriers") {
  barrier_in_loop<<<1, 64>>>(zeros<int>(100), 100, bug ? 64 : 50);
}

__global__ void barrier_in_each_branch(int *out, int split) {
  if (T < split) {
    out[T] = 1;
    __syncthreads();
    atomicAdd(&out[64], 1);
  } else {
    atomicMax(&out[65], T);
    __syncthreads();
    out[T] *= 3;
  }
}
PAIR(two_different_barriers, "barriers") {
  barrier_in_each_branch<<<1, 64>>>(zeros<int>(66), bug ? 32 : 64);
}

__global__ void exchange_for_some(int *out, unsigned mask) {
  int value = T;
  if (T < 16) value = __shfl_xor_sync(mask, value, 1);
  out[T] = value;
}
PAIR(shuffle_skipped_by_lanes, "barriers") {
  exchange_for_some<<<1, 32>>>(zeros<int>(32), bug ? ALL_LANES : 0xffff);
}
PAIR(lane_outside_its_mask, "barriers") {
  exchange_for_some<<<1, 32>>>(zeros<int>(32), bug ? 0xff : 0xffff);
}

__global__ void warp_sum(int *out, int count, bool returns) {
  if (returns && T >= count) return;
  int sum = T < count ? T : 0;
  for (int step = 16; step; step /= 2)
    sum += __shfl_down_sync(ALL_LANES, sum, step);
  if (T == 0) *out = sum;
}
PAIR(shuffle_from_exited_lanes, "barriers") {
  warp_sum<<<1, 32>>>(zeros<int>(1), 20, bug);
}

__global__ void vote_in_loop(unsigned *out, const int *in, int count) {
#pragma unroll 1
  for (int i = T; i < count; i += 32) {
    unsigned votes = __ballot_sync(ALL_LANES, in[i] > 0);
    if (T == 0) out[i / 32] = votes;
  }
}
PAIR(vote_in_uneven_loop, "barriers") {
  vote_in_loop<<<1, 32>>>(zeros<unsigned>(2), zeros<int>(64), bug ? 50 : 64);
}

// ---- Uninitialised reads ----

__global__ void copy(int *out, const int *in) {
  out[T] = in[T];
}
PAIR(input_never_filled, "uninitialized") {
  copy<<<1, 32>>>(zeros<int>(32), bug ? unwritten<int>(32) : zeros<int>(32));
}

__global__ void reverse_some(int *out, int count) {
  __shared__ int tile[32];
  if (T < count) tile[T] = T;
  __syncthreads();
  out[T] = tile[31 - T];
}
PAIR(tile_partly_filled, "uninitialized") {
  reverse_some<<<1, 32>>>(zeros<int>(32), bug ? 30 : 32);
}

// ---- Leaks ----

PAIR(device_memory_leaked, "leaks") {
  void *memory;
  cudaMalloc(&memory, 1000);
  if (!bug) cudaFree(memory);
}
PAIR(pinned_memory_leaked, "leaks") {
  int *memory;
  cudaMallocHost(&memory, 1000);
  if (!bug) cudaFreeHost(memory);
}
PAIR(managed_memory_left_to_reset, "leaks") {
  int *memory;
  cudaMallocManaged(&memory, 1000);
  if (!bug) cudaFree(memory);
  cudaDeviceReset();
}
PAIR(pool_memory_leaked_in_loop, "leaks") {
  void *memory = nullptr;
  for (int i = 0; i < 3; i++) {
    if (memory && !bug) cudaFreeAsync(memory, 0);
    cudaMallocAsync(&memory, 1000, 0);
  }
  cudaFreeAsync(memory, 0);
}

__global__ void use_heap(void **kept, bool frees) {
  kept[T] = malloc(16);
  if (frees) free(kept[T]);
}
PAIR(heap_block_leaked, "leaks") {
  use_heap<<<1, 4>>>(zeros<void *>(4), !bug);
}

// ---- Errors that the program ignores ----

PAIR(store_past_buffer, "fault") {
  copy<<<1, 33>>>(zeros<int>(bug ? 32 : 33), zeros<int>(33));
}
PAIR(block_too_large, "calls") {
  copy<<<1, bug ? 2048 : 1024>>>(zeros<int>(2048), zeros<int>(2048));
  cudaGetLastError();
}
PAIR(fill_past_buffer, "calls") {
  cudaMemset(unwritten<char>(100), 0, bug ? 400 : 100);
  cudaGetLastError();
}
