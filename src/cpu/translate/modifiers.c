#include "cpu/translate/modifiers.h"

#include "cpu/translate/translation.h"

#define EACH_UNTAKEN(i, d)                                                                         \
  RN_EACH_BIT (i, (uint32_t)(((uint64_t)1 << (d)->modifier_count) - 1) & ~(d)->attempt.taken)

static void take(rn_decoder *d, unsigned index) {
  d->attempt.taken |= 1U << index;
}

bool rn_is(const rn_decoder *d, const char *opcode) {
  return strcmp(d->words, opcode) == 0;
}

static bool is_among(const char *words, const char *word) {
  while (*words) {
    const char *letter = word;
    while (*letter && *letter == *words)
      letter++, words++;
    if (!*letter && (*words == ' ' || !*words)) return true;
    while (*words && *words++ != ' ') {
    }
  }
  return false;
}

bool rn_predates(const rn_decoder *d, int version) {
  return d->loader->module.version < version;
}

bool rn_take_any(rn_decoder *d, const char *words) {
  EACH_UNTAKEN (i, d) {
    if (!is_among(words, d->modifiers[i])) continue;
    take(d, i);
    return true;
  }
  return false;
}

bool rn_take(rn_decoder *d, const char *modifier) {
  return rn_take_any(d, modifier);
}

int rn_take_choice(rn_decoder *d, const rn_modifier *choices) {
  EACH_UNTAKEN (i, d) {
    const char *word = d->modifiers[i];
    for (const rn_modifier *choice = choices; choice->word; choice++) {
      if (choice->word[0] != word[0] || strcmp(choice->word, word) != 0) continue;
      take(d, i);
      return choice->meaning;
    }
  }
  while (choices->word)
    choices++;
  return choices->meaning;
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
  static const rn_modifier spaces[] = {
      {"global", RN_SPACE_GLOBAL},      {"shared", RN_SPACE_SHARED},
      {"shared::cta", RN_SPACE_SHARED}, {"param", RN_SPACE_PARAM},
      {"param::entry", RN_SPACE_PARAM}, {"param::func", RN_SPACE_PARAM},
      {"local", RN_SPACE_LOCAL},        {"const", RN_SPACE_CONST},
      {NULL, RN_SPACE_GENERIC}};
  return (rn_space)rn_take_choice(d, spaces);
}

unsigned rn_take_vector(rn_decoder *d) {
  return (unsigned)RN_TAKE_CHOICE_OR(d, 1, {"v2", 2}, {"v4", 4}, {"v8", 8});
}
