/* The small pieces of src/base that no public call shows in full. */
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/ab_test.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/biased_lock.h"
#include "base/bulk_copy.h"
#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/workers.h"
#include "support/check.h"

static void truncation_keeps_whole_characters(void **state) {
  (void)state;
  const char *const expected[] = {
      "", "a", "a", "a\xc3\xa9", "a\xc3\xa9", "a\xc3\xa9", "a\xc3\xa9\xe2\x82\xac"};
  char text[8];
  for (size_t i = 0; i < RN_COUNT(expected); i++) {
    rn_format(text, i + 1, "a%s", "\xc3\xa9\xe2\x82\xac!");
    assert_string_equal(text, expected[i]);
  }
}

static void a_long_log_is_kept_whole_across_a_diversion(void **state) {
  (void)state;
  static char log[20000];
  memset(log, 'x', sizeof log - 1);
  rn_error_set(REIN_ERROR_NOT_FOUND, "outer");
  rn_error_slot slot;
  rn_error_divert(&slot);
  rn_error_set(REIN_ERROR_INVALID_PTX, "inner");
  rn_error_set_log(log);
  rn_error_prefix("%s: ", "input");
  rn_error_undivert(&slot);
  assert_string_equal(rein_last_error()->message, "outer");

  assert_fails(rn_error_adopt(&slot), REIN_ERROR_INVALID_PTX, "input: inner");
  assert_string_equal(rein_last_error_log(), log);
  assert_int_equal(strlen(rein_last_error()->log), sizeof rein_last_error()->log - 1);
  rn_error_set(REIN_ERROR_NOT_FOUND, "next");
  assert_string_equal(rein_last_error_log(), "");
}

static void sizes_that_overflow_are_refused(void **state) {
  (void)state;
  rn_arena arena = {0};
  int *items = NULL;
  size_t capacity = 0;
  assert_null(rn_alloc_array(SIZE_MAX / 2, 4));
  assert_null(rn_alloc_aligned(SIZE_MAX - 1, 64));
  assert_null(rn_arena_alloc(&arena, SIZE_MAX - 3));
  assert_false(RN_RESERVE(items, capacity, SIZE_MAX / 2));
}

static void a_bulk_copy_is_exact_at_any_alignment(void **state) {
  (void)state;
  uint8_t source[400], copy[400], expected[400];
  for (size_t i = 0; i < sizeof source; i++)
    source[i] = (uint8_t)(i % 251 + 1);
  for (size_t offset = 0; offset < 70; offset++) {
    for (size_t size = 0; size < 300; size += 13) {
      memcpy((uint8_t *)memset(expected, 0, sizeof expected) + offset, source + 5, size);
      rn_bulk_copy((uint8_t *)memset(copy, 0, sizeof copy) + offset, source + 5, size);
      assert_memory_equal(copy, expected, sizeof copy);
    }
  }
}

typedef struct tally {
  rn_biased_lock lock;
  unsigned count;
} tally;

/* Long runs by one thread bias the lock, and the others keep undoing that. */
static void count_up(void *argument, unsigned index) {
  tally *shared = argument;
  rn_hazard *hazard = rn_hazard_set(shared);
  if (hazard) rn_hazard_clear(hazard);
  for (unsigned i = 0; i < (index == 0 ? 1000000 : 200); i++) {
    if (index > 0) usleep(20);
    RN_BIASED_LOCKED(&shared->lock);
    shared->count++;
  }
}

static void a_biased_lock_excludes_whoever_it_is_biased_to(void **state) {
  (void)state;
  static tally shared;
  assert_ok(rn_process_use());
  rn_parallel(3, count_up, &shared);
  assert_int_equal(shared.count, 1000000 + 2 * 200);
}

#define TEAM 5

/* Returns only if all the calls are running at once. */
static void meet(void *arrived, unsigned index) {
  atomic_fetch_or((atomic_uint *)arrived, 1U << index);
  while (atomic_load((atomic_uint *)arrived) != (1U << TEAM) - 1)
    rn_thread_yield();
}

static void hold_a_meeting(void *meetings, unsigned index) {
  rn_parallel(TEAM, meet, (atomic_uint *)meetings + index);
}

static void parallel_calls_each_get_a_thread_and_may_nest(void **state) {
  (void)state;
  atomic_uint meetings[3] = {0};
  rn_parallel(RN_COUNT(meetings), hold_a_meeting, meetings);
  for (size_t i = 0; i < RN_COUNT(meetings); i++)
    assert_int_equal(meetings[i], (1U << TEAM) - 1);
}

static void count_call(void *calls, unsigned index) {
  ((unsigned *)calls)[index]++;
}

/* Calls this short are made by whichever of the caller and a worker comes to them first. */
static void each_parallel_call_is_made_once(void **state) {
  (void)state;
  unsigned calls[TEAM] = {0};
  for (unsigned round = 1; round <= 5000; round++) {
    rn_parallel(TEAM, count_call, calls);
    for (size_t i = 0; i < TEAM; i++)
      assert_int_equal(calls[i], round);
  }
}

/* How many of the rounds went to way 1. */
static unsigned play(rn_ab_test *trial, unsigned rounds, double cost_0, double cost_1) {
  unsigned ones = 0;
  while (rounds--) {
    unsigned way = rn_ab_test_pick(trial);
    rn_ab_test_record(trial, way, way ? cost_1 : cost_0);
    ones += way;
  }
  return ones;
}

static void an_ab_test_tries_both_ways_and_follows_the_faster(void **state) {
  (void)state;
  const unsigned set = RN_AB_TEST_RETRY;
  rn_ab_test trial = {0};
  assert_int_equal(play(&trial, 1, 2, 3), 0);
  assert_int_equal(play(&trial, 1, 2, 3), 1);
  assert_int_equal(play(&trial, set, 2, 3), 1);
  play(&trial, set, 2, 1); /* the slower way has become faster, unseen */
  assert_int_equal(play(&trial, set, 2, 1), set - 1);
  assert_int_equal(play(&trial, 2, 2, 5), 1); /* a way that slows is dropped at once */
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(truncation_keeps_whole_characters),
      cmocka_unit_test(a_long_log_is_kept_whole_across_a_diversion),
      cmocka_unit_test(sizes_that_overflow_are_refused),
      cmocka_unit_test(a_bulk_copy_is_exact_at_any_alignment),
      cmocka_unit_test(an_ab_test_tries_both_ways_and_follows_the_faster),
      cmocka_unit_test(a_biased_lock_excludes_whoever_it_is_biased_to),
      cmocka_unit_test(parallel_calls_each_get_a_thread_and_may_nest),
      cmocka_unit_test(each_parallel_call_is_made_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
