/* Types as CUDA C spells them, for comments and messages. */
#ifndef CLI_BUNDLE_SPELLING_H
#define CLI_BUNDLE_SPELLING_H

#include "dwarf.h"

/* Deeper types are taken for damaged ones. */
#define BUNDLE_MOST_NESTING 64

/* Such as "const float *x". `name` may be "". */
const char *bundle_spell(bundle_pool *pool, const dwarf_entry *type, const char *name);

#endif
