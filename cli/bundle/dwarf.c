#include "dwarf.h"

#include <stdlib.h>
#include <string.h>

enum {
  AT_NAME = 0x03,
  AT_BYTE_SIZE = 0x0b,
  AT_BIT_OFFSET = 0x0c,
  AT_BIT_SIZE = 0x0d,
  AT_CONST_VALUE = 0x1c,
  AT_UPPER_BOUND = 0x2f,
  AT_COUNT = 0x37,
  AT_MEMBER_LOCATION = 0x38,
  AT_DECLARATION = 0x3c,
  AT_ENCODING = 0x3e,
  AT_TYPE = 0x49,
  AT_DATA_BIT_OFFSET = 0x6b,
  AT_LINKAGE_NAME = 0x6e,
  AT_MIPS_LINKAGE_NAME = 0x2007,
};

enum {
  FORM_ADDRESS = 0x01,
  FORM_BLOCK2 = 0x03,
  FORM_BLOCK4 = 0x04,
  FORM_DATA2 = 0x05,
  FORM_DATA4 = 0x06,
  FORM_DATA8 = 0x07,
  FORM_STRING = 0x08,
  FORM_BLOCK = 0x09,
  FORM_BLOCK1 = 0x0a,
  FORM_DATA1 = 0x0b,
  FORM_FLAG = 0x0c,
  FORM_SIGNED = 0x0d,
  FORM_UNSIGNED = 0x0f,
  FORM_SECTION_REFERENCE = 0x10,
  FORM_REFERENCE4 = 0x13,
  FORM_SECTION_OFFSET = 0x17,
  FORM_EXPRESSION = 0x18,
  FORM_PRESENT = 0x19,
};

enum { OP_PLUS_CONSTANT = 0x23, MOST_DEPTH = 1024 };

/* Reading past the end gives zeros, and sets `failed`. */
typedef struct cursor {
  const uint8_t *at, *end;
  bool failed;
} cursor;

static cursor take(cursor *from, uint64_t size) {
  from->failed |= size > (uint64_t)(from->end - from->at);
  cursor part = {from->at, from->failed ? from->at : from->at + size, from->failed};
  from->at = from->failed ? from->end : part.end;
  return part;
}

static uint64_t read_fixed(cursor *from, size_t size) {
  uint64_t value = 0;
  cursor bytes = take(from, size);
  memcpy(&value, bytes.at, (size_t)(bytes.end - bytes.at));
  return value;
}

