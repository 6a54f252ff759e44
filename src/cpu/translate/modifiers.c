/* Taking an instruction's modifiers. */
#include "cpu/translate/translation.h"

#define EACH_UNTAKEN(i, d)                                                                         \
  RN_EACH_BIT (i, (uint32_t)(((uint64_t)1 << (d)->modifier_count) - 1) & ~(d)->attempt.taken)

static void take(rn_decoder *d, unsigned index) {
  d->attempt.taken |= 1U << index;
}

bool rn_is(const rn_decoder *d, const char *opcode) {
  return strcmp(d->words, opcode) == 0;
}

static int position_in(const char *choices, const char *word) {
  for (int position = 0; *choices; position++) {
    const char *letter = word;
    while (*letter && *letter == *choices)
      letter++, choices++;
    if (!*letter && (*choices == ' ' || !*choices)) return position;
    while (*choices && *choices++ != ' ') {
    }
  }
  return -1;
}

int rn_take_choice(rn_decoder *d, const char *choices) {
  EACH_UNTAKEN (i, d) {
    int position = position_in(choices, d->modifiers[i]);
    if (position < 0) continue;
    take(d, i);
    return position;
  }
  return -1;
}

bool rn_take(rn_decoder *d, const char *modifier) {
  return rn_take_choice(d, modifier) >= 0;
}

const char *rn_take_prefixed(rn_decoder *d, const char *prefix) {
  EACH_UNTAKEN (i, d) {
    if (strncmp(d->modifiers[i], prefix, strlen(prefix)) != 0) continue;
    take(d, i);
    return d->modifiers[i] + strlen(prefix);
  }
  return NULL;
}

rn_type rn_take_type(rn_decoder *d) {
  EACH_UNTAKEN (i, d) {
    rn_type type = rn_type_named(d->modifiers[i], strlen(d->modifiers[i]));
    if (!type) continue;
    take(d, i);
    return type;
  }
  return RN_NO_TYPE;
}

rn_space rn_take_space(rn_decoder *d) {
  static const rn_space spaces[] = {RN_SPACE_GENERIC, RN_SPACE_GLOBAL, RN_SPACE_SHARED,
                                    RN_SPACE_PARAM,   RN_SPACE_LOCAL,  RN_SPACE_CONST,
                                    RN_SPACE_SHARED,  RN_SPACE_PARAM,  RN_SPACE_PARAM};
  return spaces[1 + rn_take_choice(
                        d, "global shared param local const shared::cta param::entry param::func")];
}

unsigned rn_take_vector(rn_decoder *d) {
  return 1U << (1 + rn_take_choice(d, "v2 v4 v8"));
}
