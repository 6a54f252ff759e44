#include "cpu/execute/vectors.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET RN_FOR_AVX2
#define VECTOR_BYTES 32

#define any_bit(vector) (!_mm256_testz_si256((__m256i)(vector), (__m256i)(vector)))

TARGET RN_INLINE __m256i eighth(const void *lanes, unsigned index) {
  return _mm256_loadu_si256((const __m256i *)lanes + index);
}

TARGET RN_INLINE uint32_t true_lanes(const uint32_t *predicates) {
  uint32_t bits = 0;
  for (unsigned i = 0; i < 4; i++)
    bits |= (uint32_t)_mm256_movemask_ps((__m256)_mm256_slli_epi32(eighth(predicates, i), 31))
            << 8 * i;
  return bits;
}

TARGET RN_INLINE void put32(uint32_t *to, const uint32_t *from, uint32_t bits) {
  const __m256i shifts = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
  for (unsigned i = 0; i < 2; i++)
    _mm256_maskstore_epi32((int *)to + 8 * i,
                           _mm256_sllv_epi32(_mm256_set1_epi32((int)(bits >> 8 * i)), shifts),
                           eighth(from, i));
}

TARGET RN_INLINE void get32(uint32_t *to, const uint32_t *from, uint32_t bits) {
  const __m256i shifts = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
  for (unsigned i = 0; i < 2; i++) {
    __m256i mask = _mm256_sllv_epi32(_mm256_set1_epi32((int)(bits >> 8 * i)), shifts);
    _mm256_storeu_si256((__m256i *)to + i, _mm256_maskload_epi32((const int *)from + 8 * i, mask));
  }
}

TARGET RN_INLINE void put64(uint64_t *to, const uint64_t *from, uint32_t bits) {
  const __m256i shifts = _mm256_setr_epi64x(63, 62, 61, 60);
  for (unsigned i = 0; i < 4; i++)
    _mm256_maskstore_epi64((long long *)to + 4 * i,
                           _mm256_sllv_epi64(_mm256_set1_epi64x(bits >> 4 * i), shifts),
                           eighth(from, i));
}

TARGET RN_INLINE void permute_warp(uint32_t *to, const uint32_t *from, const uint32_t *sources) {
  __m256 parts[4];
  for (unsigned i = 0; i < 4; i++)
    parts[i] = (__m256)eighth(from, i);
  for (unsigned i = 0; i < 4; i++) {
    __m256i source = eighth(sources, i);
    __m256 odd = (__m256)_mm256_slli_epi32(source, 28),
           upper = (__m256)_mm256_slli_epi32(source, 27);
    __m256 low = _mm256_blendv_ps(_mm256_permutevar8x32_ps(parts[0], source),
                                  _mm256_permutevar8x32_ps(parts[1], source), odd);
    __m256 high = _mm256_blendv_ps(_mm256_permutevar8x32_ps(parts[2], source),
                                   _mm256_permutevar8x32_ps(parts[3], source), odd);
    _mm256_storeu_ps((float *)to + 8 * i, _mm256_blendv_ps(low, high, upper));
  }
}

#include "cpu/execute/vector_loops.h"

const rn_vectors rn_vectors_avx2 = VECTORS;
#endif
