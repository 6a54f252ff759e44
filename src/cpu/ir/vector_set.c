#include "cpu/ir/vector_set.h"

#include <string.h>

#include "base/environment.h"
#include "base/error.h"

static rn_vector_set widest_up_to(rn_vector_set limit) {
#ifdef __x86_64__
  /* Every processor with AVX2 and FMA has the rest of RN_FOR_AVX2. */
  bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
              __builtin_cpu_supports("bmi2");
  bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  if (limit >= RN_AVX512 && avx2 && avx512) return RN_AVX512;
  if (limit >= RN_AVX2 && avx2) return RN_AVX2;
#endif
  (void)limit;
  return RN_BASELINE;
}

rein_status rn_choose_vector_set(rn_vector_set *chosen) {
  static const char *const names[RN_VECTOR_SETS] = {"baseline", "avx2", "avx512"};
  const char *asked = rn_env("REIN_CPU_VECTORS");
  for (rn_vector_set set = RN_BASELINE; set < RN_VECTOR_SETS; set++) {
    if (asked ? strcmp(asked, names[set]) != 0 : set != RN_AVX512) continue;
    *chosen = widest_up_to(set);
    return REIN_OK;
  }
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "REIN_CPU_VECTORS is \"%.100s\"; set it to baseline, avx2 or avx512", asked);
}
