#include <math.h>

#include "measure/timing/statistics.h"
#include "support/check.h"

/* Around 100, with a long tail above, as timings have. Its median is 100 + ln 2 for a `noise` of 1.
 */
static double noisy(uint64_t *seed, double noise) {
  double uniform = ((double)(test_random(seed) >> 11) + 0.5) * 0x1p-53;
  return 100 - noise * log(uniform);
}

static void order_statistics(void **state) {
  (void)state;
  RN_AT_EXIT(rn_series_free) rn_series series = {0};
  rein_timing timing;
  for (int i = 0; i < 100; i++)
    assert_ok(rn_series_add(&series, i * 37 % 100 + 1));
  rn_series_summarize(&series, &timing);
  assert_true(timing.samples == 100 && timing.median_us == 50.5);
  assert_true(timing.least_us == 1 && timing.most_us == 100);
  assert_true(timing.lower_quartile_us == 26 && timing.upper_quartile_us == 75);
  assert_true(timing.low_us == 40 && timing.high_us == 61); /* as in the tables of the binomial */
}

static void the_interval_holds_the_true_median_19_times_in_20(void **state) {
  (void)state;
  uint64_t seed = 1;
  int held = 0;
  for (int trial = 0; trial < 1000; trial++) {
    RN_AT_EXIT(rn_series_free) rn_series series = {0};
    rein_timing timing;
    for (int i = 0; i < 16 + trial % 50; i++)
      assert_ok(rn_series_add(&series, noisy(&seed, 1)));
    rn_series_summarize(&series, &timing);
    held += timing.low_us <= 100 + log(2) && 100 + log(2) <= timing.high_us;
  }
  assert_in_range(held, 950, 995);
}

static void a_drift_is_not_steady(void **state) {
  (void)state;
  RN_AT_EXIT(rn_series_free) rn_series level = {0};
  RN_AT_EXIT(rn_series_free) rn_series drifting = {0};
  for (int i = 0; i < 1000; i++) {
    assert_ok(rn_series_add(&level, 100 + i * 37 % 100 / 25.0));
    assert_ok(rn_series_add(&drifting, 100 + i / 250.0));
  }
  assert_true(rn_series_is_steady(&level, 0.5));
  assert_false(rn_series_is_steady(&drifting, 0.5));
}

static int count_differences_found(double shift) {
  uint64_t seed = 2;
  int found = 0;
  for (int trial = 0; trial < 1000; trial++) {
    RN_AT_EXIT(rn_series_free) rn_series differences = {0};
    for (int i = 0; i < 16; i++) {
      double first = noisy(&seed, i == 3 ? 500 : 1), second = noisy(&seed, 1);
      assert_ok(rn_series_add(&differences, second + shift - first));
    }
    double margin, mean = rn_series_trimmed_mean(&differences, &margin);
    found += fabs(mean) > margin;
  }
  return found;
}

static void an_outlier_neither_makes_nor_hides_a_difference(void **state) {
  (void)state;
  assert_in_range(count_differences_found(0), 0, 20);
  assert_in_range(count_differences_found(3), 980, 1000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(order_statistics),
      cmocka_unit_test(the_interval_holds_the_true_median_19_times_in_20),
      cmocka_unit_test(a_drift_is_not_steady),
      cmocka_unit_test(an_outlier_neither_makes_nor_hides_a_difference),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
