// tiled_matmul's product on tensor cores: a block of 512 threads multiplies 64 rows by a 64 by 64
// matrix. tensor_product.ptx is from `nvcc -arch=compute_80 -ptx`, so rein-bench needs no compiler.
#include <mma.h>

using namespace nvcuda::wmma;

extern "C" __global__ void tensor_product(const unsigned *in, float *out, int) {
  __shared__ __align__(32) half a[64 * 64], b[64 * 64];
  const int first = blockIdx.x * 64 * 64, warp = threadIdx.x / 32;
  for (int i = threadIdx.x; i < 64 * 64; i += blockDim.x) {
    a[i] = __float2half((in[first + i] >> 24) / 256.0F);
    b[i] = __float2half((~in[i] >> 24) / 256.0F);
  }
  __syncthreads();
  const int row = warp / 4 * 16, column = warp % 4 * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < 64; k += 16) {
    load_matrix_sync(left, a + 64 * row + k, 64);
    load_matrix_sync(right, b + 64 * k + column, 64);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(out + first + 64 * row + column, sum, 64, mem_row_major);
}
