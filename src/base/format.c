#include "base/format.h"

#include <stdio.h>

static void drop_partial_character(char *text, size_t size) {
  size_t start = size;
  while (start > 0 && ((unsigned char)text[start - 1] & 0xc0) == 0x80)
    start--;
  if (start == 0) return;
  unsigned char lead = (unsigned char)text[--start];
  size_t whole = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1;
  if (size - start < whole) text[start] = '\0';
}

void rn_vformat(char *text, size_t capacity, const char *format, va_list arguments) {
  if (capacity == 0) return;
  int size = vsnprintf(text, capacity, format, arguments);
  if (size < 0) text[0] = '\0';
  if (size > 0 && (size_t)size >= capacity) drop_partial_character(text, capacity - 1);
}

void rn_format(char *text, size_t capacity, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  rn_vformat(text, capacity, format, arguments);
  va_end(arguments);
}
