/* The linked module is the inputs' own text, reordered so that everything is declared before its
 * use, with names and file numbers changed where they clash. */
#include "ptx/link.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "ptx/module.h"

/* What one symbol of one input becomes. */
typedef struct entry {
  const struct unit *unit;
  const rn_ptx_symbol *symbol;
  const char *name;
  struct entry *chosen; /* the entry that stands for this one in the output; perhaps itself */
  uint32_t alignment;
  bool used, written, announced;
} entry;

typedef struct unit {
  rn_ptx_module module;
  entry *entries; /* by symbol id */
  rn_map files;   /* from the bytes of a file's index to its number in the output */
} unit;

typedef struct linker {
  unit *units;
  size_t count;
  rn_map names; /* of the output, to entries */
  rn_arena arena;
  rn_text *out;
} linker;

static void free_linker(linker *l) {
  for (size_t i = 0; l->units && i < l->count; i++) {
    rn_ptx_module_free(&l->units[i].module);
    rn_free(l->units[i].entries);
    rn_map_free(&l->units[i].files);
  }
  rn_free(l->units);
  rn_map_free(&l->names);
  rn_arena_free(&l->arena);
}

typedef rein_status step(linker *l, entry *e);

static rein_status for_each_symbol(linker *l, step *take) {
  for (unit *u = l->units; u < l->units + l->count; u++)
    for (const rn_ptx_symbol *symbol = u->module.symbols; symbol; symbol = symbol->next)
      REIN_TRY(take(l, &u->entries[symbol->id]));
  return REIN_OK;
}

static const char *input_of(const entry *e) {
  return e->unit->module.source.name ? e->unit->module.source.name : "another input";
}

static bool is_private(const rn_ptx_symbol *symbol) {
  return symbol->defined && symbol->linkage == RN_LINKAGE_PRIVATE;
}

enum { DECLARED, COMMON, WEAK, STRONG };

static int strength(const rn_ptx_symbol *symbol) {
  if (!symbol->defined) return DECLARED;
  return symbol->common ? COMMON : symbol->linkage == RN_LINKAGE_WEAK ? WEAK : STRONG;
}

static rein_status choose_public(linker *l, entry *e) {
  const rn_ptx_symbol *symbol = e->symbol;
  if (is_private(symbol)) return REIN_OK;
  void **place = rn_map_place(&l->names, e->name, strlen(e->name));
  if (!place) return rn_fail_memory();
  const entry *earlier = *place;
  int ours = strength(symbol), theirs = earlier ? strength(earlier->symbol) : -1;
  if (ours == STRONG && theirs == STRONG)
    return RN_PTX_FAIL(&e->unit->module.source, symbol->at, REIN_ERROR_DUPLICATE_SYMBOL,
                       "`%s` is also defined in %s, line %u; keep one definition, or make it .weak",
                       e->name, input_of(earlier), earlier->symbol->line);
  if (ours > theirs || (ours == COMMON && theirs == COMMON &&
                        symbol->variable.size > earlier->symbol->variable.size))
    *place = e;
  return REIN_OK;
}

static bool same_sizes(const rn_ptx_symbol *a, const rn_ptx_symbol *b) {
  for (; a && b; a = a->next, b = b->next)
    if (a->variable.size != b->variable.size) return false;
  return !a && !b;
}

static const char *difference(const rn_ptx_symbol *a, const rn_ptx_symbol *b) {
  if (a->kind != b->kind) return "is another kind of symbol";
  if (a->kind != RN_SYMBOL_VARIABLE) {
    if (!same_sizes(a->function.params, b->function.params)) return "has other parameters";
    return same_sizes(a->function.results, b->function.results) ? NULL : "has another result";
  }
  if (a->variable.space != b->variable.space) return "is in another state space";
  if (a->variable.size == 0 || b->variable.size == 0 || a->variable.size == b->variable.size)
    return NULL;
  return a->common && a->variable.size < b->variable.size ? NULL : "has another size";
}

static bool is_provided(const rn_ptx_symbol *symbol) {
  if (symbol->defined) return true;
  if (symbol->kind == RN_SYMBOL_VARIABLE) return symbol->variable.space == RN_SPACE_SHARED;
  return rn_is_system_call(symbol->name) || rn_is_device_runtime_call(symbol->name);
}

