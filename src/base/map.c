#include "base/map.h"

#include <stdint.h>
#include <string.h>

#include "base/alloc.h"

struct rn_map_entry {
  const char *key;
  uint32_t size, hash;
  void *value;
};

/* Seeded by where the program was loaded, so that no prepared input makes every key collide. */
static uint32_t hash_of(const char *key, size_t size) {
  uint64_t hash = (uintptr_t)&rn_map_free;
  for (size_t i = 0; i < size; i++) {
    hash = (hash ^ (unsigned char)key[i]) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 32;
  }
  return (uint32_t)hash;
}

static struct rn_map_entry *probe(const rn_map *map, const char *key, size_t size, uint32_t hash) {
  for (size_t i = hash;; i++) {
    struct rn_map_entry *entry = &map->entries[i & (map->capacity - 1)];
    if (!entry->key) return entry;
    if (entry->hash == hash && entry->size == size && memcmp(entry->key, key, size) == 0)
      return entry;
  }
}

static bool grow(rn_map *map) {
  rn_map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 32};
  grown.entries = rn_alloc_array(grown.capacity, sizeof *grown.entries);
  if (!grown.entries) return false;
  for (size_t i = 0; i < map->capacity; i++) {
    const struct rn_map_entry *entry = &map->entries[i];
    if (entry->key) *probe(&grown, entry->key, entry->size, entry->hash) = *entry;
  }
  rn_free(map->entries);
  *map = grown;
  return true;
}

void *rn_map_get(const rn_map *map, const char *key, size_t size) {
  return map->count ? probe(map, key, size, hash_of(key, size))->value : NULL;
}

void **rn_map_place(rn_map *map, const char *key, size_t size) {
  if (2 * map->count >= map->capacity && !grow(map)) return NULL;
  uint32_t hash = hash_of(key, size);
  struct rn_map_entry *entry = probe(map, key, size, hash);
  if (!entry->key) {
    *entry = (struct rn_map_entry){key, (uint32_t)size, hash, NULL};
    map->count++;
  }
  return &entry->value;
}

void rn_map_free(rn_map *map) {
  rn_free(map->entries);
  *map = (rn_map){0};
}
