#include "base/pointer_map.h"

#include "base/alloc.h"
#include "base/macros.h"

/* The entry of `key`, or the free one where it belongs. The map is at most half full. */
static rn_pointer_entry *probe(const rn_pointer_map *map, const void *key) {
  for (size_t i = (uintptr_t)key * 0x9E3779B97F4A7C15U >> 32;; i++) {
    rn_pointer_entry *entry = &map->entries[i & (map->capacity - 1)];
    if (!entry->key || entry->key == key) return entry;
  }
}

bool rn_pointer_map_reserve(rn_pointer_map *map) {
  if (2 * map->count < map->capacity) return true;
  rn_pointer_map larger = {.count = map->count, .capacity = RN_MAX(2 * map->capacity, 8)};
  larger.entries = rn_alloc_array(larger.capacity, sizeof *larger.entries);
  if (!larger.entries) return false;
  RN_POINTER_MAP_EACH(entry, map) {
    *probe(&larger, entry->key) = *entry;
  }
  rn_free(map->entries);
  *map = larger;
  return true;
}

rn_pointer_entry *rn_pointer_map_find(const rn_pointer_map *map, const void *key) {
  rn_pointer_entry *entry = map->count ? probe(map, key) : NULL;
  return entry && entry->key ? entry : NULL;
}

rn_pointer_entry *rn_pointer_map_add(rn_pointer_map *map, void *key) {
  rn_pointer_entry *entry = rn_pointer_map_find(map, key);
  if (entry) return entry;
  if (!rn_pointer_map_reserve(map)) return NULL;
  entry = probe(map, key);
  entry->key = key;
  map->count++;
  return entry;
}

rn_pointer_entry *rn_pointer_map_next(const rn_pointer_map *map, rn_pointer_entry *entry) {
  for (size_t i = entry ? (size_t)(entry - map->entries) + 1 : 0; i < map->capacity; i++)
    if (map->entries[i].key) return &map->entries[i];
  return NULL;
}

void rn_pointer_map_free(rn_pointer_map *map) {
  rn_free(map->entries);
  *map = (rn_pointer_map){0};
}