static uint64_t read_leb128(cursor *from, bool is_signed) {
  uint64_t value = 0, byte;
  size_t shift = 0;
  do {
    byte = read_fixed(from, 1);
    if (shift < 64) value |= (byte & 0x7f) << shift;
    shift += 7;
  } while (byte & 0x80);
  return is_signed && shift < 64 && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

/* The bytes of a section's lines, such as ".b8 1,2". A label stands for an offset that only ptxas
 * knows, and becomes 0 or what is added to it. */
static cursor assemble(bundle_pool *pool, const char *ptx, const char *name) {
  bundle_list bytes = BUNDLE_LIST(pool);
  const char *at = ptx;
  while ((at = strstr(at, ".section"))) {
    at += strlen(".section");
    at += strspn(at, " \t");
    if (strncmp(at, name, strlen(name)) == 0) break;
  }
  for (; at && *at && *at != '}'; at += strcspn(at, "\n"), at += strspn(at, " \t\r\n")) {
    char *end;
    size_t size = strncmp(at, ".b", 2) == 0 ? strtoul(at + 2, &end, 10) / 8 : 0;
    if (size == 0 || size > sizeof(uint64_t)) continue;
    for (at = end;; at++) {
      size_t length = strcspn(at, ",/\n");
      const char *sum = memchr(at, '+', length);
      uint64_t value = strtoull(sum ? sum : at, NULL, 0);
      bundle_append(&bytes, &value, size);
      if (*(at += length) != ',') break;
    }
  }
  return (cursor){(uint8_t *)bytes.data, (uint8_t *)bytes.data + bytes.size, false};
}

typedef struct abbreviation {
  uint64_t tag;
  bool has_children;
  cursor attributes;
} abbreviation;

/* Compilers number them from 1, in order. */
static bool read_abbreviations(cursor from, bundle_list *list) {
  for (uint64_t code; (code = read_leb128(&from, false));) {
    if (code != BUNDLE_COUNT(*list, abbreviation) + 1) return false;
    uint64_t tag = read_leb128(&from, false), has_children = read_fixed(&from, 1);
    BUNDLE_ADD(list, abbreviation, tag, has_children != 0, from);
    while (read_leb128(&from, false))
      read_leb128(&from, false);
    read_leb128(&from, false);
  }
  return true;
}

typedef struct attribute {
  uint64_t number;
  const char *text;
} attribute;

/* The only expression of interest is a member's offset. */
static attribute read_block(cursor *from, uint64_t size) {
  cursor block = take(from, size);
  return (attribute){read_fixed(&block, 1) == OP_PLUS_CONSTANT ? read_leb128(&block, false) : 0,
                     ""};
}

static attribute read_attribute(cursor *from, uint64_t form, uint64_t version) {
  switch (form) {
  case FORM_DATA1:
  case FORM_FLAG: return (attribute){read_fixed(from, 1), ""};
  case FORM_DATA2: return (attribute){read_fixed(from, 2), ""};
  case FORM_DATA4:
  case FORM_REFERENCE4:
  case FORM_SECTION_OFFSET: return (attribute){read_fixed(from, 4), ""};
  case FORM_ADDRESS:
  case FORM_DATA8: return (attribute){read_fixed(from, 8), ""};
  case FORM_SECTION_REFERENCE: return (attribute){read_fixed(from, version == 2 ? 8 : 4), ""};
  case FORM_SIGNED:
  case FORM_UNSIGNED: return (attribute){read_leb128(from, form == FORM_SIGNED), ""};
  case FORM_PRESENT: return (attribute){1, ""};
  case FORM_BLOCK1: return read_block(from, read_fixed(from, 1));
  case FORM_BLOCK2: return read_block(from, read_fixed(from, 2));
  case FORM_BLOCK4: return read_block(from, read_fixed(from, 4));
  case FORM_BLOCK:
  case FORM_EXPRESSION: return read_block(from, read_leb128(from, false));
  case FORM_STRING: /* a NUL follows the section */
    return (attribute){0, (const char *)take(from, strlen((const char *)from->at) + 1).at};
  default: from->failed = true; return (attribute){0, ""};
  }
}

/* An entry, with its place in the section and that of its type. */
typedef struct placed {
  uint64_t at, type_at;
  dwarf_entry *entry;
} placed;

typedef struct reader {
  bundle_list abbreviations, places;
  const uint8_t *section;
  uint64_t unit_at, version;
} reader;

static void read_entry(const reader *self, cursor *from, cursor attributes, placed *made) {
  dwarf_entry *entry = made->entry;
  bool counts_from_top = false;
  for (uint64_t name; (name = read_leb128(&attributes, false));) {
    uint64_t form = read_leb128(&attributes, false);
    attribute got = read_attribute(from, form, self->version);
    counts_from_top |= name == AT_BIT_OFFSET;
    switch (name) {
    case AT_NAME: entry->name = got.text; break;
    case AT_LINKAGE_NAME:
    case AT_MIPS_LINKAGE_NAME: entry->symbol = got.text; break;
    case AT_BYTE_SIZE: entry->size = got.number; break;
    case AT_ENCODING: entry->encoding = got.number; break;
    case AT_MEMBER_LOCATION: entry->offset = got.number; break;
    case AT_BIT_OFFSET:
    case AT_DATA_BIT_OFFSET: entry->bit = got.number; break;
    case AT_BIT_SIZE: entry->bits = got.number; break;
    case AT_CONST_VALUE:
    case AT_COUNT: entry->value = got.number; break;
    case AT_UPPER_BOUND: entry->value = got.number + 1; break;
    case AT_DECLARATION: entry->is_declaration = got.number; break;
    case AT_TYPE: made->type_at = got.number + (form == FORM_REFERENCE4 ? self->unit_at : 0); break;
    default: break;
    }
  }
  if (counts_from_top) entry->bit = 8 * (entry->offset + entry->size) - entry->bit - entry->bits;
}

static bool read_unit(reader *self, cursor unit) {
  dwarf_entry *root, **next[MOST_DEPTH] = {&root};
  size_t depth = 0;
  self->version = read_fixed(&unit, 2);
  take(&unit, 5); /* the offset of the abbreviations, and the size of an address */
  if (self->version < 2 || self->version > 4) return false;
  while (unit.at < unit.end) {
    placed made = {.at = (uint64_t)(unit.at - self->section)};
    uint64_t code = read_leb128(&unit, false);
    if (code == 0) {
      depth -= depth > 0;
      continue;
    }
    if (code > BUNDLE_COUNT(self->abbreviations, abbreviation) || depth + 1 == MOST_DEPTH)
      return false;
    const abbreviation *shape = (abbreviation *)self->abbreviations.data + code - 1;
    dwarf_entry *entry = made.entry = bundle_alloc(self->places.pool, sizeof *entry);
    *entry = (dwarf_entry){.tag = shape->tag, .name = "", .symbol = ""};
    read_entry(self, &unit, shape->attributes, &made);
    bundle_append(&self->places, &made, sizeof made);
    *next[depth] = entry;
    next[depth] = &entry->sibling;
    if (shape->has_children) next[++depth] = &entry->child;
  }
  return !unit.failed;
}

static int compare_places(const void *a, const void *b) {
  uint64_t left = ((const placed *)a)->at, right = ((const placed *)b)->at;
  return (left > right) - (left < right);
}

bool dwarf_read(const char *ptx, bundle_list *entries) {
  bundle_pool *pool = entries->pool;
  cursor info = assemble(pool, ptx, ".debug_info");
  reader self = {BUNDLE_LIST(pool), BUNDLE_LIST(pool), info.at, 0, 0};
  if (!read_abbreviations(assemble(pool, ptx, ".debug_abbrev"), &self.abbreviations)) return false;
  while (info.at < info.end) {
    self.unit_at = (uint64_t)(info.at - self.section);
    uint64_t size = read_fixed(&info, 4);
    if (!read_unit(&self, take(&info, size))) return false;
  }
  BUNDLE_EACH(placed, item, self.places) {
    const placed *type = bsearch(&(placed){.at = item->type_at}, self.places.data,
                                 BUNDLE_COUNT(self.places, placed), sizeof *type, compare_places);
    item->entry->type = type ? type->entry : NULL;
    bundle_append(entries, &item->entry, sizeof(dwarf_entry *));
  }
  return true;
}
