/* The guided search, against random choice, on spaces whose times are known. */
#include <math.h>
#include <stdlib.h>

#include "measure/tuning/strategy.h"
#include "support/check.h"

enum { SEEDS = 100, PRODUCT_VARIANTS = 768, COMPILING_AT_ONCE = 8 };

typedef struct landscape {
  rn_space space;
  double (*time)(const rn_space *space, uint64_t number);
} landscape;

/* Microseconds for examples/product.cu at 2048 on an H200, in order; 0 where it does not run. */
static double product_times[PRODUCT_VARIANTS];

static double time_of_product(const rn_space *space, uint64_t number) {
  (void)space;
  return product_times[number] > 0 ? product_times[number] : INFINITY;
}

/* Each parameter has a best value that depends on its neighbour's, under 20% of noise. */
static double time_of_rugged(const rn_space *space, uint64_t number) {
  double time = 1;
  for (size_t i = 0; i < space->count; i++) {
    size_t best = (3 * i + rn_space_step(space, number, (i + 1) % space->count) / 2) % 6;
    time *= 1 + 0.1 * fabs((double)rn_space_step(space, number, i) - (double)best);
  }
  return time * (1 + (double)(test_random(&number) % 200) / 1000);
}

static bool allow_all(void *user, uint64_t number) {
  (void)user, (void)number;
  return true;
}

/* Results come late, as they do while several variants compile. */
static double best_guided(const landscape *on, size_t trials, uint64_t seed) {
  RN_AT_EXIT(rn_strategy_free) rn_strategy strategy = {&on->space, true, allow_all, .seed = seed};
  uint64_t waiting[COMPILING_AT_ONCE];
  for (size_t i = 0; i < trials + COMPILING_AT_ONCE; i++) {
    uint64_t *number = &waiting[i % COMPILING_AT_ONCE];
    if (i >= COMPILING_AT_ONCE)
      assert_ok(rn_strategy_note(&strategy, *number, on->time(&on->space, *number)));
    assert_ok(rn_strategy_next(&strategy, number, &(bool){0}));
  }
  return strategy.trials[0].us;
}

static double best_random(const landscape *on, size_t trials, uint64_t seed) {
  double best = INFINITY;
  for (size_t i = 0; i < trials; i++)
    best = fmin(best, on->time(&on->space, test_random(&seed) % on->space.size));
  return best;
}

static double mean_best(double (*search)(const landscape *, size_t, uint64_t), const landscape *on,
                        size_t trials) {
  double sum = 0;
  for (uint64_t seed = 0; seed < SEEDS; seed++)
    sum += search(on, trials, seed);
  return sum / SEEDS;
}

/* It must do better than random choice does with twice the trials. */
static void assert_beats_random(landscape *on, const char *const *params, size_t trials) {
  assert_ok(rn_space_read(params, &on->space));
  double guided = mean_best(best_guided, on, trials);
  print_message("%zu trials: guided %.4g, random %.4g, random with twice as many %.4g\n", trials,
                guided, mean_best(best_random, on, trials), mean_best(best_random, on, 2 * trials));
  assert_true(guided < mean_best(best_random, on, 2 * trials));
  rn_space_free(&on->space);
}

static void on_a_real_kernel(void **state) {
  (void)state;
  char *text = test_read_file(TEST_SOURCE_DIR "/measure/tuning/parts/product_times.txt", NULL);
  char *at = text;
  for (size_t i = 0; i < PRODUCT_VARIANTS; i++)
    product_times[i] = strtod(at, &at);
  free(text);
  assert_beats_random(
      &(landscape){.time = time_of_product},
      REIN_STRINGS("BX=8,16,32,64", "BY=4,8,16,32", "TX=1,2,4,8", "TY=1,2,4,8", "DEPTH=8,16,32"),
      64);
}

static void on_a_large_rugged_space(void **state) {
  (void)state;
#define SIX "=0,1,2,3,4,5"
  assert_beats_random(
      &(landscape){.time = time_of_rugged},
      REIN_STRINGS("A" SIX, "B" SIX, "C" SIX, "D" SIX, "E" SIX, "F" SIX, "G" SIX, "H" SIX), 80);
}

static bool allow_few(void *user, uint64_t number) {
  (void)user;
  return number % 100 == 7;
}

static void every_allowed_variant_comes_once(void **state) {
  (void)state;
  RN_AT_EXIT(rn_space_free) rn_space space = {0};
  assert_ok(rn_space_read(REIN_STRINGS("A" SIX, "B" SIX, "C" SIX, "D" SIX, "T=int,float"), &space));
  for (int is_guided = 0; is_guided < 2; is_guided++) {
    RN_AT_EXIT(rn_strategy_free) rn_strategy strategy = {&space, is_guided, .allows = allow_few};
    uint64_t number, seen = 0;
    for (bool found; rn_strategy_next(&strategy, &number, &found) == REIN_OK && found;) {
      assert_true(number % 100 == 7 && !(seen >> number / 100 & 1));
      assert_false(rn_strategy_has_noted_all(&strategy));
      assert_ok(rn_strategy_note(&strategy, number, (double)number));
      seen |= UINT64_C(1) << number / 100;
    }
    assert_int_equal(seen, (1 << 26) - 1);
    assert_true(rn_strategy_has_noted_all(&strategy));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(on_a_real_kernel),
                                     cmocka_unit_test(on_a_large_rugged_space),
                                     cmocka_unit_test(every_allowed_variant_comes_once)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
