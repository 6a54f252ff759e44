/* The step of a build that turns CUDA C into code. */
#include "base/log.h"
#include "compile/build.h"
#include "compile/cache.h"
#include "compile/jobs.h"
#include "compile/nvrtc.h"

static bool is_source(const rn_build *build, size_t input) {
  return build->inputs[input].contents.kind == REIN_IMAGE_SOURCE;
}

static rein_status trace(void *argument, size_t input) {
  rn_build *build = argument;
  if (!is_source(build, input)) return REIN_OK;
  rn_includes *includes = &build->states[input].includes;
  REIN_TRY(rn_includes_trace(&build->inputs[input], &build->cuda_headers, includes));
  if (includes->untraceable)
    rn_log(REIN_LOG_INFO, "\"%s\" is not cached: it uses the time, or a macro names a header",
           build->inputs[input].contents.name);
  return REIN_OK;
}

rein_status rn_build_trace_sources(rn_build *build) {
  for (size_t i = 0; i < build->input_count; i++)
    build->source_count += is_source(build, i);
  if (build->source_count == 0) return REIN_OK;
  REIN_TRY(rn_tool_find(RN_TOOL_NVRTC, rn_build_driver_version(build), NULL, &build->nvrtc));
  REIN_TRY(rn_header_folders_find(&build->nvrtc, &build->cuda_headers));
  return rn_jobs_run(build->input_count, build->jit.threads, trace, build);
}

static rn_nvrtc_job job_for(const rn_build *build, size_t input, bool relocatable) {
  bool wants_ptx = build->goal == RN_GOAL_PTX || !build->consumer.runs_machine_code;
  return (rn_nvrtc_job){.tool = &build->nvrtc,
                        .cuda_headers = &build->cuda_headers,
                        .source = &build->inputs[input],
                        .includes = &build->states[input].includes,
                        .jit = &build->jit,
                        .output = wants_ptx                       ? REIN_IMAGE_PTX
                                  : build->jit.lto && relocatable ? REIN_IMAGE_LTO_IR
                                                                  : REIN_IMAGE_CUBIN,
                        .relocatable = relocatable};
}

/* A header saved during the compilation must not leave its old key on the new code. */
static rein_status compile(rn_build *build, size_t input, bool relocatable) {
  rn_input_state *state = &build->states[input];
  rn_nvrtc_job job = job_for(build, input, relocatable);
  rn_product_free(&state->compiled);
  REIN_TRY(rn_nvrtc_compile(&job, &state->compiled));
  if (build->jit.no_cache) return REIN_OK;
  RN_AT_EXIT(rn_includes_free) rn_includes after = {0};
  REIN_TRY(rn_includes_trace(job.source, job.cuda_headers, &after));
  state->includes.untraceable |= !rn_key_equal(after.key, state->includes.key);
  return REIN_OK;
}

static rein_status hand_to_link(rn_build *build, size_t input) {
  rn_input_state *state = &build->states[input];
  REIN_TRY(rn_contents_adopt(&state->compiled.code, build->inputs[input].contents.name,
                             &state->contents));
  rn_build_report(build, input);
  return REIN_OK;
}

/* Each has an entry of its own, so that editing one source compiles only that one again. */
static rein_status compile_one_of_many(void *argument, size_t input) {
  rn_build *build = argument;
  if (!is_source(build, input)) return REIN_OK;
  rn_input_state *state = &build->states[input];
  rn_key key = build->options_key;
  rn_key_add_key(&key, build->nvrtc.identity);
  rn_key_add_key(&key, state->includes.key);
  if (build->jit.no_cache || state->includes.untraceable || !rn_cache_load(key, &state->compiled)) {
    REIN_TRY(compile(build, input, true));
    if (!build->jit.no_cache && !state->includes.untraceable) rn_cache_store(key, &state->compiled);
  }
  return hand_to_link(build, input);
}

/* Whole-program code is faster, so a lone source is made relocatable only if it must be. */
static rein_status compile_alone(rn_build *build, bool *finished) {
  bool relocatable = build->inputs->relocatable;
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = compile(build, 0, relocatable);
  bool retries =
      status == REIN_ERROR_INVALID_SOURCE && !relocatable && rn_nvrtc_failure_wants_link();
  rn_error_undivert(&attempt);
  if (status != REIN_OK && !retries) return rn_error_adopt(&attempt);
  rn_error_discard(&attempt);
  if (retries) REIN_TRY(compile(build, 0, true));
  /* Making machine code shows what is undefined; for PTX, only a link does. */
  bool is_whole = !relocatable && !retries && build->consumer.runs_machine_code;
  *finished = build->goal != RN_GOAL_LINKED || is_whole;
  return *finished ? REIN_OK : hand_to_link(build, 0);
}

rein_status rn_build_compile_sources(rn_build *build, bool *finished) {
  *finished = false;
  if (build->source_count == 0) return REIN_OK;
  if (build->input_count == 1) return compile_alone(build, finished);
  return rn_jobs_run(build->input_count, build->jit.threads, compile_one_of_many, build);
}
