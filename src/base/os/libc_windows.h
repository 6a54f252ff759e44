/* What the C runtime of Windows lacks. The build includes this ahead of every C file. */
#ifndef RN_BASE_OS_LIBC_WINDOWS_H
#define RN_BASE_OS_LIBC_WINDOWS_H

#include <string.h>

static inline void *memmem(const void *text, size_t text_size, const void *word, size_t word_size) {
  if (word_size == 0) return (void *)text;
  if (word_size > text_size) return NULL;
  const char *end = (const char *)text + text_size - word_size + 1;
  for (const char *at = text; (at = memchr(at, *(const char *)word, (size_t)(end - at))); at++)
    if (memcmp(at, word, word_size) == 0) return (void *)at;
  return NULL;
}

#endif
