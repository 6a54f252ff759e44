#include "compile/sources.h"

#include "base/log.h"
#include "compile/cache/cache.h"
#include "compile/common/jobs.h"
#include "compile/compile_source.h"
#include "compile/link/choose_tools.h"
#include "compile/source/declarations.h"
#include "compile/source/failure.h"
#include "compile/source/options.h"
#include "trace/trace.h"

static bool is_source(const rn_build *build, size_t input) {
  return build->inputs[input].contents.kind == REIN_IMAGE_SOURCE;
}

static bool may_use_nvrtc(const rn_build *build, size_t input) {
  return is_source(build, input) && build->inputs[input].compiler != REIN_COMPILER_NVCC;
}

static rein_status trace(void *argument, size_t input) {
  static const rn_header_folders none;
  rn_build *build = argument;
  if (!is_source(build, input)) return REIN_OK;
  rn_includes *includes = &build->states[input].includes;
  REIN_TRY(rn_includes_trace(&build->inputs[input],
                             may_use_nvrtc(build, input) ? &build->cuda_headers : &none, includes));
  if (includes->is_unpredictable)
    rn_log(REIN_LOG_INFO, "\"%s\" is not cached: it uses the time, or __has_include of a macro",
           build->inputs[input].contents.name);
  return REIN_OK;
}

static bool has_nvcc(const rn_build *build) {
  RN_DIVERTED(attempt);
  rn_tool nvcc;
  return rn_tool_choose(RN_TOOL_NVCC, &build->nvcc_criteria, &nvcc) == REIN_OK;
}

/* A missing NVRTC is no failure if it is not `required` and there is an nvcc. */
static rein_status find_nvrtc(rn_build *build, bool required) {
  RN_AT_EXIT(rn_error_discard) rn_error_slot miss;
  rn_error_divert(&miss);
  rein_status status = rn_build_choose_nvrtc(build);
  rn_error_undivert(&miss);
  if (status == REIN_OK) return rn_header_folders_find(&build->nvrtc, &build->cuda_headers);
  return status == REIN_ERROR_NO_COMPILER && !required && has_nvcc(build) ? REIN_OK
                                                                          : rn_error_adopt(&miss);
}

rein_status rn_build_trace_sources(rn_build *build) {
  bool wants_nvrtc = false, requires_nvrtc = false;
  for (size_t i = 0; i < build->input_count; i++) {
    build->source_count += is_source(build, i);
    wants_nvrtc |= may_use_nvrtc(build, i);
    requires_nvrtc |= is_source(build, i) && build->inputs[i].compiler == REIN_COMPILER_NVRTC;
  }
  if (build->source_count == 0) return REIN_OK;
  if (wants_nvrtc) REIN_TRY(find_nvrtc(build, requires_nvrtc));
  return rn_jobs_run(build->input_count, build->jit.threads, trace, build);
}

static rn_dialect first_dialect(const rn_build *build, size_t input) {
  if (!may_use_nvrtc(build, input) || !*build->nvrtc.path) return RN_DIALECT_NVCC;
  bool keeps_to_nvrtc = build->inputs[input].compiler == REIN_COMPILER_NVRTC;
  return keeps_to_nvrtc && build->first_dialect == RN_DIALECT_NVCC ? RN_DIALECT_IMPLICIT
                                                                   : build->first_dialect;
}

/* With `overlap_starts` the compiler stops at PTX, and would drop these without a word. */
static rein_status refuse_assembler_options(const rn_input *input) {
  static const char *const names[] = {"maxrregcount", "ptxas-options", "Xptxas"};
  for (size_t i = 0; i < RN_COUNT(names); i++)
    if (rn_options_have(&input->options, names[i]))
      return RN_FAIL(REIN_ERROR_NOT_SUPPORTED,
                     "the option %s of \"%s\" cannot be combined with `overlap_starts`; use the "
                     "JIT options, such as `max_registers`",
                     names[i], input->contents.name);
  return REIN_OK;
}

static bool chooses_debugging(const rn_strings *options) {
  static const char *const names[] = {"G", "device-debug", "lineinfo", "generate-line-info"};
  for (size_t i = 0; i < RN_COUNT(names); i++)
    if (rn_options_have(options, names[i])) return true;
  return false;
}

static rein_status compile(rn_build *build, size_t input, bool relocatable) {
  if (build->jit.overlap_starts) REIN_TRY(refuse_assembler_options(&build->inputs[input]));
  rn_input_state *state = &build->states[input];
  bool wants_ptx = build->goal == RN_GOAL_PTX || build->links_ptx || build->jit.overlap_starts ||
                   !build->consumer.runs_machine_code;
  rein_image_kind machine_code =
      build->jit.lto && relocatable ? REIN_IMAGE_LTO_IR : REIN_IMAGE_CUBIN;
  rn_source_job job = {
      .includes = &state->includes,
      .form = {build->jit, wants_ptx ? REIN_IMAGE_PTX : machine_code, relocatable, false, 0},
      .nvrtc = &build->nvrtc,
      .nvcc_criteria = &build->nvcc_criteria,
      .first = first_dialect(build, input),
      .batch_size = build->source_count};
  job.implies_lines = build->implies_lines && !chooses_debugging(&build->inputs[input].options);
  job.form.jit.line_info |= job.implies_lines;
  rn_product_free(&state->compiled);
  return rn_source_compile(&job, &state->compiled);
}

