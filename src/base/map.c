#include "base/map.h"

#include "base/alloc.h"
#include "base/macros.h"

#define LEAST_CAPACITY 16

static uint64_t mix(uint64_t hash, uint64_t word) {
  __extension__ unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15U;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Seeded by where the program was loaded, so that no prepared input makes every key collide. */
static uint32_t hash_of(const char *key, size_t size) {
  uint64_t hash = mix((uintptr_t)&rn_map_free, size), word;
  for (; size >= sizeof word; key += sizeof word, size -= sizeof word) {
    memcpy(&word, key, sizeof word);
    hash = mix(hash, word);
  }
  for (word = 0; size > 0; size--)
    word = word << 8 | (unsigned char)key[size - 1];
  return (uint32_t)mix(hash, word);
}

static bool grow(rn_map *map, size_t count) {
  rn_map grown = {.count = map->count, .capacity = RN_MAX(map->capacity, LEAST_CAPACITY)};
  if (count > SIZE_MAX / 4) return false;
  while (grown.capacity < 2 * count)
    grown.capacity *= 2;
  grown.entries = rn_alloc_array(grown.capacity, sizeof *grown.entries);
  if (!grown.entries) return false;
  for (size_t i = 0; i < map->capacity; i++) {
    const rn_map_entry *entry = &map->entries[i];
    if (entry->key) *rn_map_probe(&grown, entry->key, entry->size, entry->hash) = *entry;
  }
  rn_free(map->entries);
  *map = grown;
  return true;
}

bool rn_map_reserve(rn_map *map, size_t count) {
  return count <= map->capacity / 2 || grow(map, count);
}

rn_map_entry *rn_map_add(rn_map *map, const void *key, uint32_t size, uint32_t hash) {
  rn_map_entry *entry = map->capacity ? rn_map_probe(map, key, size, hash) : NULL;
  if (entry && entry->key) return entry;
  if (!entry || map->count == map->capacity / 2) {
    if (!grow(map, map->count + 1)) return NULL;
    entry = rn_map_probe(map, key, size, hash);
  }
  *entry = (rn_map_entry){.key = (void *)key, .size = size, .hash = hash};
  map->count++;
  return entry;
}

void *rn_map_get(const rn_map *map, const char *key, size_t size) {
  return map->count ? rn_map_probe(map, key, (uint32_t)size, hash_of(key, size))->value : NULL;
}

void **rn_map_place(rn_map *map, const char *key, size_t size) {
  rn_map_entry *entry = rn_map_add(map, key, (uint32_t)size, hash_of(key, size));
  return entry ? &entry->value : NULL;
}

/* A probe stops at a free entry, so each later entry whose probe passes the hole moves into it. */
void rn_map_remove(rn_map *map, rn_map_entry *entry) {
  size_t mask = map->capacity - 1, hole = (size_t)(entry - map->entries);
  for (size_t i = (hole + 1) & mask; map->entries[i].key; i = (i + 1) & mask) {
    size_t probed = (i - map->entries[i].hash) & mask;
    if (probed < ((i - hole) & mask)) continue;
    map->entries[hole] = map->entries[i];
    hole = i;
  }
  map->entries[hole] = (rn_map_entry){0};
  map->count--;
}

rn_map_entry *rn_map_next(const rn_map *map, const rn_map_entry *entry) {
  for (size_t i = entry ? (size_t)(entry - map->entries) + 1 : 0; i < map->capacity; i++)
    if (map->entries[i].key) return &map->entries[i];
  return NULL;
}

void rn_map_free(rn_map *map) {
  rn_free(map->entries);
  *map = (rn_map){0};
}
