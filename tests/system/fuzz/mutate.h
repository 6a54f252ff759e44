/* Seeded changes to an input. */
#ifndef TEST_FUZZ_MUTATE_H
#define TEST_FUZZ_MUTATE_H

#include "target.h"

/* Appends to `mutant` a copy of `input` with one change. Text has a word or a line replaced, with
 * one of `donor` or with an awkward one, which often leaves it valid. */
void fuzz_mutate(rn_span input, rn_span donor, bool is_text, uint64_t *seed, rn_text *mutant);

#endif
