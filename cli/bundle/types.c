/* A handle has the size and alignment of a pointer. So a struct that is passed by value has a
 * rein_buffer in the place of each pointer, and its layout stays the kernel's. rein sees no struct
 * that lies in device memory, nor which member of a union is in use, so those have addresses. */
#include "types.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include <rein/args.h>

#include "names.h"
#include "spelling.h"

#define MOST_BYTES ((uint64_t)1 << 40)

/* What the compiler calls a base class among the members. */
#define BASE_CLASS "__b_"

typedef enum pointers { AS_HANDLES, AS_ADDRESSES } pointers;

typedef struct known_type {
  const char *spellings, *name, *maker, *handle_kind;
  uint64_t size;
} known_type;

static const known_type pointer = {"", "rein_buffer", "rein_arg_buffer", "REIN_ARG_BUFFER", 8};
static const known_type known_types[] = {
    {"cudaTextureObject_t CUtexObject", "rein_texture", "rein_arg_texture", "REIN_ARG_TEXTURE", 8},
    {"cudaSurfaceObject_t CUsurfObject", "rein_surface", "rein_arg_surface", "REIN_ARG_SURFACE", 8},
    {"__half", "rein_f16", "rein_arg_f16", NULL, 2},
    {"__nv_bfloat16", "rein_bf16", "rein_arg_bf16", NULL, 2},
    {"size_t", "size_t", "rein_arg_uint", NULL, 8},
    {"ptrdiff_t", "ptrdiff_t", "rein_arg_int", NULL, 8},
    {"int32_t", "int32_t", "rein_arg_int", NULL, 4},
    {"uint32_t", "uint32_t", "rein_arg_uint", NULL, 4},
};

static const c_type *translate(bundle_types *self, dwarf_entry *type, pointers mode,
                               const char *hint);

static bundle_pool *pool_of(const bundle_types *self) {
  return self->stored.pool;
}

static const c_type *refuse(bundle_types *self, const char *why) {
  self->refusal = why;
  return NULL;
}

static c_type *new_type(bundle_types *self, const char *name, uint64_t size, const char *maker) {
  c_type *made = bundle_alloc(pool_of(self), sizeof *made);
  *made = (c_type){.name = name,
                   .size = size,
                   .alignment = size,
                   .maker = maker,
                   .handles = BUNDLE_LIST(pool_of(self))};
  return made;
}

static const c_type *from_known(bundle_types *self, const known_type *known, pointers mode) {
  c_type *made = new_type(self, known->name, known->size, known->maker);
  made->has_addresses = known->handle_kind && mode == AS_ADDRESSES;
  if (made->has_addresses)
    made->name = "uint64_t";
  else if (known->handle_kind)
    BUNDLE_ADD(&made->handles, c_handle, "", known->handle_kind);
  return made;
}

static bool is_alias(const dwarf_entry *type) {
  return type->tag == DWARF_TYPEDEF || type->tag == DWARF_CONST || type->tag == DWARF_VOLATILE ||
         type->tag == DWARF_RESTRICT;
}

static dwarf_entry *without_aliases(dwarf_entry *type) {
  for (int depth = 0; type && is_alias(type) && depth < BUNDLE_MOST_NESTING; depth++)
    type = type->type;
  return type;
}

/* Sized names, since the host's long may be shorter than the device's. */
static c_type *from_integer(bundle_types *self, uint64_t size, bool is_signed) {
  if (size != 1 && size != 2 && size != 4 && size != 8) {
    self->refusal = "an integer of more than 64 bits";
    return NULL;
  }
  const char *name = size == sizeof(int) ? is_signed ? "int" : "unsigned"
                                         : bundle_format(pool_of(self), "%sint%d_t",
                                                         is_signed ? "" : "u", 8 * (int)size);
  return new_type(self, name, size, is_signed ? "rein_arg_int" : "rein_arg_uint");
}

static const c_type *from_number(bundle_types *self, const dwarf_entry *type) {
  if (type->encoding == DWARF_BOOL) return new_type(self, "bool", 1, "rein_arg_uint");
  if (strcmp(type->name, "char") == 0) return new_type(self, "char", 1, "rein_arg_int");
  if (type->encoding != DWARF_FLOAT)
    return from_integer(self, type->size,
                        type->encoding == DWARF_SIGNED || type->encoding == DWARF_SIGNED_CHAR);
  if (type->size == 4) return new_type(self, "float", 4, "rein_arg_f32");
  if (type->size == 8) return new_type(self, "double", 8, "rein_arg_f64");
  return refuse(self, "a floating-point type that C11 lacks");
}

static bool is_unnamed(const bundle_types *self, const dwarf_entry *type) {
  const char *name = bundle_readable(pool_of(self), type->name), *last = strrchr(name, ':');
  if (last && !strchr(last, '>')) name = last + 1;
  return !*name || bundle_starts_with_any(name, "{unnamed") ||
         (bundle_starts_with_any(name, "__C __E") && isdigit((unsigned char)name[3]));
}

