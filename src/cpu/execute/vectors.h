/* The host's vector instruction sets, and the engine's own loops, compiled for each of them. */
#ifndef RN_CPU_EXECUTE_VECTORS_H
#define RN_CPU_EXECUTE_VECTORS_H

#include "cpu/ir/code.h"

typedef enum rn_vector_set { RN_BASELINE, RN_AVX2, RN_AVX512, RN_VECTOR_SETS } rn_vector_set;

#define RN_FOR_AVX2 __attribute__((target("avx2,fma,f16c,bmi,bmi2,popcnt")))
#define RN_FOR_AVX512                                                                              \
  __attribute__((                                                                                  \
      target("avx512f,avx512dq,avx512bw,avx512vl,avx512cd,avx2,fma,f16c,bmi,bmi2,popcnt")))

#define RN_INLINE static inline __attribute__((always_inline))

/* Precedes a loop over lanes, whose result overlaps its sources exactly or not at all. */
#ifdef __clang__
#define RN_VECTOR_LOOP _Pragma("clang loop vectorize(assume_safety)")
#else
#define RN_VECTOR_LOOP _Pragma("GCC ivdep")
#endif

RN_INLINE const void *rn_warp_data(const rn_register *r, unsigned warp, unsigned lane_bytes) {
  return r->data + (warp * RN_LANES * lane_bytes & r->varying);
}

/* How the addresses in a register lie. Bit N of a shape describes threads 16 N to 16 N + 15. */
typedef struct rn_pattern {
  uint64_t low, high;
  uint64_t ascending, descending, same;
  uint32_t differing; /* the low bits in which any two of them differ */
  uint32_t step;      /* between neighbours, where they ascend or descend */
} rn_pattern;

/* An access that is known to be in bounds. */
typedef struct rn_access_batch {
  const rn_register *addresses;
  const rn_pattern *pattern;
  const rn_mask *threads;
  const rn_mask *readable; /* those and perhaps more, whose addresses are good too */
  uintptr_t bias;          /* plus an address gives the host's */
  size_t thread_stride;    /* in local memory */
  rn_type type;            /* U8, S8, U16, S16, B32 or B64 */
} rn_access_batch;

#define RN_MAX_ROW 4

typedef struct rn_vectors {
  rn_vector_set set;
  /* Sorts `threads` by a predicate. */
  void (*split)(const rn_register *predicate, const rn_mask *threads, rn_mask *holds,
                rn_mask *fails);
  /* Copies just the lanes of `threads`. */
  void (*blend)(char *to, const rn_register *from, const rn_mask *threads);
  void (*find_pattern)(const rn_register *addresses, const rn_mask *threads, uint32_t step,
                       rn_pattern *pattern);
  void (*load)(const rn_access_batch *batch, char *lanes);
  void (*store)(const rn_access_batch *batch, const rn_register *values);
  /* The same for all the parts of a vector of 8 or 16 bytes, where whole warps' addresses ascend.
   */
  void (*load_rows)(const rn_access_batch *batch, const rn_register *parts, unsigned count);
  void (*store_rows)(const rn_access_batch *batch, const rn_register *parts, unsigned count);
  /* Each lane takes the first source from the lane of its warp that the second names. */
  rn_lanes_fn *permute;
} rn_vectors;

extern const rn_vectors rn_vectors_baseline, rn_vectors_avx2, rn_vectors_avx512;

#endif