static rein_status resolve_public(linker *l, entry *e) {
  const rn_ptx_symbol *symbol = e->symbol;
  const rn_ptx_source *source = &e->unit->module.source;
  if (is_private(symbol)) return REIN_OK;
  entry *chosen = e->chosen = rn_map_get(&l->names, e->name, strlen(e->name));
  if (symbol->used_at && !is_provided(chosen->symbol))
    return RN_PTX_FAIL(source, symbol->used_at, REIN_ERROR_UNDEFINED_SYMBOL,
                       "no input defines `%s`; add the one that does, and see that it is .visible "
                       "there",
                       e->name);
  const char *problem = difference(symbol, chosen->symbol);
  if (problem)
    return RN_PTX_FAIL(source, symbol->at, REIN_ERROR_LINK_FAILED,
                       "`%s` %s in %s, line %u; make the two declarations agree", e->name, problem,
                       input_of(chosen), chosen->symbol->line);
  chosen->used |= symbol->used_at != NULL;
  chosen->alignment = RN_MAX(chosen->alignment, e->alignment);
  return REIN_OK;
}

static rein_status name_private(linker *l, entry *e) {
  if (!is_private(e->symbol)) return REIN_OK;
  size_t capacity = strlen(e->name) + 64;
  for (size_t attempt = 0;; attempt++) {
    void **place = rn_map_place(&l->names, e->name, strlen(e->name));
    if (!place) return rn_fail_memory();
    if (!*place) {
      *place = e;
      return REIN_OK;
    }
    char *name = rn_arena_alloc(&l->arena, capacity);
    if (!name) return rn_fail_memory();
    rn_format(name, capacity, "%s$input%td_%zu", e->symbol->name, e->unit - l->units + 1, attempt);
    e->name = name;
  }
}

static const rn_ptx_mention *first_mention(const rn_ptx_module *module, const char *start) {
  size_t low = 0, high = module->mention_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (module->mentions[middle].at < start)
      low = middle + 1;
    else
      high = middle;
  }
  return module->mentions + low;
}

#define EACH_MENTION(m, module, start, end)                                                        \
  for (const rn_ptx_mention *m = first_mention(module, start);                                     \
       m < (module)->mentions + (module)->mention_count && m->at < (end); m++)

static void copy_text(linker *l, const unit *u, const char *start, const char *end) {
  EACH_MENTION (m, &u->module, start, end) {
    rn_text_append(l->out, start, (size_t)(m->at - start));
    start = m->at + m->size;
    uintptr_t file = (uintptr_t)rn_map_get(&u->files, (const char *)&m->file, sizeof m->file);
    if (m->symbol)
      rn_text_printf(l->out, "%s", u->entries[m->symbol->id].chosen->name);
    else if (file && m->line)
      rn_text_printf(l->out, ".loc %" PRIuPTR " %u %u", file, m->line, m->column);
  }
  rn_text_append(l->out, start, (size_t)(end - start));
}

static const char *linkage_of(const rn_ptx_symbol *symbol) {
  static const char *const words[] = {".extern ", ".visible ", ".weak ", ".visible "};
  return is_private(symbol) ? "" : words[strength(symbol)];
}

static bool is_output(const entry *e) {
  return e->chosen == e && (e->symbol->defined || e->used);
}

static rein_status write_prototype(linker *l, entry *e) {
  const rn_ptx_symbol *symbol = e->symbol;
  if (!is_output(e) || symbol->kind == RN_SYMBOL_VARIABLE) return REIN_OK;
  if (symbol->kind == RN_SYMBOL_KERNEL && !e->used) return REIN_OK;
  rn_text_printf(l->out, "%s", linkage_of(symbol));
  copy_text(l, e->unit, symbol->start, symbol->function.signature_end);
  rn_text_printf(l->out, ";\n");
  return REIN_OK;
}

static void declare_variable(linker *l, const entry *e, const char *linkage) {
  const rn_ptx_variable *v = &e->symbol->variable;
  rn_text_printf(l->out, "%s.%s%s", linkage, rn_space_names[v->space],
                 v->managed ? " .attribute(.managed)" : "");
  if (rn_types[v->type].kind != RN_TYPE_OPAQUE) rn_text_printf(l->out, " .align %u", e->alignment);
  if (v->lanes > 1) rn_text_printf(l->out, " .v%u", v->lanes);
  rn_text_printf(l->out, " .%s %s", rn_types[v->type].name, e->name);
  for (unsigned i = 0; i < v->rank; i++)
    rn_text_printf(l->out, "[%.0" PRIu64 "]", v->dimensions[i]); /* prints no digit for 0 */
}