static const c_type *from_enum(bundle_types *self, const dwarf_entry *type, const char *hint) {
  dwarf_entry named = *type;
  if (is_unnamed(self, type)) named.name = hint;
  c_type *made = from_integer(self, type->size, bundle_enum_is_signed(type));
  if (made) made->name = bundle_define_enum(&self->definitions, &named, made->name);
  return made;
}

static const c_type *from_pointer(bundle_types *self, dwarf_entry *type, pointers mode) {
  const dwarf_entry *target = without_aliases(type->type);
  if (target && target->tag == DWARF_FUNCTION_TYPE) return refuse(self, "a pointer to a function");
  bundle_append(&self->stored, &type->type, sizeof(dwarf_entry *));
  return from_known(self, &pointer, mode);
}

static bool add_handles(bundle_types *self, c_type *whole, const c_type *part, const char *path) {
  BUNDLE_EACH(c_handle, handle, part->handles) {
    BUNDLE_ADD(&whole->handles, c_handle, bundle_format(pool_of(self), "%s%s", path, handle->path),
               handle->kind);
  }
  whole->has_addresses |= part->has_addresses;
  return BUNDLE_COUNT(whole->handles, c_handle) <= REIN_MAX_ARGS ||
         refuse(self, "made of more pointers than a launch can track");
}

static const c_type *array_of(bundle_types *self, const c_type *item, const dwarf_entry *dimension,
                              int depth) {
  if (!item || !dimension) return item;
  if (depth == BUNDLE_MOST_NESTING) return refuse(self, "nested too deeply");
  if (!(item = array_of(self, item, dimension->sibling, depth + 1))) return NULL;
  uint64_t count = dimension->value;
  if (count == 0 || count > MOST_BYTES / item->size) return refuse(self, "an array with no size");
  c_type *made = new_type(self, item->name, count * item->size, NULL);
  made->alignment = item->alignment;
  made->has_addresses = item->has_addresses;
  made->dimensions = bundle_format(pool_of(self), "[%" PRIu64 "]%s", count,
                                   item->dimensions ? item->dimensions : "");
  for (uint64_t i = 0; item->handles.size && i < count; i++)
    if (!add_handles(self, made, item, bundle_format(pool_of(self), "[%" PRIu64 "]", i)))
      return NULL;
  return made;
}

/* A struct or a union that is being translated. */
typedef struct record {
  const char *name;
  pointers mode;
  c_type *made;
  bundle_list members, *scope;
} record;

static const c_type *from_record(bundle_types *self, dwarf_entry *type, pointers mode,
                                 const char *name, bundle_list *outer_scope);

static bool is_record(const dwarf_entry *type) {
  return type &&
         (type->tag == DWARF_STRUCT || type->tag == DWARF_CLASS || type->tag == DWARF_UNION);
}

static bool add_member(bundle_types *self, record *whole, dwarf_entry *entry, uint64_t base) {
  bundle_pool *pool = pool_of(self);
  dwarf_entry *plain = without_aliases(entry->type);
  c_member member = {"", NULL, 8 * base + (entry->bits ? entry->bit : 8 * entry->offset),
                     entry->bits, NULL};
  if (bundle_starts_with_any(entry->name, "__vptr _vptr __v_"))
    return refuse(self, "a class with virtual functions or bases");
  if (*entry->name) {
    member.name =
        bundle_claim(whole->scope, bundle_safe_name(pool, entry->name, self->definitions.prefix));
    member.type = translate(self, entry->type, whole->mode,
                            bundle_format(pool, "%s_%s", whole->name, member.name));
  } else if (is_record(plain)) {
    member.type = from_record(self, plain, whole->mode, whole->name, whole->scope);
  } else {
    return true; /* a bit-field that only pads */
  }
  if (!member.type) {
    self->refusal = bundle_format(pool, "a struct whose member %s is %s",
                                  bundle_spell(pool, entry->type, entry->name), self->refusal);
    return false;
  }
  uint64_t bits = member.bits ? member.bits : 8 * member.type->size, room = 8 * whole->made->size;
  if (member.bit > room || bits > room - member.bit) return refuse(self, "of an unknown layout");
  if (bundle_is_any(member.type->name, "rein_buffer uint64_t") &&
      (member.type->handles.size || member.type->has_addresses))
    member.comment = bundle_spell(pool, entry->type, "");
  bundle_append(&whole->members, &member, sizeof member);
  return add_handles(self, whole->made, member.type,
                     *member.name ? bundle_format(pool, ".%s", member.name) : "");
}

/* The members of base classes become the struct's own. */
static bool add_members(bundle_types *self, record *whole, dwarf_entry *type, uint64_t base) {
  bool ok = ++self->depth < BUNDLE_MOST_NESTING || refuse(self, "nested too deeply");
  for (dwarf_entry *entry = type->child; ok && entry; entry = entry->sibling) {
    dwarf_entry *plain = without_aliases(entry->type);
    bool is_member = entry->tag == DWARF_MEMBER && !entry->is_declaration;
    if (is_record(plain) && (entry->tag == DWARF_BASE_CLASS ||
                             (is_member && bundle_starts_with_any(entry->name, BASE_CLASS))))
      ok = add_members(self, whole, plain, base + entry->offset);
    else if (is_member)
      ok = add_member(self, whole, entry, base);
  }
  self->depth--;
  return ok;
}

