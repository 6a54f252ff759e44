/* An instruction's modifiers, without their dots. Each can be taken once. */
#ifndef RN_CPU_TRANSLATE_MODIFIERS_H
#define RN_CPU_TRANSLATE_MODIFIERS_H

#include "cpu/translate/instruction_set.h"

bool rn_is(const rn_decoder *d, const char *opcode);
bool rn_take(rn_decoder *d, const char *modifier);

/* Whether the module's PTX is older than `version` (14 for 1.4), which made a modifier necessary.
 */
bool rn_predates(const rn_decoder *d, int version);

/* Takes the first modifier that is among `words`, such as "ca cg", where any means the same. */
bool rn_take_any(rn_decoder *d, const char *words);

/* Takes the first modifier that is among the choices, and gives the meaning written beside it:
 *
 *   int part = RN_TAKE_CHOICE(d, {"lo", RN_LOW}, {"hi", RN_HIGH});
 *
 * If there is none, this gives RN_ABSENT, and RN_TAKE_CHOICE_OR gives `otherwise`. */
#define RN_TAKE_CHOICE(d, ...) RN_TAKE_CHOICE_OR(d, RN_ABSENT, __VA_ARGS__)
#define RN_TAKE_CHOICE_OR(d, otherwise, ...)                                                       \
  rn_take_choice(d, (const rn_modifier[]){__VA_ARGS__, {NULL, (int)(otherwise)}})
#define RN_ABSENT (-1)

typedef struct rn_modifier {
  const char *word;
  int meaning;
} rn_modifier;

/* `choices` ends with a NULL word, whose meaning is given if there is no other. */
int rn_take_choice(rn_decoder *d, const rn_modifier *choices);

/* Takes the first that starts with `prefix`, and gives the rest of it; NULL if there is none. */
const char *rn_take_prefixed(rn_decoder *d, const char *prefix);

/* These take the first of their kind, or give RN_NO_TYPE, RN_SPACE_GENERIC and 1. */
rn_type rn_take_type(rn_decoder *d);
rn_space rn_take_space(rn_decoder *d);
unsigned rn_take_vector(rn_decoder *d);

#endif
