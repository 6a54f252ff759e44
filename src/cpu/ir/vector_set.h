/* The host's vector instruction sets. Each loop over lanes is compiled once for each set. */
#ifndef RN_CPU_IR_VECTOR_SET_H
#define RN_CPU_IR_VECTOR_SET_H

#include <rein/status.h>

typedef enum rn_vector_set { RN_BASELINE, RN_AVX2, RN_AVX512, RN_VECTOR_SETS } rn_vector_set;

#define RN_FOR_AVX2 __attribute__((target("avx2,fma,f16c,bmi,bmi2,popcnt")))
#define RN_FOR_AVX512                                                                              \
  __attribute__((                                                                                  \
      target("avx512f,avx512dq,avx512bw,avx512vl,avx512cd,avx2,fma,f16c,bmi,bmi2,popcnt")))

/* Precedes a loop over lanes, whose result overlaps its sources exactly or not at all. */
#ifdef __clang__
#define RN_VECTOR_LOOP _Pragma("clang loop vectorize(assume_safety)")
#else
#define RN_VECTOR_LOOP _Pragma("GCC ivdep")
#endif

/* The widest set that the host has, unless REIN_CPU_VECTORS asks for a narrower one. */
rein_status rn_choose_vector_set(rn_vector_set *chosen);

#endif
