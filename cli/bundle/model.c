#include "model.h"

#include <string.h>

#include <rein/args.h>

#include "names.h"
#include "spelling.h"

/* Including NVIDIA's libraries defines kernels and variables that only they use. */
#define LIBRARY_NAMES "cub:: thrust:: cuda:: std:: cooperative_groups:: nv:: __nv __cuda _ZZ"

bundle_model bundle_model_begin(bundle_pool *pool, const char *prefix) {
  bundle_model self = {.pool = pool, .prefix = prefix};
  bundle_definitions *definitions = &self.types.definitions;
  definitions->prefix = prefix;
  definitions->scope = definitions->text = definitions->asserts = definitions->known =
      self.types.stored = self.entries = self.kernels = self.variables = BUNDLE_LIST(pool);
  bundle_claim_global(definitions, "load");
  bundle_claim_global(definitions, "release");
  return self;
}

/* The symbol of a static name depends on how its source was compiled, so the C++ name serves next.
 */
static dwarf_entry *find_entry(const bundle_model *self, const bundle_item *item, uint64_t tag) {
  for (int by_name = 0; by_name < 2; by_name++) {
    BUNDLE_EACH(dwarf_entry *, found, self->entries) {
      const char *symbol = (*found)->symbol;
      if ((*found)->tag != tag || (*found)->is_declaration || !*symbol) continue;
      if (by_name ? strcmp(bundle_readable(self->pool, symbol), item->readable) == 0
                  : strcmp(symbol, item->symbol) == 0)
        return *found;
    }
  }
  return NULL;
}

static const char *without_params(bundle_pool *pool, const char *name) {
  return bundle_format(pool, "%.*s", (int)bundle_length_before_params(name), name);
}

/* The --name that made it, whose typedefs and enumerators read better than what they stand for. */
static const char *given_name(const bundle_model *self, const bundle_item *item) {
  for (size_t i = 0; self->names[i]; i++) {
    const char *symbol;
    if (rein_image_lowered_name(self->image, self->compiled[i], &symbol) == REIN_OK &&
        strcmp(symbol, item->symbol) == 0)
      return self->names[i];
  }
  return NULL;
}

static const char *short_name(const bundle_model *self, const bundle_item *item) {
  const char *given = given_name(self, item);
  return given && *given != '(' && !strstr(given, "_cast")
             ? given
             : without_params(self->pool, item->readable);
}

/* A template's name stands for all of its instances. */
static bool is_called(const bundle_item *item, const char *name) {
  size_t length = strlen(name);
  return strcmp(item->symbol, name) == 0 ||
         (strncmp(item->readable, name, length) == 0 && strchr("<(", item->readable[length]));
}

static bool is_left_out(const bundle_model *self, const bundle_item *item, bundle_list *used) {
  bool is_skipped = false;
  for (const char *const *name = self->skipped; *name; name++) {
    if (!is_called(item, *name)) continue;
    bundle_append(used, name, sizeof *name);
    is_skipped = true;
  }
  bool is_foreign = bundle_starts_with_any(item->readable, LIBRARY_NAMES) ||
                    bundle_starts_with_any(item->symbol, LIBRARY_NAMES);
  return is_skipped || (is_foreign && !given_name(self, item));
}

static cli_status refuse(const bundle_model *self, const bundle_item *kernel, const char *why) {
  return cli_fail("C cannot launch %s: %s; change the kernel, or leave it out with --skip '%s'",
                  kernel->readable, why, without_params(self->pool, kernel->readable));
}

static cli_status add_param(bundle_model *self, bundle_item *kernel, size_t symbol,
                            dwarf_entry *entry, bundle_list *scope) {
  bundle_pool *pool = self->pool;
  size_t index = BUNDLE_COUNT(kernel->params, bundle_param), size;
  const c_type *type = bundle_translate_parameter(&self->types, entry->type);
  const char *why = type ? NULL : self->types.refusal;
  CLI_TRY_REIN(rein_image_param(self->image, symbol, index, NULL, &size, NULL));
  if (type && type->size != size) why = "not passed as its own bytes, or differs between targets";
  if (type && !type->maker && type->handles.size) {
    size_t offset;
    CLI_TRY_REIN(rein_image_param(self->image, symbol, index, &offset, NULL, NULL));
    if (offset + size > 4096)
      why = "a struct with pointers that ends past 4,096 bytes of parameters";
  }
  if (why)
    return refuse(self, kernel,
                  bundle_format(pool, "its parameter %zu, %s, is %s", index + 1,
                                bundle_spell(pool, entry->type, entry->name), why));
  const char *name = *entry->name ? bundle_safe_name(pool, entry->name, self->prefix)
                                  : bundle_format(pool, "arg%zu", index + 1);
  BUNDLE_ADD(&kernel->params, bundle_param, bundle_claim(scope, name), type);
  return CLI_DONE;
}

static const char *claim_own(bundle_list *scope, const char *name, const char *other) {
  return bundle_claim(scope, bundle_is_taken(scope, name) ? other : name);
}

