/* rein's hash table. It probes linearly and is at most half full. Here its keys are runs of bytes,
 * which it borrows; base/pointer_map.h keys the same table by pointers. */
#ifndef RN_BASE_MAP_H
#define RN_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* An entry moves when another is added or removed. */
typedef struct rn_map_entry {
  void *key; /* NULL in a free entry */
  void *value;
  uint32_t size, hash;
} rn_map_entry;

/* Zero is empty. */
typedef struct rn_map {
  rn_map_entry *entries;
  size_t count, capacity;
} rn_map;

/* The value of a key, or NULL if there is no such key. */
void *rn_map_get(const rn_map *map, const char *key, size_t size);

/* Where the key's value is kept, until the map next changes; a new key's value is NULL. Returns
 * NULL when memory runs out. */
void **rn_map_place(rn_map *map, const char *key, size_t size);

/* Makes room for `count` entries in all, so that adding up to that many cannot fail. */
bool rn_map_reserve(rn_map *map, size_t count);

void rn_map_remove(rn_map *map, rn_map_entry *entry);

/* The entry after `entry`, or the first if that is NULL. The order is arbitrary. */
rn_map_entry *rn_map_next(const rn_map *map, const rn_map_entry *entry);

void rn_map_free(rn_map *map);

/* The rest serves both kinds of key. A key of this size is the pointer itself, and is never read.
 */
#define RN_MAP_POINTER_KEY UINT32_MAX

/* The entry of the key, or the free one where it belongs. The map has a capacity. This is inline
 * so that a lookup by pointer comes down to a few instructions. */
static inline rn_map_entry *rn_map_probe(const rn_map *map, const void *key, uint32_t size,
                                         uint32_t hash) {
  for (size_t i = hash;; i++) {
    rn_map_entry *entry = &map->entries[i & (map->capacity - 1)];
    if (!entry->key) return entry;
    if (size == RN_MAP_POINTER_KEY
            ? entry->key == key
            : entry->hash == hash && entry->size == size && memcmp(entry->key, key, size) == 0)
      return entry;
  }
}

/* The entry of the key, which is added if it is new. NULL when memory runs out. */
rn_map_entry *rn_map_add(rn_map *map, const void *key, uint32_t size, uint32_t hash);

#endif
