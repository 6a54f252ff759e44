#include "compile/build.h"

#include <unistd.h>

#include "base/log.h"
#include "compile/cache/cache.h"
#include "image/cubin.h"
#include "image/symbols.h"

/* Change it when the same inputs and options would give another product. */
#define RECIPE_VERSION 1

static void forget_compiled(rn_build *build) {
  for (size_t i = 0; build->states && i < build->input_count; i++) {
    rn_product_free(&build->states[i].compiled);
    rn_contents_free(&build->states[i].contents);
  }
}

static void build_free(rn_build *build) {
  forget_compiled(build);
  for (size_t i = 0; build->states && i < build->input_count; i++)
    rn_includes_free(&build->states[i].includes);
  rn_free(build->states);
  rn_header_folders_free(&build->cuda_headers);
  rn_build_free_pieces(build);
}

void rn_build_report(rn_build *build, size_t input) {
  if (!build->jit.progress || input == RN_NO_INPUT) return;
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

static rn_key options_key(const rn_build *build) {
  const rein_jit_desc *jit = &build->jit;
  const int64_t fields[] = {RECIPE_VERSION,    jit->max_registers,
                            jit->optimization, jit->target,
                            !!jit->debug_info, !!jit->line_info,
                            !!jit->verbose,    jit->prefer,
                            !!jit->lto,        build->consumer.runs_machine_code};
  rn_key key = {0};
  rn_key_add(&key, fields, sizeof fields);
  /* Line tables hold absolute paths. */
  char folder[PATH_MAX];
  if (build->source_count && (jit->debug_info || jit->line_info) && getcwd(folder, sizeof folder))
    rn_key_add_string(&key, folder);
  return key;
}

static rn_key whole_key(const rn_build *build) {
  rn_key key = build->options_key;
  rn_key_add_number(&key, build->goal);
  rn_key_add_number(&key, (uint64_t)build->jit.route);
  rn_key_add_number(&key, (uint64_t)rn_build_driver_version(build));
  rn_key_add_key(&key, build->nvrtc.identity);
  rn_key_add_key(&key, build->nvjitlink.identity);
  if (build->links_ptx) rn_key_add_string(&key, "as PTX");
  for (size_t i = 0; i < build->input_count; i++) {
    const rn_input *input = &build->inputs[i];
    rn_key_add_number(&key, input->relocatable);
    rn_key_add_string(&key, input->contents.name);
    rn_key_add(&key, input->contents.bytes.data, input->contents.bytes.size);
    rn_key_add(&key, input->param_types.data, input->param_types.size);
    rn_key_add_key(&key, build->states[i].includes.key);
  }
  return key;
}

/* Joining PTX is quicker than caching it. */
static bool is_cached(const rn_build *build) {
  bool cached = !build->jit.no_cache && (build->consumer.runs_machine_code || build->source_count);
  for (size_t i = 0; i < build->input_count; i++)
    cached &= !build->states[i].includes.is_unpredictable;
  return cached;
}

static bool driver_might_do(rein_status status) {
  return status == REIN_ERROR_NOT_SUPPORTED || status == REIN_ERROR_UNSUPPORTED_PTX_VERSION ||
         status == REIN_ERROR_NO_COMPILER;
}

static rein_status link_by_best_route(rn_build *build, rn_product *product) {
  if (!build->consumer.runs_machine_code) return rn_driver_link(build, product);
  if (!build->context || build->jit.route == REIN_ROUTE_NVJITLINK ||
      rn_build_count_pieces(build, REIN_IMAGE_LTO_IR)) {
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

static rein_status link_pieces(rn_build *build, rn_product *product) {
  REIN_TRY(rn_build_choose_nvjitlink(build, 0));
  rn_build_lower_own_ptx(build);
  if (rn_build_count_pieces(build, REIN_IMAGE_LTO_IR)) {
    REIN_TRY(require_nvjitlink(build, "link-time optimisation"));
    REIN_TRY(rn_nvjitlink_optimize(build, product));
  }
  rn_types_write(&build->symbols, &product->notes[RN_NOTE_PARAM_TYPES]);
  const rn_unit *first = &build->pieces->unit;
  if (build->piece_count == 1 && first->kind == REIN_IMAGE_CUBIN &&
      !rn_cubin_is_relocatable(rn_span_of(first->bytes)))
    return rn_span_copy(rn_span_of(first->bytes), &product->code);
  REIN_TRY(rn_build_add_device_runtime(build));
  return link_by_best_route(build, product);
}

static rein_status make_product(rn_build *build, rn_product *product) {
  bool finished;
  REIN_TRY(rn_build_compile_sources(build, &finished));
  for (size_t i = 0; i < build->input_count; i++) {
    rn_product_add_notes(product, &build->states[i].compiled);
    rn_text_join(&product->notes[RN_NOTE_PARAM_TYPES], &build->inputs[i].param_types);
  }
  if (finished) return rn_span_copy(rn_span_of(build->states->compiled.code), &product->code);
  REIN_TRY(rn_build_resolve(build));
  bool has_machine_code = rn_build_count_pieces(build, REIN_IMAGE_PTX) < build->piece_count;
  rein_status status = link_pieces(build, product);
  build->was_refused = has_machine_code && status != REIN_OK &&
                       status != REIN_ERROR_OUT_OF_MEMORY && status != REIN_ERROR_NO_COMPILER &&
                       status != REIN_ERROR_UNDEFINED_SYMBOL &&
                       status != REIN_ERROR_DUPLICATE_SYMBOL;
  return status;
}

/* If the second attempt fails too, the first one's cause is the user's to mend. */
static rein_status make_product_either_way(rn_build *build, rn_product *product) {
  RN_AT_EXIT(rn_error_discard) rn_error_slot first;
  rn_error_divert(&first);
  rein_status status = make_product(build, product);
  rn_error_undivert(&first);
  bool tries_ptx = build->was_refused && !build->links_ptx;
  build->links_ptx |= tries_ptx;
  if (tries_ptx)
    rn_log(REIN_LOG_INFO, "linking PTX in place of machine code: %s", first.record.message);
  if (tries_ptx || (status == REIN_ERROR_UNDEFINED_SYMBOL && rn_build_unify_dialects(build))) {
    RN_DIVERTED(second);
    forget_compiled(build);
    rn_build_free_pieces(build);
    rn_product_free(product);
    status = make_product(build, product);
  }
  return status == REIN_OK ? REIN_OK : rn_error_adopt(&first);
}

rein_status rn_build_image(rn_context *context, const rein_jit_desc *jit, const rn_input *inputs,
                           size_t count, rn_goal goal, rn_image **image) {
  if (context) REIN_TRY(rn_context_check(context));
  RN_AT_EXIT(build_free)
  rn_build build = {.context = context,
                    .jit = *jit,
                    .consumer = rn_jit_consumer(jit, context),
                    .goal = goal,
                    .inputs = inputs,
                    .states = rn_alloc_array(count, sizeof(rn_input_state)),
                    .input_count = count,
                    .first_dialect = RN_DIALECT_PLAIN,
                    .progress_lock = RN_MUTEX_INIT};
  if (!build.states) return rn_fail_memory();
  build.nvcc_wish = rn_build_wish_for_nvcc(&build);
  REIN_TRY(rn_build_trace_sources(&build));
  REIN_TRY(rn_build_look_for_nvjitlink(&build));
  build.options_key = options_key(&build);

  RN_AT_EXIT(rn_product_free) rn_product product = {0};
  rn_key key = is_cached(&build) ? whole_key(&build) : (rn_key){0};
  if (!is_cached(&build) || !rn_cache_load(key, &build.nvcc_wish, &product)) {
    REIN_TRY(make_product_either_way(&build, &product));
    if (is_cached(&build)) rn_cache_store(key, &product);
  }
  for (size_t i = 0; i < count; i++)
    rn_build_report(&build, i);
  RN_OWNED rn_image *made = NULL;
  REIN_TRY(
      rn_product_to_image(&product, count == 1 ? inputs->contents.name : "linked image", &made));
  REIN_TRY(rn_build_describe_image(&build, &product, made));
  *image = RN_RETAIN(made);
  return REIN_OK;
}