static rein_status hand_to_link(rn_build *build, size_t input) {
  rn_input_state *state = &build->states[input];
  REIN_TRY(rn_contents_adopt(&state->compiled.code, build->inputs[input].contents.name,
                             &state->contents));
  rn_build_report_progress(build, input);
  return REIN_OK;
}

/* Each source has a cache entry of its own, so that editing one source compiles only that one
 * again. */
static rein_status compile_one_of_many(void *argument, size_t input) {
  rn_build *build = argument;
  if (!is_source(build, input)) return REIN_OK;
  rn_input_state *state = &build->states[input];
  rn_key key = build->options_key;
  rn_key_add_key(&key, build->nvrtc.identity);
  rn_key_add_key(&key, state->includes.key);
  if (build->first_dialect != RN_DIALECT_PLAIN) rn_key_add_number(&key, build->first_dialect);
  if (build->links_ptx) rn_key_add_string(&key, "as PTX");
  bool is_cached = !build->jit.no_cache && !state->includes.is_unpredictable;
  RN_TRACED(compiling, "compile", "cache hit", build->inputs[input].contents.name);
  if (!is_cached || !rn_cache_load(key, &build->nvcc_criteria, &state->compiled)) {
    compiling.name = "compile";
    REIN_TRY(compile(build, input, true));
    if (is_cached) rn_cache_store(key, &state->compiled);
  }
  return hand_to_link(build, input);
}

/* A link may call for another NVRTC, which has other headers. */
static rein_status prepare_for_link(rn_build *build) {
  if (build->goal != RN_GOAL_LINKED || !build->consumer.runs_machine_code) return REIN_OK;
  build->expects_link = true;
  build->source_count = 0;
  rn_includes_free(&build->states->includes);
  rn_header_folders_free(&build->cuda_headers);
  return rn_build_trace_sources(build);
}

/* Whole-program code is faster, so a lone source is made relocatable only if it must be. */
static rein_status compile_alone(rn_build *build, bool *finished) {
  bool relocatable = build->inputs->relocatable;
  if (relocatable) REIN_TRY(prepare_for_link(build));
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = compile(build, 0, relocatable);
  bool retries = status != REIN_OK && !relocatable && rn_failure_kind() == RN_FAILURE_WANTS_LINK;
  rn_error_undivert(&attempt);
  if (status != REIN_OK && !retries) return rn_error_adopt(&attempt);
  rn_error_discard(&attempt);
  if (retries) {
    REIN_TRY(prepare_for_link(build));
    REIN_TRY(compile(build, 0, true));
  }
  /* Making machine code shows what is undefined; for PTX, only a link does. */
  bool is_whole =
      !relocatable && !retries && build->consumer.runs_machine_code && !build->jit.overlap_starts;
  *finished = build->goal != RN_GOAL_LINKED || is_whole;
  return *finished ? REIN_OK : hand_to_link(build, 0);
}

rein_status rn_build_compile_sources(rn_build *build, bool *finished) {
  *finished = false;
  if (build->source_count == 0) return REIN_OK;
  if (build->input_count == 1) return compile_alone(build, finished);
  return rn_jobs_run(build->input_count, build->jit.threads, compile_one_of_many, build);
}

static bool has_dialect(const rn_product *product, rn_dialect dialect) {
  return strchr(rn_text_string(&product->notes[RN_NOTE_DIALECTS]), (char)dialect);
}

bool rn_build_unify_dialects(rn_build *build) {
  size_t by_nvcc = 0, implicit = 0;
  for (size_t i = 0; i < build->input_count; i++) {
    by_nvcc += has_dialect(&build->states[i].compiled, RN_DIALECT_NVCC);
    implicit += has_dialect(&build->states[i].compiled, RN_DIALECT_IMPLICIT);
  }
  size_t latest = by_nvcc ? by_nvcc : implicit;
  if (latest == 0 || latest == build->source_count) return false;
  build->first_dialect = by_nvcc ? RN_DIALECT_NVCC : RN_DIALECT_IMPLICIT;
  return true;
}

static void list_headers(const rn_includes *includes, rn_strings *paths) {
  for (size_t i = 0; i < includes->file_count; i++)
    if (includes->files[i].kind == RN_HEADER_USER || includes->files[i].kind == RN_HEADER_UNREAD)
      rn_strings_add(paths, "%s", includes->files[i].path);
}

rein_status rn_build_describe_image(const rn_build *build, const rn_product *product,
                                    rn_image *image) {
  rn_interface *interface = &image->interface;
  if (build->source_count)
    image->compiler =
        has_dialect(product, RN_DIALECT_NVCC) ? REIN_COMPILER_NVCC : REIN_COMPILER_NVRTC;
  for (size_t i = 0; i < build->input_count; i++) {
    const rn_input *input = &build->inputs[i];
    rn_text_join(&interface->lowered_names, &input->lowered_names);
    rn_text_join(&interface->c_params, &input->c_params);
    list_headers(&build->states[i].includes, &image->headers);
    if (is_source(build, i))
      REIN_TRY(
          rn_declarations_read(&build->states[i].includes, interface, &interface->c_params, NULL));
    else
      image->compiler = RN_MAX(image->compiler, input->compiler);
  }
  bool failed =
      interface->lowered_names.failed || interface->c_params.failed || image->headers.failed;
  return failed ? rn_fail_memory() : REIN_OK;
}
