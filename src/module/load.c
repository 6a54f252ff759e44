/* Loading a module from any input. */
#include "compile/build.h"
#include "compile/diagnose.h"
#include "image/symbols.h"
#include "module/module.h"

#define UNNAMED "module"

typedef struct loader {
  rn_context *context;
  rein_jit_desc jit;
  rn_jit_arrays arrays;
  rn_contents contents; /* unless an image has them */
  const char *label;
} loader;

static void loader_free(loader *self) {
  rn_jit_arrays_free(&self->arrays);
  rn_contents_free(&self->contents);
}

static rein_status begin(loader *self, rn_context *context, const rein_jit_desc *jit) {
  self->context = context;
  REIN_TRY(rn_context_check(context));
  REIN_TRY(rn_jit_read(jit, context, &self->jit));
  return rn_jit_arrays_from_desc(&self->jit, context, &self->arrays);
}

static rein_status load_unit(loader *self, rn_unit *unit, rein_module *module) {
  rn_jit_arrays *arrays = &self->arrays;
  rn_cu_module raw;
  RN_ENTER(self->context);
  rein_status status = RN_CALL(self->context, cuModuleLoadDataEx, &raw, unit->bytes.data,
                               arrays->count, arrays->options, arrays->values);
  if (status == REIN_OK)
    return rn_module_publish(self->context, raw, &unit->interface, self->label, module);
  if (rn_blame_undefined(unit, NULL, rn_jit_log(arrays->error_room)))
    return REIN_ERROR_UNDEFINED_SYMBOL;
  return rn_jit_explain(status, arrays, unit);
}

static rein_status choose(const loader *self, const rn_contents *contents, rn_unit *unit) {
  rn_choice choice = {.consumer = rn_jit_consumer(&self->jit, self->context),
                      .prefer_ptx = self->jit.prefer == REIN_PREFER_PTX};
  return rn_unit_choose(contents, 0, &choice, unit);
}

/* `typed`, which may be NULL, knows parameter types that the contents have lost. */
static rein_status load(loader *self, const rn_contents *contents, const rn_interface *typed,
                        rein_module *module) {
  if (contents->kind == REIN_IMAGE_SOURCE) return rn_fail_source(contents->name);
  RN_OWNED rn_image *linked = NULL;
  RN_AT_EXIT(rn_unit_free) rn_unit unit = {0};
  if (contents->bundle_count == 1) REIN_TRY(choose(self, contents, &unit));
  if (contents->bundle_count > 1 || rn_unit_needs_link(&unit)) {
    const rn_input borrowed = {.contents = *contents};
    REIN_TRY(rn_build_image(self->context, &self->jit, &borrowed, 1, RN_GOAL_LINKED, &linked));
    REIN_TRY(choose(self, &linked->contents, &unit));
    REIN_TRY(rn_types_copy(&unit.interface, &linked->interface));
  }
  if (typed) REIN_TRY(rn_types_copy(&unit.interface, typed));
  return load_unit(self, &unit, module);
}

static rein_status load_bytes(rein_context context, rn_span data, rein_image_kind assumed,
                              const rein_jit_desc *jit, rein_module *module) {
  RN_PIN(context, owner, context);
  RN_AT_EXIT(loader_free) loader self = {0};
  REIN_TRY(begin(&self, owner, jit));
  REIN_TRY(rn_contents_copy(data, UNNAMED, assumed, &self.contents));
  return load(&self, &self.contents, NULL, module);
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
  RN_PIN(context, owner, context);
  RN_AT_EXIT(loader_free) loader self = {.label = path};
  REIN_TRY(begin(&self, owner, jit));
  REIN_TRY(rn_contents_read_file(path, &self.contents));
  return load(&self, &self.contents, NULL, module);
}

rein_status rein_module_load_image(rein_context context, rein_image image, rein_module *module) {
  RN_OUTPUT(module);
  RN_PIN(context, owner, context);
  RN_PIN(image, source, image);
  RN_AT_EXIT(loader_free) loader self = {0};
  REIN_TRY(begin(&self, owner, NULL));
  return load(&self, &source->contents, &source->interface, module);
}

rein_status rein_module_load_raw(rein_context context, const void *data, size_t size, size_t count,
                                 const int32_t *options, void **values, rein_module *module) {
  RN_OUTPUT(module);
  if (count) RN_REQUIRE(options);
  if (count) RN_REQUIRE(values);
  RN_PIN(context, owner, context);
  RN_AT_EXIT(loader_free) loader self = {0};
  REIN_TRY(begin(&self, owner, NULL));
  rn_jit_arrays_free(&self.arrays);
  REIN_TRY(rn_jit_arrays_from_raw(count, options, values, &self.arrays));
  for (size_t i = 0; i < count; i++)
    if (options[i] == RN_CU_JIT_FALLBACK_STRATEGY && (uintptr_t)values[i] == RN_CU_PREFER_PTX)
      self.jit.prefer = REIN_PREFER_PTX;
  REIN_TRY(rn_contents_copy((rn_span){data, size}, UNNAMED, REIN_IMAGE_NONE, &self.contents));
  rein_status status = load(&self, &self.contents, NULL, module);
  if (count) memcpy(values, self.arrays.values, count * sizeof *values);
  return status;
}
