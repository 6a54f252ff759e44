#include "spelling.h"

#include <inttypes.h>

#include "names.h"

static const char *with_dimensions(bundle_pool *pool, const dwarf_entry *array, const char *name) {
  if (*name == '*') name = bundle_format(pool, "(%s)", name);
  DWARF_EACH_CHILD(dimension, array) {
    name = bundle_format(pool, "%s[%" PRIu64 "]", name, dimension->value);
  }
  return name;
}

/* The constness of a pointer itself means nothing to the caller, and is left out. */
const char *bundle_spell(bundle_pool *pool, const dwarf_entry *type, const char *name) {
  bool is_const = false;
  for (int depth = 0; type && !*type->name && depth < BUNDLE_MOST_NESTING;
       depth++, type = type->type) {
    switch (type->tag) {
    case DWARF_CONST: is_const = true; break;
    case DWARF_POINTER:
      is_const = false;
      name = bundle_format(pool, "*%s", name);
      break;
    case DWARF_REFERENCE:
    case DWARF_RVALUE_REFERENCE: name = bundle_format(pool, "&%s", name); break;
    case DWARF_FUNCTION_TYPE: name = bundle_format(pool, "(%s)(...)", name); break;
    case DWARF_ARRAY: name = with_dimensions(pool, type, name); break;
    default: break;
    }
  }
  return bundle_format(pool, "%s%s%s%s", is_const ? "const " : "",
                       type ? bundle_readable(pool, type->name) : "void",
                       *name && *name != '[' ? " " : "", name);
}
