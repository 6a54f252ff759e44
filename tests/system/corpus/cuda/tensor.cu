// Matrix instructions. The operands are small whole numbers, so every sum is exact.
#include <cuda_pipeline.h>
#include <mma.h>

#include "corpus.cuh"

using namespace nvcuda::wmma;

__device__ int small(u32 word) { return int(word % 7) - 3; }

__shared__ alignas(32) u8 room[3][32 * 32 * sizeof(double)];

template <int M, int N, int K, class Operand, class Sum, class LayoutA, class LayoutB,
          class Stored = Operand>
__device__ void multiply(const u32 *in, Results &results, layout_t layout) {
  auto *a = (Stored *)room[0], *b = (Stored *)room[1];
  auto *c = (Sum *)room[2];
  for (u32 i = threadIdx.x; i < 32 * 32; i += 32)
    a[i] = Stored(small(in[i])), b[i] = Stored(small(in[i + 1024])), c[i] = Sum(small(in[i + 2048]));
  __syncwarp();
  fragment<matrix_a, M, N, K, Operand, LayoutA> left;
  fragment<matrix_b, M, N, K, Operand, LayoutB> right;
  fragment<accumulator, M, N, K, Sum> sum;
  constexpr u32 STRIDE = K <= 16 ? 32 : K;
  load_matrix_sync(left, a, STRIDE), load_matrix_sync(right, b, STRIDE);
  load_matrix_sync(sum, c, 32, mem_row_major);
  if constexpr (K == 128) bmma_sync(sum, left, right, sum);
  else mma_sync(sum, left, right, sum);
  for (Sum &element : sum.x) element += element;
  __syncwarp();
  store_matrix_sync(c, sum, 32, layout);
  __syncwarp();
  for (u32 i = threadIdx.x; i < 32 * 32; i += 32) results << int(c[i]);
  __syncwarp();
}

KERNEL(wmma_floats) {
  multiply<16, 16, 16, half, half, row_major, col_major>(in, results, mem_row_major);
  multiply<32, 8, 16, half, float, col_major, row_major>(in, results, mem_col_major);
  multiply<8, 32, 16, __nv_bfloat16, float, row_major, row_major>(in, results, mem_row_major);
  multiply<16, 16, 8, precision::tf32, float, col_major, col_major, float>(in, results,
                                                                           mem_col_major);
  multiply<8, 8, 4, double, double, row_major, col_major>(in, results, mem_row_major);
}

KERNEL(wmma_integers) {
  multiply<16, 16, 16, signed char, int, col_major, row_major>(in, results, mem_row_major);
  multiply<8, 32, 16, u8, int, row_major, col_major>(in, results, mem_col_major);
  multiply<8, 8, 32, experimental::precision::s4, int, row_major, col_major, int>(in, results,
                                                                                  mem_row_major);
  multiply<8, 8, 128, experimental::precision::b1, int, row_major, col_major, int>(in, results,
                                                                                   mem_row_major);
}

__device__ u32 shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

// A 16 x 8 product over eight tiles of K, which arrive two ahead of their use.
__device__ alignas(16) half staged_operands[8][24][16];

KERNEL(mma_pipeline) {
  __shared__ alignas(16) half tiles[3][24][16];
  for (u32 i = t; i < 8 * 24 * 16; i += 32) (&staged_operands[0][0][0])[i] = half(small(in[i]));
  __syncwarp();
  float sum[4] = {};
  for (int step = -2; step < 8; step++) {
    for (u32 i = t; i < 48 && step < 6; i += 32)
      __pipeline_memcpy_async((uint4 *)tiles[(step + 2) % 3] + i,
                              (uint4 *)staged_operands[step + 2] + i, 16, i == 5 ? 8 : 0);
    __pipeline_commit();
    if (step < 0) continue;
    __pipeline_wait_prior(2);
    __syncwarp();
    u32 a[4], b[2];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                 : "r"(shared_address(&tiles[step % 3][t % 16][t / 16 * 8]))
                 : "memory");
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(b[0]), "=r"(b[1])
                 : "r"(shared_address(&tiles[step % 3][16][t % 16 * 8]))
                 : "memory");
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7},"
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    __syncwarp();
  }
  for (float element : sum) results << int(element);
}

KERNEL(mma_bytes) {
  int sum[4] = {int(x), 0, 0x7fffff00, -1};
  u32 moved;
  asm("mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.u8.s32 {%0, %1, %2, %3},"
      "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
      : "r"(x), "r"(in[t + 32]), "r"(in[t + 64]), "r"(in[t + 96]), "r"(in[t + 128]), "r"(~x));
  asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(moved) : "r"(x));
  results << sum << moved;
}
