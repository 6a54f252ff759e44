#include "image/symbols.h"

/* The disk cache stores these. */
static const char type_letters[] = {
    [RN_PARAM_UNTYPED] = 'b', [RN_PARAM_INTEGER] = 'i', [RN_PARAM_FLOAT] = 'f'};

rein_status rn_interface_merge(rn_interface *to, const rn_interface *from) {
  static const int strength[] = {[RN_LINKAGE_UNDEFINED] = 0,
                                 [RN_LINKAGE_PRIVATE] = 1,
                                 [RN_LINKAGE_WEAK] = 2,
                                 [RN_LINKAGE_VISIBLE] = 3};
  for (size_t i = 0; i < from->count; i++) {
    const rn_symbol *symbol = &from->symbols[i], *earlier = rn_interface_find(to, symbol->name);
    if (!earlier || strength[symbol->linkage] > strength[earlier->linkage])
      REIN_TRY(rn_interface_add(to, symbol));
  }
  return REIN_OK;
}

void rn_types_write(const rn_interface *interface, rn_text *types) {
  for (size_t i = 0; i < interface->count; i++) {
    const rn_symbol *kernel = &interface->symbols[i];
    if (kernel->param_count == 0) continue;
    rn_text_append(types, kernel->name, strlen(kernel->name) + 1);
    for (uint32_t p = 0; p < kernel->param_count; p++)
      rn_text_append(types, &type_letters[kernel->params[p].type], 1);
    rn_text_append(types, "", 1);
  }
}

void rn_types_apply(rn_interface *interface, const rn_text *types) {
  const char *name, *letters;
  for (size_t offset = 0; rn_pairs_next(types, &offset, &name, &letters);) {
    const rn_symbol *kernel = rn_interface_find(interface, name);
    if (!kernel || kernel->param_count != strlen(letters)) continue;
    rn_param *params = (rn_param *)kernel->params; /* in the interface's own arena */
    for (uint32_t p = 0; p < kernel->param_count; p++) {
      const char *letter = memchr(type_letters, letters[p], sizeof type_letters);
      if (letter && params[p].type == RN_PARAM_UNTYPED)
        params[p].type = (rn_param_type)(letter - type_letters);
    }
  }
}

rein_status rn_types_copy(rn_interface *to, const rn_interface *from) {
  RN_AT_EXIT(rn_text_free) rn_text types = {0};
  rn_types_write(from, &types);
  rn_types_apply(to, &types);
  rn_text_join(&to->lowered_names, &from->lowered_names);
  rn_text_join(&to->c_params, &from->c_params);
  bool failed = types.failed || to->lowered_names.failed || to->c_params.failed;
  return failed ? rn_fail_memory() : REIN_OK;
}

const char *rn_device_runtime_call(const rn_interface *interface) {
  for (size_t i = 0; i < interface->count; i++) {
    const rn_symbol *symbol = &interface->symbols[i];
    if (symbol->linkage == RN_LINKAGE_UNDEFINED && rn_is_device_runtime_call(symbol->name))
      return symbol->name;
  }
  return NULL;
}
