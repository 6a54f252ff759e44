/* The block heap against a model that knows the state of every unit of address space. */
#include "memory/pool/heap.h"
#include "support/check.h"

#define UNITS 4096
#define BASE (UINT64_C(1) << 32)
#define TIMELINES 3

typedef struct model {
  rn_heap heap;
  rn_tracker tracker;
  unsigned owner[UNITS];
  uint64_t epoch[UNITS]; /* of the work that a reserved unit awaits */
  rn_heap_block *taken[64];
} model;

static size_t first_unit(const rn_heap_block *block) {
  return (block->address - BASE) / RN_HEAP_ALIGNMENT;
}

static size_t end_unit(const rn_heap_block *block) {
  return first_unit(block) + block->size / RN_HEAP_ALIGNMENT;
}

static void take(model *self, rn_heap_block **slot, uint64_t size, unsigned timeline) {
  rn_heap_block *block = rn_heap_take(&self->heap, size, timeline);
  if (!(*slot = block ? block : rn_heap_gather(&self->heap, size, timeline))) return;
  block = *slot;
  assert_int_equal(block->size, size);
  assert_true(block->address >= BASE && end_unit(block) <= UNITS);
  for (size_t unit = first_unit(block); unit < end_unit(block); unit++) {
    assert_true(self->owner[unit] == timeline || self->owner[unit] == RN_HEAP_COMMON);
    if (self->owner[unit] != RN_HEAP_COMMON)
      assert_true(block->usage.timelines == RN_TIMELINE_BIT(timeline) &&
                  block->usage.epoch >= self->epoch[unit]);
    self->owner[unit] = RN_HEAP_TAKEN;
  }
}

static void give(model *self, rn_heap_block **slot, unsigned owner, uint64_t epoch) {
  for (size_t unit = first_unit(*slot); unit < end_unit(*slot); unit++) {
    self->owner[unit] = owner;
    self->epoch[unit] = epoch;
  }
  if (owner != RN_HEAP_COMMON) atomic_store(&self->tracker.timelines[owner].last_use, epoch);
  (*slot)->usage.epoch = epoch;
  assert_true(rn_heap_give(&self->heap, *slot, owner));
  *slot = NULL;
}

static void finish_timeline(model *self, unsigned timeline, uint64_t epoch) {
  rn_wait_finish(&self->tracker, timeline, epoch);
  rn_heap_unreserve(&self->heap, &self->tracker);
  for (size_t unit = 0; unit < UNITS; unit++)
    if (self->owner[unit] == timeline) self->owner[unit] = RN_HEAP_COMMON;
}

static void random_use_never_overlaps_and_all_merges_back(void **state) {
  (void)state;
  static model self;
  const uint64_t whole = UNITS * RN_HEAP_ALIGNMENT, quarter = whole / 4;
  rn_heap_init(&self.heap);
  for (uint64_t i = 0; i < 4; i++)
    assert_true(rn_heap_add(&self.heap, BASE + (i * 3 + 1) % 4 * quarter, quarter, 0));
  for (size_t unit = 0; unit < UNITS; unit++)
    self.owner[unit] = RN_HEAP_COMMON;

  uint64_t seed = 1, epoch = 1;
  for (; epoch < 30000; epoch++) {
    rn_heap_block **slot = &self.taken[test_random(&seed) % RN_COUNT(self.taken)];
    unsigned timeline = (unsigned)(test_random(&seed) % TIMELINES);
    uint64_t units = 1 + test_random(&seed) % (2U << test_random(&seed) % 10);
    if (!*slot)
      take(&self, slot, units * RN_HEAP_ALIGNMENT, timeline);
    else
      give(&self, slot, test_random(&seed) % 2 ? timeline : RN_HEAP_COMMON, epoch);
    if (test_random(&seed) % 50 == 0) finish_timeline(&self, timeline, epoch);
  }

  for (size_t i = 0; i < RN_COUNT(self.taken); i++)
    if (self.taken[i]) give(&self, &self.taken[i], RN_HEAP_COMMON, epoch);
  for (unsigned timeline = 0; timeline < TIMELINES; timeline++)
    finish_timeline(&self, timeline, epoch);
  assert_int_equal(rn_heap_free_before(&self.heap, BASE + whole, 0), whole);
  assert_non_null(rn_heap_take(&self.heap, whole, 0));
  rn_heap_destroy(&self.heap);
}

static void separate_segments_never_merge(void **state) {
  (void)state;
  rn_heap heap;
  rn_heap_init(&heap);
  assert_true(rn_heap_add(&heap, BASE + 1024, 1024, BASE + 1024));
  assert_true(rn_heap_add(&heap, BASE, 1024, BASE));
  assert_null(rn_heap_take(&heap, 2048, 0));
  assert_non_null(rn_heap_take(&heap, 1024, 0));
  assert_non_null(rn_heap_take(&heap, 1024, 0));
  rn_heap_destroy(&heap);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_use_never_overlaps_and_all_merges_back),
      cmocka_unit_test(separate_segments_never_merge),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
