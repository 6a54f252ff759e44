/* The hash table, under seeded random changes, against an array that has a place for each key. */
#include <stdio.h>

#include "base/macros.h"
#include "base/pointer_map.h"
#include "support/check.h"

#define MOST_KEYS 600
#define STEPS 4000

typedef struct model {
  rn_map map;
  bool by_pointer;
  size_t key_count, count;
  void *pointers[MOST_KEYS];
  char names[MOST_KEYS][8];
  void *values[MOST_KEYS]; /* NULL for a key that is absent */
} model;

static void *get(const model *self, size_t key) {
  if (self->by_pointer) {
    const rn_pointer_entry *entry = rn_pointer_map_find(&self->map, self->pointers[key]);
    return entry ? entry->value : NULL;
  }
  char copy[sizeof self->names[key]]; /* equal bytes at another address are the same key */
  memcpy(copy, self->names[key], sizeof copy);
  return rn_map_get(&self->map, copy, strlen(copy));
}

static void set(model *self, size_t key, void *value) {
  void **place = self->by_pointer
                     ? &rn_pointer_map_add(&self->map, self->pointers[key])->value
                     : rn_map_place(&self->map, self->names[key], strlen(self->names[key]));
  assert_ptr_equal(*place, self->values[key]);
  self->count += !self->values[key];
  *place = self->values[key] = value;
}

static void remove_key(model *self, size_t key) {
  rn_map_entry *entry = NULL;
  while ((entry = rn_map_next(&self->map, entry)) && entry->value != self->values[key])
    continue;
  assert_int_equal(entry != NULL, self->values[key] != NULL);
  if (!entry) return;
  rn_map_remove(&self->map, entry);
  self->values[key] = NULL;
  self->count--;
}

static void assert_agrees(const model *self) {
  size_t visited = 0;
  for (const rn_map_entry *entry = NULL; (entry = rn_map_next(&self->map, entry));)
    visited++;
  assert_int_equal(visited, self->count);
  assert_int_equal(self->map.count, self->count);
  for (size_t key = 0; key < self->key_count; key++)
    assert_ptr_equal(get(self, key), self->values[key]);
}

/* Few keys keep the table small, where runs of entries often wrap around its end. */
static void change_at_random(bool by_pointer, uint64_t seed) {
  static model self;
  self = (model){.by_pointer = by_pointer, .key_count = seed % 4 ? 4 * seed : MOST_KEYS};
  for (size_t key = 0; key < self.key_count; key++) {
    self.pointers[key] = (void *)(uintptr_t)(test_random(&seed) << 16 | (key + 1));
    snprintf(self.names[key], sizeof self.names[key], "%.0u", (uint16_t)key); /* the first is "" */
  }
  for (uintptr_t step = 1; step <= STEPS; step++) {
    size_t key = test_random(&seed) % self.key_count;
    if (test_random(&seed) % STEPS >= step) /* the map fills at first, and drains later */
      set(&self, key, (void *)step);
    else
      remove_key(&self, key);
    if (self.key_count < MOST_KEYS || step % 16 == 0) assert_agrees(&self);
  }
  rn_map_free(&self.map);
}

static void byte_keys_agree_with_the_model(void **state) {
  (void)state;
  for (uint64_t seed = 1; seed <= 16; seed++)
    change_at_random(false, seed);
}

static void pointer_keys_agree_with_the_model(void **state) {
  (void)state;
  for (uint64_t seed = 1; seed <= 16; seed++)
    change_at_random(true, seed);
}

static void additions_that_were_reserved_allocate_nothing(void **state) {
  (void)state;
  for (uintptr_t count = 1; count < 70; count++) {
    RN_AT_EXIT(rn_map_free) rn_pointer_map map = {0};
    assert_true(rn_map_reserve(&map, count));
    size_t capacity = map.capacity;
    for (uintptr_t i = 0; i < 2 * count; i++)
      assert_non_null(rn_pointer_map_add(&map, (void *)(1 + i % count)));
    assert_int_equal(map.capacity, capacity);
    assert_null(rn_pointer_map_find(&map, NULL));
    assert_false(rn_map_reserve(&map, SIZE_MAX));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(byte_keys_agree_with_the_model),
      cmocka_unit_test(pointer_keys_agree_with_the_model),
      cmocka_unit_test(additions_that_were_reserved_allocate_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