static cli_status read_kernel(bundle_model *self, bundle_item *kernel, size_t symbol,
                              uint64_t count) {
  bundle_list scope = BUNDLE_LIST(self->pool), declaration = BUNDLE_LIST(self->pool);
  const dwarf_entry *function = find_entry(self, kernel, DWARF_FUNCTION);
  if (count && !function) return refuse(self, kernel, "only CUDA C tells a kernel's types");
  if (count > REIN_MAX_ARGS) return refuse(self, kernel, "it has too many parameters");
  kernel->params = BUNDLE_LIST(self->pool);
  bundle_print(&declaration, "%s(", without_params(self->pool, kernel->readable));
  for (dwarf_entry *entry = count ? function->child : NULL; entry; entry = entry->sibling) {
    if (entry->tag != DWARF_PARAMETER) continue;
    bundle_print(&declaration, "%s%s", kernel->params.size ? ", " : "",
                 bundle_spell(self->pool, entry->type, entry->name));
    CLI_TRY(add_param(self, kernel, symbol, entry, &scope));
  }
  if (BUNDLE_COUNT(kernel->params, bundle_param) != count)
    return refuse(self, kernel, "the compiler does not describe all of its parameters");
  kernel->declaration = bundle_format(self->pool, "%s)", declaration.data);
  bundle_claim(&scope, self->prefix);
  kernel->self = claim_own(&scope, "self", "loaded");
  kernel->stream = claim_own(&scope, "stream", "launch_stream");
  kernel->shape = claim_own(&scope, "shape", "launch_shape");
  kernel->args = claim_own(&scope, "args", "launch_args");
  return CLI_DONE;
}

/* Constants that the compiler made up, such as strings, have no entry. */
static void add_variable(bundle_model *self, bundle_item *item) {
  dwarf_entry *entry = find_entry(self, item, DWARF_VARIABLE);
  if (!entry) return;
  item->declaration = bundle_spell(self->pool, entry->type, item->readable);
  bundle_append(&self->types.stored, &entry->type, sizeof(dwarf_entry *));
  bundle_append(&self->variables, item, sizeof *item);
}

/* Overloads are told apart by their parameters' types. */
static const char *kernel_name(const bundle_model *self, const bundle_item *kernel) {
  const char *name = short_name(self, kernel);
  size_t length = bundle_length_before_params(kernel->readable);
  BUNDLE_EACH(bundle_item, other, self->kernels) {
    if (other != kernel && kernel->readable[length] &&
        strncmp(other->readable, kernel->readable, length) == 0 &&
        strchr("(", other->readable[length]))
      return bundle_format(self->pool, "%s%s", name, kernel->readable + length);
  }
  return bundle_is_any(name, "load release") ? bundle_format(self->pool, "%s_kernel", name) : name;
}

static const char *claim_member(const bundle_model *self, bundle_list *members, const char *name) {
  return bundle_claim(members, bundle_safe_name(self->pool, name, self->prefix));
}

/* Kernels are named before any type, so that adding a type renames no function. */
static void name_kernels(bundle_model *self, bundle_list *members) {
  BUNDLE_EACH(bundle_item, kernel, self->kernels) {
    const char *name = kernel_name(self, kernel);
    kernel->function = bundle_claim_global(&self->types.definitions, name);
    kernel->member = claim_member(self, members, name);
  }
}

/* A kernel's place among the image's symbols. */
typedef struct place {
  size_t index;
  uint64_t param_count;
} place;

static cli_status list_items(bundle_model *self, bundle_list *places) {
  bundle_list used = BUNDLE_LIST(self->pool);
  size_t count;
  CLI_TRY_REIN(rein_image_symbol_count(self->image, &count));
  for (size_t i = 0; i < count; i++) {
    rein_image_symbol symbol;
    CLI_TRY_REIN(rein_image_get_symbol(self->image, i, &symbol));
    if (!symbol.defined || symbol.kind == REIN_SYMBOL_FUNCTION) continue;
    bundle_item item = {.symbol = symbol.name,
                        .readable = bundle_readable(self->pool, symbol.name)};
    if (is_left_out(self, &item, &used)) continue;
    if (symbol.kind == REIN_SYMBOL_VARIABLE) {
      add_variable(self, &item);
    } else {
      bundle_append(&self->kernels, &item, sizeof item);
      BUNDLE_ADD(places, place, i, symbol.param_count);
    }
  }
  for (const char *const *name = self->skipped; *name; name++)
    if (!bundle_is_taken(&used, *name))
      return cli_fail("--skip %s: there is no such kernel or variable", *name);
  if (self->kernels.size || self->variables.size) return CLI_DONE;
  return cli_fail("there are no kernels; a template needs a --name, such as --name 'scale<float>'");
}

static void mark_namesakes(const bundle_list *items) {
  BUNDLE_EACH(bundle_item, item, *items) {
    BUNDLE_EACH(bundle_item, other, *items) {
      item->has_namesake |= other != item && strcmp(other->readable, item->readable) == 0;
    }
  }
}

cli_status bundle_model_read(bundle_model *self) {
  bundle_list places = BUNDLE_LIST(self->pool), members = BUNDLE_LIST(self->pool);
  CLI_TRY(list_items(self, &places));
  mark_namesakes(&self->kernels);
  mark_namesakes(&self->variables);
  bundle_claim(&members, "module");
  name_kernels(self, &members);
  const place *at = (place *)places.data;
  BUNDLE_EACH(bundle_item, kernel, self->kernels) {
    CLI_TRY(read_kernel(self, kernel, at->index, at->param_count));
    at++;
  }
  BUNDLE_EACH(bundle_item, variable, self->variables) {
    variable->member = claim_member(self, &members, short_name(self, variable));
  }
  bundle_translate_stored(&self->types);
  return CLI_DONE;
}
