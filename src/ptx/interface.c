#include "ptx/interface.h"

#include "base/alloc.h"
#include "ptx/module.h"

rein_status rn_interface_add(rn_interface *interface, const rn_symbol *symbol) {
  size_t name_size = strlen(symbol->name);
  rn_symbol copy = *symbol;
  copy.name = rn_arena_copy(&interface->arena, symbol->name, name_size);
  copy.params = NULL;
  if (symbol->param_count)
    copy.params =
        rn_arena_copy(&interface->arena, symbol->params, symbol->param_count * sizeof(rn_param));
  if (!copy.name || (symbol->param_count && !copy.params) ||
      !RN_RESERVE(interface->symbols, interface->capacity, interface->count + 1))
    return rn_fail_memory();
  void **position = rn_map_place(&interface->positions, copy.name, name_size);
  if (!position) return rn_fail_memory();
  if (!*position) *position = (void *)(uintptr_t)++interface->count;
  interface->symbols[(uintptr_t)*position - 1] = copy;
  return REIN_OK;
}

const rn_symbol *rn_interface_find(const rn_interface *interface, const char *name) {
  uintptr_t position = (uintptr_t)rn_map_get(&interface->positions, name, strlen(name));
  return position ? &interface->symbols[position - 1] : NULL;
}

void rn_interface_free(rn_interface *interface) {
  rn_arena_free(&interface->arena);
  rn_map_free(&interface->positions);
  rn_free(interface->symbols);
  rn_text_free(&interface->lowered_names);
  rn_text_free(&interface->c_params);
  *interface = (rn_interface){0};
}

static rein_status add_symbol(rn_interface *interface, rn_ptx_module *module,
                              const rn_ptx_symbol *parsed) {
  rn_symbol symbol = {.name = parsed->name,
                      .kind = parsed->kind,
                      .linkage = parsed->defined ? parsed->linkage : RN_LINKAGE_UNDEFINED,
                      .line = parsed->line};
  if (!parsed->defined && parsed->linkage == RN_LINKAGE_PRIVATE) return REIN_OK;
  if (parsed->kind == RN_SYMBOL_VARIABLE) {
    const rn_ptx_variable *variable = &parsed->variable;
    if (variable->space != RN_SPACE_GLOBAL && variable->space != RN_SPACE_CONST) return REIN_OK;
    if (rn_types[variable->type].kind == RN_TYPE_OPAQUE) return REIN_OK;
    symbol.size = variable->size;
  } else if (parsed->kind == RN_SYMBOL_KERNEL) {
    symbol.param_count = parsed->function.param_count;
    symbol.params = rn_ptx_describe_params(&parsed->function, &module->arena);
    if (!symbol.params) return rn_fail_memory();
  }
  return rn_interface_add(interface, &symbol);
}

rein_status rn_ptx_scan(const char *text, size_t size, const char *name, rn_interface *interface) {
  RN_AT_EXIT(rn_ptx_module_free) rn_ptx_module module = {0};
  REIN_TRY(rn_ptx_parse((rn_ptx_source){name, text, size}, RN_PTX_DECLARATIONS, &module));
  interface->ptx_version = module.version;
  interface->target = module.target;
  for (const rn_ptx_symbol *symbol = module.symbols; symbol; symbol = symbol->next)
    REIN_TRY(add_symbol(interface, &module, symbol));
  return REIN_OK;
}

bool rn_is_system_call(const char *name) {
  static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail",
                                      "cudaGraphSetConditional"};
  for (size_t i = 0; i < RN_COUNT(names); i++)
    if (strcmp(name, names[i]) == 0) return true;
  return strncmp(name, "__cuda_syscall", 14) == 0;
}

const char *rn_device_runtime_stem(const char *name) {
  static const char *const prefixes[] = {"__cudaCDP2", "__cuda", "cuda"};
  for (size_t i = 0; i < RN_COUNT(prefixes) && !rn_is_system_call(name); i++) {
    size_t size = strlen(prefixes[i]);
    if (strncmp(name, prefixes[i], size) == 0 && name[size] >= 'A' && name[size] <= 'Z')
      return name + size;
  }
  return NULL;
}

bool rn_is_device_runtime_call(const char *name) {
  return rn_device_runtime_stem(name);
}
