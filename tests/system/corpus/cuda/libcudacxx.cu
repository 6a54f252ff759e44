// libcu++: atomics, synchronisation, asynchronous copies and vocabulary types.
#include <cuda/annotated_ptr>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>
#include <cuda/std/bit>
#include <cuda/std/chrono>
#include <cuda/std/complex>

#include <cooperative_groups.h>

#include "corpus.cuh"

namespace cg = cooperative_groups;
constexpr auto BLOCK = cuda::thread_scope_block, DEVICE = cuda::thread_scope_device,
               SYSTEM = cuda::thread_scope_system;

// Each cell gets one commutative operation, so the order of the threads does not matter.
template <class T, cuda::thread_scope SCOPE> __device__ void update(void *cells, T value) {
  using Ref = cuda::atomic_ref<T, SCOPE>;
  T *cell = static_cast<T *>(cells);
  Ref(cell[0]).fetch_add(value, cuda::memory_order_relaxed);
  Ref(cell[1]).fetch_sub(value, cuda::memory_order_acq_rel);
  Ref(cell[2]).fetch_max(value, cuda::memory_order_release);
  Ref(cell[3]).fetch_min(value, cuda::memory_order_acquire);
  if constexpr (cuda::std::is_integral_v<T>) Ref(cell[4]).fetch_xor(value);
  T seen = Ref(cell[5]).load(cuda::memory_order_acquire);
  while (!Ref(cell[5]).compare_exchange_weak(seen, T(seen + value))) {}
}

KERNEL(atomic_refs) {
  __shared__ u64 cells[16];
  if (threadIdx.x < 16) cells[threadIdx.x] = 0;
  __syncthreads();
  update<int, BLOCK>(cells, int(x));
  update<double, BLOCK>(cells + 8, int(x));
  update<i64, SYSTEM>(out, wide(in, t));
  update<u32, DEVICE>(out + 16, x);
  update<float, DEVICE>(out + 32, float(int(x) >> 20));
  __syncthreads();
  if (threadIdx.x < 16) ((u64 *)out)[32 + blockIdx.x * 16 + threadIdx.x] = cells[threadIdx.x];
}

__device__ cuda::atomic<u8, DEVICE> small_sum;
__device__ cuda::atomic<short, SYSTEM> small_most;
__device__ cuda::atomic<u32, DEVICE> finished;

KERNEL(narrow_atomics) {
  small_sum += u8(x);
  small_most.fetch_max(short(x));
  cuda::atomic_ref<u8, DEVICE>(((u8 *)out)[8 + x % 7]).fetch_add(u8(x >> 8));
  cuda::atomic_ref<u16, DEVICE>(((u16 *)out)[8 + x % 3]).fetch_or(u16(1 << t % 15));
  if (finished.fetch_add(1) == gridDim.x * blockDim.x - 1)
    out[0] = small_sum.load(), out[1] = small_most.exchange(0);
}

// Threads take turns in falling order, against the order of any simple scheduler.
KERNEL(wait_and_notify) {
  __shared__ cuda::atomic<u32, BLOCK> turn;
  __shared__ u32 chain;
  if (threadIdx.x == 0) turn.store(blockDim.x - 1), chain = 1;
  __syncthreads();
  for (u32 seen; (seen = turn.load()) != threadIdx.x;) turn.wait(seen);
  results << (chain = chain * 33 + x);
  turn.store(threadIdx.x - 1);
  turn.notify_all();
}

__device__ cuda::binary_semaphore<DEVICE> door(1);

KERNEL(semaphores_and_latch) {
  __shared__ cuda::counting_semaphore<BLOCK, 3> seats;
  __shared__ u64 room[sizeof(cuda::latch<BLOCK>)];
  auto &everyone = *reinterpret_cast<cuda::latch<BLOCK> *>(room);
  __shared__ u32 seated, crowded, sum;
  if (threadIdx.x == 0) {
    new (&seats) cuda::counting_semaphore<BLOCK, 3>(3);
    new (&everyone) cuda::latch<BLOCK>(blockDim.x);
    seated = crowded = sum = 0;
  }
  __syncthreads();
  seats.acquire();
  if (atomicAdd(&seated, 1) >= 3) crowded = 1;
  atomicAdd(&sum, x), atomicSub(&seated, 1);
  seats.release();
  everyone.arrive_and_wait();
  results << crowded << sum;
  if (t % 16) return;
  door.acquire();
  out[WORDS - 1] += x;
  door.release();
}

