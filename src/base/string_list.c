#include "base/string_list.h"

#include "base/alloc.h"

void rn_strings_add(rn_strings *list, const char *format, ...) {
  RN_AT_EXIT(rn_text_free) rn_text item = {0};
  va_list arguments;
  va_start(arguments, format);
  rn_text_vprintf(&item, format, arguments);
  va_end(arguments);
  bool has_room = !item.failed && RN_RESERVE(list->items, list->capacity, list->count + 1);
  char *copy = has_room ? rn_strdup(rn_text_string(&item)) : NULL;
  if (copy) list->items[list->count++] = copy;
  list->failed |= !copy;
}

void rn_strings_add_each(rn_strings *list, const char *prefix, const char *const *items) {
  for (; items && *items; items++)
    rn_strings_add(list, "%s%s", prefix, *items);
}

void rn_strings_add_all(rn_strings *list, const char *prefix, const rn_strings *items) {
  for (size_t i = 0; i < items->count; i++)
    rn_strings_add(list, "%s%s", prefix, items->items[i]);
}

void rn_strings_free(rn_strings *list) {
  for (size_t i = 0; i < list->count; i++)
    rn_free(list->items[i]);
  rn_free(list->items);
  *list = (rn_strings){0};
}
