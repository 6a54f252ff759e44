#include "trace/json_string.h"

/* The size of the UTF-8 character at `text` if it needs no escape, else 0. The range of its second
 * byte rules out overlong forms, surrogates and what lies past U+10FFFF. */
static size_t plain_size(const unsigned char *text) {
  unsigned first = text[0];
  if (first < 0x80) return first >= ' ' && first != '"' && first != '\\';
  if (first < 0xc2 || first > 0xf4) return 0;
  unsigned least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  unsigned most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
  size_t size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  if (text[1] < least || text[1] > most) return 0;
  for (size_t i = 2; i < size; i++)
    if ((text[i] & 0xc0) != 0x80) return 0;
  return size;
}

void rn_json_append_string(rn_text *json, const char *string) {
  rn_text_append(json, "\"", 1);
  while (*string) {
    size_t run = 0;
    for (size_t size; (size = plain_size((const unsigned char *)string + run));)
      run += size;
    rn_text_append(json, string, run);
    string += run;
    unsigned byte = (unsigned char)*string;
    if (byte) rn_text_printf(json, "\\u%04x", byte < 0x80 ? byte : 0xfffd);
    string += byte != 0;
  }
  rn_text_append(json, "\"", 1);
}
