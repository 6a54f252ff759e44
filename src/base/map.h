/* A hash map from strings to pointers. Zero is empty. It borrows its keys. */
#ifndef RN_BASE_MAP_H
#define RN_BASE_MAP_H

#include <stddef.h>

typedef struct rn_map {
  struct rn_map_entry *entries;
  size_t count, capacity;
} rn_map;

/* NULL if there is no such key. */
void *rn_map_get(const rn_map *map, const char *key, size_t size);

/* Where the key's value is kept, until the next call; a new key's is NULL. Returns NULL when memory
 * runs out. */
void **rn_map_place(rn_map *map, const char *key, size_t size);

void rn_map_free(rn_map *map);

#endif
