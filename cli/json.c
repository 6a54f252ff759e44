#include "json.h"

#include <stdint.h>
#include <stdio.h>

/* The length of the multi-byte UTF-8 character at `text`, or 0 if it is not a valid one. */
static int character_length(const unsigned char *text) {
  static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  if (text[0] < 0xc0 || text[0] >= 0xf8) return 0;
  int length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
  uint32_t code = text[0] & (0x7fU >> length);
  for (int i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3fU);
  }
  if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return 0;
  return length;
}

/* Returns how many bytes it consumed. */
static int print_character(const unsigned char *text) {
  int length = *text < 0x80 ? 1 : character_length(text);
  if (length == 0)
    fputs("\\ufffd", stdout);
  else if (*text == '"' || *text == '\\')
    printf("\\%c", *text);
  else if (*text < 0x20)
    printf("\\u%04x", *text);
  else
    fwrite(text, 1, (size_t)length, stdout);
  return length ? length : 1;
}

void cli_print_json_string(const char *text) {
  if (!text) {
    fputs("null", stdout);
    return;
  }
  putchar('"');
  while (*text)
    text += print_character((const unsigned char *)text);
  putchar('"');
}
