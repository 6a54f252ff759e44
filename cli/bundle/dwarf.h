/* The debug information in PTX. It is the compiler's own account of each kernel's parameters and of
 * their layout, after macros, typedefs and templates, so rein need not parse C++. */
#ifndef CLI_BUNDLE_DWARF_H
#define CLI_BUNDLE_DWARF_H

#include <stdint.h>

#include "pool.h"

enum {
  DWARF_ARRAY = 0x01,
  DWARF_CLASS = 0x02,
  DWARF_ENUM = 0x04,
  DWARF_PARAMETER = 0x05,
  DWARF_MEMBER = 0x0d,
  DWARF_POINTER = 0x0f,
  DWARF_REFERENCE = 0x10,
  DWARF_STRUCT = 0x13,
  DWARF_FUNCTION_TYPE = 0x15,
  DWARF_TYPEDEF = 0x16,
  DWARF_UNION = 0x17,
  DWARF_BASE_CLASS = 0x1c,
  DWARF_DIMENSION = 0x21,
  DWARF_NUMBER = 0x24,
  DWARF_CONST = 0x26,
  DWARF_ENUMERATOR = 0x28,
  DWARF_FUNCTION = 0x2e,
  DWARF_VARIABLE = 0x34,
  DWARF_VOLATILE = 0x35,
  DWARF_RESTRICT = 0x37,
  DWARF_RVALUE_REFERENCE = 0x42,
};

/* How a DWARF_NUMBER is encoded. */
enum { DWARF_BOOL = 2, DWARF_FLOAT = 4, DWARF_SIGNED = 5, DWARF_SIGNED_CHAR = 6 };

typedef struct dwarf_entry {
  uint64_t tag;
  const char *name, *symbol; /* "" if it has none */
  struct dwarf_entry *type, *child, *sibling;
  uint64_t size, encoding;
  uint64_t offset;    /* of a member, in bytes */
  uint64_t bit, bits; /* where a bit-field starts in its struct, and its width */
  uint64_t value;     /* of an enumerator, or a dimension's count */
  bool is_declaration;
  const struct c_type *translated[2]; /* for types.c */
} dwarf_entry;

/* Appends a pointer to each entry of `ptx`, which has none if it declares nothing. False if they
 * are damaged. */
bool dwarf_read(const char *ptx, bundle_list *entries);

#define DWARF_EACH_CHILD(item, parent)                                                             \
  for (dwarf_entry *item = (parent)->child; item; item = item->sibling)

#endif
