// C = A * B for square matrices. A block works out a tile of C, BY * TY rows by BX * TX columns,
// and each thread TY by TX of that. A and B pass through shared memory in slices that are DEPTH
// deep.
extern "C" __global__ void __launch_bounds__(BX *BY)
    product(const float *__restrict__ a, const float *__restrict__ b, float *c, int n) {
  constexpr int ROWS = BY * TY, COLUMNS = BX * TX;
  __shared__ float a_slice[DEPTH][ROWS + 1], b_slice[DEPTH][COLUMNS];
  const int thread = threadIdx.y * BX + threadIdx.x;
  const int top = blockIdx.y * ROWS, left = blockIdx.x * COLUMNS;
  float sums[TY][TX] = {};

  for (int start = 0; start < n; start += DEPTH) {
    for (int i = thread; i < ROWS * DEPTH; i += BX * BY) {
      int row = top + i / DEPTH, k = start + i % DEPTH;
      a_slice[i % DEPTH][i / DEPTH] = row < n && k < n ? a[row * n + k] : 0;
    }
    for (int i = thread; i < DEPTH * COLUMNS; i += BX * BY) {
      int k = start + i / COLUMNS, column = left + i % COLUMNS;
      b_slice[i / COLUMNS][i % COLUMNS] = k < n && column < n ? b[k * n + column] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
#pragma unroll
      for (int y = 0; y < TY; y++)
#pragma unroll
        for (int x = 0; x < TX; x++)
          sums[y][x] += a_slice[k][threadIdx.y + y * BY] * b_slice[k][threadIdx.x + x * BX];
    __syncthreads();
  }

#pragma unroll
  for (int y = 0; y < TY; y++)
#pragma unroll
    for (int x = 0; x < TX; x++) {
      int row = top + threadIdx.y + y * BY, column = left + threadIdx.x + x * BX;
      if (row < n && column < n) c[row * n + column] = sums[y][x];
    }
}
