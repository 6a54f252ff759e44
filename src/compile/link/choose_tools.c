#include "compile/link/choose_tools.h"

#include "base/log.h"
#include "image/cubin.h"
#include "toolkit/tool_version.h"

/* More than any version, so the newest comes closest. */
#define NEWEST_VERSION 99000

static rn_tool_criteria criteria_for_target(const rn_build *build) {
  return (rn_tool_criteria){.driver_version = rn_build_driver_version(build),
                            .target = build->consumer.runs_machine_code ? build->jit.target : 0};
}

/* Asking nvcc for its version is slow, so the criteria name only a target that every supported nvcc
 * knows. For a newer one, an old nvcc can still make PTX. */
rn_tool_criteria rn_build_nvcc_criteria(const rn_build *build) {
  rn_tool_criteria criteria = criteria_for_target(build);
  if (rn_version_knows_target(RN_OLDEST_DRIVER, criteria.target)) return criteria;
  criteria.target = 0;
  return criteria;
}

/* Finding none is no failure, and leaves `tool` as it was. */
static rein_status choose_if_any(rn_tool_kind kind, const rn_tool_criteria *criteria,
                                 rn_tool *tool) {
  rn_tool chosen;
  rein_status status;
  {
    RN_DIVERTED(attempt);
    status = rn_tool_choose(kind, criteria, &chosen);
  }
  if (status == REIN_OK) *tool = chosen;
  return status == REIN_ERROR_OUT_OF_MEMORY ? rn_fail_memory() : REIN_OK;
}

static bool may_use_nvjitlink(const rn_build *build) {
  return build->consumer.runs_machine_code && build->jit.route != REIN_ROUTE_DRIVER &&
         build->goal == RN_GOAL_LINKED;
}

/* 0 if the driver's linker is not to be used. */
static int driver_linker_version(const rn_build *build) {
  bool may_link = build->jit.route != REIN_ROUTE_NVJITLINK && !build->jit.lto;
  return may_link ? rn_build_driver_version(build) : 0;
}

rein_status rn_build_choose_nvrtc(rn_build *build) {
  rn_tool_criteria criteria = criteria_for_target(build);
  REIN_TRY(rn_tool_choose(RN_TOOL_NVRTC, &criteria, &build->nvrtc));
  bool links = build->input_count > 1 || build->expects_link;
  if (!links || !build->consumer.runs_machine_code) return REIN_OK;
  criteria.least_version = rn_tool_version(RN_TOOL_NVRTC, &build->nvrtc);
  int newest_linker = driver_linker_version(build);
  if (criteria.least_version <= newest_linker) return REIN_OK;

  rn_tool linker = {0}, older = {0};
  if (may_use_nvjitlink(build)) REIN_TRY(choose_if_any(RN_TOOL_NVJITLINK, &criteria, &linker));
  int version = rn_tool_version(RN_TOOL_NVJITLINK, &linker);
  newest_linker = RN_MAX(newest_linker, version);
  if (criteria.least_version <= newest_linker || (*linker.path && !version) || !newest_linker)
    return REIN_OK;

  criteria = criteria_for_target(build);
  criteria.most_version = newest_linker;
  REIN_TRY(choose_if_any(RN_TOOL_NVRTC, &criteria, &older));
  version = rn_tool_version(RN_TOOL_NVRTC, &older);
  if (version && version <= newest_linker && rn_version_knows_target(version, criteria.target)) {
    build->nvrtc = older;
  } else {
    rn_log(build->jit.lto ? REIN_LOG_WARNING : REIN_LOG_INFO,
           "linking PTX in place of machine code, with no LTO: no linker is as new as \"%s\"",
           build->nvrtc.path);
    build->links_ptx = true;
  }
  return REIN_OK;
}

rein_status rn_build_look_for_nvjitlink(rn_build *build) {
  rn_tool_criteria criteria = {.driver_version = rn_build_driver_version(build)};
  return may_use_nvjitlink(build) ? choose_if_any(RN_TOOL_NVJITLINK, &criteria, &build->nvjitlink)
                                  : REIN_OK;
}

/* The oldest CUDA whose linker reads every input. PTX that this build compiled does not count,
 * since its .version can be lowered. */
static int version_for_inputs(const rn_build *build) {
  int least = 0, nvrtc = rn_tool_version(RN_TOOL_NVRTC, &build->nvrtc);
  for (const rn_link_input *input = build->link_inputs;
       input < build->link_inputs + build->link_input_count; input++) {
    const rn_unit *unit = &input->unit;
    int version = 0;
    if (rn_link_input_is_compiled(build, input))
      version = unit->kind == REIN_IMAGE_PTX ? 0 : nvrtc;
    else if (unit->kind == REIN_IMAGE_PTX)
      version = rn_version_for_ptx(unit->ptx_version);
    else if (unit->kind == REIN_IMAGE_CUBIN)
      version = rn_cubin_least_version(rn_span_of(unit->bytes), unit->target);
    least = RN_MAX(least, version);
  }
  return least;
}

/* A cubin says little about the toolkit that made it, so after a refusal the newest nvJitLink is
 * tried. */
rein_status rn_build_choose_nvjitlink(rn_build *build, int least_version) {
  if (!*build->nvjitlink.path) return REIN_OK;
  rn_tool_criteria criteria = criteria_for_target(build);
  int for_inputs = build->links_ptx ? NEWEST_VERSION : version_for_inputs(build);
  criteria.least_version = RN_MAX(least_version, for_inputs);
  return choose_if_any(RN_TOOL_NVJITLINK, &criteria, &build->nvjitlink);
}

bool rn_build_prefers_nvjitlink(const rn_build *build) {
  int version = rn_tool_version(RN_TOOL_NVJITLINK, &build->nvjitlink);
  bool is_too_old =
      version && version < driver_linker_version(build) && version < version_for_inputs(build);
  return *build->nvjitlink.path && !is_too_old &&
         rn_version_knows_target(version, build->jit.target);
}

int rn_build_linker_version(const rn_build *build) {
  return rn_build_prefers_nvjitlink(build) ? rn_tool_version(RN_TOOL_NVJITLINK, &build->nvjitlink)
                                           : rn_build_driver_version(build);
}

rein_status rn_build_choose_device_runtime(rn_build *build, rn_tool *library) {
  rn_tool_criteria criteria = {.target = build->jit.target,
                               .most_version = rn_build_linker_version(build),
                               .beside =
                                   *build->nvjitlink.path ? &build->nvjitlink : &build->nvrtc};
  REIN_TRY(rn_tool_choose(RN_TOOL_DEVICE_RUNTIME, &criteria, library));
  int version = rn_tool_version(RN_TOOL_DEVICE_RUNTIME, library);
  if (!criteria.most_version || version <= criteria.most_version) return REIN_OK;

  REIN_TRY(rn_build_choose_nvjitlink(build, version));
  if (version <= rn_build_linker_version(build)) return REIN_OK;
  if (version <= driver_linker_version(build) && !rn_link_count_inputs(build, REIN_IMAGE_LTO_IR)) {
    build->nvjitlink = (rn_tool){0};
    return REIN_OK;
  }
  return RN_FAIL(
      REIN_ERROR_NO_COMPILER,
      "the only device runtime, \"%s\", is of CUDA %d.%d, and the linker of %d.%d; install "
      "the libcudadevrt.a of the linker's toolkit, or a newer nvJitLink",
      library->path, RN_VERSION_PARTS(version), RN_VERSION_PARTS(criteria.most_version));
}
