#include "base/bulk_copy.h"

#include <string.h>

#include "base/macros.h"

#if defined(__SSE2__)
#include <emmintrin.h>

void rn_bulk_copy(void *to, const void *from, size_t size) {
  char *target = to;
  const char *source = from;
  size_t done = RN_MIN(size, -(uintptr_t)to % RN_CACHE_LINE);
  memcpy(target, source, done);
  for (; size - done >= RN_CACHE_LINE; done += RN_CACHE_LINE) {
    __builtin_prefetch(source + done + 2 * RN_KIB);
#pragma GCC unroll 4
    for (size_t at = done; at < done + RN_CACHE_LINE; at += sizeof(__m128i))
      _mm_stream_si128((void *)(target + at), _mm_loadu_si128((const void *)(source + at)));
  }
  _mm_sfence();
  memcpy(target + done, source + done, size - done);
}

#else

void rn_bulk_copy(void *to, const void *from, size_t size) {
  memcpy(to, from, size);
}

#endif
