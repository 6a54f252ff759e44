/* Loading a module from any input. */
#include "module/load.h"

#include "base/log.h"
#include "compile/build.h"
#include "compile/common/diagnose.h"
#include "image/symbols.h"
#include "module/module.h"
#include "trace/trace.h"

#define UNNAMED "module"

void rn_load_free(rn_load *load) {
  rn_jit_arrays_free(&load->arrays);
  rn_unit_free(&load->unit);
  RN_DROP(load->linked);
}

rein_status rn_load_begin(rn_load *load, rn_context *context, const rein_jit_desc *jit) {
  REIN_TRY(rn_context_check(context));
  REIN_TRY(rn_jit_read(jit, context, &load->jit));
  return rn_jit_arrays_from_desc(&load->jit, context, &load->arrays);
}

static rein_status choose(rn_load *load, const rn_context *context, const rn_contents *contents) {
  rn_choice choice = {.consumer = rn_jit_consumer(&load->jit, context),
                      .prefer_ptx = load->jit.prefer == REIN_PREFER_PTX};
  return rn_unit_choose(contents, 0, &choice, &load->unit);
}

static rein_status prepare(rn_load *load, rn_context *context, const rn_contents *contents,
                           const rn_interface *typed) {
  if (contents->kind == REIN_IMAGE_SOURCE) return rn_fail_source(contents->name);
  if (contents->bundle_count == 1) REIN_TRY(choose(load, context, contents));
  if (contents->bundle_count > 1 || rn_unit_needs_link(&load->unit)) {
    const rn_input borrowed = {.contents = *contents};
    REIN_TRY(rn_build_image(context, &load->jit, &borrowed, 1, RN_GOAL_LINKED, &load->linked));
    REIN_TRY(choose(load, context, &load->linked->contents));
    REIN_TRY(rn_types_copy(&load->unit.interface, &load->linked->interface));
  } else if (load->jit.overlap_starts) {
    REIN_TRY(rn_unit_overlap_starts(&load->unit, NULL));
  }
  return typed ? rn_types_copy(&load->unit.interface, typed) : REIN_OK;
}

rein_status rn_load_explain(const rn_load *load, rein_status status) {
  if (rn_explain_undefined(&load->unit, NULL, rn_jit_log(load->arrays.error_room)))
    return REIN_ERROR_UNDEFINED_SYMBOL;
  return rn_jit_explain(status, &load->arrays, &load->unit);
}

static rein_status submit(rn_load *load, rn_context *context, rn_loader *loader, void *raw) {
  RN_ENTER(context);
  rein_status status = loader(load, context, raw);
  return status == REIN_OK ? REIN_OK : rn_load_explain(load, status);
}

bool rn_load_has_fallback(const rn_load *load, const rn_contents *contents) {
  return load->unit.kind == REIN_IMAGE_CUBIN && load->jit.prefer != REIN_PREFER_PTX &&
         rn_contents_have_ptx(contents);
}

/* If the PTX fails too, the cubin's failure is the one to report. */
rein_status rn_load_run(rn_load *load, rn_context *context, const rn_contents *contents,
                        const rn_interface *typed, rn_loader *loader, void *raw) {
  REIN_TRY(prepare(load, context, contents, typed));
  RN_AT_EXIT(rn_error_discard) rn_error_slot first;
  rn_error_divert(&first);
  rein_status status = submit(load, context, loader, raw);
  rn_error_undivert(&first);
  if (status == REIN_OK) return REIN_OK;
  if (status != REIN_ERROR_OUT_OF_MEMORY && !rn_context_lost(context) &&
      rn_load_has_fallback(load, contents)) {
    rn_log(REIN_LOG_INFO, "trying the PTX beside the cubin: %s", first.record.message);
    RN_DIVERTED(second);
    load->jit.prefer = REIN_PREFER_PTX;
    rn_unit_free(&load->unit);
    RN_DROP(load->linked);
    load->linked = NULL;
    if (prepare(load, context, contents, typed) == REIN_OK &&
        submit(load, context, loader, raw) == REIN_OK)
      return REIN_OK;
  }
  return rn_error_adopt(&first);
}

static rein_status load_module(rn_load *load, rn_context *context, void *raw) {
  rn_jit_arrays *arrays = &load->arrays;
  return RN_CALL(context, cuModuleLoadDataEx, raw, load->unit.bytes.data, arrays->count,
                 arrays->options, arrays->values);
}

