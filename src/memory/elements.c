#include <rein/elements.h>

size_t rein_bytes(size_t count, size_t element_size) {
  size_t bytes;
  return __builtin_mul_overflow(count, element_size, &bytes) || bytes > PTRDIFF_MAX ? SIZE_MAX
                                                                                    : bytes;
}
