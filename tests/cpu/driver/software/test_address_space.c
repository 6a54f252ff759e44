#include <stdlib.h>

#include "base/macros.h"
#include "base/workers.h"
#include "cpu/memory/address_space.h"
#include "support/check.h"

static uint64_t allocate(const void *owner, uint64_t size) {
  uint64_t base = rn_cpu_memory_allocate(owner, RN_CPU_MEMORY_DEVICE, size, 1);
  assert_true(base && base % 256 == 0);
  return base;
}

static bool is_live(uint64_t address) {
  rn_cpu_region region;
  return rn_cpu_memory_find(address, &region);
}

static void a_region_has_exact_bounds_and_is_remembered(void **state) {
  uint64_t base = allocate(state, 100);
  rn_cpu_region region;
  assert_true(is_live(base) && is_live(base + 99));
  assert_false(is_live(base - 1) || is_live(base + 100));
  assert_true(rn_cpu_memory_nearest(base + 164, &region));
  assert_int_equal(region.base, base);
  assert_false(rn_cpu_memory_nearest(0, &region));

  assert_false(rn_cpu_memory_free(base + 1));
  assert_true(rn_cpu_memory_free(base));
  assert_false(rn_cpu_memory_free(base) || is_live(base));
  assert_true(rn_cpu_memory_nearest(base, &region) && region.freed);
  assert_int_equal(rn_cpu_memory_allocate(state, RN_CPU_MEMORY_DEVICE, UINT64_MAX, 1), 0);
}

static bool is_remembered(uint64_t base, uint64_t size) {
  rn_cpu_region region;
  return rn_cpu_memory_nearest(base, &region) && region.base == base && region.size == size;
}

static void a_hold_outlasts_the_quarantine(void **state) {
  uint64_t size = 40 * RN_MIB, base = allocate(state, size);
  rn_cpu_hold hold;
  rn_cpu_hold_begin(&hold);
  assert_true(rn_cpu_memory_free(base));
  for (int i = 0; i < 5000; i++)
    assert_true(rn_cpu_memory_free(allocate(state, 8)));
  ((volatile char *)base)[size / 2] = 1;
  assert_true(is_remembered(base, size));
  rn_cpu_hold_end(&hold);
  assert_false(is_remembered(base, size));
}

enum { THREADS = 4, REGIONS_EACH = 25000 };

static void churn(void *wrong, unsigned thread) {
  uint64_t seed = thread, *bases = calloc(REGIONS_EACH, sizeof *bases);
  for (size_t step = 0; step < 2 * REGIONS_EACH; step++) {
    size_t i = step < REGIONS_EACH ? step : test_random(&seed) % REGIONS_EACH, size = 1 + i % 300;
    rn_cpu_region region = {0};
    if (bases[i]) {
      rn_cpu_memory_find(bases[i] + size - 1, &region);
      if (region.base != bases[i] || !rn_cpu_memory_free(bases[i])) ((bool *)wrong)[thread] = true;
    }
    bases[i] = rn_cpu_memory_allocate(wrong, RN_CPU_MEMORY_DEVICE, size, 1);
  }
  free(bases);
}

static void many_regions_on_many_threads(void **state) {
  uint64_t kept = allocate(state, 10);
  bool wrong[THREADS] = {false};
  rn_parallel(THREADS, churn, wrong);
  for (int i = 0; i < THREADS; i++)
    assert_false(wrong[i]);
  rn_cpu_memory_free_owned(wrong, NULL);
  assert_int_equal(rn_cpu_memory_used(), 10);
  assert_true(rn_cpu_memory_free(kept));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_region_has_exact_bounds_and_is_remembered),
      cmocka_unit_test(a_hold_outlasts_the_quarantine),
      cmocka_unit_test(many_regions_on_many_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
