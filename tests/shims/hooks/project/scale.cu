__device__ int scale(int x) {
  return 3 * x;
}
