#include "compile/link/state.h"

void rn_build_report_progress(rn_build *build, size_t input) {
  if (!build->jit.progress || input == RN_NO_ORIGIN) return;
  RN_LOCKED(&build->progress_lock);
  if (build->states[input].reported) return;
  build->states[input].reported = true;
  build->jit.progress(++build->reported_count, build->input_count,
                      build->inputs[input].contents.name, build->jit.progress_user);
}

int rn_build_driver_version(const rn_build *build) {
  bool gets_machine_code = build->context && build->consumer.runs_machine_code;
  return gets_machine_code ? build->context->driver->capabilities.driver_version : 0;
}

rein_target rn_target_for_unit(rein_target target, const rn_unit *unit) {
  rein_target flags = (target | unit->target) & (REIN_TARGET_SPECIFIC | REIN_TARGET_FAMILY);
  return rn_target_number(target) | (flags & REIN_TARGET_SPECIFIC ? REIN_TARGET_SPECIFIC : flags);
}

rein_target rn_link_target(const rn_build *build) {
  rein_target target = build->jit.target;
  for (size_t i = 0; build->consumer.runs_machine_code && i < build->link_input_count; i++)
    target = rn_target_for_unit(target, &build->link_inputs[i].unit);
  return target;
}

size_t rn_link_count_inputs(const rn_build *build, rein_image_kind kind) {
  size_t count = 0;
  for (size_t i = 0; i < build->link_input_count; i++)
    count += build->link_inputs[i].unit.kind == kind;
  return count;
}

void rn_link_free_inputs(rn_build *build) {
  for (size_t i = 0; i < build->link_input_count; i++) {
    rn_unit_free(&build->link_inputs[i].unit);
    rn_product_free(&build->link_inputs[i].assembled);
  }
  rn_free(build->link_inputs);
  rn_interface_free(&build->symbols);
  build->link_inputs = NULL;
  build->link_input_count = build->link_input_capacity = 0;
}

bool rn_link_input_is_compiled(const rn_build *build, const rn_link_input *input) {
  return input->origin != RN_NO_ORIGIN &&
         build->inputs[input->origin].contents.kind == REIN_IMAGE_SOURCE;
}