/* `label` may be NULL. */
static rein_status finish(rn_load *load, rn_context *context, const rn_contents *contents,
                          const rn_interface *typed, const char *label, rein_module *module) {
  RN_TRACED(loading, "compile", "load", contents->name);
  rn_cu_module raw = NULL;
  REIN_TRY(rn_load_run(load, context, contents, typed, load_module, &raw));
  RN_ENTER_TO_DISPOSE(context);
  return rn_module_publish(context, raw, &load->unit.interface, label, module);
}

/* Pins `context` as `owner`, and declares `load`, begun with `jit`, and empty `contents`. */
#define BEGIN(jit)                                                                                 \
  RN_PIN(context, owner, context);                                                                 \
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};                                         \
  RN_AT_EXIT(rn_load_free) rn_load load = {0};                                                     \
  REIN_TRY(rn_load_begin(&load, owner, jit))

static rein_status load_bytes(rein_context context, rn_span data, rein_image_kind assumed,
                              const rein_jit_desc *jit, rein_module *module) {
  BEGIN(jit);
  REIN_TRY(rn_contents_copy(data, UNNAMED, assumed, &contents));
  return finish(&load, owner, &contents, NULL, NULL, module);
}

rein_status rein_module_load(rein_context context, const void *data, size_t size,
                             const rein_jit_desc *jit, rein_module *module) {
  RN_OUTPUT(module);
  return load_bytes(context, (rn_span){data, size}, REIN_IMAGE_NONE, jit, module);
}

rein_status rein_module_load_ptx(rein_context context, const char *ptx, rein_module *module) {
  RN_OUTPUT(module);
  RN_REQUIRE(ptx);
  return load_bytes(context, rn_span_of_string(ptx), REIN_IMAGE_PTX, NULL, module);
}

rein_status rein_module_load_file(rein_context context, const char *path, const rein_jit_desc *jit,
                                  rein_module *module) {
  RN_OUTPUT(module);
  RN_REQUIRE(path);
  BEGIN(jit);
  REIN_TRY(rn_contents_read_file(path, &contents));
  if (contents.kind != REIN_IMAGE_SOURCE)
    return finish(&load, owner, &contents, NULL, path, module);
  REIN_SCOPED(rein_image, image);
  const rein_source source = {path, contents.bytes.data, contents.bytes.size};
  REIN_TRY(rein_compile(context, &source, 1, NULL, jit, &image));
  RN_PIN(image, compiled, image);
  return finish(&load, owner, &compiled->contents, &compiled->interface, path, module);
}

rein_status rein_module_load_image(rein_context context, rein_image image, rein_module *module) {
  RN_OUTPUT(module);
  BEGIN(NULL);
  RN_PIN(image, source, image);
  return finish(&load, owner, &source->contents, &source->interface, NULL, module);
}

rein_status rein_module_load_source(rein_context context, const char *source,
                                    const rein_compile_desc *desc, rein_module *module) {
  RN_OUTPUT(module);
  RN_REQUIRE(source);
  RN_PIN(context, owner, context); /* compiling alone would accept none */
  REIN_TRY(rn_context_check(owner));
  REIN_SCOPED(rein_image, image);
  const rein_source text = {.name = "source.cu", .text = source};
  REIN_TRY(rein_compile(context, &text, 1, desc, NULL, &image));
  return rein_module_load_image(context, image, module);
}

rein_status rein_module_load_raw(rein_context context, const void *data, size_t size, size_t count,
                                 const int32_t *options, void **values, rein_module *module) {
  RN_OUTPUT(module);
  if (count) RN_REQUIRE(options);
  if (count) RN_REQUIRE(values);
  BEGIN(NULL);
  rn_jit_arrays_free(&load.arrays);
  REIN_TRY(rn_jit_arrays_from_raw(count, options, values, &load.arrays));
  for (size_t i = 0; i < count; i++)
    if (options[i] == RN_CU_JIT_FALLBACK_STRATEGY && (uintptr_t)values[i] == RN_CU_PREFER_PTX)
      load.jit.prefer = REIN_PREFER_PTX;
  rn_jit_arrays_clear_error_log(&load.arrays);
  rein_status status = rn_contents_copy((rn_span){data, size}, UNNAMED, REIN_IMAGE_NONE, &contents);
  if (status == REIN_OK) status = finish(&load, owner, &contents, NULL, NULL, module);
  if (status != REIN_OK) rn_jit_arrays_log_failure(&load.arrays);
  if (count) memcpy(values, load.arrays.values, count * sizeof *values);
  return status;
}
