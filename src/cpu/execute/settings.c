#include "cpu/execute/settings.h"

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"

/* Enough for the cooperative launches of ordinary tests, on however small a machine. */
#define MIN_MULTIPROCESSORS 16U

/* Asking the system takes several reads of files, which is too slow for every launch. */
static unsigned cores(void) {
  static atomic_uint known;
  if (!known) known = rn_cpu_allowance();
  return known;
}

unsigned rn_cpu_multiprocessors(void) {
  return RN_MAX(cores(), MIN_MULTIPROCESSORS);
}

static bool read_checks(const char *text, rn_settings *settings) {
  while (text && *(text += strspn(text, ", "))) {
    size_t size = strcspn(text, ", ");
    if (size == 5 && memcmp(text, "races", size) == 0)
      settings->check_races = true;
    else if (size == 13 &&
             (memcmp(text, "uninitialized", size) == 0 || memcmp(text, "uninitialised", size) == 0))
      settings->check_reads = true;
    else
      return false;
    text += size;
  }
  return true;
}

bool rn_reads_are_checked(void) {
  rn_settings settings = {0};
  return read_checks(rn_env("REIN_CPU_CHECK"), &settings) && settings.check_reads;
}

/* Digits with at most one point, whatever the locale. Absent text is 0. */
static bool read_number(const char *text, double *number) {
  double scale = 0;
  for (*number = 0; text && *text; text++) {
    if (*text == '.' && scale == 0) {
      scale = 1;
      continue;
    }
    if (*text < '0' || *text > '9') return false;
    *number = 10 * *number + (*text - '0');
    scale *= 10;
  }
  if (scale > 0) *number /= scale;
  return *number < 1e9;
}

static bool refuse(const char *name, const char *wanted, char *problem, size_t capacity) {
  rn_format(problem, capacity, "%s is \"%.100s\"; set it to %s", name, rn_env(name), wanted);
  return false;
}

bool rn_read_settings(rn_settings *settings, char *problem, size_t capacity) {
  *settings = (rn_settings){0};
  double threads;
  if (!read_checks(rn_env("REIN_CPU_CHECK"), settings))
    return refuse("REIN_CPU_CHECK", "races, uninitialized, or both with a comma between", problem,
                  capacity);
  if (!read_number(rn_env("REIN_CPU_TIME_LIMIT"), &settings->time_limit))
    return refuse("REIN_CPU_TIME_LIMIT", "a number of seconds, such as 2.5", problem, capacity);
  if (!read_number(rn_env("REIN_CPU_THREADS"), &threads) || threads > RN_MAX_WORKERS ||
      threads != (unsigned)threads)
    return refuse("REIN_CPU_THREADS", "a whole number up to 1024", problem, capacity);
  settings->threads = threads > 0 ? (unsigned)threads : cores();
  return true;
}

static const rn_vectors *widest_up_to(rn_vector_set limit) {
#ifdef __x86_64__
  /* Every processor with AVX2 and FMA has the rest of RN_FOR_AVX2. */
  bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
              __builtin_cpu_supports("bmi2");
  bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  if (limit >= RN_AVX512 && avx2 && avx512) return &rn_vectors_avx512;
  if (limit >= RN_AVX2 && avx2) return &rn_vectors_avx2;
#endif
  (void)limit;
  return &rn_vectors_baseline;
}

rein_status rn_choose_vectors(const rn_vectors **vectors) {
  static const char *const names[RN_VECTOR_SETS] = {"baseline", "avx2", "avx512"};
  const char *asked = rn_env("REIN_CPU_VECTORS");
  for (rn_vector_set set = RN_BASELINE; set < RN_VECTOR_SETS; set++) {
    if (asked ? strcmp(asked, names[set]) != 0 : set != RN_AVX512) continue;
    *vectors = widest_up_to(set);
    return REIN_OK;
  }
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "REIN_CPU_VECTORS is \"%.100s\"; set it to baseline, avx2 or avx512", asked);
}