KERNEL(barrier_phases) {
  __shared__ cuda::barrier<BLOCK> barrier;
  __shared__ u32 ring[128];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  for (u32 round = 0; round < 6; round++) {
    ring[threadIdx.x] = x;
    if (threadIdx.x % 8 == round) return barrier.arrive_and_drop();
    auto token = barrier.arrive();
    x = x * 5 + round;
    barrier.wait(cuda::std::move(token));
    x ^= ring[(threadIdx.x + 41) % 128];
    barrier.arrive_and_wait();
    results << x;
  }
}

struct Tally {
  u32 *sum;
  __device__ void operator()() noexcept { *sum = *sum * 3 + 1; }
};

KERNEL(barrier_completion) {
  using Barrier = cuda::barrier<BLOCK, Tally>;
  __shared__ alignas(Barrier) char room[sizeof(Barrier)];
  __shared__ u32 sum;
  if (threadIdx.x == 0) sum = 0, new (room) Barrier(blockDim.x, Tally{&sum});
  __syncthreads();
  for (int round = 0; round < 3; round++) {
    atomicAdd(&sum, x + round);
    reinterpret_cast<Barrier *>(room)->arrive_and_wait();
  }
  results << sum;
}

KERNEL(copy_with_barrier) {
  __shared__ cuda::barrier<BLOCK> barrier;
  __shared__ alignas(16) u32 tile[512];
  auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  block.sync();
  cuda::memcpy_async(block, tile, in + 512 * blockIdx.x, cuda::aligned_size_t<16>(1024), barrier);
  cuda::memcpy_async(block, (char *)tile + 1024, (const char *)in + 3, 512, barrier);
  cuda::memcpy_async(tile + 384 + threadIdx.x, in + x % WORDS, sizeof(u32), barrier);
  barrier.arrive_and_wait();
  for (u32 i = 0; i < 4; i++) results << tile[(threadIdx.x * 5 + i * 128) % 512];
}

// Odd threads produce and even ones consume, so the two roles share every warp.
KERNEL(split_pipeline) {
  __shared__ cuda::pipeline_shared_state<BLOCK, 2> state;
  __shared__ u32 stages[2][64];
  bool producer = t % 2;
  auto pipeline =
      cuda::make_pipeline(cg::this_thread_block(), &state,
                          producer ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
  for (u32 batch = 0, i = threadIdx.x / 2; batch < 7; batch++) {
    if (producer) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&stages[batch % 2][i], in + batch * 256 + t, sizeof(u32), pipeline);
      pipeline.producer_commit();
    } else {
      pipeline.consumer_wait();
      results << stages[batch % 2][63 - i];
      pipeline.consumer_release();
    }
  }
}

KERNEL(thread_pipeline) {
  __shared__ uint4 stages[3][128];
  auto pipeline = cuda::make_pipeline();
  for (u32 batch = 0; batch < 6; batch++) {
    pipeline.producer_acquire();
    cuda::memcpy_async(&stages[batch % 3][threadIdx.x], (const uint4 *)in + batch * 99 + t,
                       cuda::aligned_size_t<16>(16), pipeline);
    pipeline.producer_commit();
    if (batch < 2) continue;
    cuda::pipeline_consumer_wait_prior<2>(pipeline);
    results << stages[(batch - 2) % 3][threadIdx.x];
  }
  cuda::pipeline_consumer_wait_prior<0>(pipeline);
}

KERNEL(annotated_pointers) {
  using Property = cuda::access_property;
  cuda::annotated_ptr<const u32, Property::streaming> streaming(in);
  cuda::annotated_ptr<const u32, Property> mixed(in, Property(Property::persisting{}, 0.5f));
  cuda::annotated_ptr<u32, Property> ranged(out, Property(out, 1024, 4096, Property::persisting{}));
  cuda::apply_access_property(in, 256, Property::normal{});
  ranged[t] = streaming[t] + mixed[t + 1];
}

KERNEL(bits_and_dates) {
  namespace std = cuda::std;
  u64 w = wide(in, t) >> x % 64;
  results << std::popcount(w) << std::countl_zero(w) << std::countr_one(u16(x)) << std::rotl(w, t)
          << std::rotr(u8(x), t) << std::bit_ceil(x >> 9) << std::byteswap(w) << std::bit_width(w);
  std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(int(x) >> 12))};
  results << int(date.year()) << u32(date.month()) << u32(date.day())
          << std::chrono::round<std::chrono::minutes>(std::chrono::microseconds(i64(w) / 4)).count();
  auto start = std::chrono::system_clock::now();
  while (std::chrono::system_clock::now() - start < std::chrono::microseconds(50)) {}
}

KERNEL(complex_numbers) {
  cuda::std::complex<float> a(unit(x) + 0.5f, signed_unit(in[t + 500])), b(1.5f, unit(in[t + 900]));
  results << a * b << a / b << exp(a) << log(b) << sqrt(a) << pow(a, b) << tanh(b) << abs(a);
}
