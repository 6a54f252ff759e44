/* What the C runtime of Windows lacks. The build includes this ahead of every C file. */
#ifndef RN_BASE_OS_LIBC_WINDOWS_H
#define RN_BASE_OS_LIBC_WINDOWS_H

#include <math.h>
#include <string.h>

/* MinGW's own are calls, which no loop vectorises, and they warn of conversions that never happen.
 */
#undef fpclassify
#undef isnormal
#undef isfinite
#undef isinf
#undef isnan
#undef signbit
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isnormal __builtin_isnormal
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
#define signbit __builtin_signbit

static inline void *memmem(const void *text, size_t text_size, const void *word, size_t word_size) {
  if (word_size == 0) return (void *)text;
  if (word_size > text_size) return NULL;
  const char *end = (const char *)text + text_size - word_size + 1;
  for (const char *at = text; (at = memchr(at, *(const char *)word, (size_t)(end - at))); at++)
    if (memcmp(at, word, word_size) == 0) return (void *)at;
  return NULL;
}

#endif
