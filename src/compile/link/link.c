#include "compile/link/link.h"

#include "base/log.h"
#include "compile/link/choose_tools.h"
#include "compile/link/driver_link.h"
#include "compile/link/nvjitlink.h"
#include "compile/link/resolve.h"
#include "image/cubin.h"
#include "image/symbols.h"
#include "ptx/link.h"

static rein_status require_nvjitlink(rn_build *build, const char *purpose) {
  if (*build->nvjitlink.path) return REIN_OK;
  if (build->jit.route == REIN_ROUTE_DRIVER)
    return RN_FAIL(REIN_ERROR_NOT_SUPPORTED, "%s needs nvJitLink, not the driver's linker",
                   purpose);
  rein_status status =
      rn_tool_find(RN_TOOL_NVJITLINK, rn_build_driver_version(build), NULL, &build->nvjitlink);
  if (status != REIN_OK) rn_error_prefix("%s needs nvJitLink: ", purpose);
  return status;
}

/* Whether the driver's linker may succeed where nvJitLink has failed with `status`. */
static bool driver_might_do(rein_status status) {
  return status == REIN_ERROR_NOT_SUPPORTED || status == REIN_ERROR_UNSUPPORTED_PTX_VERSION ||
         status == REIN_ERROR_NO_COMPILER;
}

static rein_status join_ptx(const rn_build *build, rn_product *product) {
  RN_AT_EXIT(rn_text_free) rn_text linked = {0};
  rn_ptx_input *inputs = rn_alloc_array(build->link_input_count, sizeof *inputs);
  if (!inputs) return rn_fail_memory();
  for (size_t i = 0; i < build->link_input_count; i++) {
    const rn_unit *unit = &build->link_inputs[i].unit;
    inputs[i] = (rn_ptx_input){unit->name, unit->bytes.data, unit->bytes.size};
  }
  rein_status status = rn_ptx_link(inputs, build->link_input_count, &linked);
  rn_free(inputs);
  REIN_TRY(status);
  return rn_span_copy((rn_span){linked.data, linked.size}, &product->code);
}

/* Lone PTX is left as it is, with its debug sections and whatever rein's parser does not know. */
static rein_status link_ptx_with_no_device(const rn_build *build, rn_product *product) {
  if (build->link_input_count > 1) return join_ptx(build, product);
  return rn_span_copy(rn_span_of(build->link_inputs->unit.bytes), &product->code);
}

static rein_status link_by_best_route(rn_build *build, rn_product *product) {
  if (!build->consumer.runs_machine_code)
    return build->context ? rn_driver_link(build, product)
                          : link_ptx_with_no_device(build, product);
  if (!build->context || build->jit.route == REIN_ROUTE_NVJITLINK ||
      rn_link_count_inputs(build, REIN_IMAGE_LTO_IR)) {
    REIN_TRY(require_nvjitlink(build, build->context ? "this link" : "linking with no device"));
    return rn_nvjitlink_link(build, product);
  }
  if (!rn_build_prefers_nvjitlink(build)) return rn_driver_link(build, product);

  RN_AT_EXIT(rn_product_free) rn_product linked = {0};
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = rn_nvjitlink_link(build, &linked);
  rn_error_undivert(&attempt);
  if (driver_might_do(status)) {
    rn_log(REIN_LOG_INFO, "using the driver's linker: %s", attempt.record.message);
    rn_error_discard(&attempt);
    return rn_driver_link(build, product);
  }
  if (status != REIN_OK) return rn_error_adopt(&attempt);
  rn_product_add_notes(product, &linked);
  product->code = linked.code;
  linked.code = (rn_bytes){0};
  return REIN_OK;
}

rein_status rn_build_link(rn_build *build, rn_product *product) {
  REIN_TRY(rn_build_choose_nvjitlink(build, 0));
  rn_build_lower_own_ptx(build);
  if (rn_link_count_inputs(build, REIN_IMAGE_LTO_IR)) {
    REIN_TRY(require_nvjitlink(build, "link-time optimisation"));
    REIN_TRY(rn_nvjitlink_optimize(build, product));
  }
  rn_types_write(&build->symbols, &product->notes[RN_NOTE_PARAM_TYPES]);
  const rn_unit *first = &build->link_inputs->unit;
  if (build->link_input_count == 1 && first->kind == REIN_IMAGE_CUBIN &&
      !rn_cubin_is_relocatable(rn_span_of(first->bytes)))
    return rn_span_copy(rn_span_of(first->bytes), &product->code);
  REIN_TRY(rn_build_add_device_runtime(build));
  return link_by_best_route(build, product);
}
