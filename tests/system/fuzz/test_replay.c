/* Each fuzzer's seeds and past findings, and a few seeded mutants of each, with any compiler. */
#include <stdlib.h>

#include "mutate.h"
#include "support/command.h"

typedef struct replay {
  const fuzz_target *target;
  unsigned inputs;
} replay;

/* The copy has no room after it, so that a sanitizer sees a read past the end. */
static void run_exact_copy(replay *self, rn_span input) {
  char *copy = malloc(RN_MAX(input.size, 1));
  FUZZ_REQUIRE(copy);
  memcpy(copy, input.data, input.size);
  fuzz_run(self->target, (rn_span){copy, input.size});
  free(copy);
  self->inputs++;
}

static void replay_seed(void *context, rn_span input) {
  replay *self = context;
  uint64_t seed = input.size;
  run_exact_copy(self, input);
  for (unsigned round = 0; round < (self->target->is_text ? 20 : 200); round++) {
    RN_AT_EXIT(rn_text_free) rn_text mutant = {0};
    fuzz_mutate(input, input, self->target->is_text, &seed, &mutant);
    run_exact_copy(self, (rn_span){rn_text_string(&mutant), mutant.size});
  }
}

static void every_target_keeps_its_promises(void **state) {
  (void)state;
  for (const fuzz_target *target = fuzz_targets; target->name; target++) {
    replay self = {target, 0};
    fuzz_each_seed(target, replay_seed, &self);
    print_message("%s: %u inputs\n", target->name, self.inputs);
    assert_true(self.inputs > 100);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(every_target_keeps_its_promises)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
