#include "compile/link/driver_link.h"

#include "base/environment.h"
#include "base/process.h"
#include "compile/common/diagnose.h"
#include "compile/common/jobs.h"
#include "compile/link/resolve.h"

#define READER "the driver"

typedef struct session {
  rn_context *context;
  rn_jit_arrays arrays;
  rn_cu_link link;
} session;

static void session_end(session *self) {
  if (self->link) self->context->driver->cuLinkDestroy(self->link);
  rn_jit_arrays_free(&self->arrays);
}

static rein_status begin(session *self, const rn_build *build) {
  rein_jit_desc jit = build->jit;
  jit.target = rn_link_target(build);
  rn_jit_arrays *arrays = &self->arrays;
  REIN_TRY(rn_jit_arrays_from_desc(&jit, self->context, arrays));
  rein_status status = RN_CALL(self->context, cuLinkCreate, arrays->count, arrays->options,
                               arrays->values, &self->link);
  if (status == REIN_OK) return REIN_OK;
  self->link = NULL;
  rn_error_prefix("cannot link for %s: ", RN_TARGET_NAME(jit.target));
  return status;
}

static rein_status add(session *self, const rn_unit *unit) {
  bool is_ptx = unit->kind == REIN_IMAGE_PTX;
  int type = is_ptx                           ? RN_CU_JIT_INPUT_PTX
             : unit->kind == REIN_IMAGE_CUBIN ? RN_CU_JIT_INPUT_CUBIN
                                              : RN_CU_JIT_INPUT_LIBRARY;
  REIN_TRY(rn_unit_check_version(unit, self->context->driver->capabilities.ptx_version, READER));
  rein_status status = RN_CALL(self->context, cuLinkAddData, self->link, type, unit->bytes.data,
                               unit->bytes.size + is_ptx, unit->name, 0, NULL, NULL);
  if (status == REIN_OK) return REIN_OK;
  return rn_jit_explain(status, &self->arrays, unit);
}

/* The driver keeps what it compiles, so separate links on many threads leave the real one, which
 * takes its inputs one by one, with nothing to compile. */
bool rn_driver_links_in_parallel(const rn_build *build) {
  return build->context && build->consumer.runs_machine_code && build->jit.threads != 1 &&
         !rn_env_flag("CUDA_CACHE_DISABLE", false) && !build->jit.verbose &&
         rn_link_count_inputs(build, REIN_IMAGE_PTX) > 1 && rn_cpu_allowance() > 1;
}

static rein_status compile_ahead(void *argument, size_t index) {
  rn_build *build = argument;
  const rn_link_input *input = &build->link_inputs[index];
  if (input->unit.kind != REIN_IMAGE_PTX) return REIN_OK;
  RN_ENTER(build->context);
  RN_AT_EXIT(session_end) session self = {.context = build->context};
  REIN_TRY(begin(&self, build));
  REIN_TRY(add(&self, &input->unit));
  rn_build_report_progress(build, input->origin);
  return REIN_OK;
}

static rein_status complete(session *self, const rn_build *build, rn_product *product) {
  void *code;
  size_t size;
  rein_status status = RN_CALL(self->context, cuLinkComplete, self->link, &code, &size);
  rn_span errors = rn_jit_log(self->arrays.error_room);
  if (status != REIN_OK) {
    if (status == REIN_ERROR_OUT_OF_MEMORY || !errors.size) return status;
    status = rn_link_fail(build, status, errors);
    rn_error_set_driver_call("cuLinkComplete");
    return status;
  }
  const char *name = build->link_input_count == 1 ? build->link_inputs->unit.name : NULL;
  rn_log_append(&product->notes[RN_NOTE_INFO_LOG], rn_jit_log(self->arrays.info_room), name);
  rn_log_append(&product->notes[RN_NOTE_ERROR_LOG], errors, name);
  return rn_span_copy((rn_span){code, size}, &product->code);
}

rein_status rn_driver_link(rn_build *build, rn_product *product) {
  if (rn_driver_links_in_parallel(build))
    REIN_TRY(rn_jobs_run(build->link_input_count, build->jit.threads, compile_ahead, build));
  RN_ENTER(build->context);
  RN_AT_EXIT(session_end) session self = {.context = build->context};
  REIN_TRY(begin(&self, build));
  for (size_t i = 0; i < build->link_input_count; i++) {
    REIN_TRY(add(&self, &build->link_inputs[i].unit));
    rn_build_report_progress(build, build->link_inputs[i].origin);
  }
  return complete(&self, build, product);
}
