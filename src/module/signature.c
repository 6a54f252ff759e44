#include "module/signature.h"

#include "base/alloc.h"
#include "ptx/c_params.h"
#include "ptx/cxx_name.h"

rein_status rn_function_read_c_types(rn_function *function) {
  RN_AT_EXIT(rn_cxx_name_free) rn_cxx_name name = {0};
  const char *list = rn_pairs_get(&function->module->interface->c_params, function->symbol);
  if (!list) {
    REIN_TRY(rn_cxx_name_read(function->symbol, &name));
    list = name.text.data + name.name_size;
  }
  if (!function->param_count || rn_c_params_count(list) != function->param_count) return REIN_OK;
  if (!(function->c_types = rn_strdup(list))) return rn_fail_memory();
  char *rest = function->c_types;
  for (rn_param *param = function->params; param < function->params + function->param_count;
       param++) {
    param->c_type = rn_c_params_take(&rest);
    param->pointing = rn_c_param_pointing(param, strchr(function->name, '<'));
  }
  return REIN_OK;
}

void rn_function_signature(const rn_function *function, rn_text *text) {
  static const char *const prefixes[] = {
      [RN_PARAM_UNTYPED] = "b", [RN_PARAM_INTEGER] = "i", [RN_PARAM_FLOAT] = "f"};
  rn_text_printf(text, "%s(%s", function->name, function->knows_params ? "" : "?");
  for (size_t i = 0; i < function->param_count; i++) {
    const rn_param *param = &function->params[i];
    if (i) rn_text_printf(text, ", ");
    if (param->c_type)
      rn_text_printf(text, "%s", param->c_type);
    else
      rn_text_printf(text, "%s%u", prefixes[param->type], 8 * param->size);
  }
  rn_text_printf(text, ")");
}
