/* A loaded module: its life, its variables, and what it says when a name is missing. */
#include "module/module.h"

#include "base/alloc.h"
#include "memory/buffer.h"

/* Unloading stalls like a free. This is roughly what a module holds on the device. */
#define MODULE_WEIGHT RN_MIB
#define MOST_NAMES_LISTED 12

static rein_status dispose(rn_resource *resource) {
  rn_module *module = (rn_module *)resource;
  rein_status status = module->library ? rn_object_release(module->library)
                                       : RN_DISPOSE(resource->context, cuModuleUnload, module->raw);
  rn_interface_free(&module->own_interface);
  rn_free(module);
  return status;
}

static rein_status destroy(rn_object *object) {
  return rn_resource_retire((rn_resource *)object, dispose, MODULE_WEIGHT);
}

static bool offers(const rn_symbol *symbol, rn_symbol_kind kind) {
  return symbol->kind == kind && symbol->linkage != RN_LINKAGE_UNDEFINED;
}

void rn_list_names(const rn_interface *interface, rn_symbol_kind kind, rn_text *text) {
  size_t count = 0;
  for (size_t i = 0; i < interface->count; i++) {
    if (!offers(&interface->symbols[i], kind)) continue;
    if (count++ < MOST_NAMES_LISTED)
      rn_text_printf(text, "%s%s", count > 1 ? ", " : "", interface->symbols[i].name);
  }
  if (count > MOST_NAMES_LISTED) rn_text_printf(text, " and %zu more", count - MOST_NAMES_LISTED);
  if (count == 0) rn_text_printf(text, "none");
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
    context->driver->cuModuleUnload(raw);
    rn_interface_free(interface);
    return rn_fail_memory();
  }
  rn_resource_init(&module->resource, &module_class, context);
  module->raw = raw;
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
  module->interface = interface;
  rn_object_retain(module->library = library);
  return module;
}

/* Gives the name of kernel `index` if there is one, and otherwise counts the kernels. */
static const char *find_kernel(const rn_interface *interface, size_t index, size_t *count) {
  *count = 0;
  for (size_t i = 0; i < interface->count; i++)
    if (offers(&interface->symbols[i], RN_SYMBOL_KERNEL) && (*count)++ == index)
      return interface->symbols[i].name;
  return NULL;
}

rein_status rein_module_kernel_count(rein_module module, size_t *count) {
  RN_OUTPUT(count);
  RN_PIN(module, self, module);
  find_kernel(self->interface, SIZE_MAX, count);
  return REIN_OK;
}

rein_status rein_module_kernel_name(rein_module module, size_t index, const char **name) {
  RN_OUTPUT(name);
  RN_PIN(module, self, module);
  size_t count;
  if ((*name = find_kernel(self->interface, index, &count))) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s has %zu kernels, so there is none at index %zu",
                 RN_NAME(self), count, index);
}

/* C++ spells each part of a name as its length and its letters, as in _ZN2ns5saxpyEPf. */
static const char *mangled_match(const rn_interface *interface, rn_symbol_kind kind,
                                 const char *name) {
  size_t end = strcspn(name, "<("), start = end;
  while (start > 0 && name[start - 1] != ':')
    start--;
  char part[256];
  rn_format(part, sizeof part, "%zu%.*s", end - start, (int)RN_MIN(end - start, sizeof part),
            name + start);
  for (size_t i = 0; end > start && i < interface->count; i++) {
    const rn_symbol *symbol = &interface->symbols[i];
    if (offers(symbol, kind) && strncmp(symbol->name, "_Z", 2) == 0 && strstr(symbol->name, part))
      return symbol->name;
  }
  return NULL;
}

rein_status rn_module_fail_missing(const rn_module *module, rn_symbol_kind kind, const char *name) {
  const char *noun = kind == RN_SYMBOL_KERNEL ? "kernel" : "variable";
  rn_error_set(REIN_ERROR_NOT_FOUND, "%s has no %s \"%.200s\"; ", RN_NAME(module), noun, name);

  const rn_symbol *other = rn_interface_find(module->interface, name);
  const char *mangled = mangled_match(module->interface, kind, name);
  if (other && other->kind == RN_SYMBOL_FUNCTION)
    rn_error_append("that is a device function, not a __global__ one; ");
  else if (mangled)
    rn_error_append("C++ mangled it to \"%s\", so use that name or declare it extern \"C\"; ",
                    mangled);

  RN_AT_EXIT(rn_text_free) rn_text names = {0};
  rn_list_names(module->interface, kind, &names);
  rn_error_append("its %ss: %s", noun, rn_text_string(&names));
  return REIN_ERROR_NOT_FOUND;
}

rein_status rein_module_global(rein_module module, const char *name, rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  RN_REQUIRE(name);
  RN_PIN(module, self, module);
  rn_context *context = self->resource.context;
  RN_ENTER(context);
  rn_cu_address address;
  size_t size;
  rein_status status = RN_CALL(context, cuModuleGetGlobal, &address, &size, self->raw, name);
  if (rn_means_missing(status)) return rn_module_fail_missing(self, RN_SYMBOL_VARIABLE, name);
  REIN_TRY(status);
  return rn_buffer_publish_part(&self->resource, address, size, name, buffer);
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
