#include "definitions.h"

#include <inttypes.h>
#include <string.h>

#include "names.h"

typedef struct definition {
  const char *key, *name;
} definition;

static const char *find(const bundle_definitions *self, const char *key) {
  BUNDLE_EACH(definition, known, self->known) {
    if (strcmp(known->key, key) == 0) return known->name;
  }
  return NULL;
}

const char *bundle_claim_global(bundle_definitions *self, const char *name) {
  bundle_pool *pool = self->scope.pool;
  const char *identifier = bundle_identifier(pool, name);
  return bundle_claim(
      &self->scope, bundle_format(pool, "%s_%s", self->prefix, *identifier ? identifier : "type"));
}

const char *bundle_define_record(bundle_definitions *self, const char *name, bool is_union,
                                 uint64_t size, const bundle_list *members,
                                 const c_layout *layout) {
  const char *keyword = is_union ? "union" : "struct";
  const char *key = bundle_format(self->scope.pool, "%s %s %s", keyword, name, layout->lines);
  if (find(self, key)) return find(self, key);
  name = bundle_claim_global(self, name);
  BUNDLE_ADD(&self->known, definition, key, name);
  bundle_print(&self->text, "%stypedef %s %s {\n%s} %s;\n%s",
               layout->is_packed ? "#pragma pack(push, 1)\n" : "", keyword, name, layout->lines,
               name, layout->is_packed ? "#pragma pack(pop)\n" : "");
  bundle_print(&self->text, "static_assert(sizeof(%s) == %" PRIu64 ", \"as on the device\");\n\n",
               name, size);
  BUNDLE_EACH(c_member, member, *members) {
    if (*member->name && member->bit && !member->bits)
      bundle_print(&self->asserts,
                   "static_assert(offsetof(%s, %s) == %" PRIu64 ", \"as on the device\");\n", name,
                   member->name, member->bit / 8);
  }
  return name;
}

bool bundle_enum_is_signed(const dwarf_entry *entry) {
  bool is_signed = entry->size >= sizeof(int);
  DWARF_EACH_CHILD(item, entry) {
    if ((int64_t)item->value < 0) return true;
    is_signed &= entry->size > sizeof(int) || item->value <= INT32_MAX;
  }
  return is_signed;
}

static bool fits_int(const dwarf_entry *entry) {
  DWARF_EACH_CHILD(item, entry) {
    if ((int64_t)item->value != (int32_t)item->value) return false;
  }
  return true;
}

static const char *last_part(const char *name) {
  const char *colon = strrchr(name, ':');
  return colon ? colon + 1 : name;
}

/* C's enumerators are ints, so larger values are macros. */
static const char *write_enumerators(bundle_definitions *self, const dwarf_entry *entry,
                                     const char *type, const char *own_name) {
  bundle_pool *pool = self->scope.pool;
  bundle_list text = BUNDLE_LIST(pool);
  DWARF_EACH_CHILD(item, entry) {
    const char *name = bundle_claim_global(
        self, bundle_format(pool, "%s_%s", own_name, last_part(bundle_readable(pool, item->name))));
    if (fits_int(entry))
      bundle_print(&text, "  %s = %" PRId64 ",\n", name, (int64_t)item->value);
    else
      bundle_print(&text, "#define %s ((%s)0x%" PRIx64 ")\n", name, type, item->value);
  }
  return text.data;
}

const char *bundle_define_enum(bundle_definitions *self, const dwarf_entry *entry,
                               const char *integer) {
  bundle_pool *pool = self->scope.pool;
  const char *own_name = bundle_readable(pool, entry->name);
  bundle_list key = BUNDLE_LIST(pool);
  bundle_print(&key, "enum %s %s", own_name, integer);
  DWARF_EACH_CHILD(item, entry) {
    bundle_print(&key, " %s=%" PRIu64, item->name, item->value);
  }
  if (find(self, key.data)) return find(self, key.data);
  const char *name = bundle_claim_global(self, own_name);
  const char *items = write_enumerators(self, entry, name, own_name);
  BUNDLE_ADD(&self->known, definition, key.data, name);
  if (!entry->child || !fits_int(entry))
    bundle_print(&self->text, "typedef %s %s;\n%s\n", integer, name, items);
  else if (entry->size == sizeof(int))
    bundle_print(&self->text, "typedef enum %s {\n%s} %s;\n\n", name, items, name);
  else
    bundle_print(&self->text, "typedef %s %s;\nenum {\n%s};\n\n", integer, name, items);
  return name;
}
