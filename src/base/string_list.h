/* A growing list of owned strings, such as a compiler's options. Zero is empty. Running out of
 * memory sets `failed`, so a writer checks once, at the end. */
#ifndef RN_BASE_STRING_LIST_H
#define RN_BASE_STRING_LIST_H

#include "base/text.h"

typedef struct rn_strings {
  char **items;
  size_t count, capacity;
  bool failed;
} rn_strings;

RN_PRINTF(2) void rn_strings_add(rn_strings *list, const char *format, ...);

/* Adds `prefix` and the item, for each item of a list that is NULL or ends with NULL. */
void rn_strings_add_each(rn_strings *list, const char *prefix, const char *const *items);

void rn_strings_add_all(rn_strings *list, const char *prefix, const rn_strings *items);

static inline const char *const *rn_strings_items(const rn_strings *list) {
  return (const char *const *)list->items;
}

void rn_strings_free(rn_strings *list);

#endif
