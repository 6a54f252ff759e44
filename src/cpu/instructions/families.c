#include "cpu/translate/decoder.h"

#define FAMILY(name) extern const rn_family rn_##name##_family;
#include "cpu/instructions/families.def"
#undef FAMILY

#define FAMILY(name) &rn_##name##_family,
const rn_family *const rn_families[] = {
#include "cpu/instructions/families.def"
    NULL};
