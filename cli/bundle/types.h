/* Finding the C type that stands for a kernel's. */
#ifndef CLI_BUNDLE_TYPES_H
#define CLI_BUNDLE_TYPES_H

#include "definitions.h"

typedef struct bundle_types {
  bundle_definitions definitions;
  bundle_list stored;  /* the types of what pointers and variables hold */
  const char *refusal; /* why the latest translation failed */
  int depth;
} bundle_types;

/* NULL, with a `refusal` that follows "it is", if C cannot express the parameter. */
const c_type *bundle_translate_parameter(bundle_types *self, dwarf_entry *type);

/* Defines those of the `stored` types that C can express, so that the host can fill buffers. */
void bundle_translate_stored(bundle_types *self);

#endif
