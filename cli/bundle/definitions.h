/* The structs, unions and enums that a bundle's header defines. */
#ifndef CLI_BUNDLE_DEFINITIONS_H
#define CLI_BUNDLE_DEFINITIONS_H

#include "dwarf.h"
#include "layout.h"

typedef struct bundle_definitions {
  const char *prefix;
  bundle_list scope;   /* of the header */
  bundle_list text;    /* each after those that it needs */
  bundle_list asserts; /* of the members' offsets */
  bundle_list known;
} bundle_definitions;

/* The bundle's prefix and then `name`, taken in the header's scope. */
const char *bundle_claim_global(bundle_definitions *self, const char *name);

/* Each gives the type's name. A type that two sources share is defined once. */
const char *bundle_define_record(bundle_definitions *self, const char *name, bool is_union,
                                 uint64_t size, const bundle_list *members, const c_layout *layout);
const char *bundle_define_enum(bundle_definitions *self, const dwarf_entry *entry,
                               const char *integer);

/* Whether an enum's values need a sign. */
bool bundle_enum_is_signed(const dwarf_entry *entry);

#endif
