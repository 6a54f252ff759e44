#include "json.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
#define LONGEST_CHARACTER 4

/* The size of the UTF-8 character at `text`, or 0 if Jansson takes none there. */
static size_t character_size(const char *text) {
  for (size_t size = 1; size <= LONGEST_CHARACTER && text[size - 1]; size++) {
    json_auto_t *character = json_stringn(text, size);
    if (character) return size;
  }
  return 0;
}

json_t *cli_json_text(const char *text) {
  json_t *value = text ? json_string(text) : json_null();
  if (value || !text) return value;
  char *repaired = malloc(strlen(text) * strlen(REPLACEMENT_CHARACTER) + 1);
  if (!repaired) return NULL;
  size_t used = 0;
  while (*text) {
    size_t size = character_size(text);
    const char *character = size ? text : REPLACEMENT_CHARACTER;
    size_t written = size ? size : sizeof REPLACEMENT_CHARACTER - 1;
    memcpy(repaired + used, character, written);
    used += written;
    text += size ? size : 1;
  }
  value = json_stringn(repaired, used);
  free(repaired);
  return value;
}

json_t *cli_json_count(uint64_t count) {
  return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *cli_json_figure(double value, int digits) {
  char text[32];
  snprintf(text, sizeof text, "%.*g", digits, value);
  double rounded = strtod(text, NULL);
  if (!isfinite(rounded)) return json_null();
  return strpbrk(text, ".e") ? json_real(rounded) : json_integer((json_int_t)rounded);
}

static void drop(json_t **container) {
  json_decref(*container);
  *container = NULL;
}

void cli_json_append(json_t **array, json_t *value) {
  if (json_array_append_new(*array, value) != 0) drop(array);
}

void cli_json_set(json_t **object, const char *key, json_t *value) {
  if (json_object_set_new(*object, key, value) != 0) drop(object);
}

bool cli_json_print(json_t *value, const char *end) {
  /* With this precision, a rounded figure comes out with no more digits than it was given. */
  char *text = value ? json_dumps(value, JSON_REAL_PRECISION(DBL_DIG)) : NULL;
  json_decref(value);
  if (!text) return false;
  printf("%s%s", text, end);
  free(text);
  return true;
}
