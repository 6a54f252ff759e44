#include "cpu/execute/vectors.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET RN_FOR_AVX512
#define VECTOR_BYTES 64

#define any_bit(vector) (_mm512_test_epi64_mask((__m512i)(vector), (__m512i)(vector)) != 0)

TARGET RN_INLINE uint32_t true_lanes(const uint32_t *predicates) {
  const __m512i one = _mm512_set1_epi32(1);
  return _mm512_kunpackw(_mm512_test_epi32_mask(_mm512_loadu_si512(predicates + 16), one),
                         _mm512_test_epi32_mask(_mm512_loadu_si512(predicates), one));
}

TARGET RN_INLINE void put32(uint32_t *to, const uint32_t *from, uint32_t bits) {
  _mm512_mask_storeu_epi32(to, (__mmask16)bits, _mm512_loadu_si512(from));
}

TARGET RN_INLINE void put64(uint64_t *to, const uint64_t *from, uint32_t bits) {
  _mm512_mask_storeu_epi64(to, (__mmask8)bits, _mm512_loadu_si512(from));
  _mm512_mask_storeu_epi64(to + 8, (__mmask8)(bits >> 8), _mm512_loadu_si512(from + 8));
}

TARGET RN_INLINE void get32(uint32_t *to, const uint32_t *from, uint32_t bits) {
  _mm512_storeu_si512(to, _mm512_maskz_loadu_epi32((__mmask16)bits, from));
}

#define GATHERS true

TARGET RN_INLINE __m512i offsets_from(const void *addresses, uint64_t low) {
  return _mm512_sub_epi32(_mm512_loadu_si512(addresses), _mm512_set1_epi32((int)low));
}

/* Without optimisation, GCC's macros for these two convert their masks to a signed type. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"
TARGET RN_INLINE void gather32(void *to, uintptr_t base, const void *addresses, uint64_t low,
                               uint32_t bits) {
  _mm512_storeu_si512(to,
                      _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), (__mmask16)bits,
                                                  offsets_from(addresses, low), (void *)base, 1));
}

TARGET RN_INLINE void scatter32(uintptr_t base, const void *addresses, uint64_t low,
                                const void *from, uint32_t bits) {
  _mm512_mask_i32scatter_epi32((void *)base, (__mmask16)bits, offsets_from(addresses, low),
                               _mm512_loadu_si512(from), 1);
}
#pragma GCC diagnostic pop

TARGET RN_INLINE void permute_warp(uint32_t *to, const uint32_t *from, const uint32_t *sources) {
  __m512i low = _mm512_loadu_si512(from), high = _mm512_loadu_si512(from + 16);
  for (unsigned at = 0; at < RN_LANES; at += 16)
    _mm512_storeu_si512(to + at,
                        _mm512_permutex2var_epi32(low, _mm512_loadu_si512(sources + at), high));
}

#include "cpu/execute/vector_loops.h"

const rn_vectors rn_vectors_avx512 = VECTORS;
#endif
