/* Seeded schedules, and verdicts on races that must not depend on the schedule. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "private.h"

#define TICKET "atom.add.u32 %r0, [%mem], 1;"
#define ACTORS 6
#define STEPS 3
#define PROGRAMS 150

static void use_seed(unsigned seed) {
  char text[16];
  snprintf(text, sizeof text, "%u", seed);
  setenv("REIN_CPU_SEED", text, 1);
}

static void assert_shuffled(snippet code) {
  static uint32_t first[SNIPPET_THREADS];
  const size_t count = (size_t)code.threads * code.blocks, size = count * sizeof *first;
  use_seed(1);
  assert_ok(run_privately(code));
  memcpy(first, ran.results, size);
  assert_ok(run_privately(code));
  assert_memory_equal(first, ran.results, size);
  use_seed(2);
  assert_ok(run_privately(code));
  assert_memory_not_equal(first, ran.results, size);
  memset(first, 0, size);
  for (size_t i = 0; i < count; i++)
    assert_int_equal(first[ran.results[i] % count]++, 0);
}

static void a_seed_shuffles_blocks_and_warps_the_same_way_each_time(void **state) {
  (void)state;
  assert_shuffled((snippet){TICKET, .threads = 1, .blocks = 700});
  assert_shuffled((snippet){TICKET, .threads = 512, .blocks = 1});
  setenv("REIN_CPU_SEED", "x", 1);
  assert_stops(INVALID_VALUE, "REIN_CPU_SEED is \"x\"", "");
}

static void blocks_that_wait_for_earlier_ones_finish_with_any_seed(void **state) {
  (void)state;
  setenv("REIN_CPU_TIME_LIMIT", "60", 1);
  use_seed(3);
  assert_runs("L: ld.acquire.gpu.u32 %r0, [%mem]; setp.ne.u32 %p0, %r0, %b; @%p0 bra L;"
              "red.release.gpu.add.u32 [%mem], 1;",
              .blocks = 600);
  assert_results(600, g);
}

/* Each actor waits for some of the earlier ones, uses three words, and raises its own flag. */
typedef struct actor {
  unsigned awaited;
  unsigned word[STEPS];
  enum { READ, WRITE, ADD } action[STEPS];
} actor;

static unsigned draw(uint64_t *state, unsigned choices) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (unsigned)(*state >> 33) % choices;
}

static bool has_race(const actor *actors) {
  unsigned before[ACTORS] = {0};
  for (unsigned a = 0; a < ACTORS; a++) {
    for (unsigned b = 0; b < a; b++)
      if (actors[a].awaited >> b & 1) before[a] |= before[b] | 1U << b;
    for (unsigned b = 0; b < a; b++)
      for (unsigned i = 0; i < STEPS * STEPS && !(before[a] >> b & 1); i++) {
        const unsigned one = actors[a].action[i / STEPS], other = actors[b].action[i % STEPS];
        if (actors[a].word[i / STEPS] == actors[b].word[i % STEPS] &&
            (one != other || one == WRITE))
          return true;
      }
  }
  return false;
}

static void write_actor(rn_text *text, const actor *self, unsigned index, unsigned spacing) {
  static const char *const accesses[] = {"ld.u32 %r1,", "st.u32", "red.add.u32"};
  rn_text_printf(text, "setp.ne.u32 %%p0, %%g, %u; @%%p0 bra N%u;", index * spacing, index);
  for (unsigned b = 0; b < index; b++)
    if (self->awaited >> b & 1)
      rn_text_printf(text,
                     "W%u_%u: ld.acquire.gpu.u32 %%r1, [%%mem+%u]; setp.eq.u32 %%p0, %%r1, 0;"
                     "@%%p0 bra W%u_%u;",
                     index, b, 64 + 4 * b, index, b);
  for (unsigned i = 0; i < STEPS; i++) {
    rn_text_printf(text, "%s [%%mem+%u]", accesses[self->action[i]], 4 * self->word[i]);
    if (self->action[i] != READ) rn_text_printf(text, ", %u", 1000 << (index * STEPS + i));
    rn_text_printf(text, "; add.u32 %%r0, %%r0, %%r1;");
  }
  rn_text_printf(text, "st.release.gpu.u32 [%%mem+%u], 1; N%u:", 64 + 4 * index, index);
}

static void random_programs_get_the_models_verdict_in_any_schedule(void **state) {
  (void)state;
  setenv("REIN_CPU_CHECK", "global-races", 1);
#ifdef __SANITIZE_THREAD__
  setenv("REIN_CPU_THREADS", "1", 1); /* or TSan would report the races that are planted */
#endif
  uint64_t random = 1;
  unsigned racy = 0;
  for (unsigned n = 0; n < PROGRAMS; n++) {
    RN_AT_EXIT(rn_text_free) rn_text text = {0};
    actor actors[ACTORS];
    const unsigned spacing = 1U << draw(&random, 7); /* as lanes, warps or blocks */
    for (unsigned a = 0; a < ACTORS; a++) {
      actors[a].awaited = draw(&random, 64);
      actors[a].awaited |= draw(&random, 64);
      for (unsigned i = 0; i < STEPS; i++) {
        actors[a].word[i] = draw(&random, 5);
        actors[a].action[i] = draw(&random, 2) ? READ : draw(&random, 2) ? WRITE : ADD;
      }
      write_actor(&text, &actors[a], a, spacing);
    }
    racy += has_race(actors);
    for (unsigned seed = 0; seed < 3; seed++) {
      use_seed(seed * n);
      assert_int_equal(run_privately((snippet){rn_text_string(&text), .threads = 64, .blocks = 6}),
                       has_race(actors) ? REIN_ERROR_LAUNCH_FAILED : REIN_OK);
    }
  }
  assert_in_range(racy, PROGRAMS / 4, PROGRAMS * 3 / 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SWITCH_TEST(a_seed_shuffles_blocks_and_warps_the_same_way_each_time),
      SWITCH_TEST(blocks_that_wait_for_earlier_ones_finish_with_any_seed),
      SWITCH_TEST(random_programs_get_the_models_verdict_in_any_schedule),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
