#include "compile/source/request.h"

#include "compile/common/diagnose.h"
#include "compile/common/jit.h"
#include "image/symbols.h"
#include "image/text.h"

void rn_form_write_options(const rn_code_form *form, rn_strings *options) {
  const rein_jit_desc *jit = &form->jit;
  rein_target target = jit->target;
  rn_strings_add(options, "-arch=%s_%d%s", form->output == REIN_IMAGE_PTX ? "compute" : "sm",
                 rn_target_number(target), rn_target_suffix(target));
  if (form->relocatable) rn_strings_add(options, "-rdc=true");
  if (form->output == REIN_IMAGE_LTO_IR) rn_strings_add(options, "-dlto");
  if (jit->debug_info || jit->line_info)
    rn_strings_add(options, jit->debug_info ? "-G" : "-lineinfo");
  if (jit->max_registers) rn_strings_add(options, "-maxrregcount=%u", jit->max_registers);
  if (form->output != REIN_IMAGE_CUBIN) return;
  if (jit->verbose) rn_strings_add(options, "--ptxas-options=-v");
  if (jit->optimization != REIN_OPTIMIZE_O4 && !jit->debug_info)
    rn_strings_add(options, "--ptxas-options=-O%d", rn_jit_level(jit));
}

rein_status rn_form_fit_target(rn_code_form *form, const int *targets, size_t count,
                               const char *compiler, const char *remedy) {
  int wanted = rn_target_number(form->jit.target), nearest = 0, oldest = INT_MAX;
  for (size_t i = 0; i < count; i++) {
    if (targets[i] <= wanted) nearest = RN_MAX(nearest, targets[i]);
    oldest = RN_MIN(oldest, targets[i]);
  }
  if (nearest == wanted) return REIN_OK;
  if (nearest == 0)
    return RN_FAIL(REIN_ERROR_NOT_SUPPORTED, "%s compiles for sm_%d and later, not for sm_%d; %s",
                   compiler, oldest, wanted, remedy);
  form->jit.target = nearest;
  form->output = REIN_IMAGE_PTX;
  return REIN_OK;
}

void rn_product_add_log(rn_product *product, const rn_request *request, rn_span log) {
  bool warns = rn_span_contains(log, "warning");
  if (warns) rn_log_append(&product->notes[RN_NOTE_ERROR_LOG], log, request->name);
  if (!warns || request->form.jit.verbose)
    rn_log_append(&product->notes[RN_NOTE_INFO_LOG], log, request->name);
}

rein_status rn_product_add_types(rn_product *product, rn_bytes *ptx, const char *name) {
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  rn_ptx_make_ascii(ptx);
  REIN_TRY(rn_ptx_scan(ptx->data, ptx->size, name, &interface));
  rn_types_write(&interface, &product->notes[RN_NOTE_PARAM_TYPES]);
  return REIN_OK;
}
