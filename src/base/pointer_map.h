/* A hash map from pointers to pointers. Zero is empty, and entries are never removed. */
#ifndef RN_BASE_POINTER_MAP_H
#define RN_BASE_POINTER_MAP_H

#include <stdbool.h>
#include <stddef.h>

typedef struct rn_pointer_entry {
  void *key, *value;
} rn_pointer_entry;

typedef struct rn_pointer_map {
  rn_pointer_entry *entries;
  size_t count, capacity;
} rn_pointer_map;

/* NULL if there is none. An entry moves when another is added. */
rn_pointer_entry *rn_pointer_map_find(const rn_pointer_map *map, const void *key);

/* The entry of `key`, which is not NULL; a new one has a NULL value. NULL when memory runs out. */
rn_pointer_entry *rn_pointer_map_add(rn_pointer_map *map, void *key);

/* Makes sure that the next addition succeeds. */
bool rn_pointer_map_reserve(rn_pointer_map *map);

/* The entry after `entry`, or the first if that is NULL. */
rn_pointer_entry *rn_pointer_map_next(const rn_pointer_map *map, rn_pointer_entry *entry);
#define RN_POINTER_MAP_EACH(entry, map)                                                            \
  for (rn_pointer_entry *entry = NULL; (entry = rn_pointer_map_next(map, entry));)

void rn_pointer_map_free(rn_pointer_map *map);

#endif
