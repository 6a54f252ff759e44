/* Races between blocks. */
#include <cooperative_groups.h>
#include <cuda/atomic>

#include "pair.h"

using cuda::memory_order_acquire;
using cuda::memory_order_relaxed;
using cuda::memory_order_release;
using device_flag = cuda::atomic_ref<int, cuda::thread_scope_device>;

enum how { PLAIN, IN_BLOCK, IN_DEVICE };

__device__ void fence(how scope) {
  if (scope == IN_BLOCK) __threadfence_block();
  if (scope == IN_DEVICE) __threadfence();
}

__global__ void add_up(int *sums, how scope) {
  if (scope == PLAIN) sums[threadIdx.x] += 1;
  if (scope == IN_BLOCK) atomicAdd_block(&sums[threadIdx.x], 1);
  if (scope == IN_DEVICE) atomicAdd(&sums[threadIdx.x], 1);
}
PAIR(lost_update, "global-races") { add_up<<<4, 64>>>(zeros<int>(64), bug ? PLAIN : IN_DEVICE); }
PAIR(atomic_of_a_block, "global-races") { add_up<<<4, 64>>>(zeros<int>(64), bug ? IN_BLOCK : IN_DEVICE); }

__global__ void clear_and_add(int *sum, bool clears) {
  if (clears && !blockIdx.x && !threadIdx.x) *sum = 0;
  __syncthreads();
  atomicAdd(sum, 1);
}
PAIR(cleared_in_the_same_launch, "global-races") { clear_and_add<<<8, 32>>>(zeros<int>(1), bug); }

__global__ void keep_highest(int *highest, bool bug) {
  if (!bug || *highest < int(blockIdx.x)) atomicMax(highest, blockIdx.x);
}
PAIR(plain_read_of_an_atomic, "global-races") { keep_highest<<<8, 1>>>(zeros<int>(1), bug); }

__global__ void smooth(const float *in, float *out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
  const float mean = (in[i - 1] + in[i + 1]) / 2;
  __syncthreads();
  out[i] = mean;
}
PAIR(stencil_in_place, "global-races") {
  float *data = zeros<float>(258);
  smooth<<<4, 64>>>(data, bug ? data : zeros<float>(258));
}

template <class T> __global__ void write_tiles(T *out, int stride) {
  out[blockIdx.x * stride + threadIdx.x] = T(blockIdx.x + 1);
}
PAIR(tiles_overlap, "global-races") { write_tiles<<<40, 64>>>(zeros<int>(2560), bug ? 63 : 64); }
PAIR(tiles_share_a_byte, "global-races") { write_tiles<<<4, 33>>>(zeros<char>(132), bug ? 32 : 33); }

__global__ void write_vector(int4 *data, int word) {
  if (blockIdx.x)
    reinterpret_cast<int *>(data)[word] = 9;
  else
    *data = make_int4(1, 2, 3, 4);
}
PAIR(word_within_a_vector, "global-races") { write_vector<<<2, 1>>>(zeros<int4>(2), bug ? 3 : 4); }

__device__ int winner;
__global__ void claim(bool bug) {
  winner = bug ? blockIdx.x : 1;
}
PAIR(variable_of_the_module, "global-races") { claim<<<4, 32>>>(bug); }

/* The reader is the earlier block, or the later one. */
__global__ void pass_message(int *data, volatile int *flag, unsigned writer, how scope) {
  if (blockIdx.x == writer) {
    data[0] = 7;
    fence(scope);
    *flag = 1;
  } else {
    while (!*flag) {
    }
    __threadfence();
    data[1] = data[0];
  }
}
PAIR(flag_with_no_fence, "global-races") {
  pass_message<<<2, 1>>>(zeros<int>(2), zeros<int>(1), 0, bug ? PLAIN : IN_DEVICE);
}
PAIR(flag_with_a_block_fence, "global-races") {
  pass_message<<<2, 1>>>(zeros<int>(2), zeros<int>(1), 1, bug ? IN_BLOCK : IN_DEVICE);
}

__global__ void publish(int *data, int *flag, cuda::memory_order store, cuda::memory_order load) {
  if (blockIdx.x) {
    data[0] = 7;
    device_flag(*flag).store(1, store);
  } else {
    while (!device_flag(*flag).load(load)) {
    }
    data[1] = data[0];
  }
}
PAIR(relaxed_store, "global-races") {
  publish<<<2, 1>>>(zeros<int>(2), zeros<int>(1), bug ? memory_order_relaxed : memory_order_release,
                    memory_order_acquire);
}
PAIR(relaxed_load, "global-races") {
  publish<<<2, 1>>>(zeros<int>(2), zeros<int>(1), memory_order_release,
                    bug ? memory_order_relaxed : memory_order_acquire);
}

__global__ void publish_tile(int *data, int *flag, bool bug) {
  if (!blockIdx.x) {
    data[threadIdx.x] = 7;
    __threadfence();
    if (!bug) __syncthreads();
    if (!threadIdx.x) atomicExch(flag, 1);
  } else {
    while (!threadIdx.x && !atomicAdd(flag, 0)) {
    }
    __syncthreads();
    data[64 + threadIdx.x] = data[threadIdx.x];
  }
}
PAIR(flag_before_the_block_is_done, "global-races") {
  publish_tile<<<2, 64>>>(zeros<int>(128), zeros<int>(1), bug);
}

