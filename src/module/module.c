/* A loaded module: its life, its variables, and what it says when a name is missing. */
#include "module/module.h"

#include "base/alloc.h"
#include "memory/buffer.h"
#include "ptx/lookup.h"
#include "runtime/tracking/deferred_free.h"

/* Unloading stalls like a free. This is roughly what a module holds on the device. */
#define MODULE_WEIGHT RN_MIB

static rein_status dispose(rn_resource *resource) {
  rn_module *module = (rn_module *)resource;
  rn_forget_module(resource->context, &module->object);
  rein_status status = module->library ? rn_object_release(module->library)
                                       : RN_DISPOSE(resource->context, cuModuleUnload, module->raw);
  rn_interface_free(&module->own_interface);
  RN_POINTER_MAP_EACH(entry, &module->kernels) {
    rn_free(entry->value);
  }
  rn_pointer_map_free(&module->kernels);
  rn_free(module->kernel_names);
  rn_free(module);
  return status;
}

static rein_status destroy(rn_object *object) {
  return rn_defer_stalling_free((rn_resource *)object, dispose, MODULE_WEIGHT);
}

static void describe(rn_object *object, rn_text *text) {
  const rn_module *module = (rn_module *)object;
  rn_text_printf(text, "on %s, kernels: ", module->resource.context->device->name);
  rn_list_names(module->interface, RN_SYMBOL_KERNEL, text);
}

static const rn_class module_class = {
    .kind = RN_KIND_module, .destroy = destroy, .describe = describe, .settle = rn_resource_settle};

rein_status rn_module_publish(rn_context *context, rn_cu_module raw, rn_interface *interface,
                              const char *label, rein_module *handle) {
  RN_OWNED rn_module *module = rn_alloc(sizeof *module);
  if (!module) {
    if (!rn_context_lost(context)) context->driver->cuModuleUnload(raw);
    rn_interface_free(interface);
    return rn_fail_memory();
  }
  rn_resource_init(&module->resource, &module_class, context);
  module->raw = raw;
  module->lock = (rn_mutex)RN_MUTEX_INIT;
  module->own_interface = *interface;
  module->interface = &module->own_interface;
  *interface = (rn_interface){0};
  REIN_TRY(rn_object_set_label(&module->object, label));
  return RN_PUBLISH(RN_RETAIN(module), handle);
}

rn_module *rn_module_borrow(rn_context *context, rn_cu_module raw, const rn_interface *interface,
                            rn_object *library) {
  rn_module *module = rn_alloc(sizeof *module);
  if (!module) return NULL;
  rn_resource_init(&module->resource, &module_class, context);
  module->raw = raw;
  module->lock = (rn_mutex)RN_MUTEX_INIT;
  module->interface = interface;
  rn_object_retain(module->library = library);
  return module;
}

static rein_status list_kernels(rn_module *module) {
  const rn_interface *interface = module->interface;
  RN_LOCKED(&module->lock);
  if (module->kernel_names) return REIN_OK;
  module->kernel_names = rn_alloc_array(interface->count + 1, sizeof *module->kernel_names);
  if (!module->kernel_names) return rn_fail_memory();
  for (size_t i = 0; i < interface->count; i++)
    if (rn_symbol_offers(&interface->symbols[i], RN_SYMBOL_KERNEL))
      module->kernel_names[module->kernel_count++] = interface->symbols[i].name;
  return REIN_OK;
}

rein_status rein_module_kernel_count(rein_module module, size_t *count) {
  RN_OUTPUT(count);
  RN_PIN(module, self, module);
  REIN_TRY(list_kernels(self));
  *count = self->kernel_count;
  return REIN_OK;
}

rein_status rein_module_kernel_name(rein_module module, size_t index, const char **name) {
  RN_OUTPUT(name);
  RN_PIN(module, self, module);
  REIN_TRY(list_kernels(self));
  if (index >= self->kernel_count)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s has %zu kernels, so there is none at index %zu",
                   RN_NAME(self), self->kernel_count, index);
  *name = self->kernel_names[index];
  return REIN_OK;
}

rein_status rn_module_find(const rn_module *module, rn_symbol_kind kind, const char *name,
                           rn_symbol_finder *find, void *result) {
  const rn_symbol *listed;
  RN_AT_EXIT(rn_error_discard) rn_error_slot miss;
  rn_error_divert(&miss);
  rein_status status =
      rn_interface_look_up(module->interface, kind, name, RN_NAME(module), &listed);
  rn_error_undivert(&miss);
  if (status == REIN_OK) return find(module, listed->name, result);
  if (status != REIN_ERROR_NOT_FOUND) return rn_error_adopt(&miss);

  /* The driver may know a symbol that the image does not list. It calls a name invalid if that is
   * empty, or belongs to another kind of symbol. */
  status = find(module, name, result);
  bool is_missing = status == REIN_ERROR_NOT_FOUND || status == REIN_ERROR_INVALID_VALUE;
  return is_missing ? rn_error_adopt(&miss) : status;
}

typedef struct variable {
  rn_cu_address address;
  size_t size;
} variable;

static rein_status find_variable(const rn_module *module, const char *symbol, void *result) {
  variable *found = result;
  return RN_CALL(module->resource.context, cuModuleGetGlobal, &found->address, &found->size,
                 module->raw, symbol);
}

rein_status rein_module_global(rein_module module, const char *name, rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  RN_REQUIRE(name);
  RN_PIN(module, self, module);
  RN_ENTER(self->resource.context);
  variable found = {0};
  REIN_TRY(rn_module_find(self, RN_SYMBOL_VARIABLE, name, find_variable, &found));
  return rn_buffer_publish_part(&self->resource, found.address, found.size, name, buffer);
}

rein_status rein_module_loading_mode(rein_device device, rein_loading_mode *mode) {
  RN_OUTPUT(mode);
  RN_DEVICE(self, device);
  return RN_DEVICE_CALL(self, cuModuleGetLoadingMode, mode);
}

rein_status rein_module_context(rein_module module, rein_context *context) {
  RN_OUTPUT(context);
  RN_PIN(module, self, module);
  return rn_context_publish(self->resource.context, context);
}

rein_status rein_module_raw(rein_module module, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(module, self, module);
  REIN_TRY(rn_context_check(self->resource.context));
  *raw = self->raw;
  return REIN_OK;
}