static const c_type *define_in_place(record *whole, bool is_union, const c_layout *layout) {
  bundle_pool *pool = whole->members.pool;
  const char *keyword = is_union ? "union" : "struct";
  c_layout packed = *layout;
  if (!layout->is_packed)
    bundle_lay_out_packed(&whole->members, whole->made->size, is_union, whole->scope, &packed);
  whole->made->name = bundle_format(pool, "%s {\n%s}", keyword, layout->lines);
  whole->made->packed = bundle_format(pool, "%s {\n%s}", keyword, packed.lines);
  whole->made->must_pack = layout->is_packed;
  return whole->made;
}

/* An anonymous member has an `outer_scope`, and is defined in place. */
static const c_type *from_record(bundle_types *self, dwarf_entry *type, pointers mode,
                                 const char *name, bundle_list *outer_scope) {
  bundle_pool *pool = pool_of(self);
  bool is_union = type->tag == DWARF_UNION;
  if (strstr(name, "lambda") && (strchr(name, '{') || bundle_starts_with_any(name, "__nv_")))
    return refuse(self, "a lambda");
  if (type->size == 0 || type->size > MOST_BYTES) return refuse(self, "an incomplete type");
  bundle_list scope = BUNDLE_LIST(pool);
  record whole = {name, is_union ? AS_ADDRESSES : mode, new_type(self, "", type->size, NULL),
                  BUNDLE_LIST(pool), outer_scope ? outer_scope : &scope};
  if (!add_members(self, &whole, type, 0)) return NULL;
  if (!whole.members.size)
    BUNDLE_ADD(&whole.members, c_member, bundle_claim(whole.scope, "unused"),
               new_type(self, "char", 1, NULL), 0, 0, NULL);
  c_layout layout;
  if (!bundle_lay_out(&whole.members, type->size, is_union, whole.scope, &layout))
    return refuse(self, "a struct with a layout that C cannot give");
  whole.made->alignment = layout.alignment;
  whole.made->has_addresses &= mode == AS_ADDRESSES && !is_union;
  if (whole.made->has_addresses) name = bundle_format(pool, "%s_stored", name);
  if (outer_scope) return define_in_place(&whole, is_union, &layout);
  whole.made->name =
      bundle_define_record(&self->definitions, name, is_union, type->size, &whole.members, &layout);
  return whole.made;
}

/* `hint` names a type that has no name of its own. */
static const c_type *translate_anew(bundle_types *self, dwarf_entry *type, pointers mode,
                                    const char *hint) {
  const dwarf_entry *plain = without_aliases(type);
  for (size_t i = 0; plain && i < sizeof known_types / sizeof *known_types; i++)
    if (bundle_is_any(type->name, known_types[i].spellings) && plain->size == known_types[i].size)
      return from_known(self, &known_types[i], mode);
  if (is_alias(type)) return translate(self, type->type, mode, *type->name ? type->name : hint);
  if (is_record(type))
    return from_record(self, type, mode,
                       is_unnamed(self, type) ? hint : bundle_readable(pool_of(self), type->name),
                       NULL);
  switch (type->tag) {
  case DWARF_NUMBER: return from_number(self, type);
  case DWARF_ENUM: return from_enum(self, type, hint);
  case DWARF_POINTER: return from_pointer(self, type, mode);
  case DWARF_ARRAY: return array_of(self, translate(self, type->type, mode, hint), type->child, 0);
  case DWARF_REFERENCE:
  case DWARF_RVALUE_REFERENCE: return refuse(self, "a reference");
  default: return refuse(self, "of a kind that C lacks");
  }
}

static const c_type *translate(bundle_types *self, dwarf_entry *type, pointers mode,
                               const char *hint) {
  if (!type) return refuse(self, "of a kind that C lacks");
  if (type->translated[mode]) return type->translated[mode];
  if (self->depth >= BUNDLE_MOST_NESTING) return refuse(self, "nested too deeply");
  self->depth++;
  type->translated[mode] = translate_anew(self, type, mode, hint);
  self->depth--;
  return type->translated[mode];
}

const c_type *bundle_translate_parameter(bundle_types *self, dwarf_entry *type) {
  const dwarf_entry *plain = without_aliases(type);
  if (plain && bundle_is_any(plain->name, "CUtensorMap CUtensorMap_st"))
    return new_type(self, "rein_tensor_map", plain->size, "rein_arg_tensor_map");
  const c_type *found = translate(self, type, AS_HANDLES, "type");
  if (found && bundle_is_any(found->name, "rein_f16 rein_bf16"))
    return new_type(self, "float", found->size, found->maker);
  return found;
}

/* A pointer is translated once, so each adds to the list once. */
void bundle_translate_stored(bundle_types *self) {
  for (size_t i = 0; i < BUNDLE_COUNT(self->stored, dwarf_entry *); i++)
    translate(self, ((dwarf_entry **)self->stored.data)[i], AS_ADDRESSES, "type");
}