/* The last block to finish adds up the others' parts, as in CUDA's guide. */
__global__ void sum_in_last_block(int *parts, unsigned *count, how scope) {
  __shared__ bool is_last;
  if (!threadIdx.x) {
    parts[blockIdx.x] = blockIdx.x;
    fence(scope);
    is_last = atomicInc(count, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  atomicAdd(&parts[gridDim.x], parts[threadIdx.x]);
  if (!threadIdx.x) *count = 0;
}
PAIR(last_block_with_no_fence, "global-races") {
  sum_in_last_block<<<64, 64>>>(zeros<int>(65), zeros<unsigned>(1), bug ? PLAIN : IN_DEVICE);
}

__global__ void add_under_lock(int *sum, int *lock, how taking, how freeing) {
  while (atomicCAS(lock, 0, 1)) {
  }
  fence(taking);
  *sum += 1;
  fence(freeing);
  atomicExch(lock, 0);
}
PAIR(lock_freed_with_no_fence, "global-races") {
  add_under_lock<<<6, 4>>>(zeros<int>(1), zeros<int>(1), IN_DEVICE, bug ? PLAIN : IN_DEVICE);
}
PAIR(lock_taken_with_a_block_fence, "global-races") {
  add_under_lock<<<6, 1>>>(zeros<int>(1), zeros<int>(1), bug ? IN_BLOCK : IN_DEVICE, IN_DEVICE);
}

__global__ void wait_for_one(int *data, int *flags, int awaited) {
  if (blockIdx.x < 2) {
    data[blockIdx.x] = 7;
    device_flag(flags[blockIdx.x]).store(1, memory_order_release);
    return;
  }
  while (!device_flag(flags[awaited]).load(memory_order_acquire)) {
  }
  data[2] = data[0];
}
PAIR(wrong_flag, "global-races") { wait_for_one<<<3, 1>>>(zeros<int>(3), zeros<int>(2), bug); }

/* Order passes from block to block along the chain. */
__global__ void chain(int *data, int *flags, bool bug) {
  const unsigned b = blockIdx.x;
  while (b && !device_flag(flags[b - 1]).load(memory_order_acquire)) {
  }
  const int first = b ? data[0] + data[b - 1] : 1;
  if (!bug) data[b] = first;
  device_flag(flags[b]).store(1, memory_order_release);
  if (bug) data[b] = first;
}
PAIR(write_after_release, "global-races") { chain<<<600, 1>>>(zeros<int>(600), zeros<int>(600), bug); }

__global__ void overwrite_after_readers(int *data, int *flags, int skipped) {
  if (blockIdx.x < 5) {
    data[1 + blockIdx.x] = data[0];
    device_flag(flags[blockIdx.x]).store(1, memory_order_release);
    return;
  }
  for (int reader = 0; reader < 5; reader++)
    while (reader != skipped && !device_flag(flags[reader]).load(memory_order_acquire)) {
    }
  data[0] = 1;
}
PAIR(one_reader_not_awaited, "global-races") {
  overwrite_after_readers<<<6, 1>>>(zeros<int>(6), zeros<int>(5), bug ? 2 : -1);
}

__global__ void rotate(int *data, bool bug) {
  auto grid = cooperative_groups::this_grid();
  for (int round = 0; round < 3; round++) {
    const int next = data[(grid.thread_rank() + 64) % grid.size()];
    grid.sync();
    data[grid.thread_rank()] = next + 1;
    if (bug)
      __syncthreads();
    else
      grid.sync();
  }
}
PAIR(block_barrier_for_a_grid, "global-races") {
  int *data = zeros<int>(256);
  void *arguments[] = {&data, &bug};
  cudaLaunchCooperativeKernel(reinterpret_cast<void *>(rotate), 4, 64, arguments);
}

/* The guide's way to any atomic operation starts with a plain read. */
__global__ void add_by_swapping(float *sum, float *seen, bool bug) {
  int *word = reinterpret_cast<int *>(sum), old = *word, assumed;
  do {
    assumed = old;
    old = atomicCAS(word, assumed, __float_as_int(__int_as_float(assumed) + 1));
  } while (old != assumed);
  __syncthreads();
  if (bug) seen[blockIdx.x * blockDim.x + threadIdx.x] = *sum;
}
PAIR(sum_read_too_soon, "global-races") {
  add_by_swapping<<<4, 32>>>(zeros<float>(1), zeros<float>(128), bug);
}

__global__ void set_up_in_each_block(int *table, int *out, bool bug) {
  table[threadIdx.x] = threadIdx.x + (bug ? blockIdx.x : 1);
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = table[threadIdx.x ^ 33];
}
PAIR(tables_that_differ, "global-races") {
  set_up_in_each_block<<<8, 64>>>(zeros<int>(64), zeros<int>(512), bug);
}

__global__ void use_table(float *table, float *out, unsigned writer) {
  float sum = 0;
  for (int i = 0; i < 32; i++)
    sum += table[i] * table[threadIdx.x];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
  __syncthreads();
  if (blockIdx.x == writer && !threadIdx.x) table[17] = 1;
}
PAIR(table_changed_by_its_last_reader, "global-races") {
  use_table<<<50, 32>>>(zeros<float>(32), zeros<float>(1600), bug ? 49 : 50);
}
