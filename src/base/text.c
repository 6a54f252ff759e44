#include "base/text.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"

static bool make_room(rn_text *text, size_t extra) {
  if (!text->failed &&
      (extra > PTRDIFF_MAX || !RN_RESERVE(text->data, text->capacity, text->size + extra + 1)))
    text->failed = true;
  return !text->failed;
}

void rn_text_append(rn_text *text, const char *data, size_t size) {
  if (!make_room(text, size)) return;
  if (size) memcpy(text->data + text->size, data, size);
  text->size += size;
  text->data[text->size] = '\0';
}

void rn_text_join(rn_text *text, const rn_text *more) {
  if (more->size) rn_text_append(text, more->data, more->size);
  text->failed |= more->failed;
}

void rn_text_vprintf(rn_text *text, const char *format, va_list arguments) {
  size_t room = text->data && !text->failed ? text->capacity - text->size : 0;
  va_list first;
  va_copy(first, arguments);
  int size = vsnprintf(room ? text->data + text->size : NULL, room, format, first);
  va_end(first);
  if (size < 0 || (size_t)size >= room) {
    if (room) text->data[text->size] = '\0';
    if (size < 0) text->failed = true;
    if (!make_room(text, (size_t)size)) return;
    vsnprintf(text->data + text->size, (size_t)size + 1, format, arguments);
  }
  text->size += (size_t)size;
}

void rn_text_printf(rn_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  rn_text_vprintf(text, format, arguments);
  va_end(arguments);
}

const char *rn_text_string(const rn_text *text) {
  return text->data ? text->data : "";
}

void rn_text_free(rn_text *text) {
  rn_free(text->data);
  *text = (rn_text){0};
}

rein_status rn_text_output(const char *string, char *text, size_t capacity, size_t *length) {
  if (length) *length = 0;
  if (capacity) RN_REQUIRE(text);
  rn_format(text, capacity, "%s", string);
  if (length) *length = strlen(string);
  return REIN_OK;
}
