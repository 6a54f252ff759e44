/* XXH3-128 digests of a sequence of parts. */
#ifndef RN_BASE_KEY_H
#define RN_BASE_KEY_H

#include <string.h>

#include "base/string_list.h"

/* Zero is the empty sequence. */
typedef struct rn_key {
  uint64_t low, high;
} rn_key;

/* Where one part ends and the next begins is part of the digest. */
void rn_key_add(rn_key *key, const void *data, size_t size);

static inline void rn_key_add_string(rn_key *key, const char *string) {
  rn_key_add(key, string, strlen(string));
}

static inline void rn_key_add_number(rn_key *key, uint64_t number) {
  rn_key_add(key, &number, sizeof number);
}

static inline void rn_key_add_key(rn_key *key, rn_key part) {
  rn_key_add(key, &part, sizeof part);
}

static inline void rn_key_add_strings(rn_key *key, const rn_strings *list) {
  rn_key_add_number(key, list->count);
  for (size_t i = 0; i < list->count; i++)
    rn_key_add_string(key, list->items[i]);
}

static inline bool rn_key_is_empty(rn_key key) {
  return !key.low && !key.high;
}

static inline bool rn_key_equal(rn_key a, rn_key b) {
  return a.low == b.low && a.high == b.high;
}

#endif