static rein_status write_variable(linker *l, entry *e) {
  const rn_ptx_symbol *symbol = e->symbol;
  if (!is_output(e) || symbol->kind != RN_SYMBOL_VARIABLE) return REIN_OK;
  const char *initializer = symbol->variable.initializer;
  e->written = true;
  EACH_MENTION (m, &e->unit->module, initializer ? initializer : symbol->end, symbol->end) {
    entry *target = e->unit->entries[m->symbol->id].chosen;
    if (target->symbol->kind != RN_SYMBOL_VARIABLE || target->written || target->announced)
      continue;
    target->announced = true;
    declare_variable(l, target, ".extern ");
    rn_text_printf(l->out, ";\n");
  }
  declare_variable(l, e, linkage_of(symbol));
  if (initializer) {
    rn_text_printf(l->out, " = ");
    copy_text(l, e->unit, initializer, symbol->end);
  }
  rn_text_printf(l->out, ";\n");
  return REIN_OK;
}

static rein_status write_function(linker *l, entry *e) {
  const rn_ptx_symbol *symbol = e->symbol;
  if (!is_output(e) || symbol->kind == RN_SYMBOL_VARIABLE || !symbol->defined || symbol->alias_of)
    return REIN_OK;
  rn_text_printf(l->out, "\n// from input %td, line %u\n%s", e->unit - l->units + 1, symbol->line,
                 linkage_of(symbol));
  copy_text(l, e->unit, symbol->start, symbol->end);
  rn_text_printf(l->out, "\n");
  return REIN_OK;
}

static rein_status write_alias(linker *l, entry *e) {
  if (is_output(e) && e->symbol->alias_of)
    rn_text_printf(l->out, ".alias %s, %s;\n", e->name,
                   e->unit->entries[e->symbol->alias_of->id].chosen->name);
  return REIN_OK;
}

static rein_status write_header(linker *l) {
  const rn_ptx_module *first = &l->units[0].module, *newest = first, *highest = first;
  int address_bits = 0;
  for (const unit *u = l->units; u < l->units + l->count; u++) {
    const rn_ptx_module *module = &u->module;
    if (module->version > newest->version) newest = module;
    if (module->target > highest->target || (module->target == highest->target &&
                                             strcmp(module->target_name, highest->target_name) > 0))
      highest = module;
    address_bits = RN_MAX(address_bits, module->address_bits);
  }
  rn_text_printf(l->out, ".version %d.%d\n.target %s\n.address_size %d\n\n", newest->version / 10,
                 newest->version % 10, highest->target_name, address_bits);
  uintptr_t number = 0;
  for (unit *u = l->units; u < l->units + l->count; u++) {
    for (size_t i = 0; i < u->module.file_count; i++) {
      const rn_ptx_file *file = &u->module.files[i];
      void **place = rn_map_place(&u->files, (const char *)&file->index, sizeof file->index);
      if (!place) return rn_fail_memory();
      *place = (void *)++number;
      rn_text_printf(l->out, ".file %" PRIuPTR " %s\n", number, file->quoted_path);
    }
  }
  return REIN_OK;
}

static rein_status read_input(const rn_ptx_input *input, unit *u) {
  REIN_TRY(rn_ptx_parse((rn_ptx_source){input->name, input->text, input->size}, RN_PTX_MENTIONS,
                        &u->module));
  u->entries = rn_alloc_array(u->module.symbol_count + 1, sizeof *u->entries);
  if (!u->entries) return rn_fail_memory();
  for (const rn_ptx_symbol *symbol = u->module.symbols; symbol; symbol = symbol->next) {
    entry *e = &u->entries[symbol->id];
    *e = (entry){u, symbol, symbol->name, e, .used = symbol->used_at != NULL};
    if (symbol->kind == RN_SYMBOL_VARIABLE) e->alignment = symbol->variable.alignment;
  }
  return REIN_OK;
}

rein_status rn_ptx_link(const rn_ptx_input *inputs, size_t count, rn_text *linked) {
  static step *const steps[] = {choose_public,  resolve_public, name_private, write_prototype,
                                write_variable, write_function, write_alias};
  if (!count) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "there are no inputs to link");
  RN_AT_EXIT(free_linker)
  linker l = {.units = rn_alloc_array(count, sizeof(unit)), .count = count, .out = linked};
  if (!l.units) return rn_fail_memory();
  for (size_t i = 0; i < count; i++)
    REIN_TRY(read_input(&inputs[i], &l.units[i]));
  REIN_TRY(write_header(&l));
  for (size_t i = 0; i < RN_COUNT(steps); i++)
    REIN_TRY(for_each_symbol(&l, steps[i]));
  return linked->failed ? rn_fail_memory() : REIN_OK;
}
