#include "compile/build.h"

#include <unistd.h>

#include "base/log.h"
#include "compile/cache/cache.h"
#include "compile/link/choose_tools.h"
#include "compile/link/link.h"
#include "compile/link/resolve.h"
#include "compile/sources.h"
#include "image/symbols.h"
#include "ptx/overlap.h"
#include "trace/trace.h"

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
  rn_link_free_inputs(build);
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
  if (jit->overlap_starts) rn_key_add_string(&key, "overlap starts");
  /* Line tables hold absolute paths. */
  char folder[PATH_MAX];
  if (build->source_count && (jit->debug_info || jit->line_info) && getcwd(folder, sizeof folder))
    rn_key_add_string(&key, folder);
  return key;
}

static rn_key whole_key(const rn_build *build) {
  rn_key key = build->options_key;
  rn_key_add_number(&key, build->goal);
  if (!build->context && !build->consumer.runs_machine_code) rn_key_add_string(&key, "no device");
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

/* A link for the CPU device only joins PTX, which is quicker than reading the cache. */
static bool is_cached(const rn_build *build) {
  bool cached = !build->jit.no_cache && (build->consumer.runs_machine_code || build->source_count);
  for (size_t i = 0; i < build->input_count; i++)
    cached &= !build->states[i].includes.is_unpredictable;
  return cached;
}

/* For a lone source that is not linked, which has been compiled to PTX. */
static rein_status overlap_starts_of_source(const rn_build *build, rn_product *product) {
  RN_AT_EXIT(rn_unit_free)
  rn_unit unit = {.name = build->inputs->contents.name, .kind = REIN_IMAGE_PTX};
  REIN_TRY(rn_span_copy(rn_span_of(build->states->compiled.code), &unit.bytes));
  REIN_TRY(rn_ptx_scan(unit.bytes.data, unit.bytes.size, unit.name, &unit.interface));
  REIN_TRY(rn_unit_overlap_starts(&unit, NULL));
  return rn_span_copy(rn_span_of(unit.bytes), &product->code);
}

static rein_status overlap_starts_of_link_inputs(rn_build *build) {
  RN_AT_EXIT(rn_interface_free) rn_interface rivals = {0};
  for (size_t i = 0; i < build->link_input_count; i++)
    if (rn_unit_overlap_obstacle(&build->link_inputs[i].unit))
      REIN_TRY(rn_interface_merge(&rivals, &build->link_inputs[i].unit.interface));
  for (size_t i = 0; i < build->link_input_count; i++)
    REIN_TRY(rn_unit_overlap_starts(&build->link_inputs[i].unit, &rivals));
  return REIN_OK;
}

/* Of two inputs' versions of a template kernel, the linker may keep the one that does not wait, and
 * the other's mark that says it does. */
static rein_status check_overlap_marks(const rn_build *build) {
  for (size_t i = 0; i < build->link_input_count; i++) {
    const rn_unit *unit = &build->link_inputs[i].unit;
    for (size_t k = 0; k < unit->interface.count; k++) {
      const rn_symbol *kernel = &unit->interface.symbols[k];
      if (rn_symbol_offers(kernel, RN_SYMBOL_KERNEL) &&
          rn_kernel_overlaps_start(&build->symbols, kernel->name) &&
          !rn_kernel_overlaps_start(&unit->interface, kernel->name))
        return RN_FAIL(REIN_ERROR_LINK_FAILED,
                       "kernel \"%s\" was built with `overlap_starts` in one input, and without it "
                       "in \"%s\"; build both alike",
                       kernel->name, unit->name);
    }
  }
  return REIN_OK;
}

static rein_status make_product(rn_build *build, rn_product *product) {
  bool finished;
  REIN_TRY(rn_build_compile_sources(build, &finished));
  for (size_t i = 0; i < build->input_count; i++) {
    rn_product_add_notes(product, &build->states[i].compiled);
    rn_text_join(&product->notes[RN_NOTE_PARAM_TYPES], &build->inputs[i].param_types);
  }
  if (finished && build->jit.overlap_starts) return overlap_starts_of_source(build, product);
  if (finished) return rn_span_copy(rn_span_of(build->states->compiled.code), &product->code);
  REIN_TRY(rn_build_resolve(build));
  if (build->jit.overlap_starts) REIN_TRY(overlap_starts_of_link_inputs(build));
  REIN_TRY(check_overlap_marks(build));
  bool has_machine_code = rn_link_count_inputs(build, REIN_IMAGE_PTX) < build->link_input_count;
  rein_status status = rn_build_link(build, product);
  build->was_refused = has_machine_code && status != REIN_OK &&
                       status != REIN_ERROR_OUT_OF_MEMORY && status != REIN_ERROR_NO_COMPILER &&
                       status != REIN_ERROR_UNDEFINED_SYMBOL &&
                       status != REIN_ERROR_DUPLICATE_SYMBOL;
  return status;
}

/* Two failures get a second attempt: a linker that refuses a cubin is given PTX instead, and
 * sources whose symbols disagree are compiled in one dialect. If that fails too, the first cause is
 * reported. */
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
    rn_link_free_inputs(build);
    rn_product_free(product);
    status = make_product(build, product);
  }
  return status == REIN_OK ? REIN_OK : rn_error_adopt(&first);
}

rein_status rn_build_image(rn_context *context, const rein_jit_desc *jit, const rn_input *inputs,
                           size_t count, rn_goal goal, rn_image **image) {
  if (context) REIN_TRY(rn_context_check(context));
  const char *name = count == 1 ? inputs->contents.name : "linked image";
  RN_TRACED(building, "compile", "compile", name);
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
  if (goal == RN_GOAL_LINKED_PTX) {
    build.goal = RN_GOAL_LINKED;
    build.consumer.runs_machine_code = false;
  }
  build.nvcc_criteria = rn_build_nvcc_criteria(&build);
  REIN_TRY(rn_build_trace_sources(&build));
  REIN_TRY(rn_build_look_for_nvjitlink(&build));
  build.implies_lines = context && build.source_count && !build.consumer.runs_machine_code &&
                        !jit->debug_info && !jit->line_info;
  build.options_key = options_key(&build);

  RN_AT_EXIT(rn_product_free) rn_product product = {0};
  rn_key key = is_cached(&build) ? whole_key(&build) : (rn_key){0};
  bool hit = is_cached(&build) && rn_cache_load(key, &build.nvcc_criteria, &product);
  building.name = hit ? "cache hit" : build.source_count ? "compile" : "link";
  if (!hit) {
    REIN_TRY(make_product_either_way(&build, &product));
    if (is_cached(&build)) rn_cache_store(key, &product);
  }
  for (size_t i = 0; i < count; i++)
    rn_build_report_progress(&build, i);
  RN_OWNED rn_image *made = NULL;
  REIN_TRY(rn_product_to_image(&product, name, &made));
  REIN_TRY(rn_build_describe_image(&build, &product, made));
  *image = RN_RETAIN(made);
  return REIN_OK;
}
