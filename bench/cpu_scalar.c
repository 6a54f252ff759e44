#include "cpu_scalar.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"

/* The caller makes sure that the processor has it. */
#ifdef __x86_64__
#define WITH_FMA __attribute__((target("fma")))
#else
#define WITH_FMA
#endif

static float unit(uint32_t x) {
  return (float)(int32_t)(x >> 8) * (1.0F / 16777216);
}

WITH_FMA void scalar_saxpy(const uint32_t *restrict in, void *restrict result, size_t n) {
  float *out = result;
  for (size_t i = 0; i < n; i++)
    out[i] = fmaf(2.5F, unit(in[i]), unit(in[n - 1 - i]));
}

void scalar_collatz(const uint32_t *restrict in, void *restrict result, size_t n) {
  uint32_t *out = result;
  for (size_t i = 0; i < n; i++) {
    uint32_t steps = 0;
    for (uint64_t v = in[i] >> 12 | 1; v != 1; steps++) {
      uint64_t odd = -(v & 1); /* no branch to mispredict */
      v = ((3 * v + 1) & odd) | (v / 2 & ~odd);
    }
    out[i] = steps;
  }
}

void scalar_block_reduce(const uint32_t *restrict in, void *restrict result, size_t n) {
  uint32_t *out = result;
  for (size_t block = 0; block < n / 256; block++) {
    uint32_t sum = 0;
    for (size_t i = 0; i < 256; i++)
      sum += in[256 * block + i];
    out[block] = sum;
  }
}

/* Only the bits of the input that are in `kept` count. */
WITH_FMA RN_INLINE void multiply(const uint32_t *restrict in, void *restrict result, size_t n,
                                 uint32_t kept) {
  float *out = result, b[64][64];
  for (size_t i = 0; i < 64 * 64; i++)
    b[i / 64][i % 64] = unit(~in[i] & kept);
  for (size_t row = 0; row < n / 64; row++, out += 64) {
    memset(out, 0, 64 * sizeof *out);
    for (size_t k = 0; k < 64; k++) {
      float a = unit(in[64 * row + k] & kept);
      for (size_t column = 0; column < 64; column++)
        out[column] = fmaf(a, b[k][column], out[column]);
    }
  }
}

WITH_FMA void scalar_tiled_matmul(const uint32_t *restrict in, void *restrict result, size_t n) {
  multiply(in, result, n, UINT32_MAX);
}

WITH_FMA void scalar_tensor_product(const uint32_t *restrict in, void *restrict result, size_t n) {
  multiply(in, result, n, 0xff000000);
}

void scalar_histogram(const uint32_t *restrict in, void *restrict result, size_t n) {
  uint32_t bins[256] = {0};
  for (size_t i = 0; i < 4 * n; i++)
    bins[((const unsigned char *)in)[i]]++;
  memcpy(result, bins, sizeof bins);
}

static void merge_step(uint32_t *s, size_t size, size_t distance) {
  for (size_t start = 0; start < 1024; start += 2 * distance) {
    uint32_t *lower = s + start + (start & size ? distance : 0);
    uint32_t *upper = s + start + (start & size ? 0 : distance);
    for (size_t i = 0; i < distance; i++) {
      uint32_t a = lower[i], b = upper[i];
      lower[i] = RN_MIN(a, b);
      upper[i] = RN_MAX(a, b);
    }
  }
}

void scalar_bitonic_sort(const uint32_t *restrict in, void *restrict result, size_t n) {
  uint32_t *out = memcpy(result, in, n * sizeof *in);
  for (uint32_t *s = out; s < out + n; s += 1024)
    for (size_t size = 2; size <= 1024; size *= 2)
      for (size_t distance = size / 2; distance; distance /= 2)
        merge_step(s, size, distance);
}

void scalar_warp_scan(const uint32_t *restrict in, void *restrict result, size_t n) {
  uint32_t *out = result;
  for (size_t first = 0; first < n; first += 32) {
    uint32_t sums[32], sum = 0;
    for (size_t i = 0; i < 32; i++)
      sums[i] = sum += in[first + i];
    for (size_t i = 0; i < 32; i++)
      out[first + i] = sums[i] + sums[i ^ 5] + sums[i / 8 * 8 + 3] + sums[i % 16 < 14 ? i + 2 : i];
  }
}

WITH_FMA void scalar_float_math(const uint32_t *restrict in, void *restrict result, size_t n) {
  float *out = result;
  for (size_t i = 0; i < n; i++) {
    float x = fmaf(unit(in[i]), 8, 0.1F);
    out[i] = 4 + sinf(x) + expf(-x) + logf(x) + powf(x, 1.3F) + tanhf(x) + 1 / sqrtf(x) + erff(x) +
             atan2f(x, 2);
  }
}
