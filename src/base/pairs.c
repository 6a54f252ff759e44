#include "base/pairs.h"

#include <string.h>

void rn_pairs_add(rn_text *pairs, const char *key, const char *value) {
  rn_text_append(pairs, key, strlen(key) + 1);
  rn_text_append(pairs, value, strlen(value) + 1);
}

static bool next_string(const rn_text *pairs, size_t *offset, const char **string) {
  if (*offset >= pairs->size || !memchr(pairs->data + *offset, '\0', pairs->size - *offset))
    return false;
  *string = pairs->data + *offset;
  *offset += strlen(*string) + 1;
  return true;
}

bool rn_pairs_next(const rn_text *pairs, size_t *offset, const char **key, const char **value) {
  return next_string(pairs, offset, key) && next_string(pairs, offset, value);
}

const char *rn_pairs_get(const rn_text *pairs, const char *key) {
  const char *each, *value;
  for (size_t offset = 0; rn_pairs_next(pairs, &offset, &each, &value);)
    if (strcmp(each, key) == 0) return value;
  return NULL;
}
