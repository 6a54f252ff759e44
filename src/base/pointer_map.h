/* The hash table of base/map.h, with pointers other than NULL for keys. */
#ifndef RN_BASE_POINTER_MAP_H
#define RN_BASE_POINTER_MAP_H

#include "base/map.h"

typedef rn_map rn_pointer_map;
typedef rn_map_entry rn_pointer_entry;

static inline uint32_t rn_pointer_hash(const void *key) {
  return (uint32_t)((uintptr_t)key * 0x9e3779b97f4a7c15U >> 32);
}

/* NULL if there is no such key. */
static inline rn_pointer_entry *rn_pointer_map_find(const rn_pointer_map *map, const void *key) {
  if (!map->count) return NULL;
  rn_pointer_entry *entry = rn_map_probe(map, key, RN_MAP_POINTER_KEY, rn_pointer_hash(key));
  return entry->key ? entry : NULL;
}

/* The entry of `key`; a new one has a NULL value. Returns NULL when memory runs out. */
static inline rn_pointer_entry *rn_pointer_map_add(rn_pointer_map *map, void *key) {
  return rn_map_add(map, key, RN_MAP_POINTER_KEY, rn_pointer_hash(key));
}

/* Makes sure that the next addition succeeds. */
static inline bool rn_pointer_map_reserve(rn_pointer_map *map) {
  return rn_map_reserve(map, map->count + 1);
}

static inline void rn_pointer_map_free(rn_pointer_map *map) {
  rn_map_free(map);
}

#define RN_POINTER_MAP_EACH(entry, map)                                                            \
  for (rn_pointer_entry *entry = NULL; (entry = rn_map_next(map, entry));)

#endif
