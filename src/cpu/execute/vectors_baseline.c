#include <string.h>

#include "cpu/execute/vectors.h"

#define TARGET
#define VECTOR_BYTES 16

typedef uint64_t pair __attribute__((vector_size(VECTOR_BYTES)));

RN_INLINE bool any_bit(pair vector) {
  return vector[0] | vector[1];
}

RN_INLINE uint32_t true_lanes(const uint32_t *predicates) {
  uint32_t bits = 0;
  for (unsigned lane = 0; lane < RN_LANES; lane++)
    bits |= (predicates[lane] & 1) << lane;
  return bits;
}

RN_INLINE void put_lanes(void *to, const void *from, uint32_t bits, size_t bytes) {
  if (bits == UINT16_MAX)
    memmove(to, from, 16 * bytes);
  else
    RN_EACH_BIT (lane, bits)
      memmove((char *)to + lane * bytes, (const char *)from + lane * bytes, bytes);
}

#define put32(to, from, bits) put_lanes(to, from, bits, 4)
#define put64(to, from, bits) put_lanes(to, from, bits, 8)
#define get32 put32

RN_INLINE void permute_warp(uint32_t *to, const uint32_t *from, const uint32_t *sources) {
  uint32_t before[RN_LANES];
  memcpy(before, from, sizeof before);
  for (unsigned lane = 0; lane < RN_LANES; lane++)
    to[lane] = before[sources[lane] % RN_LANES];
}

#include "cpu/execute/vector_loops.h"

const rn_vectors rn_vectors_baseline = VECTORS;
