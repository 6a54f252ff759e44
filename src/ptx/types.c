#include "ptx/types.h"

#include <stdbool.h>
#include <string.h>

#define TYPE_INFO(name, spelling, kind, bytes) {#spelling, RN_TYPE_##kind, bytes},
const rn_type_info rn_types[RN_TYPE_COUNT] = {{"", RN_TYPE_OPAQUE, 0}, RN_PTX_TYPES(TYPE_INFO)};

const char *const rn_space_names[RN_SPACE_COUNT] = {"generic", "global", "const", "shared",
                                                    "local",   "param",  "reg",   "tex"};

static bool spells(const char *name, const char *word, size_t size) {
  return size && name[0] == word[0] && strncmp(name, word, size) == 0 && name[size] == '\0';
}

rn_type rn_type_named(const char *word, size_t size) {
  for (rn_type type = RN_NO_TYPE + 1; type < RN_TYPE_COUNT; type++)
    if (spells(rn_types[type].name, word, size)) return type;
  return RN_NO_TYPE;
}

rn_space rn_space_named(const char *word, size_t size) {
  for (rn_space space = RN_SPACE_GLOBAL; space < RN_SPACE_COUNT; space++)
    if (spells(rn_space_names[space], word, size)) return space;
  return RN_SPACE_GENERIC;
}
